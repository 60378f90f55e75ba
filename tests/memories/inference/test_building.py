"""The graphs that we build, against the models as torch runs them."""

import subprocess
import sys
import tomllib
from importlib.metadata import requires

import numpy as np
import pytest
from packaging.requirements import Requirement

from memories.errors import Outage
from memories.inference.building.layers import quantized
from memories.inference.embedder import OnnxEmbedder, get_embedder
from memories.inference.fine_tuned import FineTuned, get_fine_tuned
from memories.inference.graphs.graph import Graph
from memories.inference.graphs.manifest import Task, is_built
from memories.inference.prepare import models_ready, prepare_models
from memories.inference.probability import softmax
from memories.inference.reranker import RERANKED_TOKENS, get_reranker
from tests.support.live import ROOT

PAIRS = [
    ("I live in Porto.", "I moved to a small flat in Lisbon last spring, close to the river."),
    ("我住在成都。", "我最喜欢吃外婆做的红烧肉，每次回家都要吃。"),
    ("The staging server uses port 4471.", "Staging listens on 4417 now."),
    # Longer than the distances that DeBERTa tells apart. A repeated sentence would magnify its rounding errors.
    (
        "I drink tea.",
        "We talked for a long while about the garden, the weather and the price of tea. Then the rain came, and we "
        "carried the chairs into the shed, where my aunt keeps her seed trays and an old bicycle. By evening it had "
        "cleared, so we walked down to the lock and watched two barges go through before supper.",
    ),
]
TEXTS = [text for pair in PAIRS for text in pair]


def test_the_embedder_agrees_with_sentence_transformers(settings):
    from memories.inference.torch_backend import TorchEmbedder

    texts = [*TEXTS, "Cut off. " * 100]
    cosines = (get_embedder().embed(texts) * TorchEmbedder(settings.EMBEDDING_MODEL).embed(texts)).sum(axis=1)
    assert cosines.min() > 0.997


def test_the_reranker_agrees_with_sentence_transformers(settings):
    from memories.inference.torch_backend import TorchReranker

    expected = TorchReranker(settings.RERANKER_MODEL, RERANKED_TOKENS).score("Where do I live?", TEXTS)
    assert get_reranker().score("Where do I live?", TEXTS) == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("name", FineTuned)
def test_a_fine_tuned_model_agrees_with_torch_and_gives_the_same_in_any_batch(name):
    from memories.inference.building.adapters import load_merged

    (model, tokenizer), graph = load_merged(name.path), get_fine_tuned(name)
    for pair, output in zip(PAIRS, graph.run_many(PAIRS), strict=True):
        expected = model(input_ids=tokenizer(*pair, return_tensors="pt")["input_ids"]).logits[0].detach().numpy()
        assert np.abs(softmax(output) - softmax(expected)).max(axis=-1).mean() < 0.1
        assert np.abs(output - expected).mean() < 0.1 * expected.std()
        assert output == pytest.approx(graph.run(*pair), abs=1e-4)


def test_the_wanted_tokens_get_their_rows_of_the_whole_output_and_none_need_be_wanted():
    graph = get_fine_tuned(FineTuned.EXTRACTOR)
    ids = graph.tokenizer.encode(TEXTS[1]).ids
    for wanted in (slice(3, 7), slice(2, 2)):
        assert graph.run_ids(ids, wanted) == pytest.approx(graph.run_ids(ids)[wanted], abs=1e-4)


def test_two_products_of_a_quantised_row_never_overflow_sixteen_bits():
    matrix = np.random.default_rng(0).uniform(0.5, 1, (64, 64)).astype(np.float32) * ([1, 1, -1, -1] * 16)
    integers, scales = quantized(matrix)
    assert 255 * np.abs(integers.reshape(-1, 2).sum(axis=1)).max() < 2**15
    assert integers * scales[:, None] == pytest.approx(matrix, abs=0.01)


def test_a_default_model_is_built_where_torch_is_missing(settings, tmp_path):
    assert is_built(settings.EMBEDDING_MODEL, Task.EMBED) and is_built(settings.RERANKER_MODEL, Task.RERANK)
    hidden = "import runpy, sys; sys.modules.update(torch=None, transformers=None, sentence_transformers=None); "
    run = "runpy.run_module('memories.inference.building', run_name='__main__')"
    arguments = [Task.EMBED, settings.EMBEDDING_MODEL, tmp_path / "model", "float32"]
    subprocess.run([sys.executable, "-c", hidden + run, *arguments], cwd=ROOT, check=True)

    exact, ours = Graph(tmp_path / "model").run(TEXTS[1]), get_embedder().embed_query(TEXTS[1])
    assert 0.997 < ours @ exact / np.linalg.norm(exact) < 1


def test_nothing_that_a_plain_install_brings_needs_torch():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    waiting, seen = list(map(Requirement, project["dependencies"])), set()
    while waiting:
        needed = waiting.pop()
        for extra in ("", *needed.extras):
            if (needed.name, extra) not in seen:
                seen.add((needed.name, extra))
                further = map(Requirement, requires(needed.name) or ())
                waiting += [one for one in further if not one.marker or one.marker.evaluate({"extra": extra})]
    names = {name.lower() for name, _ in seen}
    assert "asgiref" in names
    assert not [name for name in names if name.startswith(("torch", "nvidia", "cuda", "triton"))]


def test_what_needs_torch_says_how_to_install_it(settings, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert models_ready()
    with pytest.raises(Outage, match=r"converting the model someone/else needs .* '\.\[torch\]'"):
        OnnxEmbedder("someone/else")
    settings.INFERENCE_BACKEND, settings.EMBEDDING_MODEL = "torch", "someone/else"
    assert not models_ready()
    with pytest.raises(Outage, match=r"BACKEND=torch needs .* '\.\[torch\]'"):
        prepare_models()
