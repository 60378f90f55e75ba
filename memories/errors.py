"""The services' exceptions. Each entry point renders them; no message holds remembered text."""


class Refusal(Exception):
    """A request that cannot be carried out. The message names the cause."""


class Invalid(Refusal):
    def __init__(self, field: str, cause: str) -> None:
        super().__init__(f"{field}: {cause}")
        self.field = field
        self.cause = cause


class NotFound(Refusal):
    """No such object in this project."""


class Conflict(Refusal):
    """The object is no longer in the state that the caller assumed."""


class Stale(Conflict):
    """A memory was changed after the caller read it."""


class Forbidden(Refusal):
    """The caller's key or token does not allow it."""


class Blocked(Refusal):
    """The subject or speaker was erased with a block on later writes."""


class Outage(Exception):
    """A provider is down or busy. A job waits it out and uses up no attempt."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class JobError(Exception):
    """A failure whose message is free of content, so that a job's row may show it."""
