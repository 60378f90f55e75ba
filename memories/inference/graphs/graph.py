"""One converted model on ONNX Runtime."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding

from memories.errors import Outage
from memories.inference.graphs.manifest import GRAPH_FILE, MANIFEST_FILE, TOKENIZER_FILE, ModelManifest, Output
from memories.inference.graphs.packing import batches, pack
from memories.inference.graphs.tokenizer import load_tokenizer
from memories.inference.graphs.word_table import WordTable

# What lies beyond would be cut off after tokenizing, which takes a second for each megabyte.
MOST_CHARS_A_TOKEN = 64
ENCODING_FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
PROVIDERS = {"cpu": ["CPUExecutionProvider"], "cuda": ["CUDAExecutionProvider", "CPUExecutionProvider"]}

Scores = NDArray[np.float32]


class Graph:
    """Safe to share between threads. A text's output does not depend on the texts that it is run with.

    A graph that we built takes batches. A traced one scales its activations over the whole input, and so takes one
    text at a time.
    """

    def __init__(self, folder: Path, threads: int = 1, device: str = "cpu") -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # an arena keeps the peak of all threads for good
        options.enable_mem_pattern = False  # it keeps a plan for each shape that it has seen
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.session = onnxruntime.InferenceSession(folder / GRAPH_FILE, options, providers=PROVIDERS[device])
        # ONNX Runtime would go on with the CPU, and only warn.
        if self.session.get_providers()[0] != PROVIDERS[device][0]:
            raise Outage("ONNX Runtime cannot use CUDA: install onnxruntime-gpu, or unset MEMORYHUB_INFERENCE_DEVICE")
        self.tokenizer = load_tokenizer(folder / TOKENIZER_FILE, folder.parent)
        self.manifest = ModelManifest.model_validate_json((folder / MANIFEST_FILE).read_bytes())
        self._inputs = {node.name: node.shape for node in self.session.get_inputs()}
        if self.manifest.output:
            self._words = WordTable(folder.parent / self.manifest.word_table, self._inputs["words"][1])

    def run(self, text: str, pair: str | None = None, max_tokens: int | None = None) -> Scores:
        """The model's output for a text or a pair of texts, cut to what the model reads."""
        return self.run_many([(text, pair)], max_tokens)[0]

    def run_many(self, texts: Sequence[tuple[str, str | None]], max_tokens: int | None = None) -> list[Scores]:
        limit = min(max_tokens or self.manifest.max_tokens, self.manifest.max_tokens)
        encodings = [self._encode(text, pair, limit) for text, pair in texts]
        if self.manifest.output is None:
            return list(map(self._run_traced, encodings))
        ids = [encoding.ids for encoding in encodings]
        if self.manifest.output is Output.FIRST_TOKEN:
            return [rows[0] for rows in self.run_tokens(ids, [slice(1)] * len(ids))]
        outputs = self.run_tokens(ids, [slice(None)] * len(ids))
        return [rows.mean(axis=0) for rows in outputs] if self.manifest.output is Output.MEAN else outputs

    def run_ids(self, ids: Sequence[int], wanted: slice = slice(None)) -> Scores:
        return self.run_tokens([ids], [wanted])[0]

    def run_tokens(self, texts: Sequence[Sequence[int]], wanted: Sequence[slice]) -> list[Scores]:
        """Of a graph that we built: for each text, given as token ids, a row for each of the wanted tokens."""
        outputs: dict[int, Scores] = {}
        for batch in batches([len(ids) for ids in texts]):
            places = [range(len(texts[number]))[wanted[number]] for number in batch]
            feed = pack([len(texts[number]) for number in batch], places)
            feed["words"] = self._words.look_up([token for number in batch for token in texts[number]])
            rows = self.session.run(None, feed)[0]
            outputs.update(zip(batch, np.split(rows, list(accumulate(map(len, places[:-1])))), strict=True))
        return [outputs[number] for number in range(len(texts))]

    def _run_traced(self, encoding: Encoding) -> Scores:
        feed = {name: np.array([getattr(encoding, ENCODING_FIELDS[name])], dtype=np.int64) for name in self._inputs}
        output: Scores = self.session.run(None, feed)[0][0]
        return output

    def _encode(self, text: str, pair: str | None, limit: int) -> Encoding:
        room = limit - self.tokenizer.num_special_tokens_to_add(pair is not None)
        longest = limit * MOST_CHARS_A_TOKEN
        first = self.tokenizer.encode(text[:longest], add_special_tokens=False)
        if pair is None:
            first.truncate(room)
            return self.tokenizer.post_process(first)
        second = self.tokenizer.encode(pair[:longest], add_special_tokens=False)
        first.truncate(max(room // 2, room - len(second)))
        second.truncate(room - len(first))
        return self.tokenizer.post_process(first, second)
