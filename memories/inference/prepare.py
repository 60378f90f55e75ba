"""Fetch and export the configured models, once. Afterwards they load with no network."""

from django.conf import settings

from memories.inference.embedder import get_embedder
from memories.inference.fine_tuned import FineTuned
from memories.inference.graphs.manifest import TOKENIZER_FILE, Task
from memories.inference.graphs.tokenizer import ensure_compact, load_tokenizer
from memories.inference.remote_embedder import PREFIX
from memories.inference.reranker import get_reranker
from memories.inference.runtime import ensure_exported, has_torch, is_exported
from memories.text.credentials.scanner import get_scanner


def prepare_models() -> None:
    for name, task in _exports():
        folder = ensure_exported(name, task)
        ensure_compact(folder / TOKENIZER_FILE, folder.parent)
    get_scanner()
    if settings.INFERENCE_BACKEND == "torch":
        get_embedder()
        get_reranker()


def load_shared_tokenizer() -> None:
    """Call it before forking, and the children share the embedder's vocabulary. A model's threads would not survive."""
    if (settings.EMBEDDING_MODEL, Task.EMBED) in _exports() and is_exported(settings.EMBEDDING_MODEL, Task.EMBED):
        folder = ensure_exported(settings.EMBEDDING_MODEL, Task.EMBED)
        load_tokenizer(folder / TOKENIZER_FILE, folder.parent)


def models_ready() -> bool:
    can_run = settings.INFERENCE_BACKEND != "torch" or has_torch()
    return can_run and all(is_exported(name, task) for name, task in _exports())


def _exports() -> list[tuple[str, Task]]:
    ours = [(str(model.path), Task.FINE_TUNED) for model in FineTuned]
    if settings.INFERENCE_BACKEND == "torch":
        return ours
    embedder = [] if settings.EMBEDDING_MODEL.startswith(PREFIX) else [(settings.EMBEDDING_MODEL, Task.EMBED)]
    return [*embedder, (settings.RERANKER_MODEL, Task.RERANK), *ours]
