from django.urls import include, path, re_path

from memoryhub import health
from memoryhub.api import root
from memoryhub.api.errors import no_such_route

urlpatterns = [
    path("api/v1/", root.urls),
    re_path(r"^api/", no_such_route),
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("", include("memoryhub.integrations.urls")),
    path("", include("memoryhub.console.urls")),
]
