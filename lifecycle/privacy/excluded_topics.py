"""Deleting words on an excluded topic that were recognised only after they had become episodes."""

from lifecycle.privacy import ledger
from lifecycle.privacy.deletion.purge import purge
from lifecycle.privacy.deletion.removal import Removal
from lifecycle.privacy.tombstones import observation_seals
from memories.extraction.findings import Reason
from memories.extraction.topics.screening import record_exclusion
from memories.jobs.lease import Lease, Reschedule
from memories.models import Evidence, Observation
from memories.repeats.cuts import PLACE, Cut
from memories.repeats.passages import replies_to
from memories.vocabulary import Role

ACTOR = "policy"


def delete_excluded(lease: Lease) -> None:
    """Delete the spans that the observation's candidates mark, and the assistant's replies. The marks go with them."""
    observation = lease.observation
    marks = observation.candidates.filter(reason=Reason.EXCLUDED, end__gt=0)
    if not marks.exists():
        return
    with lease.step():
        cuts = set(map(Cut._make, marks.values_list(*PLACE)))
        for number in {cut.part for cut in cuts}:
            record_exclusion(observation, number)
            if observation.part(number).role is Role.USER:
                cuts.update(reply.place for reply in replies_to(Evidence(observation=observation, part=number)))
        sources = Observation.objects.filter(pk__in={cut.observation for cut in cuts})
        seals = {row[0]: observation_seals(*row) for row in sources.values_list("pk", "received_at", "observed_at")}
        purge(lease.subject, Removal(cuts=frozenset(cuts)), actor=ACTOR)
        spans = [(seal, cut.part, cut.start, cut.end) for cut in cuts for seal in seals[cut.observation]]
        project = ledger.seal_project(lease.job.project)
        ledger.record(ledger.LedgerEntry(deleted=ledger.DeletedItem.MEMORY, project=project, targets=[], spans=spans))
    # The job has read the words, and goes on without them.
    raise Reschedule
