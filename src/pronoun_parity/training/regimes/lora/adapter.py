"""PEFT's adapter on a model's upper blocks."""

from functools import partial
from statistics import median
from typing import Any

import torch
from transformers.modeling_layers import GradientCheckpointingLayer
from transformers.pytorch_utils import Conv1D

from pronoun_parity.training.context import TrainingContext

# Of the weights of SmolLM2-135M, on which the rate was chosen. The same step would wreck far smaller weights.
_TUNED_DEVIATION = 0.19


def layers_to_adapt(context: TrainingContext) -> dict[str, Any]:
    parts = dict(context.model.named_modules())
    blocks = [
        name for name, part in parts.items() if isinstance(part, GradientCheckpointingLayer) and "vision" not in name
    ]
    upper = tuple(f"{name}." for name in blocks[int(len(blocks) * context.settings.options.frozen_blocks) :])
    return {
        name: part
        for name, part in parts.items()
        if name.startswith(upper) and isinstance(part, torch.nn.Linear | Conv1D)
    }


def with_adapter(context: TrainingContext) -> Any:
    from peft import LoraConfig, get_peft_model

    model, options, linear = context.model, context.settings.options, layers_to_adapt(context)
    is_transposed = isinstance(next(iter(linear.values())), Conv1D)
    deviation = median(float(layer.weight.detach().std()) for layer in linear.values())
    config = LoraConfig(
        task_type="CAUSAL_LM",
        r=options.rank,
        lora_alpha=max(1, round(options.rank * deviation / _TUNED_DEVIATION)),
        target_modules=list(linear),
        fan_in_fan_out=is_transposed,
    )
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(context.settings.seed)
        adapted = get_peft_model(model, config).eval()
    for layer in map(model.get_submodule, linear):
        vars(layer)["forward"] = partial(_forward, layer)
    return adapted


def _forward(layer: Any, inputs: torch.Tensor) -> torch.Tensor:
    """Compute what PEFT's layer does, without its float32 copy of the inputs and two extra passes over outputs."""
    outputs = layer.base_layer(inputs)
    if layer.disable_adapters:
        return outputs
    down, up = (matrices["default"].weight.to(outputs.dtype) for matrices in (layer.lora_A, layer.lora_B))
    narrow = torch.nn.functional.linear(inputs.flatten(0, -2).to(outputs.dtype), down)
    return torch.addmm(outputs.flatten(0, -2), narrow, up.T, alpha=layer.scaling["default"]).view_as(outputs)
