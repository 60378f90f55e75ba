import os
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from memories.inference.embedder import get_embedder
from memories.jobs.worker import work
from memories.models import Lane
from memories.search.active_model import active_name
from memoryhub.handlers import HANDLERS


class Command(BaseCommand):
    help = "Form memories and run maintenance. Start as many as you like, on any host."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--lanes", default=",".join(Lane), help="which lanes to serve (default: %(default)s)")
        parser.add_argument("--nice", type=int, default=0, help="lower the process's CPU priority by this much")

    def handle(self, *args: Any, lanes: str, nice: int, **options: Any) -> None:
        wanted = set(lanes.split(","))
        if unknown := wanted - set(Lane):
            raise CommandError(f"--lanes: {', '.join(sorted(unknown))} is not among {', '.join(Lane)}")
        os.nice(nice)
        get_embedder(active_name())
        work([lane for lane in Lane if lane in wanted], HANDLERS)
