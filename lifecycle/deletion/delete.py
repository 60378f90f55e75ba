"""Each deletion is one transaction, so nobody sees half of it, and it is in the ledger before it commits."""

from lifecycle import ledger
from lifecycle.deletion.purge import purge
from lifecycle.deletion.removal import removal_of_memory, removal_of_observation
from memories.families import locked
from memories.models import Family, Observation


def delete_memory(family: Family, *, actor: str) -> None:
    """Delete it with its history and what was merged into it, and blank the words that it rested on."""
    with locked(family.subject_id) as subject:
        removal = removal_of_memory(Family.objects.find(subject.project, family.pk))
        purge(subject, removal, actor=actor)
        ledger.record(
            ledger.Entry(
                deleted=ledger.Deleted.MEMORY,
                project=ledger.seal_project(subject.project),
                targets=[ledger.seal(pk) for pk in removal.memories],
                spans=[(ledger.seal(cut.observation), cut.part, cut.start, cut.end) for cut in removal.cuts],
                of_fact=removal.of_fact,
            )
        )


def delete_observation(observation: Observation, *, actor: str) -> None:
    """Delete it, and whatever rested on it alone."""
    with locked(observation.subject_id) as subject:
        purge(subject, removal_of_observation(Observation.objects.find(subject.project, observation.pk)), actor=actor)
        ledger.record(
            ledger.Entry(
                deleted=ledger.Deleted.OBSERVATION,
                project=ledger.seal_project(subject.project),
                targets=[ledger.seal(observation.pk)],
            )
        )
