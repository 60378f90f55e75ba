from memories.models.candidate import Candidate
from memories.models.evidence import Evidence
from memories.models.family import Derivation, Family
from memories.models.job import Job, JobState, Lane
from memories.models.observation import Observation, ObservationStatus
from memories.models.project import ApiKey, Project
from memories.models.review import Review
from memories.models.revision import Revision
from memories.models.search import ActiveModel, Entry, Vector
from memories.models.subject import Block, Subject
from memories.models.transition import Transition

__all__ = [
    "ActiveModel",
    "ApiKey",
    "Block",
    "Candidate",
    "Derivation",
    "Entry",
    "Evidence",
    "Family",
    "Job",
    "JobState",
    "Lane",
    "Observation",
    "ObservationStatus",
    "Project",
    "Review",
    "Revision",
    "Subject",
    "Transition",
    "Vector",
]
