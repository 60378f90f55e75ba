from datetime import timedelta
from io import StringIO

from django.core.management import call_command

from memories.models import Family
from tests.support.hub import run_jobs


def maintain():
    call_command("maintain", stdout=(output := StringIO()))
    run_jobs()
    return output.getvalue()


def set_policy(hub, **sections):
    hub.project.policy_overrides = sections
    hub.project.save()


def leave_idle(days):
    # Citus refuses to do arithmetic on a time in an update.
    for pk, updated_at in Family.objects.values_list("pk", "updated_at"):
        Family.objects.filter(pk=pk).update(updated_at=updated_at - timedelta(days=days))
