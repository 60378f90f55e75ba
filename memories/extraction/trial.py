"""What a policy's topics would make of a message, for whoever edits them. Nothing is stored, and no LLM is asked."""

from dataclasses import dataclass

from memories.extraction.extractors import get_extractor
from memories.extraction.findings import Reason, Skipped, Statement, Turn
from memories.extraction.gate import gate
from memories.knowledge.topics import sentences_on
from memories.policy import Policy
from memories.text.credentials.mask import mask_credentials
from memories.vocabulary import Role


@dataclass(frozen=True)
class Trial:
    # The sentences that would not be kept.
    excluded: list[str]
    facts: list[Statement]


def try_topics(policy: Policy, message: str) -> Trial:
    text = kept = mask_credentials(message)
    spans = list(sentences_on(policy.excluded_topics, text))
    for span in spans:
        kept = kept[: span.start] + " " * (span.end - span.start) + kept[span.end :]
    turns = [Turn(kept, Role.USER)]
    findings = gate(get_extractor(policy=policy).extract(turns), turns)
    spans += [found.span for found in findings if isinstance(found, Skipped) and found.reason is Reason.EXCLUDED]
    facts = [found for found in findings if isinstance(found, Statement) and not found.tentative]
    return Trial([span.of(text) for span in sorted(set(spans))], facts)
