"""Exported models on ONNX Runtime. Nothing here imports torch: the export runs in a process of its own."""

import hashlib
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from enum import StrEnum
from functools import cache, wraps
from pathlib import Path
from threading import Lock
from typing import TypeVar

import numpy as np
import onnxruntime
from django.conf import settings
from filelock import FileLock
from numpy.typing import NDArray
from pydantic import BaseModel
from tokenizers import Encoding, Tokenizer

from memories.errors import Outage

RETRY_SECONDS = 60
GRAPH_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
MANIFEST_FILE = "manifest.json"
ENCODING_FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}

Model = TypeVar("Model")

_tokenizers: dict[bytes, Tokenizer] = {}


class Task(StrEnum):
    EMBED = "embed"
    RERANK = "rerank"
    CLASSIFY = "classify"  # a cross-encoder with named labels; kept in float32, since int8 ruins entailment models


class Manifest(BaseModel, frozen=True):
    """What an export needs to remember about the model that it came from."""

    max_tokens: int
    query_prompt: str = ""
    document_prompt: str = ""
    labels: tuple[str, ...] = ()


class Graph:
    """One exported model. Safe to share between threads.

    It takes one input at a time: int8 scales its activations over the whole batch, so batching would make a text's
    result depend on its neighbours, and on a CPU it would save little.
    """

    def __init__(self, folder: Path, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # an arena keeps the peak of all threads for good
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.session = onnxruntime.InferenceSession(folder / GRAPH_FILE, options, providers=["CPUExecutionProvider"])
        self.tokenizer = _shared_tokenizer(folder / TOKENIZER_FILE)
        self.manifest = Manifest.model_validate_json((folder / MANIFEST_FILE).read_bytes())
        self._inputs = [node.name for node in self.session.get_inputs()]

    def run(self, text: str, pair: str | None = None, max_tokens: int | None = None) -> NDArray[np.float32]:
        """The model's output for a text or a pair of texts, cut to what the model reads."""
        limit = min(max_tokens or self.manifest.max_tokens, self.manifest.max_tokens)
        encoding = self._encode(text, pair, limit)
        feed = {name: np.array([getattr(encoding, ENCODING_FIELDS[name])], dtype=np.int64) for name in self._inputs}
        output: NDArray[np.float32] = self.session.run(None, feed)[0][0]
        return output

    def _encode(self, text: str, pair: str | None, limit: int) -> Encoding:
        room = limit - self.tokenizer.num_special_tokens_to_add(pair is not None)
        first = self.tokenizer.encode(text, add_special_tokens=False)
        if pair is None:
            first.truncate(room)
            return self.tokenizer.post_process(first)
        second = self.tokenizer.encode(pair, add_special_tokens=False)
        first.truncate(max(room // 2, room - len(second)))
        second.truncate(room - len(first))
        return self.tokenizer.post_process(first, second)


def _shared_tokenizer(path: Path) -> Tokenizer:
    """A multilingual vocabulary takes 280 MB, and the default embedder and reranker have the same one."""
    digest = hashlib.sha256(path.read_bytes()).digest()
    if digest not in _tokenizers:
        _tokenizers[digest] = Tokenizer.from_file(str(path))
    return _tokenizers[digest]


def load_graph(name: str, task: Task) -> Graph:
    return Graph(ensure_exported(name, task), settings.INFERENCE_THREADS)


def export_folder(name: str, task: Task) -> Path:
    readable = re.sub(r"[^\w.-]+", "-", Path(name).name)[:80]
    return Path(settings.MODEL_DIR) / f"{task}-{readable}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def is_exported(name: str, task: Task) -> bool:
    return export_folder(name, task).is_dir()


def ensure_exported(name: str, task: Task) -> Path:
    """Download and export a model unless that is done. The folder appears whole or not at all."""
    folder = export_folder(name, task)
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            draft = Path(f"{folder}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            command = [sys.executable, "-m", "memories.inference.export", task, name, str(draft)]
            # Progress bars and errors go to stderr; stdout may belong to a protocol such as MCP.
            if subprocess.run(command, stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL, check=False).returncode:
                raise Outage(f"the model {name} could not be downloaded or exported: the cause is in the log")
            draft.rename(folder)
    return folder


def loaded_once(load: Callable[[str], Model]) -> Callable[[str], Model]:
    """Cache a model by name. Threads that ask at the same moment wait for one load.

    A download that failed is not tried again at once, or every recall would wait for it before doing without.
    """
    lock, cached = Lock(), cache(load)
    failures: dict[str, tuple[float, str]] = {}

    @wraps(load)
    def get(name: str) -> Model:
        with lock:
            until, cause = failures.get(name, (0, ""))
            if time.monotonic() < until:
                raise Outage(cause, until - time.monotonic())
            try:
                return cached(name)
            except Outage as outage:
                failures[name] = (time.monotonic() + RETRY_SECONDS, str(outage))
                raise

    return get
