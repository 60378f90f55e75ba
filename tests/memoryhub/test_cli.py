import re
import runpy
from importlib import metadata
from pathlib import Path

import pytest

from memoryhub import environment
from memoryhub.embedded.folder import StartupError
from tests.support.live import ROOT, LiveHub

LOOPBACK = ("127.0.0.1", "[::1]", "127.0.0.1")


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
@pytest.mark.parametrize("name", ["MEMORYHUB_RATE_LIMIT", "MEMORYHUB_LLM_TIMEOUT"])
def test_a_number_must_be_finite_and_above_zero(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(StartupError, match=f"{name} must be a .*number above 0, not '{value}'"):
        environment.read_environment()


@pytest.mark.parametrize(
    ("name", "written", "value"),
    [
        ("HTTPS", "True", True),
        ("HTTPS", "0", False),
        ("LOG_LEVEL", "Debug", "DEBUG"),
        ("INFERENCE_BACKEND", "TORCH", "torch"),
        ("PORT", " 8080\r", 8080),
        ("PORT", " ", 8000),
        ("LLM_TIMEOUT", "0.5", 0.5),
        ("LLM_MODEL", "null", "null"),
        ("LLM_API_KEY", '["key"]', '["key"]'),
        ("LLM_BASE_URL", "HTTP://localhost:11434/v1", "HTTP://localhost:11434/v1"),
        ("MODEL_DIR", "~/models", (Path.home() / "models").resolve()),
        ("MEDIA_ROOT", "~/kept", (Path.home() / "kept").resolve()),
        ("ALLOWED_HOSTS", "a.example, b.example", ["localhost", *LOOPBACK, "a.example", "b.example"]),
    ],
)
def test_a_setting_is_read_as_people_write_it(monkeypatch, name, written, value):
    monkeypatch.setenv(f"MEMORYHUB_{name}".replace("MEDIA_ROOT", "STORAGE_DIR"), written)
    assert runpy.run_path(ROOT / "memoryhub/settings.py")[name] == value


@pytest.mark.parametrize(
    "url",
    [
        "cache:hunter2@host",
        "redis://:hunter2@one:26379,two:26379/0",
        "redis+sentinel://:hunter2@one:26379",
        "redis+sentinel://:hunter2@one:port/name",
        "redis+sentinel://:hunter2@one,,two/name",
        "redis+sentinel://:hunter2@one/name/first",
    ],
)
def test_a_bad_redis_url_is_refused_without_being_quoted(monkeypatch, url):
    monkeypatch.setenv("REDIS_URL", url)
    with pytest.raises(StartupError, match=r"^REDIS_URL must look like redis://host:6379/0 or \S+/name/0\.$"):
        environment.read_environment()


@pytest.mark.parametrize("value", ["localhost:11434/v1", "sk-hunter2", "https://", "http://a b/v1"])
def test_an_endpoint_that_is_no_url_is_refused_without_being_quoted(monkeypatch, value):
    monkeypatch.setenv("MEMORYHUB_LLM_BASE_URL", value)
    with pytest.raises(StartupError) as caught:
        environment.read_environment()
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
    read = {name for name, field in environment.Environment.model_fields.items() if not field.validation_alias}
    assert set(re.findall(r"^\| `MEMORYHUB_(\w+)`", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)) == read
