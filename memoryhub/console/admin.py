"""Django's admin: projects, their members and erasure requests. No model that holds content is registered."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from django.contrib import admin, messages
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from lifecycle.models import Erasure
from lifecycle.privacy.erasure.counts import counted
from lifecycle.privacy.erasure.request import request_erasure
from lifecycle.privacy.people import near_matches
from memories.models import Project, Subject
from memoryhub.console.access import actor_of, grants_of
from memoryhub.console.audit import Action, record
from memoryhub.console.forms.actions import refusals_on
from memoryhub.console.forms.privacy import FilingForm, submitted
from memoryhub.console.models import Membership
from memoryhub.console.roles import Ability
from memoryhub.console.team.members import auditing_roles

admin.site.site_header = admin.site.site_title = "MemoryHub"


class MembershipInline(admin.TabularInline[Membership, Project]):
    model = Membership
    extra = 1


class AuditsRoles(admin.ModelAdmin[Any]):
    """For the models through which the admin gives and removes roles."""

    def changeform_view(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        with _auditing(request):
            return super().changeform_view(request, *args, **options)

    def changelist_view(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        with _auditing(request):
            return super().changelist_view(request, *args, **options)

    def delete_view(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        with _auditing(request):
            return super().delete_view(request, *args, **options)


def _auditing(request: HttpRequest) -> AbstractContextManager[None]:
    return auditing_roles(actor_of(request.user)) if request.method == "POST" else nullcontext()


admin.site.unregister([User, Group])


@admin.register(User)
class UserAdmin(AuditsRoles, auth_admin.UserAdmin[Any]):
    pass


@admin.register(Group)
class GroupAdmin(AuditsRoles, auth_admin.GroupAdmin):
    pass


@admin.register(Project)
class ProjectAdmin(AuditsRoles):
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


@admin.register(Erasure)
class ErasureAdmin(admin.ModelAdmin[Erasure]):
    """Open to staff who may erase in a project. A request is filed and read, never changed or removed."""

    list_display = ("id", "project", "status", "found", "received_at", "due_at", "finished_at")
    fields = (*list_display, "actor", "of_speaker", "block", "records", "speaks_elsewhere")
    readonly_fields = ("records", "speaks_elsewhere")
    ordering = ("-accepted_at",)

    @admin.display(description=_("Records"))
    def records(self, erasure: Erasure) -> str:
        return render_to_string("console/parts/erased.html", {"counts": counted(erasure)})

    @admin.display(description=_("Still speaks in"))
    def speaks_elsewhere(self, erasure: Erasure) -> str:
        return " · ".join(subject.name for subject in erasure.still_speaks_in()) or self.get_empty_value_display()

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
        form, actor = FilingForm(_erasable(request), **submitted(request.POST)), actor_of(request.user)
        if earlier := form.filed_before(actor):
            return redirect("admin:lifecycle_erasure_change", earlier.pk)
        if form.is_valid():
            project, name = form.cleaned_data["project"], form.cleaned_data["subject"]
            with refusals_on(form):
                erasure = request_erasure(project, name, actor=actor, once=True, **form.terms)
                record(project, actor, Action.ERASE, erasure)
                if erasure.found:
                    messages.success(request, _("The erasure was filed."))
                else:
                    messages.warning(request, _("Nothing was held under this identifier, so nothing was removed."))
                return redirect("admin:lifecycle_erasure_change", erasure.pk)
        context = self.admin_site.each_context(request) | {"form": form, "title": _("File an erasure request")}
        if form.found_nothing:
            subjects = Subject.objects.filter(project__in=_erasable(request), erasing=False)
            context["near"] = near_matches(subjects, form.cleaned_data["speaker"] or form.cleaned_data["subject"])
        return render(request, "admin/file_erasure.html", context)


def _erasable(request: HttpRequest) -> QuerySet[Project]:
    allowed = [project.pk for project, can in grants_of(request.user).items() if Ability.ERASE in can]
    return Project.objects.filter(pk__in=allowed).order_by("name")
