from django.urls import path, re_path

from memoryhub.integrations.mem0 import routes as mem0
from memoryhub.integrations.proxy import views as proxy

ROUTES = [
    path("openai/v1/chat/completions", proxy.chat_completions),
    path("openai/v1/models", proxy.models),
    path("openai/v1/models/<path:model>", proxy.models),
    *mem0.ROUTES,
]

urlpatterns = [*ROUTES, re_path(r"^openai/", proxy.no_such_route), mem0.FALLBACK]
