"""What the manual names exists. MkDocs checks the links between its pages."""

import pkgutil
import re

from django.core.management import get_commands

from memories.vocabulary import Topic
from retrieval.ranking.signals import Signal
from tests.support.live import ROOT

PACKAGES = ("memoryhub", "lifecycle", "retrieval", "memories")
# The changelog also names what is gone.
PAGES = [ROOT / "README.md", *(page for page in (ROOT / "docs").rglob("*.md") if page.name != "changelog.md")]


def named(pattern, files=PAGES):
    found = {name for file in files for name in re.findall(pattern, file.read_text())}
    assert found
    return found


def missing(paths):
    return sorted(path for path in paths if not (ROOT / path).exists())


def test_every_path_in_the_manual_exists():
    folders = "|".join([*PACKAGES, "docs", "templates", "tests", r"\.ci"])
    assert missing(named(rf"(?<![\w/.-])(?:{folders})/[\w/.-]*[\w/]")) == []


def test_every_page_that_the_code_refers_to_exists():
    sources = [file for package in PACKAGES for file in (ROOT / package).rglob("*.py")]
    others = [*(ROOT / "templates").rglob("*.html"), ROOT / "docker-compose.yml"]
    assert missing(named(r"(?<![\w/])docs/[\w/-]+\.md", sources + others)) == []


def test_every_dotted_name_can_be_imported():
    for name in named(rf"`((?:{'|'.join(PACKAGES)})(?:\.\w+){{2,}})`"):
        pkgutil.resolve_name(name)


def test_every_command_exists():
    assert named(r"(?m)(?:^|`|\$\()memoryhub ([a-z_]+)") <= set(get_commands())


def test_the_api_page_lists_exactly_the_routes(client):
    paths = client.get("/api/v1/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path.removeprefix('/api/v1')}" for path in paths for method in paths[path]}
    assert named(r"`((?:GET|POST|PUT|PATCH|DELETE) /[^`?]+)", [ROOT / "docs/reference/api.md"]) == routes


def test_every_topic_and_signal_is_listed():
    assert set(Topic) <= named(r"`(\w+)`", [ROOT / "docs/reference/api.md"])
    assert set(Signal) <= named(r"`(\w+)`", [ROOT / "docs/concepts/recall.md"])
