from django.db import models

from memories.models.subject import Subject


class Transcript(models.Model):
    """Keyed hashes of a chat's latest messages. They outlive a deletion, so that a resent history revives nothing."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+", db_index=False)
    # A keyed hash of the session and the scope.
    chat = models.CharField(max_length=64)
    # Packed end to end, oldest first: of each message's words, and of those that came with an id.
    messages = models.BinaryField(default=bytes)
    ids = models.BinaryField(default=bytes)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["subject", "chat"], name="one_transcript"),)

    def __str__(self) -> str:
        return f"transcript:{self.pk}"
