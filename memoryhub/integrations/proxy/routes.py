from django.urls import URLPattern, path, re_path

from memoryhub.integrations.proxy import views
from memoryhub.integrations.proxy.apis.anthropic import AnthropicMessages
from memoryhub.integrations.proxy.apis.base import ModelApi
from memoryhub.integrations.proxy.apis.completions import Completions
from memoryhub.integrations.proxy.apis.responses import Responses
from memoryhub.integrations.proxy.providers import ANTHROPIC, OPENAI, Provider


def _routes(name: str, provider: Provider, apis: list[ModelApi], passed: list[str]) -> list[URLPattern]:
    given: dict[str, object] = {"provider": provider}
    return [
        *(path(f"{name}/v1/{api.path}", views.converse, given | {"api": api}) for api in apis),
        *(path(f"{name}/v1/{route}", views.pass_through, given | {"path": route}) for route in passed),
        path(f"{name}/v1/models", views.models, given),
        path(f"{name}/v1/models/<path:model>", views.models, given),
    ]


def _fallback(name: str, provider: Provider) -> URLPattern:
    served = ", ".join(f"/{route.pattern}" for route in ROUTES if str(route.pattern).startswith(name))
    return re_path(f"^{name}/", views.no_such_route, {"provider": provider, "served": served})


ROUTES = [
    *_routes(
        "openai", OPENAI, [Completions(), Responses()], ["embeddings", "responses/compact", "responses/input_tokens"]
    ),
    *_routes("anthropic", ANTHROPIC, [AnthropicMessages()], ["messages/count_tokens"]),
]
FALLBACKS = [_fallback("openai", OPENAI), _fallback("anthropic", ANTHROPIC)]
