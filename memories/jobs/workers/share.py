"""The share of a busy worker's time that bulk work is sure of."""

from dataclasses import dataclass

BULK_SHARE = 0.2
# Looking for bulk work costs a query, so it waits until this much is owed.
LEAST_TURN_SECONDS = 0.2


@dataclass
class BulkShare:
    owed_seconds: float = 0

    def served_live(self, seconds: float) -> None:
        self.owed_seconds += seconds * BULK_SHARE / (1 - BULK_SHARE)

    def served_bulk(self, seconds: float) -> None:
        """A slice that overruns what was owed is paid back, so that live work keeps its own share."""
        self.owed_seconds -= seconds

    def found_none(self) -> None:
        self.owed_seconds = 0

    @property
    def is_due(self) -> bool:
        return self.owed_seconds >= LEAST_TURN_SECONDS
