"""What the paper's two regimes share: whole embedding matrices train, and the pronouns' rows at their own rates."""

from typing import Any

import torch

from pronoun_parity.pronouns import FAMILIAR
from pronoun_parity.tokenization.forms import all_spellings, pieces
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.data.batches import Batch
from pronoun_parity.training.losses import language_loss
from pronoun_parity.training.regimes._base import Regime
from pronoun_parity.training.token_rows import INPUT, OUTPUT, TrainableTokenRows


class PaperRegime(Regime):
    def __init__(self, context: TrainingContext) -> None:
        super().__init__(context)
        has_pronoun_rate = self.settings.learning.pronoun_learning_rate is not None
        self.pronoun_rows = TrainableTokenRows(self.model, _pronoun_tokens(context) if has_pronoun_rate else ())

    def loss(self, batch: Batch, step: int | None) -> torch.Tensor:
        hidden = self.read_tokens(batch.inputs)
        language = language_loss(hidden, self.head, batch.targets, batch.weights, *self.pronoun_rows.in_head)
        return language + self._family_loss(batch, hidden)

    def read_tokens(self, tokens: torch.Tensor) -> torch.Tensor:
        embedded = self.model.get_input_embeddings()(tokens)
        return self._hidden(self.pronoun_rows.replacing(embedded, tokens, INPUT, self.embedding_scale))

    def _output_rows(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.pronoun_rows.replacing(super()._output_rows(tokens), tokens, OUTPUT)

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Group the weights by learning rate. An output row, tied or not, moves a logit far more than the rest."""
        learning, output = self.settings.learning, self.model.get_output_embeddings().weight
        others = [weight for weight in self.model.parameters() if weight.requires_grad and weight is not output]
        pronoun_rows, pronoun_rate = list(self.pronoun_rows.values), learning.pronoun_learning_rate or 0
        return [
            {"params": others},
            {"params": [output], "lr": learning.output_rate},
            {"params": pronoun_rows[:OUTPUT], "lr": pronoun_rate},
            {"params": pronoun_rows[OUTPUT:], "lr": learning.pronoun_output_rate},
        ]

    def update_model(self) -> None:
        self.pronoun_rows.write_into(self.model)


def _pronoun_tokens(context: TrainingContext) -> set[int]:
    """Return the tokens that spell the new pronouns, whole or in pieces, so every tokenizer has the same chance."""
    tokenizer = context.tokenizer
    return {
        token
        for family in context.families
        for word in family.words
        for spelling in all_spellings(tokenizer, word)
        for token in pieces(tokenizer, spelling)
        if family not in FAMILIAR or token in context.new_tokens
    }
