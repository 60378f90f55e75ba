"""What an operator does to a memory by hand: edit, relabel, pin and revert."""

from collections.abc import Collection, Mapping

from pydantic import JsonValue

from memories.errors import Conflict, Invalid, NotFound, Stale
from memories.history.families import cite, locked_family, record_transition, unarchive
from memories.history.manual.labelling import Rewording, read_rewording, relabel
from memories.history.revising import reassess, restate
from memories.history.state import recompute_state
from memories.ingest.masking import masked
from memories.ingest.observe import record_operator_text
from memories.inputs import Identifier, Input, Query, parse
from memories.models import Evidence, Family, Revision
from memories.text.credentials.mask import mask_credentials
from memories.text.intent import FIRST_PERSON
from memories.text.spans import Span
from memories.text.terms import fold
from memories.vocabulary import Decision, Kind


class _OperatorInput(Input):
    text: Query | None = None
    reason: Query | None = None
    type: Identifier | None = None
    topic: Identifier | None = None


def edit_memory(
    family: Family,
    *,
    text: str | None = None,
    pinned: bool | None = None,
    type: str | None = None,
    topic: str | None = None,
    actor: str,
    reason: str = "",
    expected_revision: int | None = None,
    expected_labels: Mapping[str, str] | None = None,
) -> bool:
    """Pin, unpin, relabel or correct a memory. New text means that the old was never true.

    `expected_labels` are the type and topic that the caller saw. Returns False, and records nothing, for a no-op.
    """
    reason = checked_reason(reason)
    text = None if text is None else checked_text(text)
    labels = parse(_OperatorInput, {"type": type, "topic": topic}).model_dump(exclude_none=True)
    if labels and family.kind != Kind.SEMANTIC:
        raise Invalid(next(iter(labels)), "only a fact has one")
    rewording = None if text is None else read_rewording(family, text)
    with locked_family(family):
        refuse_merged(family)
        is_reworded = text is not None and text != family.current_revision.text
        # A save that is sent twice finds its own text, and loses nobody's.
        if is_reworded or text is None:
            refuse_stale(family, expected_revision)
        for name, value in labels.items():
            if expected_labels and getattr(family, name) not in (value, expected_labels.get(name)):
                raise Stale("The memory's type or topic was changed meanwhile")
        is_relabelled = any(getattr(family, name) != value for name, value in labels.items())
        is_repinned = pinned is not None and pinned != family.pinned

        if is_repinned:
            family.pinned = not family.pinned
            record_transition(family, "pinned" if pinned else "unpinned", actor=actor, reason=reason)
            if pinned:
                unarchive(family)
        if text is not None and is_reworded:
            rewrite(family, text, rewording, actor=actor, reason=reason)
        for name, value in labels.items():
            setattr(family, name, value)
        if is_relabelled:
            record_transition(family, "reclassified", actor=actor, reason=reason)
        reassess(family)
        return is_reworded or is_relabelled or is_repinned


def replace_metadata(family: Family, metadata: dict[str, JsonValue], *, actor: str) -> None:
    """Replace the caller's metadata. This adds no revision, and does not change who owns the memory."""
    with locked_family(family):
        family.metadata = masked(metadata)
        recompute_state(family)
        record_transition(family, "relabelled", actor=actor)


def revert_memory(family: Family, number: int, *, actor: str, expected_revision: int | None = None) -> bool:
    """Make an earlier revision's text current again, as a correction of the present one. False if it is current."""
    earlier = family.revisions.filter(number=number).first()
    rewording = read_rewording(family, earlier.full_text) if earlier else None
    with locked_family(family):
        refuse_merged(family)
        wanted, current = family.revisions.filter(number=number).first(), family.current_revision
        if wanted is None:
            raise NotFound("No such revision")
        if wanted.text == current.text:
            return False
        refuse_stale(family, expected_revision)
        relabel(family, wanted.full_text, rewording if wanted == earlier else None)
        _correct(family, wanted, actor=actor, reason=f"Reverted to revision {number}.")
        reassess(family)
        return True


def rewrite(
    family: Family, text: str, rewording: Rewording | None, *, actor: str, reason: str, **changes: object
) -> Revision:
    """Under the lock: correct the current revision with an operator's words, which are their own evidence."""
    current = family.current_revision
    read = relabel(family, text, rewording)
    labelled = read if read and read.value else current
    changes |= {"text": text, "value": labelled.value, "value_holds": labelled.value_holds, "topic": family.topic}
    changes |= {"side_values": dict((read or current).side_values), "about": family.about}
    # "Yes, sesame and soy" still needs its question, and a sentence about oneself does not.
    changes |= {"question": "" if FIRST_PERSON.search(fold(text)) else current.question}
    revision = _correct(family, current, actor=actor, reason=reason, evidence=(), **changes)
    cite(revision, record_operator_text(family.subject, text, family.speaker), 0, Span(0, len(text)))
    return revision


def checked_text(text: str) -> str:
    parse(_OperatorInput, {"text": text})
    return mask_credentials(text.strip())


def checked_reason(reason: str) -> str:
    parse(_OperatorInput, {"reason": reason.strip() or None})
    return mask_credentials(reason.strip())


def refuse_merged(family: Family) -> None:
    if family.merged_into_id:
        raise Conflict(f"This memory was merged into {family.merged_into_id}")


def refuse_stale(family: Family, expected_revision: int | None, field: str = "expected_revision") -> None:
    if expected_revision is not None and expected_revision != (number := family.current_revision.number):
        raise Stale(f"{field}: the memory is now at revision {number}")


def _correct(
    family: Family, source: Revision, *, reason: str, evidence: Collection[Evidence] | None = None, **changes: object
) -> Revision:
    current = family.current_revision
    family.edited, family.doubted_by = True, None
    in_its_place = {
        "corrects": current.number,
        "said_at": current.said_at,
        "position": current.position,
        "valid_from": family.valid_from,
        # The notice that a safety fact has ended lapses, and what an operator puts in its place must not.
        "valid_until": None if current.ends else current.valid_until,
    }
    return restate(source, family, Decision.REVISION, reason, evidence=evidence, **in_its_place | changes)
