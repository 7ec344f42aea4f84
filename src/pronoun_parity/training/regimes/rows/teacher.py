"""Keeps the model's expectations as they were, apart from which pronoun it picks.

Without this, rows that steer the choice of pronoun also make the model say little but pronouns.
"""

import torch

from pronoun_parity.training.teacher import NEVER, divergence, pooled_outcomes

SHORTLIST = 3000


class Teacher(torch.nn.Module):
    """A comparison with the base model over likely next tokens only, which is cheap enough to do everywhere."""

    shortlist: torch.Tensor
    membership: torch.Tensor
    familiar: torch.Tensor
    fresh: torch.Tensor
    slashes: torch.Tensor

    def __init__(
        self,
        usage: torch.Tensor,
        slashes: torch.Tensor,
        membership: torch.Tensor,
        familiar: torch.Tensor,
        fresh: torch.Tensor,
    ) -> None:
        """Keep the token tables. `membership` is rows × families; `fresh` marks rows the base model did not use."""
        super().__init__()
        buffers = {
            "shortlist": torch.cat([usage.topk(min(SHORTLIST, len(usage))).indices, slashes]),
            "slashes": slashes,
            "membership": membership.float(),
            "familiar": familiar,
            "fresh": fresh,
        }
        for name, tensor in buffers.items():
            self.register_buffer(name, tensor, persistent=False)

    def other_tokens(self, inputs: torch.Tensor, row_ids: torch.Tensor) -> torch.Tensor:
        """Return the other tokens to compare on: the shortlist, and the batch's own, since models like to copy."""
        tokens = torch.cat([self.shortlist, inputs.flatten()]).unique()
        return tokens[~torch.isin(tokens, row_ids)]

    def forward(
        self,
        logits: torch.Tensor,
        base_logits: torch.Tensor,
        others: torch.Tensor,
        input_rows: torch.Tensor,
        targets: torch.Tensor,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return each position's KL divergence from the base model, and its probability of an unwanted token.

        `input_rows` has each input's place among the pronouns' rows, or -1.
        The logits' columns are `others`, then the pronouns' rows. He, she, they and any family that the text has
        shown count as one outcome, so that the model is free to choose among them. Unwanted are a new pronoun that
        the text has not shown, and any slash after a pronoun but a declaration's first: the start of a loop.
        """
        is_pronoun = input_rows >= 0
        shown = self.membership[input_rows.clamp(min=0)] * is_pronoun[..., None]
        in_play = (shown.cumsum(dim=1) > 0) | self.familiar
        pooled = in_play.float() @ self.membership.T > 0

        sizes = [len(others), len(self.fresh)]
        base_others, base_pronouns = base_logits.split(sizes, dim=-1)
        model_others, model_pronouns = logits.split(sizes, dim=-1)
        expected = pooled_outcomes(base_others, base_pronouns.masked_fill(self.fresh, NEVER), pooled)
        predicted = pooled_outcomes(model_others, model_pronouns, pooled)
        intruding = (predicted.pronouns.exp() * self.fresh).sum(dim=-1)
        slash = predicted.others[..., torch.isin(others, self.slashes)].exp().sum(dim=-1)
        slash_is_next = torch.isin(targets, self.slashes)
        is_first_slash = slash_is_next & ~torch.nn.functional.pad(slash_is_next, (2, 0))[:, :-2]
        looping = slash * (is_pronoun & ~is_first_slash)
        return divergence(expected, predicted), intruding + looping
