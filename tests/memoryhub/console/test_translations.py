"""The Chinese catalogue against what the console shows. A failure lists what to add to django.po, or to drop."""

import ast
import gettext
import re
from pathlib import Path

import pytest
from django.utils.translation import override
from django.utils.translation.template import templatize

from lifecycle.erasure.counts import COUNTED
from memories.jobs.names import JobName
from memories.models import JobState, Lane, ObservationStatus
from memories.models.review import ReviewAction
from memories.policy import Policy
from memories.vocabulary import Decision, FactType, Form, Kind, Origin, Permission, Role, Status
from memoryhub.console.policy_form import settings_of
from memoryhub.console.words import WORDS, translated
from retrieval.signals import Signal
from retrieval.tallies import Window
from retrieval.trace import Stage
from retrieval.types import Effort

ROOT = Path(__file__).parents[3]
CONSOLE = ROOT / "memoryhub" / "console"
CATALOGUE = CONSOLE / "locale" / "zh_Hans" / "LC_MESSAGES" / "django.po"
LITERAL = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
MARKED = re.compile(rf"\b(?:_|n?gettext)\(\s*({LITERAL})")


@pytest.fixture(scope="module")
def compiled():
    """By message; Chinese has one plural form."""
    with CATALOGUE.with_suffix(".mo").open("rb") as file:
        entries = gettext.GNUTranslations(file)._catalog
    return {key if isinstance(key, str) else key[0]: text for key, text in entries.items() if key}


def shown():
    sources = [path.read_text() for path in CONSOLE.rglob("*.py")]
    sources += [templatize(path.read_text()) for path in (ROOT / "templates").rglob("*.html")]
    marked = {ast.literal_eval(literal) for source in sources for literal in MARKED.findall(source)}
    signals = {f"signal\x04{signal.replace('_', ' ')}" for signal in Signal}
    return marked | signals | {setting.description for setting in settings_of(Policy())}


def test_nothing_is_untranslated(compiled):
    assert {
        message for message in shown() if not re.search(r"[\u4e00-\u9fff，]|ID|BM25", compiled.get(message, ""))
    } == set()


def test_every_word_of_a_vocabulary_has_a_label():
    words = (Kind, FactType, Status, Decision, Role, Form, Origin, Permission, ReviewAction, Effort, Stage, Window)
    work = (JobName, JobState, Lane, ObservationStatus, COUNTED)
    assert {word for vocabulary in (*words, *work) for word in vocabulary} - WORDS.keys() == set()


def test_translations_keep_their_placeholders_and_markup(compiled):
    def fixed(text):
        return sorted(re.findall(r"%\(\w+\)s|</?\w+>|\{\}", text))

    assert [message for message, text in compiled.items() if fixed(message) != fixed(text)] == []


def test_the_compiled_catalogue_is_current(compiled):
    written = re.findall(rf"^msgstr(?:\[0\])? ({LITERAL})$", CATALOGUE.read_text(), re.M)
    assert sorted(filter(None, map(ast.literal_eval, written))) == sorted(compiled.values())


@pytest.mark.parametrize(
    ("message", "chinese"),
    [
        ("A question asserts nothing.", "提问不构成陈述。"),
        ("Its score is below the floor of 0.02.", "它的得分低于下限 0.02。"),
        (
            "It gives another value for the same key, and the later value holds.",
            "它为同一个键给出了另一个值，以较晚的值为准。",
        ),
        ("Save", "Save"),
        ("Reverted to revision {}.", "Reverted to revision {}."),
    ],
)
def test_a_services_reason_is_translated_and_an_operators_is_left_alone(message, chinese):
    with override("zh-hans"):
        assert translated(message) == chinese
    assert translated(message) == message
