"""The layers of BERT, XLM-RoBERTa and DeBERTa, over the inputs that `graphs.packing.pack` describes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from memories.inference.building.checkpoint import FARTHEST, Checkpoint, Weights
from memories.inference.building.graph import GraphWriter
from memories.inference.graphs.manifest import Output

INT8_MAX, UINT8_MAX = 127, 255
BLOCK_SIZE, INT8_ARITHMETIC = 128, 4
LOWEST_GELU = np.float32(-0.17)


@dataclass(frozen=True)
class Layout:
    """How attention sees a batch: by text, head and place. Each field names a value in the graph."""

    # The rows of the queries, of the keys and of the values.
    spread: list[str]
    padding: str
    # For DeBERTa, each pair of tokens' row in the table of distances, seen from either token.
    distances: list[str]


class EncoderWriter:
    def __init__(self, checkpoint: Checkpoint, *, int8: bool) -> None:
        self.weights, self.int8, self.graph = checkpoint, int8, GraphWriter()
        self.op, config = self.graph.op, checkpoint.config
        self.family, self.layers = config["model_type"], config["num_hidden_layers"]
        self.width, self.heads = config["hidden_size"], config["num_attention_heads"]
        self.head_width, self.epsilon = self.width // self.heads, config["layer_norm_eps"]
        self.is_deberta = self.family == "deberta-v2"

    def write(self, output: Output, path: Path) -> None:
        graph, op = self.graph, self.op
        words = graph.input("words", np.float32, "tokens", self.width)
        slots = graph.input("slots", np.int64, "texts", "longest")
        padding = graph.input("padding", np.float32, "texts", 1, 1, "longest")
        text_of = graph.input("text_of", np.int64, "tokens")
        positions = graph.input("positions", np.int64, "tokens")
        wanted = graph.input("wanted", np.int64, "outputs")

        # Attention reads rows of one head's width, so that one look-up both pads and transposes.
        heads, longest = np.arange(self.heads), op("Gather", op("Shape", slots), np.int64(1))
        first_rows = op("Mul", op("Unsqueeze", slots, np.array([1])), np.int64(3 * self.heads))
        spread = [op("Add", first_rows, heads[:, None] + part * self.heads) for part in range(3)]
        blocks = op("Add", op("Mul", graph.reshape(text_of, -1, 1), np.int64(self.heads)), heads)
        back = op("Add", op("Mul", blocks, longest), graph.reshape(positions, -1, 1))
        distances = self._distances(longest, op("Shape", spread[0])) if self.is_deberta else []
        layout = Layout(spread, padding, distances)

        hidden = self._embed(words, positions)
        for number in range(self.layers):
            layer = f"encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", hidden, layout)
            if number == self.layers - 1:
                hidden, back = op("Gather", hidden, wanted), op("Gather", back, wanted)
            attended = graph.reshape(op("Gather", attended, back), -1, self.width)
            change = self._multiply(attended, self.weights[f"{layer}.attention.output.dense.weight"])
            hidden = self._add_and_norm(f"{layer}.attention.output", change, hidden)

            wide = self._multiply(hidden, self.weights[f"{layer}.intermediate.dense.weight"])
            wide = op("com.microsoft.BiasGelu", wide, self.weights[f"{layer}.intermediate.dense.bias"])
            change = self._multiply_gelu(wide, self.weights[f"{layer}.output.dense.weight"])
            hidden = self._add_and_norm(f"{layer}.output", change, hidden)
        graph.save(self._head(output, hidden), path)

    def _embed(self, words: str, positions: str) -> str:
        if not self.is_deberta:
            # RoBERTa counts from after its padding's id. Every token is of the first segment.
            first = self.weights.config["pad_token_id"] + 1 if self.family == "xlm-roberta" else 0
            table = self.weights["embeddings.position_embeddings.weight"][first:]
            table = table + self.weights["embeddings.token_type_embeddings.weight"][0]
            words = self.op("Add", words, self.op("Gather", table, positions))
        return self._norm("embeddings.LayerNorm", words)

    def _attend(self, name: str, hidden: str, layout: Layout) -> str:
        op, suffix = self.op, "_proj" if self.is_deberta else ""
        parts = [f"{name}.{part}{suffix}" for part in ("query", "key", "value")]
        matrices, biases = ([self.weights[f"{part}.{kind}"] for part in parts] for kind in ("weight", "bias"))
        # DeBERTa adds up three scores.
        scale = np.float32((self.head_width * (3 if self.is_deberta else 1)) ** -0.5)
        matrices[0], biases[0] = matrices[0] * scale, biases[0] * scale
        together = op("Add", self._multiply(hidden, np.concatenate(matrices)), np.concatenate(biases))
        rows = self.graph.reshape(together, -1, self.head_width)
        query, key, value = (op("Gather", rows, indices) for indices in layout.spread)

        scores = op("Add", op("com.microsoft.FusedMatMul", query, key, transB=1), layout.padding)
        if self.is_deberta:
            by_query, by_key = (self._projected_distances(matrices[part], biases[part]) for part in (0, 1))
            to_place = op("GatherElements", op("MatMul", query, by_key), layout.distances[0], axis=-1)
            from_place = op("GatherElements", op("MatMul", key, by_query), layout.distances[1], axis=-1)
            scores = op("Add", op("Add", scores, to_place), op("Transpose", from_place, perm=[0, 1, 3, 2]))
        return self.graph.reshape(op("MatMul", op("Softmax", scores, axis=-1), value), -1, self.head_width)

    def _distances(self, longest: str, shape: str) -> list[str]:
        op = self.op
        places = op("Range", np.int64(0), longest, np.int64(1))
        apart = op("Sub", self.graph.reshape(places, -1, 1), places)
        shape = op("Concat", shape, self.graph.reshape(longest, 1), axis=0)
        rows = (op(sign, np.int64(FARTHEST), apart) for sign in ("Add", "Sub"))
        return [op("Expand", op("Clip", row, np.int64(0), np.int64(2 * FARTHEST - 1)), shape) for row in rows]

    def _projected_distances(self, matrix: Weights, bias: Weights) -> Weights:
        """By head, feature and distance. They depend on no input, so they are worked out here, once."""
        table = self.weights["encoder.rel_embeddings.weight"]
        table = table[len(table) // 2 - FARTHEST : len(table) // 2 + FARTHEST]
        table = (table - table.mean(axis=1, keepdims=True)) / np.sqrt(table.var(axis=1, keepdims=True) + self.epsilon)
        table = table * self.weights["encoder.LayerNorm.weight"] + self.weights["encoder.LayerNorm.bias"]
        projected: Weights = (table @ matrix.T + bias).T.reshape(self.heads, self.head_width, -1)
        return projected

    def _add_and_norm(self, name: str, change: str, residual: str) -> str:
        total = self.op("Add", self.op("Add", change, self.weights[f"{name}.dense.bias"]), residual)
        return self._norm(f"{name}.LayerNorm", total)

    def _norm(self, name: str, value: str) -> str:
        gain, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op("LayerNormalization", value, gain, bias, epsilon=self.epsilon)

    def _head(self, output: Output, hidden: str) -> str:
        if output is Output.MEAN:
            return hidden
        if output is Output.EACH_TOKEN:
            return self._dense("classifier", hidden)
        if self.family == "xlm-roberta":
            return self._dense("classifier.out_proj", self.op("Tanh", self._dense("classifier.dense", hidden)))
        activation = "com.microsoft.Gelu" if self.is_deberta else "Tanh"
        return self._dense("classifier", self.op(activation, self._dense("pooler.dense", hidden)))

    def _dense(self, name: str, value: str) -> str:
        return self.op("Gemm", value, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"], transB=1)

    def _multiply(self, value: str, matrix: Weights) -> str:
        """In int8, each token has a scale of its own, so that its result does not depend on the rest of a batch."""
        op = self.op
        if not self.int8:
            return op("MatMul", value, matrix.T)
        if self.is_deberta:
            return self._multiply_by_block(value, matrix)
        largest = op("ReduceMax", op("Abs", value), axes=[1])
        scale = op("Add", op("Div", largest, np.float32(INT8_MAX)), np.float32(1e-12))
        flat, zero = self.graph.reshape(scale, -1), np.uint8(INT8_MAX + 1)
        rounded = op("QuantizeLinear", value, flat, op("Expand", zero, op("Shape", flat)), axis=0)
        integers, scales = quantized(matrix)
        return op("com.microsoft.MatMulIntegerToFloat", rounded, integers.T, scale, scales, zero)

    def _multiply_by_block(self, value: str, matrix: Weights) -> str:
        """With a scale for each block of a token's features. DeBERTa has a few huge ones, which drown all the rest."""
        blocks = matrix.reshape(len(matrix), -1, BLOCK_SIZE)
        scales = (np.abs(blocks).max(axis=2) / INT8_MAX).clip(1e-12)
        integers = (np.rint(blocks / scales[..., None]) + INT8_MAX + 1).astype(np.uint8)
        layout = {"N": matrix.shape[0], "K": matrix.shape[1], "bits": 8, "block_size": BLOCK_SIZE}
        return self.op("com.microsoft.MatMulNBits", value, integers, scales, accuracy_level=INT8_ARITHMETIC, **layout)

    def _multiply_gelu(self, value: str, matrix: Weights) -> str:
        """GELU hardly goes below zero, so moving each token's zero down halves the rounding error."""
        op = self.op
        if not self.int8 or self.is_deberta:
            return self._multiply(value, matrix)
        highest = op("Relu", op("ReduceMax", value, axes=[1]))
        scale = op("Div", op("Sub", highest, LOWEST_GELU), np.float32(UINT8_MAX))
        zero = op("Round", op("Div", -LOWEST_GELU, scale))
        zeros = op("Cast", self.graph.reshape(zero, -1), to=TensorProto.UINT8)
        rounded = op("QuantizeLinear", value, self.graph.reshape(scale, -1), zeros, axis=0)
        integers, scales = quantized(matrix)
        # The operator takes only one zero for all tokens, so theirs are taken out afterwards.
        product = op("com.microsoft.MatMulIntegerToFloat", rounded, integers.T, scale, scales)
        sums = (integers.sum(axis=1) * scales).astype(np.float32)
        return op("Sub", product, op("Mul", op("Mul", zero, scale), sums))


def quantized(matrix: Weights) -> tuple[NDArray[np.int8], Weights]:
    """Each row in int8, and its scale.

    A CPU without VNNI adds the products of two neighbours in 16 bits, so the sum of those must fit int8 too.
    """
    largest = np.maximum(np.abs(matrix).max(axis=1), np.abs(matrix[:, ::2] + matrix[:, 1::2]).max(axis=1))
    scales = (largest / INT8_MAX).clip(1e-12)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales
