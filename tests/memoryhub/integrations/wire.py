"""How each API sends a reply: whole, or as the events for its latest piece and for its end."""

import json
import uuid


def event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n".encode()


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


class ChatWire:
    id_header = "x-request-id"

    def piece(self, step):
        return {"content": step} if isinstance(step, str) else step

    def whole(self, said):
        choice = {"index": 0, "message": {"role": "assistant", **said[0]}, "finish_reason": "stop"}
        return {"id": "c1", "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]}

    def events(self, said):
        return event({"id": "c1", "object": "chat.completion.chunk", "choices": [{"index": 0, "delta": said[-1]}]})

    def end(self, said):
        return b"data: [DONE]\n\n"


class ResponsesWire:
    id_header = "x-request-id"

    def __init__(self):
        self.id = f"resp_{uuid.uuid4().hex}"

    def piece(self, step):
        if isinstance(step, str):
            content = [{"type": "output_text", "text": step, "annotations": []}]
            step = {"type": "message", "role": "assistant", "content": content}
        return {"id": f"item_{uuid.uuid4().hex}", "status": "completed", **step}

    def whole(self, said, status="completed"):
        fixed = {"object": "response", "created_at": 1, "model": "scripted", "tools": [], "tool_choice": "auto"}
        return {"id": self.id, "status": status, "output": said, "parallel_tool_calls": True, **fixed}

    def events(self, said):
        item, place = said[-1], {"output_index": len(said) - 1}
        events = [{"type": "response.created", "response": self.whole([], "in_progress")}] if len(said) == 1 else []
        if item["type"] == "message":
            (part,), inside = item["content"], place | {"item_id": item["id"], "content_index": 0, "logprobs": []}
            events.append({"type": "response.output_item.added", "item": item | {"content": []}, **place})
            events.append({"type": "response.content_part.added", "part": part | {"text": ""}, **inside})
            events += ({"type": "response.output_text.delta", "delta": half, **inside} for half in halves(part["text"]))
        else:
            events.append({"type": "response.output_item.added", "item": item, **place})
        events.append({"type": "response.output_item.done", "item": item, **place})
        return b"".join(event(each | {"sequence_number": 0}) for each in events)

    def end(self, said):
        return event({"type": "response.completed", "response": self.whole(said), "sequence_number": 0})


class AnthropicWire:
    id_header = "request-id"

    def piece(self, step):
        return {"type": "text", "text": step} if isinstance(step, str) else step

    def whole(self, said):
        fixed = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted", "stop_sequence": None}
        return {"content": said, "stop_reason": "end_turn", "usage": {"input_tokens": 9, "output_tokens": 3}, **fixed}

    def events(self, said):
        block, place = said[-1], {"index": len(said) - 1}
        if block["type"] == "tool_use":
            pieces = ["", *halves(json.dumps(block["input"], separators=(",", ":")))]
            empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        else:
            field = block["type"]
            empty, deltas = {field: ""}, [{"type": f"{field}_delta", field: half} for half in halves(block[field])]
        events = [{"type": "message_start", "message": self.whole([])}, {"type": "ping"}] if len(said) == 1 else []
        events.append({"type": "content_block_start", "content_block": block | empty, **place})
        events += ({"type": "content_block_delta", "delta": delta, **place} for delta in deltas)
        return b"".join(map(event, [*events, {"type": "content_block_stop", **place}]))

    def end(self, said):
        last = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 3}}
        return event(last) + event({"type": "message_stop"})


def wire_of(path):
    route = path.partition("?")[0].rpartition("/")[2]
    return {"responses": ResponsesWire, "messages": AnthropicWire}.get(route, ChatWire)()
