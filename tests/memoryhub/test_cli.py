import re
import runpy
from importlib import metadata

import pytest

from memoryhub import environment
from memoryhub.embedded.folder import StartupError
from tests.live import ROOT, LiveHub


@pytest.fixture
def stopped(tmp_path):
    return LiveHub(tmp_path)


def test_a_command_that_needs_the_database_says_in_one_line_that_none_runs(stopped):
    result = stopped.command("createkey", "--project", "shop")
    assert (result.returncode, result.stdout) == (1, "")
    assert re.fullmatch(r"MemoryHub is not running in .*`memoryhub up`.*\n", result.stderr)


def test_the_deployment_check_is_clean_behind_https(stopped):
    result = stopped.command("check", "--deploy", "--fail-level", "WARNING", MEMORYHUB_HTTPS="true")
    assert (result.returncode, result.stderr) == (0, "")


def test_the_version_is_memoryhubs_and_not_djangos(stopped):
    assert stopped.command("--version").stdout == f"{metadata.version('memoryhub')}\n"


def test_a_bad_setting_stops_any_command_with_one_line(stopped):
    result = stopped.command("help", MEMORYHUB_PORT="http")
    assert result.stderr == "MEMORYHUB_PORT must be a whole number from 1 to 65535, not 'http'.\n"


@pytest.mark.parametrize("value", ["0", "-1", "nan", "inf", "soon"])
@pytest.mark.parametrize("read", [environment.whole, environment.number])
def test_a_number_must_be_finite_and_above_zero(monkeypatch, read, value):
    monkeypatch.setenv("MEMORYHUB_LIMIT", value)
    with pytest.raises(StartupError, match="MEMORYHUB_LIMIT must be"):
        read("LIMIT", 1)


def test_a_word_may_be_in_any_case(monkeypatch):
    monkeypatch.setenv("MEMORYHUB_SWITCH", "True")
    assert environment.flag("SWITCH")


@pytest.mark.parametrize("value", ["localhost:11434/v1", "sk-hunter2", "https://", "http://a b/v1"])
def test_an_endpoint_that_is_no_url_is_refused_without_being_quoted(monkeypatch, value):
    monkeypatch.setenv("MEMORYHUB_LLM_BASE_URL", value)
    with pytest.raises(StartupError) as caught:
        environment.endpoint("LLM_BASE_URL")
    assert str(caught.value) == "MEMORYHUB_LLM_BASE_URL must look like https://api.example.com/v1."


@pytest.mark.parametrize(("host", "in_url"), [("192.0.2.7", "192.0.2.7"), ("2001:db8::7", "[2001:db8::7]")])
def test_the_address_listened_on_is_an_allowed_host(monkeypatch, host, in_url):
    monkeypatch.setenv("MEMORYHUB_HOST", host)
    assert in_url in runpy.run_path(ROOT / "memoryhub/settings.py")["ALLOWED_HOSTS"]


def test_a_database_url_is_read_as_libpq_reads_it():
    parameters = environment.postgres_parameters("postgres://ada:p%40ss@%2Frun%2Fpg/shop?sslmode=disable")
    assert parameters == {"user": "ada", "password": "p@ss", "host": "/run/pg", "dbname": "shop", "sslmode": "disable"}


@pytest.mark.parametrize("url", ["mysql://ada:hunter2@db/shop", "postgresql://ada:hunter2@db", "hunter2"])
def test_a_bad_database_url_is_refused_without_being_quoted(url):
    with pytest.raises(StartupError, match="DATABASE_URL must look like") as caught:
        environment.postgres_parameters(url)
    assert "hunter2" not in str(caught.value)


def test_the_settings_page_lists_exactly_the_settings():
    source = "".join(file.read_text() for file in (ROOT / "memoryhub").rglob("settings.py"))
    read = set(re.findall(r'\b(?:text|choice|endpoint|names|flag|whole|number)\(\s*"([A-Z0-9_]+)"', source))
    assert set(re.findall(r"^\| `MEMORYHUB_(\w+)`", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)) == read
