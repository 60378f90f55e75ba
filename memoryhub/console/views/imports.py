from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from memoryhub.console.access import GET_OR_POST, ConsoleRequest, go_to, needs
from memoryhub.console.audit import Action, audit
from memoryhub.console.filters import Filters
from memoryhub.console.forms import ImportForm, refusals_on
from memoryhub.console.listing import Listing
from memoryhub.console.roles import Ability
from memoryhub.integrations.imports.uploads import start_import
from memoryhub.integrations.models import Import


@needs(Ability.VIEW, GET_OR_POST)
def imports(request: ConsoleRequest) -> HttpResponse:
    runs = Import.objects.in_project(request.project).select_related("subject")
    return Listing(request, Filters, runs).render("console/imports.html")


@needs(Ability.EDIT, GET_OR_POST)
def upload(request: ConsoleRequest) -> HttpResponse:
    form = ImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        given = form.cleaned_data
        with refusals_on(form):
            run = start_import(request.project, given["file"], subject_name=given["subject"], dry_run=given["dry_run"])
            audit(request, Action.IMPORT, run)
            return go_to(request, "import", run.pk)
    return render(request, "console/upload.html", {"form": form})


@needs(Ability.VIEW)
def progress(request: ConsoleRequest, import_id: UUID) -> HttpResponse:
    run = get_object_or_404(Import.objects.in_project(request.project), pk=import_id)
    frame = "console/fragment.html" if request.htmx else "console/page.html"
    return render(request, "console/import.html", {"frame": frame, "run": run})
