"""Django's admin: projects, their members and erasure requests. No model that holds content is registered."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from lifecycle.erasure import request_erasure
from lifecycle.models import Erasure
from memories.models import Project
from memoryhub.console.access import actor_of, grants_of
from memoryhub.console.audit import Action, record
from memoryhub.console.forms import ErasureForm, IdentifierField, refusals_on
from memoryhub.console.models import Membership
from memoryhub.console.roles import Ability

admin.site.site_header = admin.site.site_title = "MemoryHub"


class MembershipInline(admin.TabularInline[Membership, Project]):
    model = Membership
    extra = 1


@admin.register(Project)
class ProjectAdmin(admin.ModelAdmin[Project]):
    """The policy is changed in the console, where it is validated."""

    fields = ("name",)
    list_display = ("name", "created_at")
    ordering = ("name",)
    inlines = (MembershipInline,)
    actions = None

    def has_delete_permission(self, request: HttpRequest, obj: Project | None = None) -> bool:
        """Subjects go by erasure alone, which leaves a ledger entry and clears the caches."""
        return super().has_delete_permission(request, obj) and not (obj and obj.subjects.exists())

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """A receipt cannot be deleted alone, but goes with its project."""
        listed, counts, forbidden, protected = super().get_deleted_objects(objs, request)
        return listed, counts, forbidden - {Erasure._meta.verbose_name}, protected


class FilingForm(ErasureForm):
    project = forms.ModelChoiceField(Project.objects.none(), label=_("Project"))
    subject = IdentifierField(label=_("Subject"))
    confirmation = IdentifierField(label=_("Type the subject's identifier to confirm"))

    field_order = ("project", "subject", "confirmation")

    def __init__(self, projects: QuerySet[Project], *args: Any) -> None:
        super().__init__(*args)
        self.fields["project"].queryset = projects  # type: ignore[attr-defined]

    def clean_confirmation(self) -> str:
        if self.cleaned_data["confirmation"] != self.cleaned_data.get("subject"):
            raise forms.ValidationError(_("That is not this subject's identifier. Nothing was erased."))
        return ""


@admin.register(Erasure)
class ErasureAdmin(admin.ModelAdmin[Erasure]):
    """Open to staff who may erase in a project. A request is filed and read, never changed or removed."""

    list_display = ("id", "project", "status", "received_at", "due_at", "finished_at")
    fields = (*list_display, "actor", "of_speaker", "block", "counts")
    ordering = ("-accepted_at",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Erasure]:
        return super().get_queryset(request).filter(project__in=_erasable(request))

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_add_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Erasure | None = None) -> bool:
        return self.has_add_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return _erasable(request).exists()

    def has_change_permission(self, request: HttpRequest, obj: Erasure | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Erasure | None = None) -> bool:
        return False

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: object = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form, actor = FilingForm(_erasable(request), request.POST or None), actor_of(request.user)
        if form.is_valid():
            project, name = form.cleaned_data["project"], form.cleaned_data["subject"]
            with refusals_on(form):
                erasure = request_erasure(project, name, actor=actor, **form.terms)
                record(project, actor, Action.ERASE, erasure)
                messages.success(request, _("The erasure was filed."))
                return redirect("admin:lifecycle_erasure_change", erasure.pk)
        context = self.admin_site.each_context(request) | {"form": form, "title": _("File an erasure request")}
        return render(request, "admin/file_erasure.html", context)


def _erasable(request: HttpRequest) -> QuerySet[Project]:
    allowed = [project.pk for project, can in grants_of(request.user).items() if Ability.ERASE in can]
    return Project.objects.filter(pk__in=allowed).order_by("name")
