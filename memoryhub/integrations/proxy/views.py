import json
import select
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from ninja.errors import HttpError

from memories.errors import NotFound
from memories.vocabulary import Permission
from memoryhub.api.access import admit
from memoryhub.api.errors import error_response
from memoryhub.integrations.calls import body_of, secret_of
from memoryhub.integrations.proxy.admission import admit_chat
from memoryhub.integrations.proxy.chat import messages_of, options_of
from memoryhub.integrations.proxy.relay import error_body, relay
from memoryhub.integrations.proxy.turn import Turn
from memoryhub.integrations.proxy.upstream import ClientLeft, Upstream

View = Callable[..., HttpResponseBase]

CLIENT_LEFT = 499


def _answers(method: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def answer(request: HttpRequest, **path: Any) -> HttpResponseBase:
            try:
                if request.method != method:
                    raise HttpError(405, f"This route takes {method}")
                return view(request, **path)
            except ClientLeft:
                return HttpResponse(status=CLIENT_LEFT)
            except Exception as error:
                return _refusal(request, error)

        return answer

    return decorate


@_answers("POST")
def chat_completions(request: HttpRequest) -> HttpResponseBase:
    project = admit_chat(secret_of(request))
    body = body_of(request)
    options, messages = options_of(request.headers, body.get("user")), messages_of(body)
    turn = Turn(project, options, messages) if project and options.subject else None
    with _upstream(request) as upstream:
        sent = json.dumps(body | {"messages": turn.prompt()}).encode() if turn else request.body
        response = relay(upstream, "chat/completions", sent, turn)

    if turn and turn.recall_id:
        response["X-MemoryHub-Recall-Id"] = str(turn.recall_id)
    works = turn and not turn.failed
    response["X-MemoryHub-Memory"] = "on" if works else "failed" if options.subject else "off"
    return response


@_answers("GET")
def models(request: HttpRequest, model: str = "") -> HttpResponseBase:
    admit(secret_of(request), Permission.READ)
    # The upstream's key must reach nothing but /models, however its server reads a path.
    if {".", ".."} & set(model.replace("\\", "/").split("/")):
        raise NotFound("No such model")
    with _upstream(request) as upstream:
        return relay(upstream, f"models/{quote(model, safe=':@')}" if model else "models")


def no_such_route(request: HttpRequest) -> HttpResponseBase:
    return _refusal(request, NotFound("The proxy serves /openai/v1/chat/completions and /openai/v1/models only"))


def _refusal(request: HttpRequest, error: Exception) -> HttpResponse:
    response = error_response(request, error)
    response.content = json.dumps(error_body(json.loads(response.content)["detail"]))
    if response.status_code == 429:
        response.headers.setdefault("Retry-After", "1")
    return response


@contextmanager
def _upstream(request: HttpRequest) -> Iterator[Upstream]:
    """Closed here only on an error. Otherwise the response has taken it over."""
    upstream = Upstream(partial(_has_left, request.META.get("gunicorn.socket")))
    try:
        yield upstream
    except BaseException:
        upstream.close()
        raise


def _has_left(client: socket.socket | None) -> bool:
    """Under a server that does not show its socket, the next write finds it out."""
    if client is None:
        return False
    poll = select.poll()
    poll.register(client, select.POLLIN)
    try:
        return bool(poll.poll(0)) and not client.recv(1, socket.MSG_PEEK)
    except OSError:
        return True
