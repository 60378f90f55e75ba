import pytest
from django.core.management import CommandError, call_command

from memories.jobs.workers.presence import announce
from memories.models import QueueName
from memoryhub.console.demo.tell import tell_story
from memoryhub.console.presentation.overview import overview_of
from retrieval.usage.rollups import Window
from tests.support.hub import run_jobs


def test_the_story_gives_the_pages_something_to_show(project, owner):
    tell_story(project, run_jobs)
    overview = overview_of(project, Window.HOUR)
    assert {"new", "reinforcement", "supersession", "contradiction", "rejected"} <= set(
        filter(overview.decisions.get, overview.decisions)
    )
    assert "no data" not in owner.reads("dashboard").replace("· no data", "").replace("/ no data", "")
    for name in ("subjects", "memories", "reviews", "recalls", "observations", "decisions", "imports", "privacy"):
        assert 'class="empty"' not in owner.get(name).text, name


def test_the_demo_needs_workers_and_an_empty_project(hub):
    hub.send(text="The ferry leaves at nine.")
    with pytest.raises(CommandError, match="No worker is running"):
        call_command("demo")
    announce("worker", QueueName)
    with pytest.raises(CommandError, match="already has subjects"):
        call_command("demo", project=hub.project.name)
