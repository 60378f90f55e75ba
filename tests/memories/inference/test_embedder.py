import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from memories.errors import Outage
from memories.inference import runtime
from memories.inference.embedder import get_embedder
from memories.inference.graphs.manifest import Task
from memories.inference.reranker import get_reranker

TEXTS = ["I keep bees.", "我养蜜蜂。", "The invoice is overdue. " * 20]


def test_vectors_are_unit_and_depend_on_neither_batch_nor_thread():
    together = get_embedder().embed(TEXTS)
    with ThreadPoolExecutor(3) as threads:
        apart = list(threads.map(lambda text: get_embedder().embed([text])[0], TEXTS))
    assert np.array_equal(together, apart)
    assert np.linalg.norm(together, axis=1) == pytest.approx(1)
    assert together[0] @ together[1] > 0.8 > 0.3 > together[0] @ together[2]


@pytest.mark.parametrize("text", ["Short.", "A walk by the river. " * 90, "沿着河边散步" * 150, "x7" * 900], ids=len)
def test_windows_cover_the_text_and_the_model_reads_each_to_its_end(text):
    embedder = get_embedder()
    pieces = [span.of(text) for span in embedder.windows(text)]
    assert "".join(pieces) == text
    for piece in pieces:
        assert not np.array_equal(*embedder.embed([piece, piece[:-1] + "猫"]))


def test_the_reranker_prefers_the_answer_and_takes_any_length():
    texts = ["I live in Ghent.", "Tea is served at four.", "word " * 5000]
    assert get_reranker().score("Where do I live?", texts).argmax() == 0
    assert len(get_reranker().score("word " * 1500, texts)) == 3


def test_serving_imports_neither_torch_nor_transformers():
    script = """
import os, sys, django
os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
django.setup()
import memoryhub.urls
from memories.inference.embedder import get_embedder
get_embedder().embed_query("tea")
print(sorted({"torch", "transformers"} & sys.modules.keys()))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_a_failed_export_names_the_model_and_leaves_nothing_that_looks_ready(settings, tmp_path, monkeypatch):
    settings.MODEL_DIR = tmp_path
    monkeypatch.setattr(sys, "executable", "false")
    with pytest.raises(Outage, match="no-such-model"):
        get_embedder("no-such-model")
    monkeypatch.delattr(subprocess, "run")
    with pytest.raises(Outage, match="no-such-model"):  # at once, with no second attempt
        get_embedder("no-such-model")
    assert not runtime.is_exported("no-such-model", Task.EMBED)
