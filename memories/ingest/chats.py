"""Which observations are one chat, and what it held last before a new one."""

from datetime import timedelta

from django.db.models import QuerySet

from memories.models import Observation
from memories.parts import Part
from memories.vocabulary import Form, Role

# Messages that name no session count as one chat while they are this close.
UNNAMED_SESSION_GAP = timedelta(minutes=30)
# Those in between may hold nothing but tools' messages.
OBSERVATIONS_READ = 3


def chat_of(observation: Observation) -> QuerySet[Observation]:
    """The other observations of the same chat."""
    others = Observation.objects.filter(subject=observation.subject_id, session=observation.session, form=Form.MESSAGES)
    if not observation.session:
        moment = observation.observed_at
        others = others.filter(observed_at__range=(moment - UNNAMED_SESSION_GAP, moment + UNNAMED_SESSION_GAP))
    return others.filter(scope=observation.scope).exclude(pk=observation.pk)


def last_spoken_before(observation: Observation) -> Part | None:
    """The latest message of a person or of the assistant."""
    earlier = chat_of(observation).filter(observed_at__lte=observation.observed_at)
    latest = earlier.order_by("-observed_at", "-received_at").only("content")[:OBSERVATIONS_READ]
    parts = (one.part(number) for one in latest for number in reversed(range(len(one.content))))
    return next((part for part in parts if part.role in (Role.USER, Role.ASSISTANT)), None)
