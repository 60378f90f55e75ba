"""Adding, changing and removing one of a project's topics, so that two people can work on two at once."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

from django.db import transaction

from memories.errors import Conflict
from memories.inputs import parse
from memories.models import Project
from memories.policy import Policy
from memories.policy.topics import CustomTopic
from memories.projects.policy_patch import patch_policy

STALE = "Somebody has changed or removed this topic meanwhile."


@dataclass(frozen=True)
class ListedTopic:
    topic: CustomTopic
    excluded: bool

    @property
    def version(self) -> str:
        """Names the topic for as long as nothing in it changes."""
        return hashlib.sha256(f"{self.excluded} {self.topic.model_dump_json()}".encode()).hexdigest()[:16]


def topics_of(policy: Policy) -> Iterator[ListedTopic]:
    yield from (ListedTopic(topic, excluded=False) for topic in policy.topics)
    yield from (ListedTopic(topic, excluded=True) for topic in policy.excluded_topics)


def policy_with(policy: Policy, new: ListedTopic | None, replacing: str = "") -> Policy:
    """The policy with `new` in place of the topic of that version, or added. Nothing is saved."""
    listed: list[ListedTopic | None] = list(topics_of(policy))
    versions = [one.version for one in topics_of(policy)]
    if replacing in versions:
        listed[versions.index(replacing)] = new
    elif not (new and new.version in versions):
        # Saving the same twice is no conflict.
        if replacing:
            raise Conflict(STALE)
        listed.append(new)
    lists = {
        name: [one.topic.model_dump(mode="json") for one in listed if one and one.excluded == excluded]
        for name, excluded in (("topics", False), ("excluded_topics", True))
    }
    return parse(Policy, policy.model_dump(mode="json") | lists)


@transaction.atomic
def change_topic(project: Project, new: ListedTopic | None, replacing: str = "", *, actor: str) -> None:
    project.refresh_from_db(from_queryset=Project.objects.select_for_update(no_key=True))
    changed = policy_with(project.policy, new, replacing)
    patch_policy(project, changed.model_dump(mode="json", include={"topics", "excluded_topics"}), actor=actor)
