"""Telling the story: through the same services as any application and operator."""

from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from lifecycle.erasure import request_erasure
from memories.inputs import parse
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Lane, Project
from memories.observation_input import ObservationInput
from memories.observe import observe
from memoryhub.console.audit import Action, record
from memoryhub.console.demo.story import GUEST, QUESTIONS, SCENES, Question, Scene
from retrieval.context import build_context
from retrieval.feedback import give_feedback
from retrieval.types import RecallRequest

ACTOR = "demo"
RESULTS = 4


def tell_story(project: Project, wait_for_jobs: Callable[[], None]) -> None:
    for scene in SCENES:
        play(project, scene)
    wait_for_jobs()
    for subject in project.subjects.all():
        enqueue(JobName.MAINTAIN, Lane.BULK, subject, once=True)
    wait_for_jobs()
    for question in QUESTIONS:
        ask(project, question)
    record(project, ACTOR, Action.ERASE, request_erasure(project, GUEST, actor=ACTOR))
    wait_for_jobs()


def play(project: Project, scene: Scene) -> None:
    observed_at = timezone.now() - timedelta(days=scene.days_ago)
    observe(project, parse(ObservationInput, {"subject": scene.subject, "observed_at": observed_at, **scene.body}))


def ask(project: Project, question: Question) -> None:
    recall = build_context(project, RecallRequest(subject=question.subject, query=question.query, limit=RESULTS)).recall
    if question.answer:
        give_feedback(project, recall.recall_id, answer=question.answer)
    if question.wanted:
        verdicts = {memory.id: question.wanted in memory.text for memory in recall.memories if memory.score}
        give_feedback(project, recall.recall_id, relevant=verdicts)
