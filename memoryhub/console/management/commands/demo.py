import time
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.urls import reverse

from memories.errors import Invalid
from memories.inputs import Identifier, Input, parse
from memories.models import Project, QueueName
from memoryhub.console.demo.tell import tell_story
from memoryhub.console.presentation.overview import unserved_queues

POLL_SECONDS = 0.25


class DemoOptions(Input):
    project: Identifier


class Command(BaseCommand):
    help = "Send a short story, in English and Chinese, through the running workers into an empty project."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", default="demo", help="made if it is new; default: %(default)s")

    def handle(self, *args: Any, project: str, **options: Any) -> None:
        try:
            name = parse(DemoOptions, {"project": project}).project
        except Invalid as error:
            raise CommandError(error) from None
        _need_workers()
        stage, _ = Project.objects.get_or_create(name=name)
        if stage.subjects.exists():
            raise CommandError(f"The project {name!r} already has subjects: name another with --project.")

        def wait_for_jobs() -> None:
            while stage.jobs.pending().exists():
                _need_workers()
                time.sleep(POLL_SECONDS)

        self.stdout.write("Forming the story's memories...")
        tell_story(stage, wait_for_jobs)
        self.stdout.write(f"Open http://127.0.0.1:{settings.PORT}{reverse('console:dashboard', args=[stage.pk])}")


def _need_workers() -> None:
    # A worker that is deep in one long job shows as live in that queue alone.
    if len(unserved_queues()) == len(QueueName):
        raise CommandError("No worker is running: start `memoryhub up`, and wait until it is ready.")
