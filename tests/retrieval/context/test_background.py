from retrieval.context.build import build_context
from retrieval.types import RecallRequest


def test_spare_room_goes_to_the_latest_facts_that_hold_now_and_here(hub):
    hub.state("I play the oboe.", at="2024-01-01T00:00:00Z")
    hub.state("I have a ragdoll cat.", at="2024-02-01T00:00:00Z")
    hub.state("My parking permit is blue.", at="2024-03-01T00:00:00Z", valid_until="2024-04-01T00:00:00Z")
    hub.state("Deploys go out on Tuesdays.", scope={"repository": "billing"})
    hub.post(f"/memories/{hub.state('I collect stamps.')['memory_id']}/forget")

    def texts(count, query="What is the capital of Peru?"):
        context = build_context(hub.project, RecallRequest(subject="ada", query=query), profile_facts=count)
        return [memory.text for memory in context.recall.memories]

    assert texts(8) == ["I have a ragdoll cat.", "I play the oboe."]
    assert texts(1) == ["I have a ragdoll cat."]
    assert texts(0) == texts(8, "okay, thank you") == []
    assert texts(8, "Do I play the oboe?") == ["I play the oboe.", "I have a ragdoll cat."]
