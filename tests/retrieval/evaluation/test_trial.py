import json

import pytest

from memories.errors import Refusal
from memories.models import Job, Observation, Project, Subject
from retrieval.evaluation import trial
from retrieval.evaluation.reading import read_conversations
from tests.data import DATA

SAMPLE = DATA / "conversations.jsonl"


def test_the_command_scores_through_real_workers_and_leaves_nothing(live_hub):
    result = live_hub.command("evaluate", SAMPLE, "--json")
    assert result.returncode == 0, result.stderr
    scored = json.loads(result.stdout)
    assert (scored["overall"]["measures"]["any@1"], scored["overall"]["measures"]["all@10"]) == (100, 50)
    assert [(missed["subject"], missed["cited"]) for missed in scored["missed"]] == [("用户 7", ["m1"])]
    with live_hub.database() as database:
        assert database.execute("SELECT count(*) FROM memories_project WHERE name ~ '^evaluation-'").fetchone() == (0,)


def test_with_no_worker_the_trial_stops_and_cleans_up(project, monkeypatch):
    monkeypatch.setattr(trial, "WORKER_TIMEOUT_SECONDS", 0)
    project.policy_overrides = {"scope_keys": ["team"]}
    with pytest.raises(Refusal, match="No worker"), trial.scratch_project(project) as scratch:
        assert scratch.policy.scope_keys == ("team",)
        trial.ingest(scratch, read_conversations(SAMPLE))
        trial.wait_until_formed(scratch, lambda finished: None)
    assert list(Project.objects.all()) == [project]
    assert not any(model.objects.exists() for model in (Subject, Observation, Job))
