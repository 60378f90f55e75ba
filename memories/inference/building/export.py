"""Trace any sentence-transformers model to ONNX, and check the result against it. Run as a process of its own."""

import logging
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from sentence_transformers import CrossEncoder, SentenceTransformer
from tokenizers import Tokenizer

from memories.inference.graphs.graph import ENCODING_FIELDS, Graph
from memories.inference.graphs.manifest import FLOAT32, GRAPH_FILE, MANIFEST_FILE, TOKENIZER_FILE, ModelManifest, Task
from memories.inference.graphs.tokenizer import save_tokenizer

MIN_COSINE = 0.98
MAX_PROBABILITY_ERROR = 0.1
LONGEST_INPUT = 512
PROBES = (
    ("Where do I live?", "I moved to a small flat in Lisbon last spring, close to the river."),
    ("我喜欢吃什么？", "我最喜欢吃外婆做的红烧肉，每次回家都要吃。"),
    ("Which port does the staging server use?", "The ferry was late."),
    ("Tea", "We talked for a long while about the garden, the weather and the price of tea. " * 5),
)


class SentenceVector(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: SentenceTransformer, inputs: list[str]) -> None:
        super().__init__()
        self.model, self.inputs = model, inputs

    def forward(self, *tensors: torch.Tensor) -> Any:
        return self.model(dict(zip(self.inputs, tensors, strict=True)))["sentence_embedding"]


class Logits(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any, inputs: list[str]) -> None:
        super().__init__()
        self.model, self.inputs = model, inputs

    def forward(self, *tensors: torch.Tensor) -> Any:
        return self.model(**dict(zip(self.inputs, tensors, strict=True))).logits


def quantize(full: Path, small: Path) -> None:
    # Weights in a file of their own are mapped, not read: most of a vocabulary is never touched.
    quantize_dynamic(full, small, weight_type=QuantType.QInt8, per_channel=True, use_external_data_format=True)


@dataclass(frozen=True)
class Original:
    module: SentenceVector | Logits
    tokenizer: Any
    manifest: ModelManifest
    agrees_with: Callable[[Graph], bool]


def export(task: Task, name: str, folder: Path, *, int8: bool) -> None:
    """Write the int8 graph if it is wanted and agrees with the original model, else the float32 one."""
    original = load_embedder(name) if task is Task.EMBED else load_cross_encoder(name)
    folder.mkdir(parents=True)
    (folder / MANIFEST_FILE).write_text(original.manifest.model_dump_json())
    save_tokenizer(Tokenizer.from_str(original.tokenizer.backend_tokenizer.to_str()), folder / TOKENIZER_FILE)
    with TemporaryDirectory(dir=folder) as scratch:
        full = Path(scratch, GRAPH_FILE)
        trace(original, full)
        if int8:
            quantize(full, folder / GRAPH_FILE)
            if original.agrees_with(Graph(folder)):
                return
            print(f"{name} loses too much in int8: keeping it in float32.", file=sys.stderr)
            (folder / f"{GRAPH_FILE}.data").unlink()
        for file in Path(scratch).iterdir():
            file.replace(folder / file.name)
    if not original.agrees_with(Graph(folder)):
        sys.exit(f"The export of {name} disagrees with the model. Set MEMORYHUB_INFERENCE_BACKEND=torch to use it.")


def load_embedder(name: str) -> Original:
    model = SentenceTransformer(name, device="cpu").float()
    default = model.prompts.get(model.default_prompt_name or "") or ""
    manifest = ModelManifest(
        max_tokens=min(model.max_seq_length or LONGEST_INPUT, LONGEST_INPUT),
        query_prompt=model.prompts.get("query") or default,
        document_prompt=model.prompts.get("document") or model.prompts.get("passage") or default,
    )
    texts = [text for pair in PROBES for text in pair]
    expected = model.encode(texts, prompt=manifest.document_prompt, normalize_embeddings=True)

    def agrees_with(graph: Graph) -> bool:
        vectors = np.array([graph.run(manifest.document_prompt + text) for text in texts])
        return bool(((vectors * expected).sum(axis=1) / np.linalg.norm(vectors, axis=1)).min() >= MIN_COSINE)

    return Original(SentenceVector(model, inputs_of(model.tokenizer)), model.tokenizer, manifest, agrees_with)


def load_cross_encoder(name: str) -> Original:
    model = CrossEncoder(name, device="cpu", model_kwargs={"dtype": torch.float32})
    manifest = ModelManifest(max_tokens=min(model.max_seq_length or LONGEST_INPUT, LONGEST_INPUT))
    expected = model.predict(list(PROBES), activation_fn=torch.nn.Sigmoid()).reshape(len(PROBES), -1)

    def agrees_with(graph: Graph) -> bool:
        logits = np.array([graph.run(*pair) for pair in PROBES])
        return bool(np.abs(1 / (1 + np.exp(-logits)) - expected).max() <= MAX_PROBABILITY_ERROR)

    return Original(Logits(model.model, inputs_of(model.tokenizer)), model.tokenizer, manifest, agrees_with)


def inputs_of(tokenizer: Any) -> list[str]:
    return [name for name in ENCODING_FIELDS if name in tokenizer.model_input_names]


def trace(original: Original, path: Path) -> None:
    names = original.module.inputs
    sample = original.tokenizer(*PROBES[0], return_tensors="pt")
    torch.onnx.export(
        original.module.eval(),
        tuple(sample[name] for name in names),
        str(path),
        input_names=names,
        dynamic_axes={name: {1: "tokens"} for name in names},
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    # The tracer and the quantiser warn of what might go wrong; the check against the original finds what did.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    print(f"Preparing {sys.argv[2]} (once)...", file=sys.stderr)
    export(Task(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), int8=FLOAT32 not in sys.argv[4:])
