"""What an operator does to a memory by hand: edit, pin, revert and merge."""

from pydantic import JsonValue

from memories.errors import Conflict, Invalid, NotFound
from memories.families import cite, locked_family, record_transition, unarchive
from memories.inputs import Input, Query, parse
from memories.intake import masked
from memories.language.credentials import mask_credentials
from memories.language.spans import Span
from memories.models import Family, Revision
from memories.observe import record_operator_text
from memories.revising import absorb, reassess, restate
from memories.settle import settle
from memories.vocabulary import Decision, Kind


class _Written(Input):
    text: Query | None = None
    reason: Query | None = None


def edit_memory(
    family: Family,
    *,
    text: str | None = None,
    pinned: bool | None = None,
    actor: str,
    reason: str = "",
    expected_revision: int | None = None,
) -> None:
    """New text corrects the current revision: the old text was never true. What changes nothing records nothing."""
    reason = checked_reason(reason)
    text = None if text is None else checked_text(text)
    with locked_family(family):
        _refuse_merged(family)
        current = family.current_revision
        if expected_revision is not None and expected_revision != current.number:
            raise Conflict(f"expected_revision: the memory is now at revision {current.number}")
        if pinned is not None and pinned != family.pinned:
            family.pinned = pinned
            record_transition(family, "pinned" if pinned else "unpinned", actor=actor, reason=reason)
            if pinned:
                unarchive(family)
        if text is not None and text != current.text:
            rewrite(family, text, actor=actor, reason=reason)
        reassess(family)


def replace_metadata(family: Family, metadata: dict[str, JsonValue], *, actor: str) -> None:
    """Metadata is the caller's own: it says nothing of whose the memory is, and makes no revision."""
    with locked_family(family):
        family.metadata = masked(metadata)
        settle(family)
        record_transition(family, "relabelled", actor=actor)


def revert_memory(family: Family, number: int, *, actor: str) -> None:
    """Make an earlier revision's text current again, as a correction of the present one."""
    with locked_family(family):
        _refuse_merged(family)
        wanted, current = family.revisions.filter(number=number).first(), family.current_revision
        if wanted is None:
            raise NotFound("No such revision")
        if wanted.text != current.text:
            _correct(family, wanted, actor=actor, reason=f"Reverted to revision {number}.")
            reassess(family)


def merge_memories(family: Family, into: Family, *, actor: str, reason: str = "") -> None:
    """`into` keeps its text and gains the other's evidence. The other keeps its history, and leaves recall."""
    reason = checked_reason(reason)
    if family.pk == into.pk:
        raise Invalid("into", "a memory cannot be merged into itself")
    if any(getattr(family, name) != getattr(into, name) for name in ("subject_id", "speaker", "kind", "scope")):
        raise Invalid("into", "both memories must have the same subject, speaker, kind and scope")
    if family.kind == Kind.SUMMARY:
        raise Invalid("into", "summaries cannot be merged")
    with locked_family(family), locked_family(into):
        if family.merged_into_id == into.pk:
            return
        for side in (family, into):
            _refuse_merged(side)
            if side.forgotten_at or side.silenced:
                raise Conflict("A forgotten memory must be restored before it is merged")
        unarchive(into)
        into.pinned, into.key = into.pinned or family.pinned, into.key or family.key
        family.merged.update(merged_into=into)
        into.current_revision.family = into
        absorb(family, into.current_revision, actor=actor, reason=reason)
        reassess(into)


def rewrite(family: Family, text: str, *, actor: str, reason: str) -> Revision:
    """Under the lock: correct the current revision with an operator's words, which are their own evidence."""
    revision = _correct(family, family.current_revision, actor=actor, reason=reason, text=text)
    cite(revision, record_operator_text(family.subject, text, family.speaker), 0, Span(0, len(text)))
    return revision


def checked_text(text: str) -> str:
    parse(_Written, {"text": text})
    return mask_credentials(text.strip())


def checked_reason(reason: str) -> str:
    parse(_Written, {"reason": reason.strip() or None})
    return mask_credentials(reason.strip())


def _correct(family: Family, source: Revision, *, actor: str, reason: str, text: str | None = None) -> Revision:
    current = family.current_revision
    family.edited = True
    return restate(
        source,
        family,
        Decision.REVISION,
        reason,
        evidence=None if text is None else (),
        text=text or source.text,
        actor=actor,
        corrects=current.number,
        said_at=current.said_at,
        valid_from=family.valid_from,
        valid_until=current.valid_until,
    )


def _refuse_merged(family: Family) -> None:
    if family.merged_into_id:
        raise Conflict(f"This memory was merged into {family.merged_into_id}")
