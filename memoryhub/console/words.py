"""The product's closed vocabularies, as operators read them."""

import re

from django.utils.translation import gettext, pgettext
from django.utils.translation import gettext_noop as _

from memories.errors import Invalid

VARIABLE = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}|\d+(?:[.:T+-]\d+)*")

WORDS = {
    # Kinds and types
    "episodic": _("Episode"),
    "semantic": _("Fact"),
    "summary": _("Summary"),
    "profile": _("Profile"),
    "relationship": _("Relationship"),
    "preference": _("Preference"),
    "constraint": _("Constraint"),
    "safety": _("Safety"),
    "pattern": _("Pattern"),
    "rule": _("Rule"),
    "plan": _("Plan"),
    "state": _("State"),
    # A memory's standing, and changes in it
    "active": _("Active"),
    "disputed": _("Disputed"),
    "expired": _("Expired"),
    "archived": _("Archived"),
    "merged": _("Merged"),
    "forgotten": _("Forgotten"),
    "outdated": _("Outdated"),
    "derived": _("Derived"),
    "pinned": _("Pinned"),
    "unpinned": _("Unpinned"),
    "restored": _("Restored"),
    "consolidated": _("Consolidated"),
    "withdrawn": _("Withdrawn"),
    "derivative_deleted": _("What was derived from it was deleted"),
    "unmerged": _("Unmerged"),
    "current": _("Current"),
    "retracted": _("Retracted"),
    # Decisions
    "new": _("New"),
    "duplicate": _("Duplicate"),
    "reinforcement": _("Reinforcement"),
    "refinement": _("Refinement"),
    "revision": _("Correction"),
    "supersession": _("Supersession"),
    "contradiction": _("Contradiction"),
    "rejected": _("Rejected"),
    # A comparison of two statements, and its effect
    "same": _("The same"),
    "weaker": _("Weaker"),
    "richer": _("Richer"),
    "conflict": _("In conflict"),
    "apart": _("Unrelated"),
    "none": _("None"),
    "cited": _("Cited"),
    "revised": _("Revised"),
    "ended": _("Ended"),
    # Reviews
    "keep_existing": _("Keep the old one"),
    "changed": _("It changed"),
    "corrected": _("The old one was wrong"),
    "keep_both": _("Both are true"),
    "merge": _("Combine them"),
    # Observations
    "user": _("User"),
    "assistant": _("Assistant"),
    "system": _("System"),
    "tool": _("Tool"),
    "messages": _("Messages"),
    "text": _("Text"),
    "event": _("Event"),
    "facts": _("Facts"),
    "live": _("Live"),
    "import": _("Import"),
    "operator": _("Operator"),
    # Work
    "pending": _("Pending"),
    "waiting": _("Waiting"),
    "running": _("Running"),
    "done": _("Done"),
    "failed": _("Failed"),
    "overdue": _("Overdue"),
    "episodes": _("Episodes"),
    "knowledge": _("Knowledge"),
    "bulk": _("Bulk"),
    "summarize": _("Summarize"),
    "settle": _("Take effect"),
    "rederive": _("Derive again"),
    "maintain": _("Maintain"),
    "clear_cache": _("Clear the cache"),
    "index": _("Index"),
    "retain": _("Apply retention"),
    # Keys
    "read": _("Read"),
    "write": _("Write"),
    "erase": _("Erase"),
    "revoked": _("Revoked"),
    # What an erasure counts
    "observations": _("Observations"),
    "memories": _("Memories"),
    "revisions": _("Revisions"),
    "evidence": _("Evidence"),
    "reviews": _("Reviews"),
    "vectors": _("Vectors"),
    "recalls": _("Recalls"),
    # Recall
    "fast": _("Fast"),
    "thorough": _("Thorough"),
    "playground": _("Playground"),
    "degraded": _("Degraded"),
    "used": _("Used"),
    "relevant": _("Relevant"),
    "irrelevant": _("Not relevant"),
    "understand": _("Understand"),
    "cache": _("Cache"),
    "embed": _("Embed"),
    "narrow": _("Narrow"),
    "candidates": _("Candidates"),
    "rank": _("Rank"),
    "rerank": _("Rerank"),
    "floor": _("Relevance floor"),
    "diversify": _("Diversify"),
    "limit": _("Limit"),
    "load": _("Load"),
    # Windows
    "hour": _("Last hour"),
    "day": _("Last day"),
    "week": _("Last week"),
    "month": _("Last month"),
}

_TONES = {
    "good": ("active", "done", "used", "relevant", "reinforcement"),
    "warn": ("disputed", "contradiction", "outdated", "degraded"),
    "bad": ("failed", "overdue", "safety", "irrelevant", "forgotten"),
    "info": ("pending", "waiting", "running", "refinement", "revision", "supersession", "derived"),
    "accent": ("new", "current", "pinned"),
}
TONES = {name: tone for tone, names in _TONES.items() for name in names}


def word(name: str) -> str:
    """A name outside the vocabularies, such as a caller's own type, reads as it is."""
    return gettext(WORDS[name]) if name in WORDS else name


def signal(name: str) -> str:
    """A ranking signal. The names are the ranker's, and the catalogue translates them."""
    return pgettext("signal", name.replace("_", " "))


def translated(message: str) -> str:
    """A reason or an error that a service wrote in English, translated where the catalogue has it.

    The catalogue has `{}` for each id and number, and has the two clauses of a compound reason apart.
    """
    if whole := _looked_up(message):
        return whole
    first, _comma, second = map(_looked_up, message.rpartition(", "))
    return gettext("%(first)s, %(second)s") % {"first": first, "second": second} if first and second else message


def explain(error: Exception) -> str:
    return translated(error.cause if isinstance(error, Invalid) else str(error))


def _looked_up(message: str) -> str | None:
    shape = VARIABLE.sub("{}", message.replace("{", "{{").replace("}", "}}"))
    local = pgettext("service", shape)
    return None if local == shape else local.format(*VARIABLE.findall(message))
