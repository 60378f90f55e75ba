"""The tools. A method's docstring is its description for the model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Any
from uuid import UUID

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from memoryhub_client.models import MemoryRecord, ObservationRecord, Recalled, ReviewAction, ReviewRecord
from memoryhub_client.sync_hub import MemoryHub

Json = dict[str, Any]
Scope = Annotated[
    dict[str, str] | None, Field(description='Where it applies, such as {"repository": "billing"}. Omit if everywhere.')
]
Key = Annotated[
    str | None,
    Field(description='A name for what has one value at a time, such as "editor". A new value replaces the old one.'),
]
Owner = Annotated[str | None, Field(description="Whose memory it goes into. The first of these by default.")]
Among = Annotated[str | None, Field(description="Whose memory to read. All of these by default.")]

WAIT_SECONDS = 15
SHOWN = (
    *("id", "text", "question", "kind", "type", "key", "speaker", "role", "scope"),
    *("status", "outdated", "valid_from", "score", "disputed_by", "doubted_by"),
)


class Tools:
    """Bound to their subjects, so that no prompt can talk the model into another's memories."""

    def __init__(self, hub: MemoryHub, subjects: Sequence[str]) -> None:
        self._hub = hub
        self._subjects = list(subjects)

    def remember(self, text: str, key: Key = None, scope: Scope = None, subject: Owner = None) -> Json:
        """Store one lasting fact, preference or rule, as a sentence that reads on its own, in the user's own voice
        and language: "I take my coffee without sugar." For a change, say so: "I now commute by tram."
        """
        owner = self._among(subject)[0]
        formed = self._hub.observe(owner, facts=[{"text": text, "key": key or None}], scope=scope, wait=WAIT_SECONDS)
        if formed.status == "failed":
            raise ToolError("The hub stored the text but failed to form a memory of it; its console says why.")
        candidate = next(iter(formed.candidates), None) if isinstance(formed, ObservationRecord) else None
        outcome: Json = {name: getattr(candidate, name, None) for name in ("memory_id", "decision", "reason")}
        if outcome["decision"] == "contradiction":
            reviews = [review for review in self._reviews(owner) if review.rival.id == outcome["memory_id"]]
            outcome["contradictions"] = list(map(self._contradiction, reviews))
        return {"status": formed.status} | outcome

    def recall(
        self, query: str, limit: Annotated[int, Field(ge=1, le=100)] = 10, scope: Scope = None, subject: Among = None
    ) -> Json:
        """Find the memories that bear on a question or a topic, best first. Empty where none does."""
        found = self._hub.recall(self._among(subject), query, limit=limit, scope=scope)
        return {"memories": list(map(self._brief, found.memories))}

    def profile(self, subject: Among = None) -> Json:
        """Every standing fact about the user, by type."""
        facts = defaultdict[str, list[Json]](list)
        for name in self._among(subject):
            for kind, memories in self._hub.profile(name).items():
                facts[kind] += map(self._brief, memories)
        return dict(facts)

    def contradictions(self, subject: Among = None) -> Json:
        """The pairs of memories that contradict each other. Ask the user which holds, then use resolve."""
        return {"contradictions": list(map(self._contradiction, self._reviews(subject)))}

    def resolve(self, review_id: UUID, action: ReviewAction, text: str | None = None) -> Json:
        """Settle a contradiction between an existing and a new memory, as the user says. keep_existing: the new one is
        wrong. changed: the existing one was true until the new one. corrected: the existing one was never true.
        keep_both: both are true. merge: `text` replaces both.
        """
        if str(review_id) not in (review.id for review in self._reviews(None)):
            raise ToolError("No such open contradiction")
        return self._contradiction(self._hub.resolve_review(review_id, action, text=text or None))

    def correct(self, memory_id: UUID, text: str, reason: str | None = None) -> Json:
        """Replace the text of a memory that was wrong. Where it was true and things have changed, use remember."""
        return self._brief(self._hub.edit_memory(self._own(memory_id), text=text, reason=reason or None))

    def forget(self, memory_id: UUID, reason: str | None = None) -> Json:
        """Stop recalling a memory, when the user asks for that. An operator can restore it."""
        return self._brief(self._hub.forget_memory(self._own(memory_id), reason=reason or None))

    def _among(self, subject: str | None) -> list[str]:
        if subject and subject not in self._subjects:
            raise ToolError(f"subject: must be one of {', '.join(self._subjects)}")
        return [subject] if subject else self._subjects

    def _own(self, memory_id: UUID) -> UUID:
        if self._hub.get_memory(memory_id).subject not in self._subjects:
            raise ToolError("No such memory")
        return memory_id

    def _reviews(self, subject: str | None) -> list[ReviewRecord]:
        return [review for name in self._among(subject) for review in self._hub.iter_reviews(subject=name)]

    def _contradiction(self, review: ReviewRecord) -> Json:
        return {"review_id": review.id, "existing": self._brief(review.existing), "new": self._brief(review.rival)}

    def _brief(self, memory: MemoryRecord | Recalled) -> Json:
        """Keep only the fields that a model can act on, to save tokens."""
        fields, shown = asdict(memory), (*SHOWN, "subject") if len(self._subjects) > 1 else SHOWN
        return {name: fields[name] for name in shown if fields.get(name)}
