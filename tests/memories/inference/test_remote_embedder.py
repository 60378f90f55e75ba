"""An embeddings endpoint in the embedder's place, against llama.cpp's server."""

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from memories.errors import Outage
from memories.inference.embedder import get_embedder
from memories.inference.graphs.graph import Graph
from memories.inference.graphs.manifest import Task
from memories.inference.runtime import ensure_exported
from memories.models import Job, Vector
from tests.support.hub import run_jobs
from tests.support.llama import llama_server


def test_memories_move_to_an_endpoint_and_outlast_its_outage(hub, settings):
    hub.state("I keep bees.")
    with llama_server("--embeddings", "--pooling", "mean") as url:
        settings.EMBEDDING_BASE_URL = f"{url}/v1"
        call_command("reembed", model="endpoint:smol")
        hub.observe(event={"kiln": "cracked " * 100})

        texts = [f"Shelf {number} holds the jam." for number in range(12)]
        together, alone = get_embedder("endpoint:smol").embed(texts), get_embedder("endpoint:smol").embed(texts[-1:])
        assert np.argmax(together @ alone[0]) == 11 and np.linalg.norm(together, axis=1) == pytest.approx(1)
        assert set(Vector.objects.values_list("model", flat=True)) == {"endpoint:smol"}
        assert hub.post("/recall", {"subject": "ada", "query": "I keep bees."})["degraded"] == []

    reply = hub.post("/recall", {"subject": "ada", "query": "bees"})
    assert (reply["degraded"], reply["memories"][0]["text"]) == (["embed"], "I keep bees.")
    hub.send(event={"kiln": "mended"})
    run_jobs(allow_errors=True)
    assert "embeddings endpoint cannot be reached" in Job.objects.pending().get().error


def test_an_endpoints_model_needs_its_address(db):
    with pytest.raises(CommandError, match="MEMORYHUB_EMBEDDING_BASE_URL"):
        call_command("reembed", model="endpoint:unset")


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_cuda_is_refused_where_onnx_runtime_would_quietly_take_the_cpu(settings):
    with pytest.raises(Outage, match="onnxruntime-gpu"):
        Graph(ensure_exported(settings.EMBEDDING_MODEL, Task.EMBED), device="cuda")
