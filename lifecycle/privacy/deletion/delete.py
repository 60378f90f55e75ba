"""Deleting a memory or an observation. Each deletion is one transaction, written to the ledger before it commits."""

from lifecycle.privacy import ledger
from lifecycle.privacy.deletion.purge import purge
from lifecycle.privacy.deletion.removal import Removal, removal_of_memory, removal_of_observation
from lifecycle.privacy.tombstones import memory_seals, observation_seals
from memories.history.families import locked
from memories.models import Family, Observation, Project


def delete_memory(family: Family, *, actor: str) -> None:
    """Delete the memory, its history and the memories merged into it, and redact its source text."""
    with locked(family.subject_id) as subject:
        removal = removal_of_memory(Family.objects.find(subject.project, family.pk))
        entry = _entry_for_memory(subject.project, removal)
        purge(subject, removal, actor=actor)
        ledger.record(entry)


def delete_observation(observation: Observation, *, actor: str) -> None:
    """Delete the observation, and each memory that has no other evidence."""
    with locked(observation.subject_id) as subject:
        held = Observation.objects.find(subject.project, observation.pk)
        purge(subject, removal_of_observation(held), actor=actor)
        seals = observation_seals(held.pk, held.received_at, held.observed_at)
        ledger.record(
            ledger.LedgerEntry(
                deleted=ledger.DeletedItem.OBSERVATION,
                project=ledger.seal_project(subject.project),
                targets=[*seals, *filter(None, [held.idempotency_hash])],
            )
        )


def _entry_for_memory(project: Project, removal: Removal) -> ledger.LedgerEntry:
    """Build the ledger entry. It includes the sources' idempotency hashes, so that imports skip those messages."""
    families = Family.objects.filter(pk__in=removal.memories).values_list("pk", "created_at", "kind")
    sources = Observation.objects.filter(pk__in={cut.observation for cut in removal.cuts})
    seals = {row[0]: observation_seals(*row) for row in sources.values_list("pk", "received_at", "observed_at")}
    keys = sources.exclude(idempotency_hash="").values_list("idempotency_hash", flat=True)
    return ledger.LedgerEntry(
        deleted=ledger.DeletedItem.MEMORY,
        project=ledger.seal_project(project),
        targets=[*(seal for row in families for seal in memory_seals(*row)), *keys],
        spans=[(seal, cut.part, cut.start, cut.end) for cut in removal.cuts for seal in seals[cut.observation]],
        of_fact=removal.of_fact,
    )
