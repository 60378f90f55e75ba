from django.urls import include, path, re_path

from memoryhub.api import root
from memoryhub.api.errors import no_such_route
from memoryhub.integrations.mcp_http import serve_mcp
from memoryhub.integrations.mem0 import routes as mem0
from memoryhub.ops import health

urlpatterns = [
    path("api/v1/", root.urls),
    mem0.PROJECT,
    path("mcp", serve_mcp),
    re_path(r"^api/", no_such_route),
    re_path(r"^mcp", no_such_route),
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("", include("memoryhub.integrations.urls")),
    path("", include("memoryhub.console.urls")),
]
