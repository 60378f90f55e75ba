"""A program that follows the released docs keeps working, unless the changelog gives the upgrade step.

To break the released schema on purpose, add a list item under an "Upgrading" heading in docs/changelog.md. It quotes
the break in backticks, as this test reports it, and says what users must do. Quoting a route or a field covers
everything within it. The other promise, that stored data opens whole in every later release, is in test_upgrade.py.
"""

import copy
import json
import re
from pathlib import Path

import pytest

# The first release's lies beside this file, and each later one's in its folder.
SCHEMAS = [json.loads(path.read_text()) for path in sorted(Path(__file__).parent.rglob("openapi.json"))]
RELEASED = SCHEMAS[0]
CHANGELOG = Path(__file__).parents[2] / "docs" / "changelog.md"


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


def announced(changelog):
    """What the upgrade steps quote. An item with no words besides its quotations is no step."""
    sections = re.findall(r"^#+ Upgrad[^\n]*\n(.*?)(?=^#|\Z)", changelog, re.M | re.S)
    items = [item for section in sections for item in re.findall(r"^(?:-|\d+\.) (.*(?:\n +.*)*)", section, re.M)]
    steps = [item for item in items if re.search(r"\w", re.sub(r"`[^`]*`", "", item))]
    return {quoted for step in steps for quoted in re.findall(r"`(\w+ /[^`]*)`", step)}


def unannounced_breaks(current, changelog, released=RELEASED):
    allowed = announced(changelog)
    return [
        found
        for found in breaks(released, current)
        if not any(re.match(rf"{re.escape(place)}($|[ .:\[])", found) for place in allowed)
    ]


@pytest.mark.parametrize("released", SCHEMAS)
def test_the_api_breaks_no_released_promise_without_an_upgrade_step(client, released):
    changelog = CHANGELOG.read_text() if CHANGELOG.exists() else ""
    assert unannounced_breaks(client.get("/api/v1/openapi.json").json(), changelog, released) == []


@pytest.mark.parametrize(
    ("changelog", "allowed"),
    [
        ("### Upgrading\n\n- `get /api/v1/memories` is gone:\n  page through an export instead.\n", True),
        ("### Upgrading\n\n- `get /api/v1/memories`\n", False),
        ("### Upgrading\n\n- `get /api/v1/mem` is gone: page through an export instead.\n", False),
        ("### Upgrading\n\n- Migrate.\n\n### Removed\n\n- `get /api/v1/memories` is gone.\n", False),
    ],
)
def test_a_break_is_allowed_only_with_its_own_upgrade_step(changelog, allowed):
    changed = copy.deepcopy(RELEASED)
    del changed["paths"]["/api/v1/memories"]

    assert (unannounced_breaks(changed, changelog) == []) is allowed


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
