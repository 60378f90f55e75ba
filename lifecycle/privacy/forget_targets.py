"""Which of a speaker's own memories a request such as "forget what I said about my debts" means."""

from collections.abc import Collection

from django.contrib.postgres.fields import ArrayField
from django.db.models import Exists, Func, JSONField, OuterRef, Q, QuerySet, TextField, Value

from memories.extraction.session import earlier_than
from memories.models import Candidate, Evidence, Family, Observation
from memories.models.family import SHARED
from memories.search import index
from memories.text.terms import keywords, terms
from memories.vocabulary import About, FactType, Kind, Role, Topic

SEARCH_DEPTH = 200
# Minimum cosine similarity to the request: for any memory, and for the single closest one as a last resort.
SURELY_MEANT_FROM = 0.6
CLOSEST_MEANT_FROM = 0.4
# Likewise between the request and the name of its topic.
WHOLE_TOPIC_FROM = 0.7
# A stem of this length also matches without its last letter, so that "allergi" finds "allerg".
LONG_STEM = 6
# Facts on these topics are about somebody else, although the request says "my".
TOPICS_ABOUT_OTHERS = (Topic.FAMILY, Topic.PET, Topic.RELATIONSHIP_STATUS)


def memories_named_by(command: Candidate) -> list[Family]:
    """The memories that match the request by words or meaning; else the facts on its topic; else the closest.

    Forgotten memories match too, so that a repeated request goes on only to what was said since.
    """
    earlier = _said_before(command)
    stated = Candidate.objects.filter(subject=command.subject_id, kind=Kind.SEMANTIC, speaker=command.speaker)
    theirs = Q(Q(kind=Kind.SEMANTIC) | Q(role=Role.USER), speaker=command.speaker)
    own = earlier.filter(theirs | Q(SHARED, pk__in=stated.exclude(family=None).values("family")))
    words = search_words(command.value)
    meant = _holding(words, own)
    is_found = bool(_facts(meant))

    [probe] = index.prepare([command.value])
    cosines = index.nearest(command.subject_id, own, probe, SEARCH_DEPTH)
    found = Family.objects.in_bulk(cosines)
    near = [(found[pk], cosine) for pk, cosine in cosines.items() if pk in found]
    is_whole_topic = bool(command.topic) and _names_only(command.topic, words, probe)

    def may_be_meant(memory: Family) -> bool:
        """To an embedder, one allergy or medicine means much the same as another."""
        if memory.type != FactType.SAFETY or (is_whole_topic and memory.topic == command.topic):
            return True
        value = search_words(memory.current_revision.value)
        return bool(value) and words_held(value, command.value) == len(value)

    alike = [memory for memory, cosine in near if cosine >= SURELY_MEANT_FROM]
    meant += [one for one in alike if may_be_meant(one) or (one.topic == Topic.CONDITION and not is_found)]
    forgotten_at = [fact.forgotten_at for fact in _facts(meant)]
    if command.topic and all(forgotten_at):
        unseen = own.filter(created_at__gt=max(filter(None, forgotten_at))) if forgotten_at else own
        meant += filter(may_be_meant, _on_topic(command.topic, words, unseen))
    closest = [memory for memory, cosine in near[:1] if cosine >= CLOSEST_MEANT_FROM]
    meant = meant or list(filter(may_be_meant, closest))
    # Among several speakers, the assistant's words may be about any of them.
    return meant if command.speaker else meant + _holding(words, earlier.filter(role=Role.ASSISTANT))


def search_words(request: str) -> set[str]:
    """The terms of its content words. A single Chinese character counts only where there is nothing longer."""
    found = set(terms(" ".join(keywords(request))))
    return {term for term in found if len(term) > 1} or found


def words_held(words: Collection[str], text: str) -> int:
    held = set(terms(text))
    return sum(
        word in held or (len(word) >= LONG_STEM and word.isalpha() and any(one.startswith(word[:-1]) for one in held))
        for word in words
    )


def _names_only(topic: str, words: Collection[str], request: index.Indexable) -> bool:
    """As "my meds" does, and neither "my warfarin" nor "my shrimp allergy"."""
    [label] = index.prepare([f"my {topic}"], request.model)
    return len(words) <= 1 and float(label.vectors[0] @ request.vectors[0]) >= WHOLE_TOPIC_FROM


def _said_before(command: Candidate) -> QuerySet[Family]:
    """The facts and episodes in the command's scope that rest on something said before it."""
    observation = command.observation
    assert observation is not None, "a command comes from a message"
    before = Q(observation__in=Observation.objects.filter(earlier_than(observation), subject=command.subject_id))
    cited = Evidence.objects.filter(before | Q(observation=observation, part__lt=command.part))
    # A chat that is a run of its own reaches the earlier runs, as its facts do.
    own_keys = sorted(observation.scope.keys() - observation.scope_of_facts.keys())
    scope = Func(
        "scope",
        Value(own_keys, ArrayField(TextField())),
        template="(%(expressions)s)",
        arg_joiner=" - ",
        output_field=JSONField(),
    )
    return (
        Family.objects.visible()
        .alias(lasting_scope=scope)
        .filter(
            Exists(cited.filter(revision__family=OuterRef("pk"))),
            subject=command.subject_id,
            kind__in=(Kind.SEMANTIC, Kind.EPISODIC),
            lasting_scope__contained_by=observation.scope_of_facts,
            merged_into=None,
        )
    )


def _holding(words: Collection[str], memories: QuerySet[Family]) -> list[Family]:
    """It reads the revisions, since archived memories are in no index."""
    rows = memories.values_list("pk", "current_revision__question", "current_revision__text").iterator()
    found = [pk for pk, *texts in rows if words_held(words, " ".join(texts)) == len(words)] if words else []
    return list(Family.objects.filter(pk__in=found))


def _facts(memories: Collection[Family]) -> list[Family]:
    return [memory for memory in memories if memory.kind == Kind.SEMANTIC]


def _on_topic(topic: str, words: Collection[str], own: QuerySet[Family]) -> list[Family]:
    """Those that share most words with the request, as with "my sister's job". If none does, the speaker's own."""
    facts = own.filter(kind=Kind.SEMANTIC, topic=topic).select_related("current_revision")
    shared = {fact: words_held(words, fact.current_revision.full_text) for fact in facts}
    if most := max(shared.values(), default=0):
        return [fact for fact, count in shared.items() if count == most]
    return [fact for fact in shared if fact.about == About.SELF or topic in TOPICS_ABOUT_OTHERS]
