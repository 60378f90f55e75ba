"""Withdrawing what release 0.1.0 drew from tool messages: rules, patterns, and lines of summaries.

A migration runs this, so it takes its models from a registry and uses none of their methods.
"""

from typing import Any

from django.apps.registry import Apps
from django.db.models import Exists, F, Func, OuterRef, Q, TextField, Value
from django.db.models.functions import Cast
from django.utils import timezone

ACTOR = "upgrade"
REASON = "It was formed from a tool's message, which anybody may have written."


def withdraw_tool_facts(apps: Apps, subject_id: int | None = None) -> None:
    """Withdraw them for one subject or for all. What an operator has edited, pinned or restored stays."""
    models = {model.__name__: model for model in apps.get_app_config("memories").get_models()}
    _withdraw(models, {} if subject_id is None else {"subject": subject_id})


def _withdraw(models: dict[str, Any], owner: dict[str, int]) -> None:
    families, candidates = (models[name].objects.filter(**owner) for name in ("Family", "Candidate"))
    cited = models["Evidence"].objects.filter(revision=OuterRef("current_revision"))
    restored = models["Transition"].objects.filter(memory_id=OuterRef("pk"), action="restored").exclude(actor="system")
    # An episode has its message's role, and outlives it. The message is asked only where the episode is gone.
    orphans = models["Evidence"].objects.filter(episode=None, revision__family__kind="semantic", **owner)
    from_tool = Q(episode__role="tool") | Q(pk__in=_in_tool_messages(orphans))

    untouched = families.filter(forgotten_at=None, merged_into=None, edited=False)
    rules = untouched.filter(Exists(cited.filter(from_tool)), ~Exists(cited.exclude(from_tool)), ~Exists(restored))
    _forget(models, list(rules.filter(kind="semantic", derived=False, pinned=False)))

    patterns = untouched.filter(derived=True, sources__source__role="tool")
    summaries = untouched.filter(Exists(cited.filter(from_tool)), kind="summary")
    _redo(models, list({*patterns, *summaries}))

    waiting = _in_tool_messages(candidates.filter(kind="semantic", decision=""))
    candidates.filter(pk__in=waiting).update(decision="rejected", reason=REASON)


def _in_tool_messages(rows: Any) -> Any:
    """The ids of those rows whose `observation` and `part` name a tool's message."""
    path = (Cast("part", TextField()), Value("role"))
    role = Func("observation__content", *path, function="jsonb_extract_path_text", output_field=TextField())
    return rows.alias(role=role).filter(role="tool").values("pk")


def _forget(models: dict[str, Any], rules: list[Any]) -> None:
    """Forget the rules, silence the episodes that state them, and end their disputes."""
    now, families = timezone.now(), models["Family"].objects
    families.filter(pk__in=[rule.pk for rule in rules]).update(forgotten_at=now, updated_at=now, disputed=False)
    stated_in = models["Evidence"].objects.filter(revision__family__in=rules)
    families.filter(pk__in=stated_in.values("episode"), role="tool").update(silenced=True)
    models["Transition"].objects.bulk_create(
        models["Transition"](
            subject_id=rule.subject_id, memory_id=rule.pk, action="forgotten", actor=ACTOR, reason=REASON
        )
        for rule in rules
    )

    subjects = {rule.subject_id for rule in rules}
    sides = {f"{side}__{name}": None for side in ("existing", "rival") for name in ("forgotten_at", "merged_into")}
    reviews = models["Review"].objects.filter(Q(existing=OuterRef("pk")) | Q(rival=OuterRef("pk")), resolved_at=None)
    families.filter(~Exists(reviews.filter(**sides)), subject__in=subjects, disputed=True).update(disputed=False)
    models["Subject"].objects.filter(pk__in=subjects).update(facts_version=F("facts_version") + 1, changed_at=now)


def _redo(models: dict[str, Any], dependents: list[Any]) -> None:
    """Mark them as stale, which hides them, and queue jobs to rebuild them from their other sources."""
    models["Family"].objects.filter(pk__in=[family.pk for family in dependents]).update(stale=True)
    wanted = {(family.subject_id, family.session if family.kind == "summary" else "") for family in dependents}
    subjects = models["Subject"].objects.filter(pk__in={subject for subject, _ in wanted})
    projects = dict(subjects.values_list("pk", "project"))
    models["Job"].objects.bulk_create(
        models["Job"](
            name="summarize" if session else "rederive",
            args={"session": session} if session else {},
            queue="bulk",
            project_id=projects[subject],
            subject_id=subject,
            fairness_key=subject,
        )
        for subject, session in wanted
    )
