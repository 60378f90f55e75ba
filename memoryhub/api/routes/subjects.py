from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count
from django.http import HttpResponse
from ninja import Query

from memories.models import Family, Observation, Subject
from memoryhub.api import routers
from memoryhub.api.access import READ, ApiRequest, within_reach
from memoryhub.api.replies import Page, Paging, page_of, reply


@dataclass(frozen=True)
class SubjectRecord:
    id: int
    subject: str
    memories: int
    observations: int
    created_at: datetime


@routers.subjects.get("/subjects", auth=READ, response=Page[SubjectRecord])
def list_subjects(request: ApiRequest, query: Query[Paging]) -> HttpResponse:
    subjects, cursor = page_of(
        within_reach(request.auth, Subject.objects.in_project(request.auth.project), "name"), query
    )
    memories, observations = (
        dict(rows.filter(subject__in=subjects).values_list("subject").annotate(Count("pk")))
        for rows in (Family.objects.visible(), Observation.objects.all())
    )
    records = [
        SubjectRecord(s.pk, s.name, memories.get(s.pk, 0), observations.get(s.pk, 0), s.created_at) for s in subjects
    ]
    return reply(Page(records, cursor))
