"""The Chinese catalogue against what the console shows. A failure lists what to add to django.po, or to drop."""

import ast
import gettext
import re
from dataclasses import fields
from itertools import product
from pathlib import Path

import pytest
from django.utils.translation import override
from django.utils.translation.template import templatize

from lifecycle.privacy.erasure.counts import COUNTED
from memories.jobs.names import JobName
from memories.knowledge.entities import EMPLOYER
from memories.knowledge.mentions import RELATIONS
from memories.models import JobState, ObservationStatus, QueueName
from memories.models.review import ReviewAction
from memories.policy import Policy
from memories.resolution.compare import Ground, Match
from memories.resolution.decide import KnownFact, decide
from memories.resolution.plan import Effect
from memories.resolution.relations.relation import Label
from memories.vocabulary import (
    OWN,
    About,
    Decision,
    EntityKind,
    FactType,
    Form,
    Kind,
    Origin,
    Permission,
    Role,
    Status,
    Topic,
)
from memoryhub.console.forms.policy import numeric_settings
from memoryhub.console.words import WORDS, translated
from memoryhub.integrations.imports.entries import Format
from memoryhub.integrations.models import ImportStatus
from retrieval.ranking.signals import Signal
from retrieval.trace import Stage
from retrieval.types import Effort
from retrieval.usage.rollups import Window

ROOT = Path(__file__).parents[3]
CONSOLE = ROOT / "memoryhub" / "console"
CATALOGUE = CONSOLE / "locale" / "zh_Hans" / "LC_MESSAGES" / "django.po"
SCOPE_KEYS = Policy.model_fields["scope_keys"].description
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
    relations = {*About, EMPLOYER, *(label for labels in RELATIONS.values() for label in labels)} - OWN
    marked |= {f"relation\x04{relation}" for relation in relations}
    return marked | signals | {setting.description for setting in numeric_settings()} | {SCOPE_KEYS}


def test_nothing_is_untranslated(compiled):
    assert {
        message for message in shown() if not re.search(r"[\u4e00-\u9fff，：]|ID|BM25", compiled.get(message, ""))
    } == set()


def test_the_catalogue_holds_nothing_that_the_console_no_longer_shows(compiled):
    assert {message for message in compiled.keys() - shown() if not message.startswith("service\x04")} == set()


def test_the_reason_for_every_decision_is_translated():
    known = [KnownFact(), *(KnownFact(**{flag.name: True}) for flag in fields(KnownFact))]
    reasons = {decide(*case).reason for case in product(Match, Ground, known)}
    with override("zh-hans"):
        assert {reason for reason in reasons if translated(reason) == reason} == set()


def test_every_fixed_error_of_an_upload_or_the_llm_is_translated():
    """Those that are put together from parts are tried on the pages that show them."""
    places = (
        "memoryhub/integrations/imports/**/*.py",
        "memories/files/*.py",
        "lifecycle/export/read.py",
        "memories/**/*llm*.py",
        "memories/**/llm/*.py",
    )
    nodes = (node for place in places for path in ROOT.glob(place) for node in ast.walk(ast.parse(path.read_text())))
    errors = ("Invalid", "Blocked", "BrokenJson", "JobError", "BadReply", "TooLong", "Declined", "Outage")
    causes = [node.args[-1] for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") in errors]
    messages = {cause.value for cause in causes if isinstance(cause, ast.Constant)}
    assert len(messages) > 30
    with override("zh-hans"):
        assert {message for message in messages if translated(message) == message} == set()


def test_every_word_of_a_vocabulary_has_a_label():
    words = (Kind, FactType, Status, Decision, Role, Form, Origin, Permission, ReviewAction, Effort, Stage, Window)
    comparisons = (Topic, EntityKind, Match, Label, Effect)
    work = (JobName, JobState, QueueName, ObservationStatus, COUNTED, Format, ImportStatus)
    assert {word for vocabulary in (*words, *comparisons, *work) for word in vocabulary} - WORDS.keys() == set()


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
        (
            "file: file 2, line 7, message 1: content: must be a list",
            "文件：第 2 个文件，第 7 行，第 1 条消息：content：必须是列表",
        ),
        ("line 3: it is not valid JSON (invalid char)", "第 3 行：不是有效的 JSON（invalid char）"),
        ("The LLM's reply is larger than 1,048,576 bytes.", "LLM 的回复超过了 1,048,576 字节。"),
        ("Save", "Save"),
        ("Note: Save", "Note: Save"),
        ("Reverted to revision {}.", "Reverted to revision {}."),
    ],
)
def test_a_services_reason_is_translated_and_an_operators_is_left_alone(message, chinese):
    with override("zh-hans"):
        assert translated(message) == chinese
    assert translated(message) == message
