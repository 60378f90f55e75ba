"""Lists the command in `memoryhub help`. The command line starts the server directly, without Django."""

from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from memoryhub.integrations.mcp_server import add_arguments, serve


class Command(BaseCommand):
    help = "Serve MCP on stdio. Needs MEMORYHUB_API_KEY."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_arguments(parser)

    def handle(self, *args: Any, url: str, subject: str | None, **options: Any) -> None:
        serve(url, subject)
