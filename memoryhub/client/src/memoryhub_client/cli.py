"""The `memoryhub-client` command. A host waits for it, so each subcommand imports only what it needs."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from memoryhub_client.connection import default_url
from memoryhub_client.errors import MemoryHubError
from memoryhub_client.sync_hub import MemoryHub

MCP_HELP = "Serve MCP on stdio. Needs MEMORYHUB_API_KEY."
HOOK_HELP = "Answer a hook event of Claude Code, read from stdin. Needs MEMORYHUB_API_KEY."


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # Argparse's own status, 2, would tell Claude Code to block the user's prompt.
        sys.exit(f"{self.format_usage()}{self.prog}: {message}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # The key is no argument, which every user of the machine could read.
    parser.add_argument("--url", default=default_url(), help="default: %(default)s")
    parser.add_argument("--subject", action="append", help="whose memory it is; repeat it for more, such as a team")


def serve_mcp(url: str, subject: Sequence[str] | None) -> None:
    try:
        from memoryhub_client.mcp.server import MemoryServer
    except ModuleNotFoundError as error:
        sys.exit(f"{error}: install the client with its extra, as in `pip install './memoryhub/client[mcp]'`.")
    MemoryServer(_hub(url), _subjects(subject)).run()


def run_hook(url: str, subject: Sequence[str] | None, repository: str | None) -> None:
    from memoryhub_client.claude_code.hook import handle

    hub, subjects = _hub(url), _subjects(subject)
    try:
        print(handle(hub, subjects, json.loads(sys.stdin.buffer.read()), repository), end="")
    except (json.JSONDecodeError, KeyError, TypeError):
        sys.exit("The input is no hook event of Claude Code.")
    except (MemoryHubError, OSError, ValueError) as error:
        sys.exit(str(error))


def _hub(url: str) -> MemoryHub:
    try:
        return MemoryHub(url, retries=1)
    except ValueError as error:
        sys.exit(f"{error}.")


def _subjects(given: Sequence[str] | None) -> list[str]:
    subjects = list(dict.fromkeys(given or [os.environ.get("MEMORYHUB_SUBJECT", "")]))
    if not all(subjects):
        sys.exit("Say whose memory it is, with --subject or MEMORYHUB_SUBJECT.")
    return subjects


def main(arguments: Sequence[str] | None = None, program: str = "memoryhub-client") -> None:
    parser = Parser(program)
    commands = parser.add_subparsers(required=True)
    mcp = commands.add_parser("mcp", help=MCP_HELP, description=MCP_HELP)
    hook = commands.add_parser("hook", help=HOOK_HELP, description=HOOK_HELP)
    for command, run in ((mcp, serve_mcp), (hook, run_hook)):
        add_arguments(command)
        command.set_defaults(run=run)
    hook.add_argument("--repository", help="its name in the scope; default: the one in its `origin`")
    options = vars(parser.parse_args(arguments))
    options.pop("run")(**options)
