"""The pronouns' own embedding rows, as offsets from their first values."""

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pronoun_parity.pronouns import FAMILIAR, Family
from pronoun_parity.tokenization.forms import all_spellings, pieces
from pronoun_parity.tokenization.initial_rows import embedding_matrices
from pronoun_parity.training.data.batches import Batch
from pronoun_parity.training.head import Head
from pronoun_parity.training.regimes.rows.anchor import Anchor
from pronoun_parity.training.regimes.rows.options import RowSettings
from pronoun_parity.training.regimes.rows.teacher import Teacher
from pronoun_parity.training.token_rows import RowOverlay


def family_tokens(tokenizer: PreTrainedTokenizerBase, family: Family) -> set[int]:
    """Return a family's whole-word tokens, and for a new family that the tokenizer splits, its pieces too."""
    spelled = [pieces(tokenizer, spelling) for word in family.words for spelling in all_spellings(tokenizer, word)]
    return {token for ids in spelled if len(ids) == 1 or family not in FAMILIAR for token in ids}


class PronounRows(RowOverlay):
    """The pronouns' rows. Each is its first value, plus an offset of its own, plus one that its family shares."""

    mixing: torch.Tensor
    input_steps: torch.Tensor
    whitening: torch.Tensor
    quieting: torch.Tensor | None
    first_input: torch.Tensor
    first_output: torch.Tensor

    def __init__(
        self,
        ids: torch.Tensor,
        membership: torch.Tensor,
        trained: torch.Tensor,
        model: PreTrainedModel,
        anchor: Anchor,
        teacher: Teacher,
        frequencies: torch.Tensor,
        settings: RowSettings,
    ) -> None:
        """Start every offset at zero.

        `ids` are sorted, `membership` is rows × families, and `trained` marks the families whose rows may move.
        """
        super().__init__(ids.tolist())
        matrices = [matrix.detach() for matrix in embedding_matrices(model)]
        self.anchor, self.teacher = anchor, teacher
        width = matrices[0].shape[1]

        moving = membership[:, trained]
        mixing = torch.eye(len(ids))[:, moving.any(dim=1)]
        if settings.shared:
            mixing = torch.cat([mixing, moving / moving.sum(dim=1, keepdim=True).clamp(min=1)], dim=1)
        # Ordinary text needs the input rows of " he" and " they" as they are. Those of "/him" and "/them" are free.
        steps = torch.full((len(ids),), settings.input_gain * float(matrices[0].std()))
        if settings.common_frequency:
            steps /= 1 + frequencies / settings.common_frequency
        unit_logit = torch.eye(anchor.states.shape[1]) / anchor.states.square().mean().sqrt()
        buffers = {
            "mixing": mixing,
            "input_steps": steps[:, None],
            "whitening": anchor.whitening() if settings.whiten else unit_logit,
            "quieting": anchor.quieting() if len(matrices) == 1 else None,  # a tied input row is an output row too
            "first_input": matrices[0][ids].float().cpu(),
            "first_output": matrices[-1][ids].float().cpu(),
        }
        for name, tensor in buffers.items():
            self.register_buffer(name, tensor, persistent=False)
        self.input_offsets = torch.nn.Parameter(torch.zeros(mixing.shape[1], width))
        self.output_offsets = torch.nn.Parameter(torch.zeros(mixing.shape[1], matrices[-1].shape[1]))

    def forward(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the input rows and the output rows."""
        to_input = self.input_steps * (self.mixing @ self.input_offsets)
        to_output = self.mixing @ self.output_offsets @ self.whitening
        if self.quieting is None:
            return self.first_input + to_input, self.first_output + to_output
        both = self.first_input + to_input @ self.quieting + to_output
        return both, both

    def ask_teacher(
        self, head: Head, batch: Batch, states: torch.Tensor, base_states: torch.Tensor, rows: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return, at each position, the divergence from the teacher and the probability of an unwanted token.

        `base_states` are the hidden states that the first input rows give.
        """
        others = self.teacher.other_tokens(batch.inputs, self.ids)
        columns, frozen = torch.cat([others, self.ids]), head.linear.weight[others].float()
        logits = head.finished(torch.cat([states @ frozen.T, states @ rows.T], dim=-1), columns)
        base_logits = head.finished(base_states @ torch.cat([frozen, self.first_output]).T, columns)
        return self.teacher(logits, base_logits, others, self.places(batch.inputs), batch.targets)
