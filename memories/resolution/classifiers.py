"""Which relation classifier the write path uses."""

from memories.inference.llm import Llm
from memories.resolution.llm_classifier import LlmClassifier
from memories.resolution.local_classifier import LocalClassifier
from memories.resolution.relation import RelationClassifier


def get_classifier(llm: Llm | None = None) -> RelationClassifier:
    return LlmClassifier(llm, LocalClassifier()) if llm else LocalClassifier()
