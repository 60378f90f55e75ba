from django.db import models
from django.utils import timezone

from memories.models.subject import Subject


class Transition(models.Model):
    """A change in a memory's status: pinned, forgotten, merged, archived, deleted and so on."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="transitions")
    # No foreign key: the record of a deletion outlives the memory.
    memory_id = models.UUIDField(db_index=True)
    action = models.CharField(max_length=32)
    actor = models.CharField(max_length=255)
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"transition:{self.pk}"
