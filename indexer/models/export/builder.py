"""Writing a graph by hand, from the layers of a torch model. A value is known by its name."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from indexer.models.interface import Floats
from indexer.models.local.manifest import FORM, GRAPH_FILE

TOKEN_IDS = "input_ids"
WEIGHTS_FILE = f"weights-{FORM}.data"
"""Named for the form, so that a graph which loads during an export cannot meet the weights of another form."""
_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention", "QuickGelu", "RotaryEmbedding"}
_OPSET = 17
_IR_VERSION = 8
_LARGEST_WEIGHT = 63  # with all eight bits, the sums of CPUs without VNNI overflow
_LARGEST_TABLE_VALUE = 127


def array(parameter: Any) -> Floats:
    values: Floats = parameter.detach().numpy()
    return values


def _quantised_rows(rows: Floats, largest: int) -> tuple[NDArray[np.int8], Floats]:
    """The rows in int8, and the scale of each."""
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-12) / largest
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


class Graph:
    """An ONNX graph under construction. Its values have the shape (1, tokens, width)."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def constant(self, values: Any, label: str = "constant") -> str:
        name = f"{len(self._constants)}.{label}"
        self._constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def apply(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{len(self._nodes)}.{operator}"
        domain = _RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, inputs, [name], name, domain=domain, **attributes))
        return name

    def token_vectors(self, embedding: Any) -> str:
        table, scales = _quantised_rows(array(embedding.weight), _LARGEST_TABLE_VALUE)
        rows = self.apply("Gather", self.constant(table), TOKEN_IDS)
        row_scales = self.apply("Gather", self.constant(scales[:, None]), TOKEN_IDS)
        return self.apply("Mul", self.apply("Cast", rows, to=onnx.TensorProto.FLOAT), row_scales)

    def positions(self) -> str:
        """0, 1, 2 and so on, one for each token."""
        count = self.apply("Gather", self.apply("Shape", TOKEN_IDS), self.constant(np.int64(1)))
        return self.apply("Range", self.constant(np.int64(0)), count, self.constant(np.int64(1)))

    def first_token(self, value: str, axis: int = 1) -> str:
        return self.apply("Gather", value, self.constant(np.zeros(1, np.int64)), axis=axis)

    def int8_product(self, value: str, weight: Floats, bias: Floats | None = None) -> str:
        """`weight` has a row for each output, as in torch."""
        rows, scales = _quantised_rows(weight, _LARGEST_WEIGHT)
        inputs = [value, self.constant(rows.T), self.constant(scales)]
        if bias is not None:
            inputs += ["", self.constant(bias)]  # no zero point
        return self.apply("DynamicQuantizeMatMul", *inputs)

    def float_product(self, value: str, weight: Floats) -> str:
        return self.apply("MatMul", value, self.constant(weight.T))

    def layer_norm(self, value: str, layer: Any, label: str = "norm") -> str:
        inputs = [value, self.constant(array(layer.weight), f"{label}.weight")]
        if layer.bias is not None:
            inputs.append(self.constant(array(layer.bias)))
        return self.apply("LayerNormalization", *inputs, epsilon=layer.eps)

    def save(self, output: str, folder: Path) -> None:
        """The weights get a file of their own, which can be mapped."""
        token_ids = helper.make_tensor_value_info(TOKEN_IDS, onnx.TensorProto.INT64, [1, "tokens"])
        result = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "qmd", [token_ids], [result], self._constants)
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        onnx.save(model, folder / GRAPH_FILE, save_as_external_data=True, location=WEIGHTS_FILE)
