from memories.summaries.working_memory import working_memory


def send(hub, *lines, session="chat", role="user", **body):
    hub.send(session=session, messages=[{"role": role, "content": line} for line in lines], **body)


def window(hub, limit=10, session="chat"):
    return [part.text for part in working_memory(hub.subject(), session, limit)]


def test_the_window_holds_a_sessions_last_messages_in_order_before_they_are_formed(hub):
    send(hub, "three", "four", observed_at="2025-01-01T10:05:00Z")
    send(hub, "one", "two", observed_at="2025-01-01T10:00:00Z")
    send(hub, "elsewhere", session="other")
    hub.send(session="chat", text="a note")
    assert window(hub, 3) == ["two", "three", "four"]
    assert window(hub) == ["one", "two", "three", "four"]
    assert window(hub, 0) == []


def test_system_prompts_and_messages_with_no_session_are_left_out(hub):
    send(hub, "Be brief.", role="system")
    send(hub, "Hello there.", role="assistant")
    send(hub, "adrift", session=None)
    assert window(hub) == ["Hello there."]
    assert window(hub, session="") == []


def test_what_is_forgotten_or_deleted_is_left_out(hub):
    hub.say("I keep bees.", "I own a canoe.", "Where is the lake?", session="chat")
    facts = {fact["text"]: fact["id"] for fact in hub.facts()}
    hub.post(f"/memories/{facts['I keep bees.']}/forget")
    assert window(hub) == ["I own a canoe.", "Where is the lake?"]
    hub.call("DELETE", f"/memories/{facts['I own a canoe.']}")
    assert window(hub) == ["Where is the lake?"]
