"""A subject with something in every table, made through the real entry points and jobs."""

import json

from django.core.files.base import ContentFile

from memories.models import Family
from memoryhub.integrations.imports.uploads import start_import
from tests.support.maintenance import maintain

INCIDENTS = (
    "Pagination of the {} list returned duplicate rows because the sort order was unstable",
    "Pagination of the {} list skipped rows because NULL values sort last",
    "Pagination of the {} list lost rows because the cursor left out the id",
)
TRIP = (
    "The ferry to the island left an hour late, and the wind on deck was so strong that nobody stayed out for long.",
    "At the harbour there was a market with smoked fish, wool blankets and far too many kinds of pickled vegetables.",
    "The path up to the lighthouse was closed for repairs, so the whole group went by the northern beach instead.",
    "Dinner was a thin soup and dark bread, served in a hall whose roof had been made from the hull of an old ship.",
)


def memory(hub, words, subject="ada", kind="semantic"):
    (found,) = (item for item in hub.memories(subject, kind=kind) if words in item["text"])
    return found


def texts(hub, subject="ada", **query):
    return [item["text"] for item in hub.memories(subject, **query)]


def tell_story(hub, name, marker):
    said = {"subject": name}
    hub.say(f"I own a cat named {marker}. Is the vet open on Monday?", "thank you", metadata={"pet": "cat"}, **said)
    hub.say(f"Is {marker} a good name?", session=f"chat about {marker}", metadata={"about": marker}, **said)
    hub.say(f"The guide was called {marker}.", " ".join(TRIP * 2), " ".join(TRIP[::-1] * 2), session="trip", **said)
    hub.state(f"I work at {marker} Mills", key="employer", at="2024-01-10T09:00:00+08:00", **said)
    hub.state(f"I work at {marker} Labs", key="employer", at="2024-06-10T09:00:00+08:00", **said)

    mailbox = hub.state("My mailbox is number 52", **said)["memory_id"]
    edit = {"text": f"My mailbox is number 52 at {marker}", "reason": f"{marker} said so", "pinned": True}
    hub.call("PATCH", f"/memories/{mailbox}", edit)
    hub.state(f"My mailbox is number 61 at {marker}", **said)
    hub.observe(messages=[{"role": "assistant", "content": f"So you collect {marker} stamps."}], **said)
    hub.post(f"/memories/{hub.state(f'I collect {marker} stamps', **said)['memory_id']}/forget", {"reason": marker})

    for day, incident in enumerate(INCIDENTS, 1):
        event = {"repository": marker, "note": incident.format(marker)}
        hub.observe(event=event, observed_at=f"2024-03-0{day}T12:00:00Z", **said)
    maintain()

    recall = hub.post("/recall", {"query": f"the cat {marker}", **said})
    hub.post(f"/recalls/{recall['recall_id']}/feedback", {"used": [recall["memories"][0]["id"]]})
    hub.post("/context", {"query": f"Where is {marker}?", "session": "trip", **said})

    held = Family.objects.filter(subject=hub.subject(name))
    assert held.filter(derived=True) and held.filter(kind="summary")
    assert held.filter(disputed=True)


def upload(hub, name, marker):
    """It waits in storage until the bulk queue runs."""
    line = {"messages": [{"role": "user", "content": f"I once met {marker}."}]}
    return start_import(hub.project, ContentFile(json.dumps(line).encode(), "chat.jsonl"), subject_name=name)


def export(hub, subject="ada"):
    response = hub.request("GET", "/export", subject=subject)
    assert response.status_code == 200
    return response.getvalue()
