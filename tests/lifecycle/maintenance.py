from datetime import timedelta
from io import StringIO

from django.core.management import call_command
from django.db.models import F

from memories.models import Family
from tests.hub import run_jobs


def maintain():
    call_command("maintain", stdout=(output := StringIO()))
    run_jobs()
    return output.getvalue()


def set_policy(hub, **sections):
    hub.project.policy_overrides = sections
    hub.project.save()


def leave_idle(days):
    Family.objects.update(updated_at=F("updated_at") - timedelta(days=days))
