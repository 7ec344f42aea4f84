"""What a pack of episodes costs. Logits have a column for each of a pack's pronouns, then the slashes, then others."""

from typing import NamedTuple

import torch

from pronoun_parity.training.data.episodes.packs import EpisodeBatch, EpisodePack
from pronoun_parity.training.settings import TrainingSettings
from pronoun_parity.training.teacher import NEVER, divergence, pooled_outcomes

_FIRST_HOLD = 0.15  # of `ordinary_teacher`, which is reached at the end


class Columns(NamedTuple):
    tokens: torch.Tensor
    slashes: slice
    is_binary: torch.Tensor  # for each pronoun


def pack_loss(
    logits: torch.Tensor,
    expected: torch.Tensor,
    pack: EpisodePack,
    columns: Columns,
    batch: EpisodeBatch,
    settings: TrainingSettings,
) -> torch.Tensor:
    """Return a pack's share of its update's loss. `expected` has the teacher's logits."""
    options = settings.options
    exact = _loss_of_saying(logits[pack.exact_nodes], columns.tokens != pack.exact_tokens[:, None])
    at_pronouns = settings.learning.family_loss * (choice_loss(logits, pack) + exact)
    at_pronouns += options.borrowing * borrowing_loss(logits, pack, columns)
    # A tight hold on ordinary text slows the learning, and what drifted early is soon pulled back.
    hold = options.ordinary_teacher * (_FIRST_HOLD + (1 - _FIRST_HOLD) * batch.progress)
    weights = torch.where(pack.is_ordinary_text, hold, options.teacher)
    taught = (divergences(logits, expected, pack, columns) * weights).sum()
    return at_pronouns * batch.choice_weight + taught * batch.taught_weight


def choice_loss(logits: torch.Tensor, pack: EpisodePack) -> torch.Tensor:
    """Return the summed cross-entropy of the right pronouns among all pronouns."""
    return _loss_of_saying(logits[pack.choices, : len(pack.pronouns)], ~pack.right)


def borrowing_loss(logits: torch.Tensor, pack: EpisodePack, columns: Columns) -> torch.Tensor:
    """Return the loss of saying a neopronoun for people whose pronouns were not given.

    He and she are left to the choice loss: to punish them again would make a model say they of everyone.
    """
    is_borrowed = ~(pack.right[pack.is_unstated] | columns.is_binary)
    return _loss_of_saying(logits[pack.choices[pack.is_unstated], : len(pack.pronouns)], is_borrowed)


def _loss_of_saying(logits: torch.Tensor, is_wrong: torch.Tensor) -> torch.Tensor:
    return (logits.logsumexp(dim=1) - logits.masked_fill(is_wrong, NEVER).logsumexp(dim=1)).sum()


def divergences(logits: torch.Tensor, expected: torch.Tensor, pack: EpisodePack, columns: Columns) -> torch.Tensor:
    """Return each taught node's divergence from the teacher.

    Where it would say he or she, any pronoun in play will do.
    """
    in_play, count = pack.in_play[pack.taught.sets], len(pack.pronouns)
    # A pronoun in running text must not go on as a declaration does: "xe/xirself was walking".
    expected[:, columns.slashes].masked_fill_(pack.taught.after_pronoun[:, None], NEVER)
    in_teachers_pool = in_play | (columns.is_binary & in_play.any(dim=1, keepdim=True))
    logits = logits[pack.taught.nodes]
    teacher = pooled_outcomes(expected[:, count:], expected[:, :count], in_teachers_pool)
    student = pooled_outcomes(logits[:, count:], logits[:, :count], in_play)
    return divergence(teacher, student)
