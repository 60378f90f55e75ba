from django.urls import URLPattern
from ninja import NinjaAPI

# Importing a module puts its routes on the routers.
from memoryhub.api import (  # noqa: F401
    context,
    editing,
    memories,
    observations,
    privacy,
    recall,
    reviews,
    routers,
    subjects,
)
from memoryhub.api.errors import StrictParser, handle_errors, with_json_405

api = NinjaAPI(
    title="MemoryHub",
    version="1",
    description="Long-term memory for LLM applications. Send `Authorization: Bearer KEY`.",
    urls_namespace="api",
    parser=StrictParser(),
)
handle_errors(api)
for router in routers.ALL:
    api.add_router("", router)

urls = api.urls
for pattern in urls[0]:
    assert isinstance(pattern, URLPattern)
    pattern.callback = with_json_405(pattern.callback)
