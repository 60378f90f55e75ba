import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from memories.inference.embedder import get_embedder
from memories.jobs.workers.worker import work
from memories.models import QueueName
from memories.search.active_model import active_name
from memoryhub.handlers import HANDLERS


class Command(BaseCommand):
    help = "Form memories and run maintenance. Start as many as you like, on any host."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--lanes", dest="queues", default=",".join(QueueName), help="which queues to serve (default: %(default)s)"
        )
        parser.add_argument("--nice", type=int, default=0, help="lower the process's CPU priority by this much")

    def handle(self, *args: Any, queues: str, nice: int, **options: Any) -> None:
        wanted = set(queues.split(","))
        if unknown := wanted - set(QueueName):
            raise CommandError(f"--lanes: {', '.join(sorted(unknown))} is not among {', '.join(QueueName)}")
        os.nice(nice)
        get_embedder(active_name())
        # Episodes take little time, and at full priority, so a second thread would only slow recalls.
        threads = 1 if wanted == {QueueName.EPISODES} else settings.WORKER_THREADS
        work([queue for queue in QueueName if queue in wanted], HANDLERS, threads)
