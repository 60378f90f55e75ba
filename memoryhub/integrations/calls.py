"""Reading a call from someone else's client."""

from django.http import HttpRequest
from ninja.errors import AuthenticationError, HttpError

from memories.errors import Invalid
from memoryhub.api.errors import StrictParser

SCHEMES = ("bearer", "token")


def secret_of(request: HttpRequest) -> str:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() not in SCHEMES or not secret.strip():
        raise AuthenticationError
    return secret.strip()


def body_of(request: HttpRequest) -> dict[str, object]:
    try:
        body = StrictParser().parse_body(request) if request.body else {}
    except (ValueError, RecursionError) as error:
        raise HttpError(400, "The body is not valid JSON") from error
    if not isinstance(body, dict):
        raise Invalid("body", "must be a JSON object")
    return body


def digits_as_text(value: object) -> object:
    """Applications pass a row's number as the user's id."""
    return str(value) if type(value) is int else value
