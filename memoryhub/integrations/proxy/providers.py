"""The two upstreams: where each is, which headers go there, and how its clients read an error."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest
from ninja.errors import HttpError

from memories.inference.endpoint import key_headers, url_of
from memoryhub.integrations.calls import secret_of

OPENAI_HEADERS = ("openai-beta",)
ANTHROPIC_HEADERS = ("anthropic-version", "anthropic-beta")
ANTHROPIC_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
}


@dataclass(frozen=True, repr=False)
class Address:
    url: str
    headers: dict[str, str]


class Provider(ABC):
    def secret_of(self, request: HttpRequest) -> str:
        """The caller's MemoryHub key."""
        return secret_of(request)

    @abstractmethod
    def address(self, request: HttpRequest, path: str) -> Address: ...

    @abstractmethod
    def error_body(self, status: int, message: str) -> dict[str, object]: ...


class OpenAi(Provider):
    def address(self, request: HttpRequest, path: str) -> Address:
        if not (base_url := settings.UPSTREAM_BASE_URL):
            raise HttpError(501, "The proxy has no upstream: set MEMORYHUB_UPSTREAM_BASE_URL")
        url = url_of(base_url, path)
        # The rest of the query is the operator's to set, as Azure's `api-version` is.
        if request.GET.get("beta") == "true":
            url += "&beta=true" if "?" in url else "?beta=true"
        return Address(url, _passed(request, OPENAI_HEADERS) | key_headers(base_url, settings.UPSTREAM_API_KEY))

    def error_body(self, status: int, message: str) -> dict[str, object]:
        error = {"message": message, "type": "memoryhub_error", "param": None, "code": None}
        return {"error": error, "detail": message}


class Anthropic(Provider):
    def secret_of(self, request: HttpRequest) -> str:
        return request.headers.get("x-api-key", "").strip() or secret_of(request)

    def address(self, request: HttpRequest, path: str) -> Address:
        if not settings.ANTHROPIC_BASE_URL:
            raise HttpError(501, "The proxy has no upstream for Anthropic's API: set MEMORYHUB_ANTHROPIC_BASE_URL")
        headers = _passed(request, ANTHROPIC_HEADERS)
        headers |= {"x-api-key": settings.ANTHROPIC_API_KEY} if settings.ANTHROPIC_API_KEY else {}
        # Anthropic's own clients take the address without its version, and OpenAI's with it.
        url = f"{settings.ANTHROPIC_BASE_URL.rstrip('/').removesuffix('/v1')}/v1/{path}"
        return Address(f"{url}?{request.GET.urlencode()}" if request.GET else url, headers)

    def error_body(self, status: int, message: str) -> dict[str, object]:
        kind = ANTHROPIC_ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": message}, "detail": message}


def _passed(request: HttpRequest, names: tuple[str, ...]) -> dict[str, str]:
    return {name: request.headers[name] for name in names if name in request.headers}


OPENAI = OpenAi()
ANTHROPIC = Anthropic()
