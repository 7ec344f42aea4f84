"""Float32 matrix products for inference, by the faster of PyTorch's two libraries for this CPU."""

from functools import cache

import torch


def linear(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    if torch.backends.mkldnn.enabled and _onednn_is_faster():
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return torch.nn.functional.linear(inputs, weight, bias)


@cache
def _onednn_is_faster() -> bool:
    """On AMD's cores with AVX-512, PyTorch's default, MKL, has half the speed. A rule, so that scores repeat."""
    return (
        "AMD" in torch.cpu.get_capabilities().get("cpu_name", "")
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    )
