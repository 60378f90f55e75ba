from django.urls import URLPattern
from ninja import NinjaAPI

from memoryhub.api import routers
from memoryhub.api.errors import StrictParser, handle_errors, with_json_405

# Importing a module puts its routes on the routers.
from memoryhub.api.routes import (  # noqa: F401
    changes,
    context,
    editing,
    knowledge,
    memories,
    observations,
    policy,
    privacy,
    recall,
    reviews,
    subjects,
    tokens,
    webhooks,
)
from memoryhub.api.token_rules import apply_token_rules

api = NinjaAPI(
    title="MemoryHub",
    version="1",
    description="Long-term memory for LLM applications. Send `Authorization: Bearer KEY`.",
    urls_namespace="api",
    parser=StrictParser(),
)
handle_errors(api)
for router in routers.ALL:
    apply_token_rules(router)
    api.add_router("", router)

urls = api.urls
for pattern in urls[0]:
    assert isinstance(pattern, URLPattern)
    pattern.callback = with_json_405(pattern.callback)
