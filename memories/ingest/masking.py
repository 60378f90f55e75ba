"""Converts a caller's input to parts, with credentials masked and our own context block removed."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from pydantic import JsonValue

from memories.errors import Invalid
from memories.ingest.schemas import EventValue, FactInput, MessageInput, ObservationInput
from memories.inputs import MAX_IDENTIFIER_LENGTH, MAX_SCOPE_KEYS
from memories.parts import Part
from memories.policy import Policy
from memories.text.credentials.answers import bare_answer, mask_answer
from memories.text.credentials.mask import MASK, is_secret_name, mask_credentials
from memories.text.removal.context_tag import without_context_blocks
from memories.vocabulary import Role

ROLE_ALIASES = {"developer": Role.SYSTEM, "function": Role.TOOL}


def parts_of(given: ObservationInput) -> list[Part]:
    """The parts as they are stored, unless the first answers an earlier observation's request for a password."""
    return with_answers_masked(parts_masked_alone(given))


def with_answers_masked(parts: Sequence[Part]) -> list[Part]:
    """Masks a password that is the bare answer to someone else's message just before it."""
    result = list(parts)
    spoken = [(place, part) for place, part in enumerate(parts) if part.role in (Role.USER, Role.ASSISTANT)]
    for (_, before), (place, part) in pairwise(spoken):
        if (before.role, before.speaker) != (part.role, part.speaker):
            result[place] = replace(part, text=mask_answer(before.text, part.text))
    return result


def opens_with_bare_answer(parts: Sequence[Part]) -> bool:
    """Whether its masking depends on a message that was not sent with it."""
    first = next((part for part in parts if part.role in (Role.USER, Role.ASSISTANT)), None)
    return first is not None and bare_answer(first.text) is not None


def parts_masked_alone(given: ObservationInput) -> list[Part]:
    """Each part masked by its own words only, so that a message reads the same whichever others are sent with it."""
    if given.messages:
        return [_message(message, given.subject) for message in given.messages]
    if given.facts:
        return [_fact(fact) for fact in given.facts]
    text = given.text or "\n".join(f"{name}: {value}" for name, value in _event_fields(given).items())
    kept = without_context_blocks(text)
    return [Part(mask_credentials(kept), echoed=kept != text)]


def scope_of(given: ObservationInput, policy: Policy) -> dict[str, str]:
    """The given scope, joined by the event's fields that the policy names. The given one wins."""
    from_event = {name: value for name, value in _event_fields(given).items() if name in policy.scope_keys}
    scope = from_event | (given.scope or {})
    if len(scope) > MAX_SCOPE_KEYS:
        raise Invalid("scope", f"with the event's scope fields, it has more than {MAX_SCOPE_KEYS} keys")
    for name, value in scope.items():
        if len(value) > MAX_IDENTIFIER_LENGTH:
            raise Invalid(f"event.{name}", f"a scope value has at most {MAX_IDENTIFIER_LENGTH} characters")
    return scope


def masked(value: JsonValue, name: str = "") -> JsonValue:
    """A JSON value with credentials masked, known by their shape or by the name of their field."""
    if isinstance(value, dict):
        return {field: masked(item, name if is_secret_name(name) else field) for field, item in value.items()}
    if isinstance(value, list):
        return [masked(item, name) for item in value]
    if isinstance(value, str):
        return MASK if is_secret_name(name) else mask_credentials(value)
    return value


def _message(message: MessageInput, subject: str) -> Part:
    text = message.text
    kept = without_context_blocks(text)
    return Part(
        mask_credentials(kept),
        role=ROLE_ALIASES.get(message.role) or Role(message.role),
        message_id=message.id or "",
        speaker="" if message.name in (None, subject) else str(message.name),
        echoed=kept != text,
    )


def _fact(fact: FactInput) -> Part:
    return Part(
        _fact_text(fact),
        key=fact.key or "",
        type=fact.type or "",
        valid_from=fact.valid_from,
        valid_until=fact.valid_until,
    )


def _fact_text(fact: FactInput) -> str:
    """Its key may be all that calls it a password. It is read as a label, so `favourite_cookie` keeps its value."""
    label = f"{fact.key}: " if fact.key and is_secret_name(fact.key) else ""
    text = mask_credentials(label + fact.text)
    return text.removeprefix(label) if text.startswith(label) else mask_credentials(fact.text)


def _event_fields(given: ObservationInput) -> dict[str, str]:
    fields = {name: _shown(masked(value, name)) for name, value in (given.event or {}).items() if value is not None}
    return {name: value for name, value in fields.items() if value.strip()}


def _shown(value: EventValue | JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value)
