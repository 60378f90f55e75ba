"""Asking a logged recall again, by the same route and with the same options."""

from dataclasses import dataclass
from uuid import UUID

from memories.errors import Conflict
from memories.inputs import MAX_QUERY_LENGTH
from memories.models import Project
from memories.text.script import Language
from retrieval.context.build import DEFAULT_MAX_TOKENS, Context, build_context
from retrieval.models import LoggedRecall
from retrieval.recall import recall, search
from retrieval.types import Recall, RecallRequest, Route, RouteOptions


@dataclass(frozen=True)
class Call:
    request: RecallRequest
    options: RouteOptions
    # False where the log lacks the route, or the memories to which the search was restricted.
    is_whole: bool = True


def logged_call(logged: LoggedRecall) -> Call:
    """An application's call has `now` at the moment when it was made. The playground's asks about the present."""
    if logged.request is None:
        raise Conflict(
            "This recall's query is not held: it named no known subject, may be on a topic that is never kept, "
            "or had words that were deleted"
        )
    given = logged.request
    subjects = [subject.name for subject in logged.subjects]
    request = {name: value for name, value in given.items() if name in RecallRequest.model_fields}
    request["subject"] = subjects[0] if len(subjects) == 1 else subjects
    # A mask can be longer than the secret that it replaced.
    request["query"] = given["query"][:MAX_QUERY_LENGTH]
    if not logged.playground:
        request.setdefault("now", logged.created_at)
    options = RouteOptions(
        route=Route(logged.route or Route.CONTEXT),
        max_tokens=given.get("max_tokens"),
        profile_facts=given.get("profile_facts", 0),
        split=given.get("split", False),
        language=Language(given["language"]) if "language" in given else None,
        within=list(map(UUID, given["within"])) if "within" in given else None,
        min_score=given.get("min_score", 0),
    )
    # A mem0 search may ask for more than a request of ours.
    limit = {"limit": request.pop("limit")} if "limit" in request else {}
    asked = RecallRequest.model_validate(request).model_copy(update=limit)
    return Call(asked, options, bool(logged.route) and "within_count" not in given)


def try_call(project: Project, call: Call) -> UUID:
    """Log the call as the playground's, which is neither traffic nor use. Returns the recall's id."""
    if call.options.route.builds_block:
        return _block(project, call, log=True).recall.recall_id
    return recall(project, call.request, call.options, playground=True).recall_id


def replay(project: Project, call: Call) -> tuple[Recall, Context | None]:
    """What the call returns now, with the block if its route builds one. Nothing is logged."""
    if call.options.route.builds_block:
        context = _block(project, call, log=False)
        return context.recall, context
    return search(project, call.request, within=call.options.within, min_score=call.options.min_score), None


def _block(project: Project, call: Call, *, log: bool) -> Context:
    budget, facts = call.options.max_tokens or DEFAULT_MAX_TOKENS, call.options.profile_facts
    return build_context(
        project,
        call.request,
        budget,
        playground=True,
        profile_facts=facts,
        log=log,
        split=call.options.split,
        language=call.options.language,
    )
