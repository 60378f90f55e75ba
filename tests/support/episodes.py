"""Conversations formed as episodes only, for tests that are not about facts."""

from memories.models import Job, QueueName
from tests.support.hub import run_jobs


def chat(hub, *lines, subject="ada", at=None, **body):
    """A line is the user's text, or a pair of who speaks and the text."""
    messages = []
    for line in lines:
        who, text = ("user", line) if isinstance(line, str) else line
        messages.append({"content": text} | ({"role": who} if who.islower() else {"role": "user", "name": who}))
    hub.send(subject, messages=messages, observed_at=at, **body)
    run_jobs(QueueName.EPISODES)
    Job.objects.pending().delete()


def texts(memories):
    return [memory["text"] for memory in memories]


def explained(hub, query, subject="ada", **options):
    return hub.post("/recall", {"subject": subject, "query": query, "explain": True, **options})


def shares(hub, query, signal, **options):
    """Each returned text, with what one signal added to its total."""
    reply = explained(hub, query, **options)
    return {
        memory["text"]: scoring["shares"][signal]
        for memory, scoring in zip(reply["memories"], reply["trace"]["scores"], strict=True)
    }
