import inspect

import pytest

from memoryhub.client.generator.files import generated_files
from memoryhub_client import AsyncMemoryHub, MemoryHub


@pytest.fixture
def document(client):
    return client.get("/api/v1/openapi.json").json()


def stale(document):
    return [path.name for path, content in generated_files(document).items() if path.read_text() != content]


def test_the_clients_are_generated_from_todays_schema(document):
    assert stale(document) == [], "run `make clients`"


def test_a_new_field_makes_both_clients_stale(document):
    document["components"]["schemas"]["Edit"]["properties"]["colour"] = {"type": "string"}
    assert stale(document) == ["async_hub.py", "sync_hub.py", "models.ts"]


def test_each_route_is_a_method_of_both_python_clients(document):
    routes = {f"{method.upper()} {path[7:]}" for path, methods in document["paths"].items() for method in methods}

    for hub, is_async in ((MemoryHub, False), (AsyncMemoryHub, True)):
        methods = [each for name, each in vars(hub).items() if not name.startswith(("_", "iter_"))]
        assert {method.__doc__.split("`")[1] for method in methods} == routes
        assert {inspect.iscoroutinefunction(method) for method in methods} == {is_async}
