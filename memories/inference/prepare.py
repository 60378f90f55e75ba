"""Fetch and export the configured models, once. Afterwards they load with no network."""

from django.conf import settings

from memories.inference.embedder import get_embedder
from memories.inference.reranker import get_reranker
from memories.inference.runtime import Task, ensure_exported, is_exported


def prepare_models() -> None:
    for name, task in _exports():
        ensure_exported(name, task)
    if settings.INFERENCE_BACKEND == "torch":
        get_embedder()
        get_reranker()


def models_ready() -> bool:
    return all(is_exported(name, task) for name, task in _exports())


def _exports() -> list[tuple[str, Task]]:
    entailment = (settings.ENTAILMENT_MODEL, Task.CLASSIFY)
    if settings.INFERENCE_BACKEND == "torch":
        return [entailment]
    return [(settings.EMBEDDING_MODEL, Task.EMBED), (settings.RERANKER_MODEL, Task.RERANK), entailment]
