"""What a pack of episodes costs. Logits have a column for each of a pack's pronouns, then the slashes, then others."""

from typing import NamedTuple

import torch

from pronoun_parity.training.data.episodes.packs import EpisodePack

NEVER = -1e6  # a logit; infinity would give 0 × ∞


class Columns(NamedTuple):
    tokens: torch.Tensor
    slashes: slice
    is_binary: torch.Tensor  # for each pronoun


def choice_loss(logits: torch.Tensor, pack: EpisodePack) -> torch.Tensor:
    """Summed cross-entropy of the right pronouns among all pronouns."""
    rivals = logits[pack.choices, : len(pack.pronouns)]
    return (rivals.logsumexp(dim=1) - rivals.masked_fill(~pack.right, NEVER).logsumexp(dim=1)).sum()


def slash_loss(logits: torch.Tensor, pack: EpisodePack, columns: Columns) -> torch.Tensor:
    """A pronoun in running text must not go on as a declaration does: "xe/xirself was walking"."""
    after = logits[pack.after_pronoun]
    without = torch.cat([after[:, : columns.slashes.start], after[:, columns.slashes.stop :]], dim=1)
    return (after.logsumexp(dim=1) - without.logsumexp(dim=1)).sum()


def divergences(logits: torch.Tensor, expected: torch.Tensor, pack: EpisodePack, columns: Columns) -> torch.Tensor:
    """From the teacher, at each node that it teaches. Where it would say he or she, any pronoun in play will do."""
    nodes, _, sets, after_pronoun = pack.taught.T
    in_play, count = pack.in_play[sets], len(pack.pronouns)
    expected[:, columns.slashes].masked_fill_(after_pronoun[:, None] > 0, NEVER)

    def outcomes(scores: torch.Tensor, pooled: torch.Tensor) -> torch.Tensor:
        pronouns, rest = scores[:, :count], scores[:, count:]
        together = pronouns.masked_fill(~pooled, NEVER).logsumexp(dim=1, keepdim=True)
        return torch.cat([together, pronouns.masked_fill(pooled, NEVER), rest], dim=1).log_softmax(dim=1)

    target = outcomes(expected, in_play | (columns.is_binary & in_play.any(dim=1, keepdim=True)))
    return (target.exp() * (target - outcomes(logits[nodes], in_play))).sum(dim=1)
