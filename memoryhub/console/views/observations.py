"""The write path: what came in, what was decided, and the jobs that do the work."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Func, IntegerField
from django.db.models.fields.json import KT
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from lifecycle.privacy.deletion.delete import delete_observation
from lifecycle.privacy.deletion.purge import OBSERVATION_DELETED
from memories.errors import NotFound
from memories.jobs.queue import retry_jobs
from memories.models import Observation, Transition
from memories.projects.metrics import decided_candidates
from memoryhub.console.access import GET_OR_POST, POST, ConsoleRequest, go_back, go_to, needs
from memoryhub.console.audit import Action, audit
from memoryhub.console.forms.filters import DecisionFilters, JobFilters, ObservationFilters
from memoryhub.console.listing import Listing
from memoryhub.console.presentation.passages import shown_passages
from memoryhub.console.roles import Ability

PREVIEW_LENGTH = 200


@needs(Ability.VIEW, GET_OR_POST)
def observations(request: ConsoleRequest) -> HttpResponse:
    rows = Observation.objects.in_project(request.project).filter(project=request.project)
    rows = rows.select_related("subject").defer("content").order_by("-received_at", "id")
    rows = rows.annotate(
        preview=Left(KT("content__0__text"), PREVIEW_LENGTH),
        part_count=Func("content", function="jsonb_array_length", output_field=IntegerField()),
    )
    return Listing(request, ObservationFilters, rows).render(
        "console/observations.html",
        title=_("Observations"),
        intro=_("What applications sent, stored before anything interpreted it."),
    )


@needs(Ability.VIEW)
def observation(request: ConsoleRequest, observation_id: UUID) -> HttpResponse:
    found = Observation.objects.find(request.project, observation_id)
    context = {
        "frame": "console/fragment.html" if request.htmx else "console/page.html",
        "observation": found,
        "passages": shown_passages(found),
        "jobs": found.jobs.order_by("pk"),
    }
    return render(request, "console/observation.html", context)


@needs(Ability.ERASE, POST)
def delete(request: ConsoleRequest, observation_id: UUID) -> HttpResponse:
    try:
        found = Observation.objects.find(request.project, observation_id)
        target = str(found)
        delete_observation(found, actor=request.actor)
        audit(request, Action.DELETE_OBSERVATION, target)
    except NotFound:
        # A second click finds only the record of the first.
        records = Transition.objects.filter(subject__project=request.project, action=OBSERVATION_DELETED)
        if not records.filter(memory_id=observation_id).exists():
            raise
    messages.success(request, _("The observation was deleted, with what rested on it alone."))
    return go_to(request, "observations")


@needs(Ability.VIEW, GET_OR_POST)
def decisions(request: ConsoleRequest) -> HttpResponse:
    rows = decided_candidates(request.project).select_related("subject").order_by("-created_at", "-id")
    return Listing(request, DecisionFilters, rows).render(
        "console/decisions.html",
        title=_("Decisions"),
        intro=_("What became of each candidate fact, and of whatever was rejected."),
    )


@needs(Ability.VIEW, GET_OR_POST)
def jobs(request: ConsoleRequest) -> HttpResponse:
    rows = request.project.jobs.prefetch_related("subject").order_by("-pk")
    return Listing(request, JobFilters, rows).render(
        "console/jobs.html",
        title=_("Jobs"),
        intro=_("A job waits out an outage. One that keeps failing is marked as failed until someone retries it."),
        any_to_retry=(request.project.jobs.failed() | request.project.jobs.retrying()).exists,
    )


@needs(Ability.EDIT, POST)
def retry(request: ConsoleRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(request.project.jobs, pk=job_id)
    if retried := retry_jobs(request.project.jobs.filter(pk=job.pk)):
        audit(request, Action.RETRY, job)
    return _retried(request, retried)


@needs(Ability.EDIT, POST)
def retry_all(request: ConsoleRequest) -> HttpResponse:
    if retried := retry_jobs(request.project.jobs.all()):
        audit(request, Action.RETRY_ALL)
    return _retried(request, retried)


def _retried(request: ConsoleRequest, count: int) -> HttpResponse:
    done = ngettext("%(count)s job was queued again.", "%(count)s jobs were queued again.", count)
    messages.success(
        request, done % {"count": count} if count else _("No job waits for a retry: each is queued or running.")
    )
    return go_back(request)
