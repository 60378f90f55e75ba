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

from memories.errors import Invalid, NotFound
from memories.vocabulary import Permission
from memoryhub.api.access import admit
from memoryhub.api.errors import error_response
from memoryhub.integrations.proxy.admission import admit_chat
from memoryhub.integrations.proxy.apis.base import Fields, ModelApi
from memoryhub.integrations.proxy.body import Body, read_body
from memoryhub.integrations.proxy.chat import HISTORY, options_of
from memoryhub.integrations.proxy.providers import Provider
from memoryhub.integrations.proxy.relay import call, relay
from memoryhub.integrations.proxy.turn import Chat, ProxiedTurn
from memoryhub.integrations.proxy.upstream import ClientLeft, Upstream
from memoryhub.ops.logs import request_id

View = Callable[..., HttpResponseBase]

CLIENT_LEFT = 499


def _allows(method: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def answer(request: HttpRequest, provider: Provider, **arguments: Any) -> HttpResponseBase:
            try:
                if request.method != method:
                    raise HttpError(405, f"This route takes {method}")
                response = view(request, provider, **arguments)
            except ClientLeft:
                return HttpResponse(status=CLIENT_LEFT)
            except Exception as error:
                response = _refusal(request, provider, error)
            response["X-MemoryHub-Request-Id"] = request_id.get()
            return response

        return answer

    return decorate


@_allows("POST")
def converse(request: HttpRequest, provider: Provider, api: ModelApi) -> HttpResponseBase:
    project = admit_chat(provider.secret_of(request))
    with _upstream(request) as upstream, read_body(request) as body:
        fields = body.fields()
        chat = _chat_of(request, api, body, fields)
        address = provider.address(request, api.path)
        if turn := ProxiedTurn(project, chat) if project and chat.options.subject else None:
            fields = api.with_prompt(fields, turn.prompt())
        reply = call(upstream, address, body.changed_to(fields) if turn else body.unchanged())
        if turn and reply.head.status == 400 and reply.whole and (changed := api.second_try(fields, reply.whole)):
            reply = call(upstream, address, body.changed_to(changed))
        response = relay(upstream, reply, api, turn)

    if turn and turn.recall_id:
        response["X-MemoryHub-Recall-Id"] = str(turn.recall_id)
    works = turn and not turn.failed
    response["X-MemoryHub-Memory"] = "on" if works else "failed" if chat.options.subject else "off"
    return response


@_allows("POST")
def pass_through(request: HttpRequest, provider: Provider, path: str) -> HttpResponseBase:
    admit_chat(provider.secret_of(request))
    with _upstream(request) as upstream, read_body(request) as body:
        return relay(upstream, call(upstream, provider.address(request, path), body.unchanged()))


@_allows("GET")
def models(request: HttpRequest, provider: Provider, model: str = "") -> HttpResponseBase:
    admit(provider.secret_of(request), Permission.READ)
    # The upstream's key must reach nothing but /models, however its server reads a path.
    if {".", ".."} & set(model.replace("\\", "/").split("/")):
        raise NotFound("No such model")
    address = provider.address(request, f"models/{quote(model, safe=':@')}" if model else "models")
    with _upstream(request) as upstream:
        return relay(upstream, call(upstream, address))


def no_such_route(request: HttpRequest, provider: Provider, served: str) -> HttpResponseBase:
    return _refusal(request, provider, NotFound(f"The proxy serves only {served}"))


def _chat_of(request: HttpRequest, api: ModelApi, body: Body, fields: Fields) -> Chat:
    options = options_of(request.headers, body.readable(api.users(fields)))
    messages, thread = api.messages(fields), api.thread(fields)
    if thread and options.history == "replace":
        raise Invalid(HISTORY, "replace cannot shorten a history that the upstream holds")
    return Chat(options, messages, body.readable(messages), thread, api.may_split(fields))


def _refusal(request: HttpRequest, provider: Provider, error: Exception) -> HttpResponse:
    response = error_response(request, error)
    response.content = json.dumps(provider.error_body(response.status_code, json.loads(response.content)["detail"]))
    if response.status_code == 429:
        response.headers.setdefault("Retry-After", "1")
    return response


@contextmanager
def _upstream(request: HttpRequest) -> Iterator[Upstream]:
    """Open an upstream call, and close it on an error. On success the response closes it."""
    upstream = Upstream(partial(_has_left, request.META.get("gunicorn.socket")))
    try:
        yield upstream
    except BaseException:
        upstream.close()
        raise


def _has_left(client: socket.socket | None) -> bool:
    """Whether the client has disconnected. False if the server does not expose its socket."""
    if client is None:
        return False
    poll = select.poll()
    poll.register(client, select.POLLIN)
    try:
        return bool(poll.poll(0)) and not client.recv(1, socket.MSG_PEEK)
    except OSError:
        return True
