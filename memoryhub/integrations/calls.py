"""Reading the API key and JSON body of a request from a third-party client."""

import json

from django.http import HttpRequest
from ninja.errors import AuthenticationError, HttpError

from memories.errors import Invalid
from memoryhub.api.errors import refuse_constant

SCHEMES = ("bearer", "token")


def secret_of(request: HttpRequest) -> str:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() not in SCHEMES or not secret.strip():
        raise AuthenticationError
    return secret.strip()


def body_of(request: HttpRequest) -> dict[str, object]:
    return json_object(request.body)


def json_object(data: bytes) -> dict[str, object]:
    try:
        body = json.loads(data, parse_constant=refuse_constant) if data else {}
    except (ValueError, RecursionError) as error:
        raise HttpError(400, "The body is not valid JSON") from error
    if not isinstance(body, dict):
        raise Invalid("body", "must be a JSON object")
    return body


def digits_as_text(value: object) -> object:
    """Convert an integer to text, since applications often pass a row number as the user's id."""
    return str(value) if type(value) is int else value
