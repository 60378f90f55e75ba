"""A program written against the released schema keeps working: nothing is removed, and nothing new is required."""

import copy
import json
from pathlib import Path

import pytest

RELEASED = json.loads((Path(__file__).parent / "openapi.json").read_text())


def promises(document):
    """Each route, parameter, field, type and enum value as a path; and the inputs that a caller must give."""
    offered, required = set(), set()

    def walk(schema, place, seen=()):
        if reference := schema.get("$ref"):
            if reference not in seen:
                walk(document["components"]["schemas"][reference.rpartition("/")[2]], place, (*seen, reference))
            return
        offered.update(f"{place} = {value}" for value in schema.get("enum", ()))
        if "type" in schema:
            offered.add(f"{place}: {schema['type']}")
        for name, field in schema.get("properties", {}).items():
            offered.add(f"{place}.{name}")
            walk(field, f"{place}.{name}", seen)
        if " body" in place:
            required.update((place, name) for name in schema.get("required", ()))
        for inner in (schema.get("items"), schema.get("additionalProperties")):
            if isinstance(inner, dict):
                walk(inner, f"{place}[]", seen)
        for branch in schema.get("anyOf", []) + schema.get("allOf", []):
            walk(branch, place, seen)

    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"{method} {path}"
            offered.add(route)
            for parameter in operation.get("parameters", ()):
                walk(parameter["schema"], f"{route} ?{parameter['name']}")
                if parameter.get("required"):
                    required.add((route, parameter["name"]))
            for name, message in {"body": operation.get("requestBody", {}), **operation["responses"]}.items():
                offered.add(f"{route} {name}")
                for content in message.get("content", {}).values():
                    walk(content["schema"], f"{route} {name}")
    return offered, required


def breaks(released, current):
    (offered, required), (still_offered, now_required) = promises(released), promises(current)
    return sorted(offered - still_offered) + [
        f"{place} requires {name}" for place, name in now_required - required if place in offered
    ]


def test_the_api_keeps_every_released_promise(client):
    assert breaks(RELEASED, client.get("/api/v1/openapi.json").json()) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda schema: schema["paths"].pop("/api/v1/status"),
        lambda schema: schema["components"]["schemas"]["EvidenceRecord"]["properties"].pop("quote"),
        lambda schema: schema["components"]["schemas"]["Kind"]["enum"].pop(),
        lambda schema: schema["components"]["schemas"]["ObservationInput"]["required"].append("session"),
    ],
)
def test_the_check_notices_a_break(change):
    changed = copy.deepcopy(RELEASED)
    change(changed)

    assert breaks(RELEASED, changed)
