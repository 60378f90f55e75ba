import json
from io import StringIO

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from retrieval.evaluation.fitting import FITTED, Choice, fit
from retrieval.ranking.signals import Signal

THINGS = ("kayak", "violin", "telescope", "bicycle", "camera")


def test_the_fit_finds_the_weights_that_made_the_choices():
    random, true = np.random.default_rng(1), {Signal.SIMILARITY: 3, Signal.QUESTION: -1, Signal.OPENING: 0}
    choices = []
    for _ in range(400):
        columns = {signal: random.normal(size=8) for signal in true}
        totals = sum(true[signal] * columns[signal] for signal in true) + random.gumbel(size=8)
        signals = np.array([columns.get(signal, np.ones(8)) for signal in FITTED]).T
        choices.append(Choice(signals, totals == totals.max(), 1, 0))
    assert fit(choices) == pytest.approx(true, abs=0.4)


def conversation(thing):
    """The label is the assistant's message, which the default weights put last."""
    messages = [
        {"id": "asked", "role": "user", "content": f"Where should a {thing} be stored in winter?"},
        {"id": "told", "role": "assistant", "content": f"Store a {thing} somewhere dry in winter."},
    ]
    questions = [{"query": f"Where is a {thing} stored in winter?", "gold": ["told"]}]
    return {"subject": thing, "sessions": [{"session": "s", "messages": messages}], "questions": questions}


@pytest.fixture
def labelled(tmp_path):
    (path := tmp_path / "things.jsonl").write_text("\n".join(json.dumps(conversation(thing)) for thing in THINGS))
    return path


def test_each_subject_is_scored_under_weights_from_the_others_and_no_policy_changes(hub, labelled):
    for thing in THINGS:
        hub.observe(thing, **conversation(thing)["sessions"][0])
    assert hub.recall("Where is a kayak stored in winter?", subject="kayak")[0]["role"] == "user"

    call_command("fit", labelled, "--held-in=orchard", stdout=(out := StringIO()))

    heading, row, *_, patch = out.getvalue().splitlines()
    assert (heading.split()[4], row.split()[:3]) == ("any@1", ["things.jsonl", "5", "100.0"])
    assert json.loads(patch)["ranking"]["weights"]["assistant"] > 0
    hub.project.refresh_from_db()
    assert hub.project.policy_overrides == {}


def test_what_cannot_be_fitted_is_named(hub, labelled, tmp_path):
    (one := tmp_path / "one.jsonl").write_text(json.dumps(conversation("kayak")))
    causes = {
        "no project named 'nope'": [labelled, "--held-in=nope"],
        "no subject 'bicycle'": [labelled, "--held-in=orchard"],
        "'kayak' is in two of the files": [labelled, one],
        "two subjects or more": [one],
    }
    for cause, arguments in causes.items():
        with pytest.raises(CommandError, match=cause):
            call_command("fit", *arguments)
