"""Which extractor the write path uses."""

from collections.abc import Sequence
from dataclasses import dataclass

from memories.extraction.findings import FactExtractor, Finding, Turn
from memories.extraction.llm.extractor import LlmExtractor
from memories.extraction.local.extractor import LocalExtractor
from memories.extraction.runbooks import with_whole_procedures, with_whole_rules
from memories.extraction.topics.matching import with_own_topics, without_excluded
from memories.inference.llm.client import Llm
from memories.policy import Policy


@dataclass(frozen=True)
class ProjectExtractor:
    """What the local model or the LLM finds, with procedures whole and under the project's topics."""

    policy: Policy
    llm: Llm | None

    def extract(self, turns: Sequence[Turn]) -> list[Finding]:
        reader = LlmExtractor(self.llm, LocalExtractor(), self.policy) if self.llm else LocalExtractor()
        findings = without_excluded(reader.extract(turns), self.policy.excluded_topics)
        findings = with_whole_rules(with_whole_procedures(findings, turns), turns)
        # An LLM is given the topics, and names them itself.
        return findings if self.llm else with_own_topics(findings, self.policy.topics)


def get_extractor(llm: Llm | None = None, policy: Policy | None = None) -> FactExtractor:
    return ProjectExtractor(policy or Policy(), llm)
