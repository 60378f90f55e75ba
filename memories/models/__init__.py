"""The tables of the store.

Start with `Family`: one memory, with its `Revision` rows and their `Evidence`.
"""

from memories.models.candidate import Candidate
from memories.models.change import Change, ChangeType, PendingChange
from memories.models.echo import Echo
from memories.models.entity import Entity, Mention
from memories.models.evidence import Evidence
from memories.models.family import Derivation, Family
from memories.models.job import Job, JobState, QueueName
from memories.models.observation import IdempotencyKey, Observation, ObservationStatus, SpentKey
from memories.models.project import ApiKey, Project
from memories.models.review import Review
from memories.models.revision import Revision
from memories.models.search import ActiveModel, Entry, Vector
from memories.models.subject import Block, Subject, SubjectName
from memories.models.token import SubjectToken
from memories.models.transcript import Transcript
from memories.models.transition import Transition

__all__ = [
    "ActiveModel",
    "ApiKey",
    "Block",
    "Candidate",
    "Change",
    "ChangeType",
    "Derivation",
    "Echo",
    "Entity",
    "Entry",
    "Evidence",
    "Family",
    "IdempotencyKey",
    "Job",
    "JobState",
    "Mention",
    "Observation",
    "ObservationStatus",
    "PendingChange",
    "Project",
    "QueueName",
    "Review",
    "Revision",
    "SpentKey",
    "Subject",
    "SubjectName",
    "SubjectToken",
    "Transcript",
    "Transition",
    "Vector",
]
