"""Which run a memory belongs to. A fact from a chat outlasts its run, and has it from its evidence, not its scope."""

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, TextField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Coalesce

from memories.models import Evidence
from memories.models.observation import RUN
from memories.vocabulary import Kind, Origin


def in_run(name: str | None) -> Q:
    """The memories whose present text was said in this run; with None, in any."""
    if name is None:
        return Q(scope__has_key=RUN) | Q(Exists(_sources()))
    return Q(scope__contains={RUN: name}) | Q(Exists(_sources().filter(observation__scope__contains={RUN: name})))


def only_in_run(name: str) -> Q:
    """The memories that rest on nothing else, apart from edits."""
    elsewhere = Evidence.objects.filter(revision__family=OuterRef("pk")).exclude(
        Q(observation__scope__contains={RUN: name}) | Q(observation__origin=Origin.OPERATOR)
    )
    return Q(scope__contains={RUN: name}) | (in_run(name) & ~Q(Exists(elsewhere)))


def latest_run() -> Coalesce:
    said_in = (
        _sources().order_by("-observed_at").annotate(run=KeyTextTransform(RUN, "observation__scope")).values("run")
    )
    return Coalesce(KeyTextTransform(RUN, "scope"), Subquery(said_in[:1]), output_field=TextField())


def changed_in_another_run() -> Q:
    """The episodes that state a fact's earlier text, where it was changed after their run and not by an edit."""
    stated = Evidence.objects.filter(
        episode=OuterRef("pk"), revision__family__kind=Kind.SEMANTIC, revision__family__derived=False
    )
    answered_for = Q(revision__family__edited=True) | Q(
        revision__family__current_revision__evidence__observation__session=OuterRef("session")
    )
    return Q(Exists(stated)) & ~Q(Exists(stated.filter(answered_for)))


def _sources() -> QuerySet[Evidence]:
    """The evidence from runs for a fact's present text. An edit stands for the text that it replaced."""
    return Evidence.objects.filter(
        Q(revision=OuterRef("current_revision")) | Q(revision__family__edited=True),
        revision__family=OuterRef("pk"),
        revision__family__kind=Kind.SEMANTIC,
        observation__scope__has_key=RUN,
    )
