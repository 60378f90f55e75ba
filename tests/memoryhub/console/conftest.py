import json

import pytest
from django.core.files.base import ContentFile

from lifecycle.privacy.erasure.request import request_erasure
from memories.models import JobState, Review
from memoryhub.console.models import Invitation
from memoryhub.console.roles import OperatorRole
from memoryhub.integrations.imports.uploads import start_import
from tests.memoryhub.console.operator import Operator


@pytest.fixture
def owner(project):
    return Operator(project, OperatorRole.OWNER)


@pytest.fixture
def review(hub):
    """A conflict with a safety fact always waits for a person."""
    hub.state("My blood type is A.", key="blood", type="safety", at="2025-01-10")
    hub.state("My blood type is B.", key="blood", type="safety", at="2025-02-10")
    return Review.objects.get()


@pytest.fixture
def ids(hub, review, receiver):
    """One of everything that an address can name, by the name of its parameter."""
    observation = hub.say("I keep bees.")
    hub.say("My sister Ana lives in Porto.")
    job = hub.project.jobs.last()
    job.state, job.error = JobState.FAILED, "TimeoutError"
    job.save()
    chat = json.dumps({"messages": [{"role": "user", "content": "I row on Sundays."}]})
    inviter = Operator(hub.project, OperatorRole.OWNER, name="ines").user
    return {
        "membership_id": hub.project.memberships.get(user=inviter).pk,
        "invitation_id": Invitation.objects.create(project=hub.project, role="viewer", invited_by=inviter).pk,
        "subject_id": hub.subject().pk,
        "memory_id": review.existing_id,
        "entity_id": hub.subject().entities.get().pk,
        "review_id": review.pk,
        "observation_id": observation["id"],
        "recall_id": hub.post("/recall", {"subject": "ada", "query": "What is my blood type?"})["recall_id"],
        "webhook_id": hub.post("/webhooks", {"url": receiver.url})["id"],
        "job_id": job.pk,
        "key_id": hub.project.keys.get().pk,
        "import_id": start_import(hub.project, ContentFile(chat.encode(), "chat.jsonl"), subject_name="ada").pk,
        "erasure_id": request_erasure(hub.project, "nobody", actor="test").pk,
    }
