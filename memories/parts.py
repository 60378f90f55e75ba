"""An observation's content: every input form is a list of parts."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import TypeAdapter

from memories.vocabulary import Role


@dataclass(frozen=True, slots=True)
class Part:
    """One message, one stated fact, or the whole of a text or an event.

    Only a message has a role. `echoed` says that our own context block was taken out of the text.
    """

    text: str
    role: Role | None = None
    message_id: str = ""
    speaker: str = ""
    key: str = ""
    type: str = ""
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    echoed: bool = False


PARTS = TypeAdapter(tuple[Part, ...])
