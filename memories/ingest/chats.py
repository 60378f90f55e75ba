"""What a chat held last before an observation that is about to be stored."""

from datetime import timedelta

from memories.models import Observation
from memories.parts import Part
from memories.vocabulary import Form, Role

# Messages that name no session count as one chat while they are this close.
UNNAMED_SESSION_GAP = timedelta(minutes=30)
# Those in between may hold nothing but tools' messages.
OBSERVATIONS_READ = 3


def last_spoken_before(observation: Observation) -> Part | None:
    """The latest message of a person or of the assistant."""
    moment = observation.observed_at
    chat = Observation.objects.filter(subject=observation.subject_id, session=observation.session, form=Form.MESSAGES)
    earlier = chat.filter(scope=observation.scope, observed_at__lte=moment)
    if not observation.session:
        earlier = earlier.filter(observed_at__gte=moment - UNNAMED_SESSION_GAP)
    latest = earlier.order_by("-observed_at", "-received_at").only("content")[:OBSERVATIONS_READ]
    parts = (one.part(number) for one in latest for number in reversed(range(len(one.content))))
    return next((part for part in parts if part.role in (Role.USER, Role.ASSISTANT)), None)
