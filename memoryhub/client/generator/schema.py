"""The OpenAPI document as the routes and types that a client needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

Json = dict[str, Any]

PREFIX = "/api/v1"
PAGE = "Page_"
# A method is named after its view, but for these.
RENAMED = {
    "create_observation": "observe",
    "create_observations": "observe_batch",
    "retry_now": "retry_jobs",
    "recall_memories": "recall",
    "get_context": "context",
    "post_feedback": "give_feedback",
    "get_profile": "profile",
    "edit": "edit_memory",
    "merge": "merge_memory",
    "unmerge": "unmerge_memory",
    "forget": "forget_memory",
    "restore": "restore_memory",
    "resolve": "resolve_review",
    "undo": "undo_review",
}


class Place(StrEnum):
    PATH = "path"
    QUERY = "query"
    # The Idempotency-Key.
    HEADER = "header"
    FIELD = "field"
    # A whole body whose fields the schema does not list.
    BODY = "body"


@dataclass(frozen=True)
class Argument:
    name: str
    place: Place
    schema: Json
    required: bool


@dataclass(frozen=True)
class Route:
    name: str
    method: str
    path: str
    description: str
    # The required ones first.
    arguments: list[Argument]
    replies: dict[int, Json]
    only_reads: bool

    def named_in(self, place: Place) -> list[str]:
        return [argument.name for argument in self.arguments if argument.place is place]


class Api:
    def __init__(self, document: Json) -> None:
        self._schemas: dict[str, Json] = document["components"]["schemas"]
        self.routes = [
            self._route(method.upper(), path.removeprefix(PREFIX), operation)
            for path, methods in document["paths"].items()
            for method, operation in methods.items()
        ]
        # By name, what the routes take and what they return. Only an enum is in both.
        self.inputs = self._reached([argument.schema for route in self.routes for argument in route.arguments])
        self.outputs = self._reached([list(route.replies.values()) for route in self.routes])
        if both := [name for name in self.inputs.keys() & self.outputs.keys() if "enum" not in self.inputs[name]]:
            raise ValueError(f"A client needs separate types to send and to receive, which these are not: {both}")
        if len({route.name for route in self.routes}) < len(self.routes):
            raise ValueError("Two views have one name")

    def resolved(self, schema: Json) -> Json:
        name = name_of(schema)
        return self._schemas[name] if name else schema

    def item_of(self, page: Json) -> Json:
        item: Json = self.resolved(page)["properties"]["items"]["items"]
        return item

    def is_type(self, name: str) -> bool:
        """Whether it is declared under its name. A page is generic, and any other is written in place."""
        return not name.startswith(PAGE) and bool({"enum", "properties"} & self._schemas[name].keys())

    def _route(self, method: str, path: str, operation: Json) -> Route:
        view = operation["summary"].lower().replace(" ", "_")
        arguments = [*map(_parameter, operation["parameters"]), *self._body(operation)]
        order = [Place.PATH, Place.BODY, Place.FIELD, Place.QUERY, Place.HEADER]
        return Route(
            name=RENAMED.get(view, view),
            method=method,
            path=path,
            description=operation.get("description", ""),
            arguments=sorted(arguments, key=lambda argument: (not argument.required, order.index(argument.place))),
            replies={int(status): _content(reply) for status, reply in operation["responses"].items()},
            only_reads=method == "GET" or operation["x-permission"] == "read",
        )

    def _body(self, operation: Json) -> Iterator[Argument]:
        if "requestBody" in operation:
            body = self.resolved(_content(operation["requestBody"]))
            for name, schema in body["properties"].items():
                yield Argument(name, Place.FIELD, schema, name in body.get("required", ()))
            if not body["properties"]:
                yield Argument("body", Place.BODY, {"type": "object"}, True)

    def _reached(self, start: object) -> dict[str, Json]:
        found: dict[str, Json] = {}
        pending = [start]
        while pending:
            node = pending.pop()
            if isinstance(node, dict) and (name := name_of(node)) and name not in found:
                pending.append(found.setdefault(name, self._schemas[name]))
            elif isinstance(node, dict | list):
                pending += node.values() if isinstance(node, dict) else node
        return {name: found[name] for name in sorted(found) if self.is_type(name)}


def name_of(schema: Json) -> str | None:
    """The name that it refers to, if it is a reference."""
    (inner,) = schema.get("allOf", [schema])
    return str(inner["$ref"].rpartition("/")[2]) if "$ref" in inner else None


def branches_of(schema: Json) -> list[Json]:
    return list(schema.get("anyOf") or schema.get("oneOf") or ())


def _parameter(parameter: Json) -> Argument:
    place, name = Place(parameter["in"]), parameter["name"].lower().replace("-", "_")
    if place is Place.HEADER and name != "idempotency_key":
        raise ValueError(f"The clients cannot send the header {parameter['name']}")
    schema = parameter["schema"]
    # The clients write an object in a query string as JSON.
    if any(branch.get("contentMediaType") == "application/json" for branch in branches_of(schema) or [schema]):
        schema = {"type": "object", "description": schema.get("description", "")}
    return Argument(name, place, schema, parameter["required"])


def _content(message: Json) -> Json:
    schema: Json = message["content"]["application/json"]["schema"]
    return schema
