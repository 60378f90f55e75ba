from memoryhub.integrations.mem0 import routes as mem0
from memoryhub.integrations.proxy import routes as proxy

ROUTES = [
    *proxy.ROUTES,
    *mem0.ROUTES,
]

urlpatterns = [*ROUTES, *proxy.FALLBACKS, mem0.FALLBACK]
