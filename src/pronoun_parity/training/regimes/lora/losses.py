"""What a pack of episodes costs. Logits have a column for each of a pack's pronouns, then the slashes, then others."""

from typing import NamedTuple

import torch

from pronoun_parity.training.data.episodes.packs import EpisodePack
from pronoun_parity.training.teacher import NEVER, divergence, pooled_outcomes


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
    in_play, count = pack.in_play[pack.taught.sets], len(pack.pronouns)
    expected[:, columns.slashes].masked_fill_(pack.taught.after_pronoun[:, None], NEVER)
    in_teachers_pool = in_play | (columns.is_binary & in_play.any(dim=1, keepdim=True))
    logits = logits[pack.taught.nodes]
    return divergence(
        pooled_outcomes(expected[:, count:], expected[:, :count], in_teachers_pool),
        pooled_outcomes(logits[:, count:], logits[:, :count], in_play),
    )
