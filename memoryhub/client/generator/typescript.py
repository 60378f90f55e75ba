"""The TypeScript client's types and methods, as source code."""

import json
import re
import textwrap

from memoryhub.client.generator.schema import PAGE, Api, Json, Place, Route, branches_of, name_of

SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}
COMMENT_WIDTH = 110
BY_HAND = """/** `next` is the `cursor` of the following page, if there is one. */
export interface Page<Item> {
  items: Item[];
  next: string | null;
}

/** As a model provider's SDK takes or returns it. */
export type Message = object;
"""


def models(api: Api) -> str:
    parts = [BY_HAND]
    for name, schema in sorted((api.inputs | api.outputs).items()):
        comment = _comment(schema.get("description", ""))
        if "enum" in schema:
            parts.append(f"{comment}export type {name} = {_type(api, schema, sent=False)};\n")
        else:
            parts.append(f"{comment}export interface {name} {_fields(api, schema, sent=name in api.inputs)}\n")
    parts += (
        f"export interface {_arguments_type(route)} {_fields(api, _arguments(route), sent=True)}\n"
        for route in api.routes
        if _arguments(route)["properties"]
    )
    return "\n".join(parts)


def hub(api: Api) -> str:
    methods = "\n".join(method for route in api.routes for method in _methods(api, route))
    return f"""import {{ Calls, type CallOptions }} from "./calls.js";
import type * as models from "./models.js";

export {{ ApiError, MemoryHubError, Unreachable, type CallOptions, type Options }} from "./calls.js";
export type * from "./models.js";

/** A hub's API. A method rejects with `ApiError` or `Unreachable`, once the retries are used up. */
export class MemoryHub extends Calls {{
{textwrap.indent(methods, "  ")}}}
"""


def _type(api: Api, schema: Json, *, sent: bool, module: str = "") -> str:
    def inner(part: Json) -> str:
        return _type(api, part, sent=sent, module=module)

    if name := name_of(schema):
        if name.startswith(PAGE):
            return f"{module}Page<{inner(api.item_of(schema))}>"
        return module + name if api.is_type(name) else inner(api.resolved(schema))
    if branches := branches_of(schema):
        return " | ".join(dict.fromkeys(map(inner, branches)))
    if "enum" in schema or "const" in schema:
        return " | ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    match schema.get("type"), schema.get("format"):
        case "array", _:
            return f"{'ReadonlyArray' if sent else 'Array'}<{inner(schema.get('items', {}))}>"
        case "object", _:
            values = schema.get("additionalProperties")
            return f"Record<string, {inner(values) if isinstance(values, dict) else 'unknown'}>"
        case "string", "date-time" if sent:
            return "Date | string"
    return SCALARS.get(schema.get("type", ""), "unknown")


def _comment(*paragraphs: str) -> str:
    filled = [textwrap.fill(" ".join(each.split()), COMMENT_WIDTH) for each in paragraphs if each.strip()]
    lines = "\n\n".join(filled).replace("*/", "*\\/").splitlines()
    if len(lines) <= 1:
        return "".join(f"/** {line} */\n" for line in lines)
    return "/**\n" + "".join(f" * {line}".rstrip() + "\n" for line in lines) + " */\n"


def _fields(api: Api, schema: Json, *, sent: bool) -> str:
    lines = []
    for name, field in schema["properties"].items():
        kind = "ReadonlyArray<Message>" if sent and name == "messages" else _type(api, field, sent=sent)
        # A reply holds a field that has a default, unless that is null.
        optional = name not in schema.get("required", ()) and (sent or kind.endswith(" | null"))
        lines.append(f"{_comment(field.get('description', ''))}{name}{'?' if optional else ''}: {kind};\n")
    return "{\n" + textwrap.indent("".join(lines), "  ") + "}"


def _arguments(route: Route) -> Json:
    """All but the path's, as one object."""
    arguments = [each for each in route.arguments if each.place in (Place.QUERY, Place.FIELD, Place.HEADER)]
    required = [each.name for each in arguments if each.required]
    return {"properties": {each.name: each.schema for each in arguments}, "required": required}


def _arguments_type(route: Route) -> str:
    return route.name.title().replace("_", "") + "Arguments"


def _camel_case(name: str) -> str:
    return re.sub(r"_(\w)", lambda match: match[1].upper(), name)


def _methods(api: Api, route: Route) -> list[str]:
    parameters = [f"{name}: string" for name in route.named_in(Place.PATH)]
    path = re.sub(r"{(\w+)}", r"${encodeURIComponent(\1)}", route.path)
    call = [f'method: "{route.method}"', f"path: `{path}`"]
    if route.named_in(Place.BODY):
        parameters.append("body: Record<string, unknown>")
        call.append("body")
    if (arguments := _arguments(route))["properties"]:
        parameters.append(f"given: models.{_arguments_type(route)}{'' if arguments['required'] else ' = {}'}")
        call.append("given")
    if route.named_in(Place.FIELD):
        call.append(f"inQuery: {json.dumps(route.named_in(Place.QUERY))}")
    flags = {"takesKey": bool(route.named_in(Place.HEADER)), "onlyReads": route.only_reads}
    call += (f"{flag}: true" for flag, is_set in flags.items() if is_set)

    def method(name: str, comment: str, returned: str, sender: str) -> str:
        signature = f"{_camel_case(name)}({', '.join([*parameters, 'options?: CallOptions'])}): {returned}"
        return f"{comment}{signature} {{\n  return this.{sender}({{ {', '.join(call)} }}, options);\n}}\n"

    replies = dict.fromkeys(_type(api, reply, sent=False, module="models.") for reply in route.replies.values())
    described = _comment(f"`{route.method} {route.path}`", *route.description.split("\n\n"))
    methods = [method(route.name, described, f"Promise<{' | '.join(replies)}>", "send")]
    if "cursor" in route.named_in(Place.QUERY):
        item = _type(api, api.item_of(route.replies[200]), sent=False, module="models.")
        described = _comment(f"The items of `{_camel_case(route.name)}`, page after page.")
        methods.append(method(f"iter_{route.name.partition('_')[2]}", described, f"AsyncGenerator<{item}>", "items"))
    return methods
