"""The models that we trained. Each is a file of changes to a public base model, merged with it at export."""

from enum import StrEnum
from pathlib import Path

from memories.inference.graphs.graph import Graph
from memories.inference.graphs.manifest import Task
from memories.inference.runtime import load_graph, loaded_once

WEIGHTS = Path(__file__).parent / "weights"


class FineTuned(StrEnum):
    EXTRACTOR = "extractor"
    RELATION_SMALL = "relation-small"
    RELATION_LARGE = "relation-large"

    @property
    def path(self) -> Path:
        return WEIGHTS / f"{self}.safetensors"


@loaded_once
def get_fine_tuned(name: str) -> Graph:
    return load_graph(str(FineTuned(name).path), Task.FINE_TUNED)
