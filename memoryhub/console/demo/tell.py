"""Loading the demo story through the same services that applications and operators use."""

import json
from collections.abc import Callable
from datetime import timedelta

from django.core.files.base import ContentFile
from django.utils import timezone

from lifecycle.privacy.erasure.request import request_erasure
from memories.ingest.observe import observe
from memories.ingest.schemas import ObservationInput
from memories.inputs import parse
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Project, QueueName
from memoryhub.console.audit import Action, record
from memoryhub.console.demo.story import ARCHIVE, GUEST, MAYA, QUESTIONS, SCENES, DemoQuestion, Scene
from memoryhub.integrations.imports.uploads import start_import
from retrieval.context.build import build_context
from retrieval.types import RecallRequest
from retrieval.usage.feedback import give_feedback

ACTOR = "demo"
RESULTS = 3


def tell_story(project: Project, wait_for_jobs: Callable[[], None]) -> None:
    for scene in SCENES:
        play(project, scene)
    upload = ContentFile(json.dumps(ARCHIVE).encode(), "archive.jsonl")
    record(project, ACTOR, Action.IMPORT, start_import(project, upload, subject_name=MAYA))
    wait_for_jobs()
    for subject in project.subjects.all():
        enqueue(JobName.MAINTAIN, QueueName.BULK, subject, once=True)
    wait_for_jobs()
    # The first recall loads the models. In the playground, that wait is kept out of the metrics.
    build_context(project, _request(QUESTIONS[0]), playground=True)
    for question in QUESTIONS:
        ask(project, question)
    record(project, ACTOR, Action.ERASE, request_erasure(project, GUEST, actor=ACTOR))
    wait_for_jobs()


def play(project: Project, scene: Scene) -> None:
    observed_at = timezone.now() - timedelta(days=scene.days_ago)
    observe(project, parse(ObservationInput, {"subject": scene.subject, "observed_at": observed_at, **scene.body}))


def ask(project: Project, question: DemoQuestion) -> None:
    recall = build_context(project, _request(question)).recall
    if question.answer:
        give_feedback(project, recall.recall_id, answer=question.answer)
    if question.wanted:
        verdicts = {memory.id: question.wanted in memory.text for memory in recall.memories if memory.score}
        give_feedback(project, recall.recall_id, relevant=verdicts)


def _request(question: DemoQuestion) -> RecallRequest:
    return parse(RecallRequest, {"subject": question.subject, "query": question.query, "limit": RESULTS})
