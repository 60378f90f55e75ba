"""Which relation classifier the write path uses."""

from memories.inference.llm.client import Llm
from memories.resolution.relations.llm_classifier import LlmClassifier
from memories.resolution.relations.local_classifier import LocalClassifier
from memories.resolution.relations.relation import RelationClassifier


def get_classifier(llm: Llm | None = None) -> RelationClassifier:
    return LlmClassifier(llm, LocalClassifier()) if llm else LocalClassifier()
