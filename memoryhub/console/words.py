"""Display labels for enum values, and translation of the services' reasons and errors."""

import re

from django.utils.translation import gettext, pgettext
from django.utils.translation import gettext_noop as _

from memories.errors import Invalid

VARIABLE = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}|\d+(?:,\d{3})*(?:[.:T+-]\d+)*")
# A detail is a library's own words or a code, in brackets at the end of a clause.
VARIABLE_OR_DETAIL = re.compile(rf"(?<=\()[^()]+(?=\)(?:\.?$|;))|{VARIABLE.pattern}")
# As in "file: record 2, message 1: content: must not be empty".
MAX_PLACES = 3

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
    "procedure": _("Procedure"),
    # Topics
    "name": _("Name"),
    "age": _("Age"),
    "birthday": _("Birthday"),
    "home": _("Residence"),
    "origin": _("Place of origin"),
    "occupation": _("Occupation"),
    "employer": _("Employer"),
    "education": _("Education"),
    "language": _("Language"),
    "relationship_status": _("Relationship status"),
    "family": _("Family"),
    "pet": _("Pet"),
    "diet": _("Diet"),
    "allergy": _("Allergy"),
    "medication": _("Medication"),
    "condition": _("Health condition"),
    "possession": _("Possession"),
    "hobby": _("Hobby"),
    "like": _("Likes"),
    "dislike": _("Dislikes"),
    "habit": _("Habit"),
    "goal": _("Goal"),
    "reply_style": _("Reply style"),
    "tooling": _("Tooling"),
    "other": _("Other"),
    # Entities
    "person": _("Person"),
    "organisation": _("Organisation"),
    # A memory's status, and changes to it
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
    "relabelled": _("Metadata changed"),
    "attributed": _("Its entity was merged or split"),
    "reclassified": _("Type or topic changed"),
    "abridged": _("Partly hidden"),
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
    "refines": _("Adds detail"),
    "both": _("Both hold"),
    "replaces": _("Replaces it"),
    "ends": _("Ends it"),
    "corrects": _("Corrects it"),
    "conflicts": _("In conflict"),
    "unsure": _("Unsure"),
    "apart": _("Unrelated"),
    "none": _("None"),
    "cited": _("Cited"),
    "revised": _("Revised"),
    "ended": _("Ended"),
    "doubted": _("Put in doubt"),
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
    "retrying": _("Held up"),
    "done": _("Done"),
    "failed": _("Failed"),
    "failing": _("Failing"),
    "paused": _("Paused"),
    "forming": _("Forming memories"),
    "partly_failed": _("Partly failed"),
    "overdue": _("Overdue"),
    "episodes": _("Episodes"),
    "knowledge": _("Knowledge"),
    "bulk": _("Bulk"),
    "local_facts": _("Facts, by the local model"),
    "reprocess": _("Reprocess"),
    "summarize": _("Summarize"),
    "settle": _("Take effect"),
    "rederive": _("Derive again"),
    "maintain": _("Maintain"),
    "segment": _("Index a large subject"),
    "clear_cache": _("Clear the cache"),
    "index": _("Index"),
    "retain": _("Apply retention"),
    # Imported files
    "chatgpt": _("ChatGPT export"),
    "claude": _("Claude export"),
    "chat": _("Chat messages"),
    "mem0": _("mem0 dump"),
    "memoryhub": _("MemoryHub export"),
    # Keys
    "read": _("Read"),
    "write": _("Write"),
    "erase": _("Erase"),
    "configure": _("Configure"),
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
    "floor": _("Minimum score"),
    "diversify": _("Diversify"),
    "limit": _("Limit"),
    "load": _("Load"),
    "block": _("Context block"),
    # Windows
    "hour": _("Last hour"),
    "day": _("Last day"),
    "week": _("Last week"),
    "month": _("Last month"),
}

_TONES = {
    "good": ("active", "done", "used", "relevant", "reinforcement"),
    "warn": ("disputed", "contradiction", "outdated", "degraded", "partly_failed", "paused"),
    "bad": ("failed", "failing", "overdue", "safety", "irrelevant", "forgotten"),
    "info": ("pending", "waiting", "running", "forming", "refinement", "revision", "supersession", "derived"),
    "accent": ("new", "current", "pinned"),
}
TONES = {name: tone for tone, names in _TONES.items() for name in names}


def word(name: str) -> str:
    """The translated label of an enum value. An unknown name, such as a caller's own type, is returned as it is."""
    return gettext(WORDS[name]) if name in WORDS else name


def signal(name: str) -> str:
    """The translated name of a ranking signal."""
    return pgettext("signal", name.replace("_", " "))


def relation(name: str) -> str:
    """The translated relation of an entity to its speaker."""
    return pgettext("relation", name)


def translated(message: str) -> str:
    """A reason or an error that a service wrote in English, translated where the catalogue has it.

    The catalogue has `{}` for each id and number, and for a detail in brackets at the end. It has apart the two
    clauses of a compound reason, and an error's place and cause.
    """
    if whole := _looked_up(message):
        return whole
    *places, cause = message.split(": ", MAX_PLACES)
    for number in range(1, len(places) + 1):
        if local := _looked_up(": ".join([*places[number:], cause])):
            for place in reversed(places[:number]):
                local = gettext("%(place)s: %(cause)s") % {"place": _clauses(place) or place, "cause": local}
            return local
    return _clauses(message) or message


def explain(error: Exception) -> str:
    return translated(error.cause if isinstance(error, Invalid) else str(error))


def _clauses(message: str) -> str | None:
    first, comma, second = message.rpartition(", ")
    if not (last := _looked_up(second)) or not comma:
        return last
    rest = _looked_up(first) or (_clauses(first) if first.count(", ") < MAX_PLACES else None)
    return rest and gettext("%(first)s, %(second)s") % {"first": rest, "second": last}


def _looked_up(message: str) -> str | None:
    escaped = message.replace("{", "{{").replace("}", "}}")
    for variable in (VARIABLE, VARIABLE_OR_DETAIL):
        shape = variable.sub("{}", escaped)
        if (local := pgettext("service", shape)) != shape:
            return local.format(*variable.findall(message))
    return None
