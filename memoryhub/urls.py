from django.urls import include, path, re_path

from memoryhub import health
from memoryhub.api.errors import no_such_route
from memoryhub.api.root import api

urlpatterns = [
    path("api/v1/", api.urls),
    re_path(r"^api/", no_such_route),
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("", include("memoryhub.integrations.urls")),
    path("", include("memoryhub.console.urls")),
]
