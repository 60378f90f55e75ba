"""What the reader's rules come to in a whole import."""

import json

import pytest
from django.core.management import CommandError

from memories.models import Observation
from tests.memoryhub.integrations.exports import chatgpt, document
from tests.memoryhub.integrations.test_import import run  # noqa: F401


def test_a_conversation_that_was_not_to_be_remembered_is_counted_and_not_stored(run):  # noqa: F811
    private = chatgpt("I see a counsellor.", id="c-2") | {"is_do_not_remember": True}
    output = run(document([chatgpt("I keep bees."), private]), "--subject", "ada")
    assert "1 stored" in output and "1 skipped" in output
    assert [part.text for observation in Observation.objects.all() for part in observation.parts] == ["I keep bees."]


def test_our_own_export_is_read_after_an_editor_sorted_it_and_saved_it_as_utf_16(run, hub, other_hub):  # noqa: F811
    hub.state("我养蜜蜂。")
    export = json.loads(hub.request("GET", "/export", subject="ada").getvalue())
    run(json.dumps(export, sort_keys=True, indent=2, ensure_ascii=False).encode("utf-16"), project="vineyard")
    assert [fact["text"] for fact in other_hub.facts()] == ["我养蜜蜂。"]


def test_a_very_long_number_in_an_export_is_refused_and_crashes_nothing(run):  # noqa: F811
    with pytest.raises(CommandError, match="line 1: it holds a number with too many digits"):
        run(b'{"format": "memoryhub-export",%s"version": %s}' % (b" " * 50_000, b"1" * 5000))
