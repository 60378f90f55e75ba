"""Writing a chat, and reading what the hub then shows of it."""

from memories.summaries.working_memory import working_memory

JAN, FEB, MAR, MAY, JUN, JUL = (f"2025-{month:02}-10T12:00:00Z" for month in (1, 2, 3, 5, 6, 7))


def user(content, name=None):
    return {"role": "user", "content": content, "name": name}


def assistant(content):
    return {"role": "assistant", "content": content}


def active(hub, subject="ada"):
    return sorted(fact["text"] for fact in hub.facts(subject, status="active"))


def holds(hub, *words, subject="ada"):
    """Whether the profile has one fact for each of these words and no other, wherever the model cut the spans."""
    texts = [fact["text"] for facts in hub.get("/profile", subject=subject).values() for fact in facts]
    assert len(texts) == len(words) and all(any(word in text for text in texts) for word in words), texts
    return True


def fact_with(hub, word, subject="ada"):
    (found,) = (fact for fact in hub.facts(subject) if word in fact["text"])
    return found


def block(hub, query, subject="ada", **options):
    return hub.post("/context", {"subject": subject, "query": query, **options})["context"]


def places_showing(hub, word, session="chat"):
    """Which of the things that an application reads have the word."""
    query = f"What did I say about {word}?"
    shown = {
        "recall": [(memory["text"], memory["question"], memory["evidence"]) for memory in hub.recall(query)],
        "block": block(hub, query, session=session),
        "profile": hub.get("/profile", subject="ada"),
        "working memory": working_memory(hub.subject(), session, 100),
    }
    return {place for place, content in shown.items() if word.lower() in str(content).lower()}


def finds(llm, facts):
    """Have the scripted LLM find these quotes, each with its further fields, in whichever message has one."""

    def reply(asked):
        found = [
            {"message": message["number"], "quote": quote, "text": quote, "type": "profile"} | fields
            for message in asked.data["messages"]
            for quote, fields in facts.items()
            if quote in message["text"] and not message.get("earlier")
        ]
        return {"facts": found}

    llm.always("Facts", reply)
