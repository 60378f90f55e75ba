import gc
import logging
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand
from django.db import DatabaseError, connection
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.workers.gthread import ThreadWorker

from memories.inference.prepare import load_shared_tokenizer
from memories.search.active_model import active_name
from memories.text.credentials.scanner import get_scanner
from memoryhub.ops.health import embedder_problem
from memoryhub.wsgi import application

DRAIN_SECONDS = 25
# gunicorn reads no more than this of a body that the application refused unread.
DISCARDED_BYTES = 64 * 1024


class Command(BaseCommand):
    help = "Serve the API and the console with gunicorn, on MEMORYHUB_HOST and MEMORYHUB_PORT."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        get_resolver().url_patterns  # noqa: B018  # import every view once, before the fork
        get_scanner()
        load_shared_tokenizer()
        gc.freeze()  # or each child's collector would write to all of this, and so copy it
        Server().run()


class RootLogger(Logger):  # type: ignore[misc]
    """Sends gunicorn's records through our formatter, which leaves out the requests that they quote."""

    def setup(self, cfg: object) -> None:
        self.error_log.propagate = True
        self.error_log.setLevel(logging.WARNING)


class Worker(ThreadWorker):  # type: ignore[misc]
    def murder_pending(self) -> None:
        """A connection that has sent nothing, such as a browser's spare one, must not hold up a stop."""
        if not self.alive:
            for silent in self.pending_conns:
                silent.timeout = 0
        super().murder_pending()


class Server(BaseApplication):  # type: ignore[misc]
    def load_config(self) -> None:
        options = {
            "bind": f"{settings.HOST_IN_URL}:{settings.PORT}",
            "workers": settings.WEB_WORKERS,
            "worker_class": f"{__name__}.Worker",
            # A proxied chat holds its thread until the model has finished; these never come out of recall's share.
            "threads": settings.WEB_THREADS + settings.PROXY_STREAMS,
            "timeout": 120,
            "graceful_timeout": DRAIN_SECONDS,
            "keepalive": 75,  # longer than a load balancer's idle time, so that it never reuses a closing connection
            "limit_request_line": 8190,
            "logger_class": RootLogger,
            "control_socket_disable": True,
            "post_worker_init": _load_models,
            "pre_request": _close_after_large_body,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> object:
        return application


def _close_after_large_body(worker: object, request: Any) -> None:
    """Disable keep-alive for a large body. After refusing one, gunicorn hangs up and breaks the next call."""
    headers = dict(request.headers)
    # A body in chunks does not say beforehand how large it is.
    if "TRANSFER-ENCODING" in headers or int(headers.get("CONTENT-LENGTH", 0)) > DISCARDED_BYTES:
        request.force_close()


def _load_models(worker: object) -> None:
    """Load the models before a new process takes its first request."""
    try:
        name = active_name()
    except DatabaseError:
        name = settings.EMBEDDING_MODEL
    connection.close()
    embedder_problem(name)
