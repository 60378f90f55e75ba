"""Lists the command in `memoryhub help`. The command line starts the server directly, without Django."""

from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from memoryhub_client.cli import MCP_HELP, add_arguments, serve_mcp


class Command(BaseCommand):
    help = MCP_HELP
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_arguments(parser)

    def handle(self, *args: Any, url: str, subject: list[str] | None, **options: Any) -> None:
        serve_mcp(url, subject)
