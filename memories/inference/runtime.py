"""Converting and loading models. Nothing here imports torch: a conversion runs in a process of its own."""

import hashlib
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache, wraps
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import TypeVar

from django.conf import settings
from filelock import FileLock

from memories.errors import Outage
from memories.inference.graphs.graph import Graph
from memories.inference.graphs.manifest import BUILD_VERSION, FLOAT32, Task, is_built

RETRY_SECONDS = 60

Model = TypeVar("Model")


def load_graph(name: str, task: Task) -> Graph:
    return Graph(ensure_exported(name, task), settings.INFERENCE_THREADS, settings.INFERENCE_DEVICE or "cpu")


def export_folder(name: str, task: Task) -> Path:
    readable = re.sub(r"[^\w.-]+", "-", Path(name).name)[:80]
    # Our own weights are known by their content, so that an upgrade exports them again.
    identity = Path(name).read_bytes() if task is Task.FINE_TUNED else name.encode()
    identity += str(BUILD_VERSION).encode() * is_built(name, task)
    parts = [task, readable, hashlib.sha256(identity).hexdigest()[:8], *_precision()]
    return Path(settings.MODEL_DIR) / "-".join(parts)


def _precision() -> list[str]:
    """The int8 graphs use operators that would run on the CPU."""
    return [FLOAT32] if settings.INFERENCE_DEVICE == "cuda" else []


def is_exported(name: str, task: Task) -> bool:
    return export_folder(name, task).is_dir()


def ensure_exported(name: str, task: Task) -> Path:
    """Download and export a model unless that is done. The folder appears whole or not at all."""
    folder = export_folder(name, task)
    if folder.is_dir():
        return folder
    converter = "memories.inference.building" if is_built(name, task) else "memories.inference.building.export"
    if not is_built(name, task):
        require_torch(f"converting the model {name}")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            draft = Path(f"{folder}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            command = [sys.executable, "-m", converter, task, name, str(draft), *_precision()]
            # Progress bars and errors go to stderr; stdout may belong to a protocol such as MCP.
            if subprocess.run(command, stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL, check=False).returncode:
                raise Outage(f"the model {name} could not be downloaded or exported: the cause is in the log")
            draft.rename(folder)
    return folder


def has_torch() -> bool:
    return find_spec("sentence_transformers") is not None


def require_torch(purpose: str) -> None:
    if not has_torch():
        raise Outage(f"{purpose} needs sentence-transformers: run pip install '.[torch]' in MemoryHub's folder")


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
