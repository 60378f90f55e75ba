"""Recognises the messages that a chat holds already. Frameworks send the whole conversation again with each turn."""

import json
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any

from memories.fingerprints import keyed_hash
from memories.models import Observation, Transcript
from memories.sql import fetch
from memories.vocabulary import Role

HASH_BYTES = 8
REMEMBERED_MESSAGES = 4000
# An application that sends only what is new sends a message and its reply.
MESSAGES_IN_A_TURN = 2

# Every write of messages runs these.
_WHICH = "subject_id = %(subject_id)s::bigint AND chat = %(chat)s"
_LOCK = f"SELECT messages, ids FROM memories_transcript WHERE {_WHICH} FOR UPDATE"
_SAVE = f"UPDATE memories_transcript SET messages = %(messages)b, ids = %(ids)b WHERE {_WHICH} RETURNING id"


def new_places(observation: Observation) -> Sequence[int]:
    """The places of the messages to store, which its chat's transcript then holds. That is locked until the commit."""
    parts = observation.parts
    chat = keyed_hash(json.dumps([observation.subject_id, observation.session, observation.scope], sort_keys=True))
    which = {"subject_id": observation.subject_id, "chat": chat}
    held, held_ids = _locked_transcript(which)

    # A system prompt may change from turn to turn.
    places = [place for place, part in enumerate(parts) if part.role is not Role.SYSTEM]
    spoken = [parts[place] for place in places]
    sent = [_hash(chat, part.role, part.speaker, part.text.strip()) for part in spoken]
    # Outside a session, an id may only number the messages of its request.
    ids = [
        _hash(chat, part.message_id, words.hex()) if part.message_id and observation.session else b""
        for part, words in zip(spoken, sent, strict=True)
    ]
    is_one_named_turn = len(spoken) <= MESSAGES_IN_A_TURN and all(ids)
    repeated = 0 if is_one_named_turn else repeated_prefix(held, sent, in_session=bool(observation.session))
    known_ids = {held_ids[start : start + HASH_BYTES] for start in range(0, len(held_ids), HASH_BYTES)}
    new = [number for number in range(repeated, len(spoken)) if ids[number] not in known_ids]

    if new:
        # Where the chat has branched, as after an edited message, the next request will repeat this whole branch.
        goes_on = held.endswith(b"".join(sent[:repeated]))
        messages = _latest(held, sent[repeated:] if goes_on else sent)
        fetch(_SAVE, which | {"messages": messages, "ids": _latest(held_ids, [ids[number] for number in new])})
    return range(len(parts)) if len(new) == len(spoken) else [places[number] for number in new]


def _locked_transcript(which: Mapping[str, Any]) -> tuple[bytes, bytes]:
    if rows := fetch(_LOCK, which):
        return rows[0][0], rows[0][1]
    transcript, _ = Transcript.objects.select_for_update().get_or_create(**which)
    return bytes(transcript.messages), bytes(transcript.ids)


def repeated_prefix(held: bytes, sent: Sequence[bytes], *, in_session: bool) -> int:
    """How many of the first messages are history that is sent again, and not something that was said again.

    History leads up to the end of what is held, or is longer than one turn. A lone message is always heard.
    """
    length = bisect_left(range(1, len(sent) + 1), True, key=lambda count: b"".join(sent[:count]) not in held)
    if len(sent) > MESSAGES_IN_A_TURN and length >= MESSAGES_IN_A_TURN:
        return length
    is_all = length == len(sent)
    if is_all and (length == 1 or not in_session):
        return 0
    return length if held.endswith(b"".join(sent[:length])) else 0


def _hash(*values: object) -> bytes:
    return bytes.fromhex(keyed_hash(json.dumps(values))[-2 * HASH_BYTES :])


def _latest(held: bytes, added: Sequence[bytes]) -> bytes:
    return (held + b"".join(added))[-REMEMBERED_MESSAGES * HASH_BYTES :]
