"""Comparing a model with its teacher, the base model, while leaving it free to choose among some pronouns."""

from typing import NamedTuple

import torch

NEVER = -1e6  # a logit; infinity would give 0 × ∞


class Outcomes(NamedTuple):
    """Log-probabilities of what comes next, over the last dimension."""

    others: torch.Tensor
    pronouns: torch.Tensor  # those outside the pool
    pool: torch.Tensor  # all the pooled pronouns together


def pooled_outcomes(other_logits: torch.Tensor, pronoun_logits: torch.Tensor, is_pooled: torch.Tensor) -> Outcomes:
    """Return log-probabilities with the pooled pronouns as one outcome, so that moving among them is free."""
    pool = pronoun_logits.masked_fill(~is_pooled, NEVER).logsumexp(dim=-1, keepdim=True)
    parts = [other_logits, pronoun_logits.masked_fill(is_pooled, NEVER), pool]
    return Outcomes(*torch.cat(parts, dim=-1).log_softmax(dim=-1).split([part.shape[-1] for part in parts], dim=-1))


def divergence(teacher: Outcomes, student: Outcomes) -> torch.Tensor:
    """Return the student's KL divergence from the teacher at each position."""
    terms = [(wanted.exp() * (wanted - found)).sum(dim=-1) for wanted, found in zip(teacher, student, strict=True)]
    return torch.stack(terms).sum(dim=0)
