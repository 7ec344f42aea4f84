"""What the base model does on ordinary text, kept so that the output rows can be held to it."""

from functools import cached_property

import torch
from transformers import PreTrainedModel

from pronoun_parity.models.precision import linear_in_float32
from pronoun_parity.training.head import Head

_STATES_A_STEP = 4096
_WHITENING_DAMPING = 0.1


class Anchor(torch.nn.Module):
    """The base model's hidden states on ordinary text, and what it predicted from them.

    Output rows do not change hidden states, so their effect on stored states costs almost nothing to know.
    """

    states: torch.Tensor
    rest: torch.Tensor
    base: torch.Tensor
    row_ids: torch.Tensor

    @torch.no_grad()
    def __init__(
        self, model: PreTrainedModel, windows: torch.Tensor, row_ids: torch.Tensor, is_new: torch.Tensor
    ) -> None:
        super().__init__()
        self._head = head = Head(model)
        states, summaries = [], []
        usage = torch.zeros(len(head.linear.weight), device=model.device)
        for batch in windows.long().to(model.device).split(4):
            hidden = model.base_model(input_ids=batch, use_cache=False).last_hidden_state.flatten(0, 1)
            logits = head.finished(linear_in_float32(hidden, head.linear.weight))
            chosen = logits[:, row_ids].masked_fill(is_new.to(model.device), -torch.inf)
            logits[:, row_ids] = -torch.inf
            usage += logits[::8].softmax(dim=1).sum(dim=0)
            states.append(hidden.float().cpu())
            summaries.append(torch.cat([chosen, logits.logsumexp(dim=1, keepdim=True)], dim=1).cpu())
        summary = torch.cat(summaries)
        buffers = {
            "states": torch.cat(states),
            "rest": summary[:, -1:],
            "base": summary.softmax(dim=1),
            "row_ids": row_ids,
        }
        self.usage = usage.cpu()  # how much each other token is expected
        for name, tensor in buffers.items():
            self.register_buffer(name, tensor, persistent=False)

    def whitening(self) -> torch.Tensor:
        """Return M^(-1/2), where M is the damped mean of hhᵀ. M's eigenvalues span five orders of magnitude."""
        values, vectors, median = self._spectrum
        return (vectors * (values + _WHITENING_DAMPING * median).rsqrt() @ vectors.T).float()

    def quieting(self) -> torch.Tensor:
        """Return a matrix that shrinks a step where states are large and it would move logits by tens of nats."""
        values, vectors, median = self._spectrum
        return (vectors * (median / values.clamp(min=median)).sqrt() @ vectors.T).float()

    @cached_property
    def _spectrum(self) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        states = self.states.double()
        values, vectors = torch.linalg.eigh(states.T @ states / len(states))
        # With fewer states than dimensions, the median eigenvalue would be 0.
        return values.clamp(min=0), vectors, values[-len(states) :].median()

    def forward(self, rows: torch.Tensor, step: int | None) -> torch.Tensor:
        """Return the mean KL divergence from the base model, over a step's slice of the states, or over all."""
        slices = -(-len(self.states) // _STATES_A_STEP)
        part = slice(None) if step is None else slice(step % slices, None, slices)
        logits = torch.cat([self._head.finished(self.states[part] @ rows.T, self.row_ids), self.rest[part]], dim=1)
        return torch.nn.functional.kl_div(logits.log_softmax(dim=1), self.base[part], reduction="batchmean")
