"""`memoryhub web` with two more routes that do only what any such service must: the floors of the write benchmarks."""

# ruff: noqa: E402  (models are imported once Django is set up)
import json
import os

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
django.setup()

from django.db import transaction
from django.http import JsonResponse
from django.urls import path
from django.utils import timezone

from memories.jobs.notify import notify
from memories.models import Job, Observation, QueueName
from memories.vocabulary import Permission
from memoryhub import cli, urls
from memoryhub.api.access import admit


def nothing(request):
    admit(request.headers["Authorization"].split()[1], Permission.READ)
    return JsonResponse({})


def bare_write(request):
    key = admit(request.headers["Authorization"].split()[1], Permission.WRITE)
    body = json.loads(request.body)
    owners = {"project_id": key.project_id, "subject_id": body["subject_id"]}
    with transaction.atomic():
        observation = Observation.objects.create(**owners, content=body["messages"], observed_at=timezone.now())
        Job.objects.create(**owners, observation=observation, queue=QueueName.EPISODES)
    notify(QueueName.EPISODES)
    return JsonResponse({"id": observation.pk}, status=202)


if __name__ == "__main__":
    urls.urlpatterns[:0] = [path("api/nothing", nothing), path("api/bare-write", bare_write)]
    cli.main()
