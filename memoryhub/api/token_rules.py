"""What a subject token may do on each route. A route that is not listed here refuses tokens.

A rule runs before the view, on its parsed arguments. Naming another subject is a 403, and another subject's object is a
404, like one that does not exist. A list that need not name a subject also narrows its rows with `within_reach`.
"""

import json
import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpResponseBase
from ninja import Router

from lifecycle.models import Erasure
from memories.errors import Forbidden, NotFound
from memories.models import Entity, Family, Observation, Review, SubjectToken
from memoryhub.api.access import ApiRequest, KeyAuth
from retrieval.models import LoggedRecall
from retrieval.recall_ids import until_logged

Arguments = dict[str, Any]
Rule = Callable[[SubjectToken, Arguments], None]
View = Callable[..., HttpResponseBase]

_CONVERTER = re.compile(r"(?<={)\w+:")


def _check_names(token: SubjectToken, *names: str) -> None:
    if not set(names) <= set(token.subjects):
        raise Forbidden("subject: the token is not for this subject")


def _check_object(token: SubjectToken, model: Any, pk: object) -> None:
    if not model.objects.in_project(token.project).filter(pk=pk, subject__name__in=token.subjects).exists():
        raise NotFound(f"No such {model._meta.verbose_name}")


def _own(model: Any) -> Rule:
    return lambda token, given: _check_object(token, model, given["id"])


def _names_own_subject(token: SubjectToken, given: Arguments) -> None:
    if given["query"].subject is None:
        raise Forbidden("subject: a token must name one of its subjects here")
    _check_names(token, given["query"].subject)


def _list_is_narrowed(token: SubjectToken, given: Arguments) -> None:
    if subject := getattr(given["query"], "subject", None):
        _check_names(token, subject)


def _searches_own_subjects(token: SubjectToken, given: Arguments) -> None:
    _check_names(token, *given["body"].subjects)


def _writes_to_own_subjects(token: SubjectToken, given: Arguments) -> None:
    body, headers = given["body"], given["headers"]
    subjects = sorted({observation.subject for observation in getattr(body, "observations", [body])})
    _check_names(token, *subjects)
    # Keys are unique in a project, so one user could otherwise take, or probe for, those of another.
    if headers.idempotency_key:
        headers.idempotency_key = json.dumps(["token", subjects, headers.idempotency_key])


def _merges_own_memories(token: SubjectToken, given: Arguments) -> None:
    _check_object(token, Family, given["id"])
    _check_object(token, Family, given["body"].into)


def _own_recall(token: SubjectToken, given: Arguments) -> None:
    own = LoggedRecall.objects.only_over(token.project, token.subjects)
    if not any(own.filter(pk=given["id"], playground=False).exists() for _ in until_logged(given["id"])):
        raise NotFound("No such recall")


def _erases_own_subject(token: SubjectToken, given: Arguments) -> None:
    _check_names(token, given["body"].subject)
    if given["body"].block or given["body"].received_at:
        raise Forbidden("Only an API key can set block and received_at")


def _own_erasure(token: SubjectToken, given: Arguments) -> None:
    erasure = Erasure.objects.find(token.project, given["id"])
    if erasure.fingerprint not in token.fingerprints and erasure.actor != str(token):
        raise NotFound("No such erasure")


def _is_itself(token: SubjectToken, given: Arguments) -> None:
    if given["id"] != token.pk:
        raise NotFound("No such token")


RULES: dict[str, Rule] = {
    "POST /observations": _writes_to_own_subjects,
    "POST /observations/batch": _writes_to_own_subjects,
    "GET /observations/{id}": _own(Observation),
    "DELETE /observations/{id}": _own(Observation),
    "POST /recall": _searches_own_subjects,
    "POST /context": _searches_own_subjects,
    "GET /recalls/{id}": _own_recall,
    "POST /recalls/{id}/feedback": _own_recall,
    "GET /memories": _list_is_narrowed,
    "GET /memories/{id}": _own(Family),
    "GET /memories/{id}/revisions": _own(Family),
    "PATCH /memories/{id}": _own(Family),
    "POST /memories/{id}/merge": _merges_own_memories,
    "POST /memories/{id}/unmerge": _own(Family),
    "POST /memories/{id}/forget": _own(Family),
    "POST /memories/{id}/restore": _own(Family),
    "DELETE /memories/{id}": _own(Family),
    "GET /subjects": _list_is_narrowed,
    "GET /profile": _names_own_subject,
    "GET /attributes": _names_own_subject,
    "GET /entities": _names_own_subject,
    "GET /entities/{id}": _own(Entity),
    "GET /reviews": _list_is_narrowed,
    "POST /reviews/{id}/resolve": _own(Review),
    "POST /reviews/{id}/undo": _own(Review),
    "GET /export": _names_own_subject,
    "POST /erasures": _erases_own_subject,
    "GET /erasures": _names_own_subject,
    "GET /erasures/{id}": _own_erasure,
    "DELETE /tokens/{id}": _is_itself,
}


def apply_token_rules(router: Router) -> None:
    """Open the listed routes to tokens, and say in the schema who may call each route."""
    for path, view in router.path_operations.items():
        for operation in view.operations:
            (method,), (auth,) = operation.methods, operation.auth_callbacks
            assert isinstance(auth, KeyAuth)
            rule = RULES.get(f"{method} {_CONVERTER.sub('', path)}")
            access = {"x-permission": auth.permission, "x-subject-token": rule is not None}
            operation.openapi_extra = (operation.openapi_extra or {}) | access
            if rule:
                operation.auth_callbacks = [KeyAuth(auth.permission, takes_tokens=True)]
                operation.view_func = _guarded(operation.view_func, rule)


def _guarded(view: View, rule: Rule) -> View:
    @wraps(view)
    def answer(request: ApiRequest, **given: Any) -> HttpResponseBase:
        if isinstance(request.auth, SubjectToken):
            rule(request.auth, given)
        return view(request, **given)

    return answer
