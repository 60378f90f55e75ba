import io
import json
import os
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from memoryhub.ops.database_watch import WatchedConnection

os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
# Only a request has a caller to answer. A job, a backup or a migration waits for a frozen server to go on.
settings.DATABASES["default"]["OPTIONS"]["pool"]["connection_class"] = WatchedConnection

django_application = get_wsgi_application()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Buffer a chunked request body, which Django would otherwise read as empty. The proxy reads its own."""
    if "HTTP_TRANSFER_ENCODING" in environ and not environ["PATH_INFO"].startswith(settings.PROXY_PATHS):
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        body = environ["wsgi.input"].read(limit + 1)
        if len(body) > limit:
            start_response("413 Content Too Large", [("Content-Type", "application/json")])
            return [json.dumps({"detail": f"A body sent in chunks is over the limit of {limit >> 20} MiB"}).encode()]
        environ |= {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
    return django_application(environ, start_response)
