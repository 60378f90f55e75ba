"""What the client raises. No message holds a key or remembered text."""


class MemoryHubError(Exception):
    pass


class ApiError(MemoryHubError):
    """The hub answered with an error. `detail` names the field and the cause."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(status, detail)
        self.status = status
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.detail} (HTTP {self.status})"


class Unreachable(MemoryHubError):
    """No answer came, or none from a MemoryHub."""
