"""The adapted encoder's layers as an ONNX graph with 8-bit weights.

It is written from the weights' file, so that a user's first run needs neither PyTorch nor its memory.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from pronoun_parity.people.resolver.shape import ADAPTER_SCALE
from pronoun_parity.people.resolver.weights import RANGES, Weights, input_sizes

_FUSED = "com.microsoft"  # onnxruntime's own operators
_PARTS = ("query", "key", "value")
_OPSET, _IR_VERSION = 17, 9


def encoder_graph(encoder: Path, weights: Weights) -> bytes:
    """From a window's summed embeddings, and the vectors of its cues, to its states."""
    config = json.loads((encoder / "config.json").read_text(encoding="utf-8"))
    with safe_open(encoder / "model.safetensors", "np") as stored:
        graph = _Graph(stored, weights, config)
        states = graph.add("LayerNormalization", "embeddings", *graph.norm("embeddings"), epsilon=graph.epsilon)
        for number in range(weights.shape.layers):
            if number == weights.shape.layers - weights.shape.adapted_layers:
                states = graph.add("Add", states, "cues")
            states = graph.layer(f"encoder.layer.{number}", states)
    ends = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])
        for name in ("embeddings", "cues", states)
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", ends[:2], ends[2:], graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid(_FUSED, 1)],
        ir_version=_IR_VERSION,
    )
    return model.SerializeToString()


class _Graph:
    def __init__(self, stored: Any, weights: Weights, config: dict[str, Any]) -> None:
        self._stored, self._trained, self._heads = stored, weights.tensors, config["num_attention_heads"]
        self.epsilon = config["layer_norm_eps"]
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def layer(self, name: str, states: str) -> str:
        joined = self.linear([f"{name}.attention.self.{part}" for part in _PARTS], states)
        parts = [f"{joined}-{part}" for part in _PARTS]
        self.nodes.append(helper.make_node("Split", [joined], parts, axis=-1))
        attended = self.add("MultiHeadAttention", *parts, domain=_FUSED, num_heads=self._heads)
        states = self.residual(f"{name}.attention.output", attended, states)
        widened = self.add("Gelu", self.linear([f"{name}.intermediate.dense"], states), domain=_FUSED)
        return self.residual(f"{name}.output", widened, states)

    def residual(self, name: str, inputs: str, skipped: str) -> str:
        projected = self.linear([f"{name}.dense"], inputs)
        norm = self.norm(name)
        return self.add("SkipLayerNormalization", projected, skipped, *norm, domain=_FUSED, epsilon=self.epsilon)

    def linear(self, names: Sequence[str], inputs: str) -> str:
        """Layers that read the same inputs, as one."""
        weight = np.concatenate([self.adapted(name) for name in names])
        bias = np.concatenate([self.base(f"{name}.bias") for name in names])
        sizes = input_sizes(self._trained[RANGES + names[0]])
        weight = weight * sizes
        steps = np.abs(weight).max(axis=1) / 127
        whole = np.rint(weight / steps[:, None]).astype(np.int8).T.copy()
        zeros = np.zeros(len(steps), np.int8)  # onnxruntime can make the weights unsigned only if these are given
        scaled = self.add("Mul", inputs, 1 / sizes)
        return self.add("DynamicQuantizeMatMul", scaled, whole, steps, zeros, bias, domain=_FUSED)

    def adapted(self, name: str) -> np.ndarray:
        down, up = (self._trained.get(f"encoder.{name}.lora_{part}.default.weight") for part in "AB")
        weight = self.base(f"{name}.weight")
        return weight if down is None or up is None else weight + ADAPTER_SCALE * up @ down

    def norm(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.base(f"{name}.LayerNorm.weight"), self.base(f"{name}.LayerNorm.bias")

    def base(self, name: str) -> np.ndarray:
        return self._stored.get_tensor(f"roberta.{name}")

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Returns the name of the node's output."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"node{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def _constant(self, values: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
        return self.constants[-1].name
