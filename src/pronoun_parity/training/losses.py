"""The language-model loss, fused with the projection, and the family loss."""

from typing import Any

import torch
from torch.nn.functional import cross_entropy

from pronoun_parity.models.matmul import add_product, write_product
from pronoun_parity.training.head import Head

_CHUNK_LOGITS = 1 << 25


class _ProjectedCrossEntropy(torch.autograd.Function):
    """Projection and cross-entropy in one. It takes gradients by chunks, so all the logits never exist at once."""

    @staticmethod
    def forward(
        context: Any,
        hidden: torch.Tensor,
        matrix: torch.Tensor,
        rows: torch.Tensor | None,
        row_ids: torch.Tensor | None,
        bias: torch.Tensor | None,
        targets: torch.Tensor,
        weights: torch.Tensor,
        head: Head,
        differentiate: bool,
    ) -> torch.Tensor:
        to_hidden, to_matrix, to_rows, _, to_bias = context.gradients = [
            torch.zeros_like(tensor) if differentiate and tensor is not None and tensor.requires_grad else None
            for tensor in (hidden, matrix, rows, row_ids, bias)
        ]
        # Weights near 1 keep half-precision products from underflowing.
        context.unit = weights.max() if len(weights) else 1.0
        loss, device = torch.zeros((), device=hidden.device), hidden.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else matrix.dtype
        if dtype.itemsize > 2 or head.cap:
            matrix = matrix.to(dtype)
        else:
            # Softmax ignores what all rows share. Pythia's share 1,500 nats, which half precision cannot carry.
            centre = matrix.mean(dim=0)
            matrix, rows = (matrix - centre).to(dtype), None if rows is None else rows - centre
        rows = None if rows is None else rows.to(dtype)
        step = max(1, len(hidden) // (1 + len(hidden) * len(matrix) // _CHUNK_LOGITS) + 1)  # even chunks
        # One buffer serves every chunk: on a CPU, fresh memory costs a fault for each page.
        buffer = matrix.new_empty(len(matrix) * min(step, len(hidden)))
        with torch.autocast(device, enabled=False):
            for chunk in (slice(first, first + step) for first in range(0, len(hidden), step)):
                states, wanted = hidden[chunk].to(dtype), targets[None, chunk]
                weight = weights[None, chunk] / context.unit
                # A column a position: with the long side first, the product runs faster on a CPU.
                logits = write_product(buffer[: len(matrix) * len(states)].view(len(matrix), -1), matrix, states.T)
                logits = logits.float()
                if rows is not None:
                    logits[row_ids] = (rows @ states.T).float()
                if bias is not None:
                    logits += bias[:, None]
                if head.scale != 1:
                    logits *= head.scale
                slope = head.scale
                if head.cap:
                    slope = head.scale * (1 - logits.div_(head.cap).tanh_().square())
                    logits *= head.cap
                logits -= logits.amax(dim=0, keepdim=True)
                picked = logits.gather(0, wanted)
                totals = logits.exp_().sum(dim=0, keepdim=True)
                loss += (weight * (totals.log() - picked)).sum()
                if not differentiate:
                    continue
                errors = logits.mul_(weight / totals).scatter_add_(0, wanted, -weight)
                errors = (errors if head.scale == 1 and not head.cap else errors.mul_(slope)).to(dtype)
                if to_matrix is not None:
                    add_product(to_matrix, errors, states)
                if to_bias is not None:
                    to_bias += errors.sum(dim=1)
                if to_rows is not None:
                    add_product(to_rows, errors[row_ids], states)
                if to_hidden is not None:
                    add_product(to_hidden[chunk], errors.T, matrix)
                    if rows is not None:
                        add_product(to_hidden[chunk], errors[row_ids].T, rows - matrix[row_ids])
        if to_matrix is not None and rows is not None:
            to_matrix[row_ids] = 0
        return loss * context.unit

    @staticmethod
    def backward(context: Any, upstream: torch.Tensor) -> Any:
        scale = upstream * context.unit
        gradients = [None if gradient is None else gradient.mul_(scale) for gradient in context.gradients]
        del context.gradients
        return *gradients, None, None, None, None


def language_loss(
    hidden: torch.Tensor,
    head: Head,
    targets: torch.Tensor,
    weights: torch.Tensor,
    rows: torch.Tensor | None = None,
    row_ids: torch.Tensor | None = None,
) -> torch.Tensor:
    """Return weighted cross-entropy, projecting only where a weight is not 0. `rows` stand in for the head's."""
    used, linear = weights > 0, head.linear
    return _ProjectedCrossEntropy.apply(
        hidden[used],
        linear.weight,
        rows,
        row_ids,
        linear.bias,
        targets[used],
        weights[used],
        head,
        torch.is_grad_enabled(),
    )


def family_loss(logits: torch.Tensor, rivals: torch.Tensor) -> torch.Tensor:
    """Return the summed cross-entropy of the right pronoun, which is first in each row, against its rivals."""
    first = torch.zeros(len(logits), dtype=torch.long, device=logits.device)
    return cross_entropy(logits.float().masked_fill(rivals < 0, -torch.inf), first, reduction="sum")
