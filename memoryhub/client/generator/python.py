"""The Python client's records and methods, as source code."""

import keyword
import re
import textwrap

from memoryhub.client.generator.schema import PAGE, Api, Argument, Json, Place, Route, branches_of, name_of

SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
DOCSTRING_WIDTH = 105
# Ruff drops those that a module does not use.
IMPORTS = """
from __future__ import annotations

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Required, TypedDict, cast
from uuid import UUID, uuid4

from memoryhub_client.wire import Message, Page
"""
WITHOUT_ASYNC = {
    r"\A\"\"\"Sending calls\..*": '"""Sending calls, as `async_calls` does."""',
    r"\b(async|await) |\bAsync(?=[A-Z])": "",
    r"\basync_calls import": "sync_calls import",
    r"\basyncio\b": "time",
    r"(?<=__)a(?=enter|exit)|\ba(?=close\b)": "",
}


def without_async(code: str) -> str:
    for pattern, replacement in WITHOUT_ASYNC.items():
        code = re.sub(pattern, replacement, code)
    return code


def models(api: Api) -> str:
    enums = {name: schema for name, schema in (api.inputs | api.outputs).items() if "enum" in schema}
    parts = [f"{name} = {_type(api, schema, sent=False)}" for name, schema in sorted(enums.items())]
    parts += (_record(api, name, schema) for name, schema in api.outputs.items() if name not in enums)
    parts += (_typed_dict(api, name, schema) for name, schema in api.inputs.items() if name not in enums)
    return '"""What the API returns, as records, and what it takes, as dictionaries."""\n' + "\n".join(
        [IMPORTS, *parts]
    )


def async_hub(api: Api) -> str:
    methods = [method for route in api.routes for method in _methods(api, route)]
    return f'''"""A method for each route of the API."""
{IMPORTS}
from memoryhub_client.async_calls import AsyncCalls
from memoryhub_client.call import Call
from memoryhub_client.models import {", ".join(api.inputs | api.outputs)}

class AsyncMemoryHub(AsyncCalls):
    """A hub's API. A method raises `ApiError` or `Unreachable`, once the retries are used up."""

{textwrap.indent("".join(methods), "    ")}'''


def _type(api: Api, schema: Json, *, sent: bool) -> str:
    if name := name_of(schema):
        if name.startswith(PAGE):
            return f"Page[{_type(api, api.item_of(schema), sent=sent)}]"
        return name if api.is_type(name) else _type(api, api.resolved(schema), sent=sent)
    if branches := branches_of(schema):
        return _union(*(_type(api, branch, sent=sent) for branch in branches))
    if "enum" in schema or "const" in schema:
        return f"Literal[{', '.join(map(repr, schema.get('enum') or [schema['const']]))}]"
    match schema.get("type"), schema.get("format"):
        case "array", _:
            return f"{'Sequence' if sent else 'list'}[{_type(api, schema.get('items', {}), sent=sent)}]"
        case "object", _:
            values = schema.get("additionalProperties")
            value = _type(api, values, sent=sent) if isinstance(values, dict) else "Any"
            return f"{'Mapping' if sent else 'dict'}[str, {value}]"
        case "string", "date-time":
            return "datetime | str" if sent else "datetime"
        case "string", "uuid":
            return "UUID | str" if sent else "str"
    return SCALARS.get(schema.get("type", ""), "Any")


def _union(*types: str) -> str:
    return "Any" if "Any" in types else " | ".join(dict.fromkeys(types))


def _sent_type(api: Api, name: str, schema: Json) -> str:
    """Without None, which stands for leaving it out."""
    # An SDK's own message types would fit no dictionary type of ours.
    return "Sequence[Message]" if name == "messages" else _type(api, schema, sent=True).removesuffix(" | None")


def _docstring(*paragraphs: str) -> str:
    filled = [textwrap.fill(" ".join(each.split()), DOCSTRING_WIDTH) for each in paragraphs if each.strip()]
    text = "\n\n".join(filled).replace("\\", "\\\\")
    end = "\n" if "\n" in text or text.endswith('"') else ""
    return textwrap.indent(f'"""{text}{end}"""\n', "    ") if text else ""


def _record(api: Api, name: str, schema: Json) -> str:
    fields = [f"    {field}: {_type(api, inner, sent=False)}\n" for field, inner in schema["properties"].items()]
    return f"@dataclass(frozen=True)\nclass {name}:\n{_docstring(schema.get('description', ''))}{''.join(fields)}"


def _typed_dict(api: Api, name: str, schema: Json) -> str:
    fields = {}
    for field, inner in schema["properties"].items():
        kind = "Sequence[Message]" if field == "messages" else _type(api, inner, sent=True)
        fields[field] = f"Required[{kind}]" if field in schema.get("required", ()) else kind
    if any(map(keyword.iskeyword, fields)):
        return f"{name} = TypedDict({name!r}, {fields!r}, total=False)"
    lines = "".join(f"    {field}: {kind}\n" for field, kind in fields.items())
    return f"class {name}(TypedDict, total=False):\n{_docstring(schema.get('description', ''))}{lines}"


def _methods(api: Api, route: Route) -> list[str]:
    returned = _union(*(_type(api, reply, sent=False) for reply in route.replies.values()))
    notes = [f"`{each.name}`: {note}" for each in route.arguments if (note := each.schema.get("description"))]
    described = _docstring(f"`{route.method} {route.path}`", *route.description.split("\n\n"), *notes)
    signature, call = _signature(api, route.arguments), f"    call = {_call(api, route)}\n"
    methods = [
        f"async def {route.name}({signature}) -> {returned}:\n{described}{call}"
        f"    return cast({returned!r}, await self._send(call))\n"
    ]
    if "cursor" in route.named_in(Place.QUERY):
        item = _type(api, api.item_of(route.replies[200]), sent=False)
        methods.append(
            f"def iter_{route.name.partition('_')[2]}({signature}) -> AsyncIterator[{item}]:\n"
            f"{_docstring(f'The items of `{route.name}`, page after page.')}{call}    return self._items(call)\n"
        )
    return methods


def _signature(api: Api, arguments: list[Argument]) -> str:
    types = {argument.name: _sent_type(api, argument.name, argument.schema) for argument in arguments}
    required = [f"{each.name}: {types[each.name]}" for each in arguments if each.required]
    optional = [f"{each.name}: {_union(types[each.name], 'None')} = None" for each in arguments if not each.required]
    return ", ".join(["self", *required, *(["*", *optional] if optional else [])])


def _call(api: Api, route: Route) -> str:
    def mapping(names: list[str]) -> str:
        return "{" + ", ".join(f"{name!r}: {name}" for name in names) + "}"

    # As a UUID, an id cannot lead to another route.
    path = "f" + repr(re.sub(r"{(\w+)}", r"{UUID(str(\1))}", route.path)) if "{" in route.path else repr(route.path)
    replies = ", ".join(f"{status}: {_type(api, reply, sent=False)}" for status, reply in route.replies.items())
    query = route.named_in(Place.QUERY)
    options = {
        "query": (names := [name for name in query if name != "wait"]) and mapping(names),
        "fields": route.named_in(Place.FIELD) and mapping(route.named_in(Place.FIELD)),
        "body": route.named_in(Place.BODY) and "body",
        "wait": "wait" in query and "wait",
        "idempotency_key": route.named_in(Place.HEADER) and "idempotency_key or str(uuid4())",
        "only_reads": route.only_reads,
    }
    given = "".join(f", {name}={value}" for name, value in options.items() if value)
    return f"Call({route.method!r}, {path}, {{{replies}}}{given})"
