"""Writes an ONNX graph one operator at a time."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper

OPSETS = {"": 17, "com.microsoft": 1}
IR_VERSION = 8

# The name of a value in the graph, or a constant.
Operand = str | NDArray[Any] | np.generic


class GraphWriter:
    def __init__(self) -> None:
        self._graph = onnx.GraphProto(name="encoder")

    def input(self, name: str, dtype: type[np.generic], *shape: int | str) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def op(self, operator: str, *operands: Operand, **attributes: object) -> str:
        """Add a node, and return the name of its output. An operator of another domain has that before a dot."""
        domain, _, name = operator.rpartition(".")
        inputs, output = list(map(self._named, operands)), f"{name}_{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(name, inputs, [output], output, domain=domain, **attributes))
        return output

    def reshape(self, value: str, *shape: int) -> str:
        return self.op("Reshape", value, np.array(shape))

    def save(self, output: str, path: Path) -> None:
        self._graph.output.append(helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None))
        opsets = [helper.make_opsetid(*opset) for opset in OPSETS.items()]
        model = helper.make_model(self._graph, opset_imports=opsets, ir_version=IR_VERSION)
        with TemporaryDirectory(dir=path.parent) as scratch:
            onnx.save_model(model, plain := Path(scratch, path.name), save_as_external_data=True)
            _save_packed(plain, path)

    def _named(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(operand), name))
        return name


def _save_packed(source: Path, path: Path) -> None:
    """Add the weights in the order in which this CPU reads them. All processes then map one copy.

    On another kind of CPU, ONNX Runtime sees that they do not fit, and each process packs its own.
    """
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.optimized_model_filepath = str(path)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", f"{path.name}.data")
    options.add_session_config_entry("session.save_external_prepacked_constant_initializers", "1")
    onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
