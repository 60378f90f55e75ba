"""No list or mapping in a request is unbounded, and a long one is refused before its items are looked at."""

import importlib
import pkgutil
from typing import Annotated

import pytest
from pydantic import BaseModel, Field, JsonValue, ValidationError

import memoryhub.integrations.mem0
from memories.errors import Invalid
from memories.input_caps import COLLECTIONS
from memories.inputs import MAX_FIELDS, Input, Metadata, parse
from memories.policy import Policy
from memoryhub.api.root import api
from memoryhub.integrations.proxy.chat import MAX_MESSAGES, messages_of

# These describe files, whose records the JSON reader bounds.
FILE_SCHEMAS = ("lifecycle.export", "retrieval.evaluation")
# The first bounds a whole tree of values, and the second drops it.
BOUNDING_VALIDATORS = ("_metadata", "_presence_only")


def subclasses(base):
    return {found for child in base.__subclasses__() for found in (child, *subclasses(child))}


def request_schemas():
    for module in pkgutil.walk_packages(memoryhub.integrations.__path__, "memoryhub.integrations."):
        importlib.import_module(module.name)
    views = [view for _, router in api._routers for view in router.path_operations.values()]
    parameters = {model for view in views for operation in view.operations for model in operation.models}
    inputs = {shape for shape in subclasses(Input) if not shape.__module__.startswith((*FILE_SCHEMAS, "tests"))}
    return parameters | inputs


def uncapped(shape):
    """The fields that hold a collection whose length is not checked before its items."""
    definitions = {each["ref"]: each for each in shape.__pydantic_core_schema__.get("definitions", ())}
    seen = set()

    def walk(node, model, field, checked=False):
        if isinstance(node, list | tuple):
            for inner in node:
                yield from walk(inner, model, field)
        if not isinstance(node, dict):
            return
        kind = node.get("type")
        before = node["function"]["function"].__name__ if kind == "function-before" else None
        if before in BOUNDING_VALIDATORS:
            return
        if kind == "definition-ref" and (place := (node["schema_ref"], model, field)) not in seen:
            seen.add(place)
            yield from walk(definitions[node["schema_ref"]], model, field)
        if kind in COLLECTIONS and not checked:
            yield f"{model}.{field}"
        if kind == "model-fields":
            for name, inner in node["fields"].items():
                yield from walk(inner, node["model_name"], name)
        elif kind == "tagged-union":
            yield from walk(list(node["choices"].values()), model, field)
        for name, inner in node.items():
            if name.endswith("schema") or name in ("choices", "steps"):
                yield from walk(inner, model, field, before == "check_length")

    return set(walk(shape.__pydantic_core_schema__, shape.__name__, ""))


def test_every_list_and_mapping_of_every_request_is_capped():
    schemas = request_schemas()
    assert {"RecallRequest", "Policy", "BatchUpdate", "ChatOptions", "BodyParams"} <= {s.__name__ for s in schemas}
    assert sorted({field for shape in schemas for field in uncapped(shape)}) == []


def test_the_walk_finds_each_way_of_leaving_a_cap_out():
    class Plain(BaseModel):
        checked_last: Annotated[dict[str, int], Field(max_length=3)]

    class Sample(Input):
        capped: Annotated[list[int], Field(max_length=3)] | None
        labels: Metadata
        bare: str | list[int] | None
        inner: Annotated[list[dict[str, int]], Field(max_length=3)]
        anything: JsonValue
        plain: Plain

    assert uncapped(Sample) == {"Sample.bare", "Sample.inner", "Sample.anything", "Plain.checked_last"}


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("kinds", [None] * 5000, "kinds: List should have at most 100 items"),
        ("exclude", [None] * 5000, "exclude: List should have at most 1000 items"),
        ("scope", dict.fromkeys(map(str, range(5000))), "scope: Dictionary should have at most 16 items"),
    ],
)
def test_a_long_collection_is_refused_for_its_length_and_not_for_its_items(hub, field, value, cause):
    reply = hub.request("POST", "/recall", {"subject": "ada", "query": "bees", field: value})
    assert (reply.status_code, reply.json()["detail"].partition(" after")[0]) == (422, cause)


def test_a_policys_mapping_is_capped():
    with pytest.raises(Invalid, match="lifetime_days: Dictionary should have at most 1000 items"):
        parse(Policy, {"lifecycle": {"lifetime_days": dict.fromkeys(map(str, range(5000)))}})


def test_bad_items_within_the_caps_make_one_error_and_not_one_each():
    class Table(Input):
        rows: Annotated[list[Annotated[dict[str, int], Field(max_length=50)]], Field(max_length=50)]

    with pytest.raises(ValidationError) as caught:
        Table(rows=[dict.fromkeys("abcdefgh")] * 50)
    assert caught.value.error_count() == 1


def test_a_flood_of_unknown_fields_is_one_error(hub):
    reply = hub.request("POST", "/recall", dict.fromkeys(map(str, range(5000))))
    assert (reply.status_code, reply.json()["detail"]) == (422, f"body: must not have more than {MAX_FIELDS} fields")


def test_the_proxy_caps_a_chats_messages():
    assert len(messages_of({"messages": [{}] * MAX_MESSAGES})) == MAX_MESSAGES
    with pytest.raises(Invalid, match="messages: must not have more than 10,000 items"):
        messages_of({"messages": [{}] * (MAX_MESSAGES + 1)})
