from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect

from memories.jobs.names import JobName
from memoryhub.console.access import GET_OR_POST, ConsoleRequest, go_to, needs
from memoryhub.console.audit import Action, audit
from memoryhub.console.forms.actions import ImportForm, refusals_on, subject_meant
from memoryhub.console.forms.filters import ListFilters
from memoryhub.console.listing import Listing
from memoryhub.console.roles import Ability
from memoryhub.integrations.imports.progress import progress_of, unfinished_jobs
from memoryhub.integrations.imports.uploads import start_import
from memoryhub.integrations.models import Import


@needs(Ability.VIEW, GET_OR_POST)
def imports(request: ConsoleRequest) -> HttpResponse:
    runs = Import.objects.in_project(request.project).prefetch_related("subject")
    listing = Listing(request, ListFilters, runs)
    return listing.render(
        "console/imports.html",
        title=_("Imports"),
        intro=_("History from elsewhere keeps its times, and never holds up live writes."),
        rows=progress_of(request.project, list(listing.page)),
    )


@needs(Ability.EDIT, GET_OR_POST)
def upload(request: ConsoleRequest) -> HttpResponse:
    form = ImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        given = form.cleaned_data
        with refusals_on(form):
            name = subject_meant(request.project, given["subject"])
            run = start_import(request.project, given["file"], subject_name=name, dry_run=given["dry_run"])
            audit(request, Action.IMPORT, run)
            following = go_to(request, "import", run.pk)
            return HttpResponseClientRedirect(following.url) if request.htmx else following
    return render(request, "console/upload.html", {"form": form})


@needs(Ability.VIEW)
def progress(request: ConsoleRequest, import_id: UUID) -> HttpResponse:
    run = get_object_or_404(Import.objects.in_project(request.project), pk=import_id)
    frame = "console/fragment.html" if request.htmx else "console/page.html"
    (state,) = progress_of(request.project, [run])
    own = request.project.jobs.filter(name=JobName.IMPORT, args__contains={"import": str(run.pk)})
    troubled = (jobs.exclude(error="") for jobs in (own.retrying(), unfinished_jobs(request.project, [run])))
    cause = next((job.error for jobs in troubled for job in jobs[:1]), "")
    return render(request, "console/import.html", {"frame": frame, "run": run, "progress": state, "cause": cause})
