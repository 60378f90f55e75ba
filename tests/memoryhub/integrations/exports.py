"""Small files in the shapes that other products export."""

import io
import json
import zipfile

MARCH = 1_709_285_400  # 2024-03-01 09:30 UTC


def node(name, parent, role, text, time, **fields):
    content = {"content_type": "text", "parts": [text]}
    message = {"id": name, "author": {"role": role}, "create_time": time, "content": content, "recipient": "all"}
    return {"id": name, "parent": parent, "message": message | fields}


def chatgpt(*lines, id="c-1", start=MARCH):
    """Lines alternate between the user and the assistant, a minute apart."""
    nodes = [{"id": "m0", "parent": None, "message": None}]
    for number, line in enumerate(lines, 1):
        role = "user" if number % 2 else "assistant"
        nodes.append(node(f"m{number}", f"m{number - 1}", role, line, start + 60 * (number - 1)))
    mapping = {each["id"]: each for each in nodes}
    return {"title": "A chat", "create_time": start, "mapping": mapping, "current_node": nodes[-1]["id"], "id": id}


def claude(*lines, id="c-1"):
    messages = [
        {
            "uuid": f"m{number}",
            "sender": "assistant" if number % 2 else "human",
            "text": line,
            "content": [{"type": "text", "text": line}],
            "created_at": f"2024-03-01T09:{30 + number}:00Z",
        }
        for number, line in enumerate(lines)
    ]
    return {"uuid": id, "name": "A chat", "created_at": "2024-03-01T09:30:00Z", "chat_messages": messages}


def chat(*lines, **fields):
    roles = ("user", "assistant")
    return {"messages": [{"role": roles[n % 2], "content": line} for n, line in enumerate(lines)], **fields}


def mem0(text, id="m-1", **fields):
    return {"id": id, "memory": text, "user_id": "ada", "created_at": "2024-03-01T09:30:00Z", **fields}


def document(value):
    return json.dumps(value, ensure_ascii=False, indent=2).encode()


def jsonl(*records):
    return "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records).encode()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", method) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return archive.getvalue()
