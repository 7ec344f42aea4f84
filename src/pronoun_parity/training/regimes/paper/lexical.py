"""The regime that trains both embedding matrices: a new token cannot be predicted unless its output row trains."""

from typing import ClassVar

from pronoun_parity.tokenization.initial_rows import embedding_matrices
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.regimes.paper.regime import PaperRegime


class Lexical(PaperRegime):
    search: ClassVar = {"regime.learning_rate": [1e-5, 1e-2]}

    def __init__(self, context: TrainingContext) -> None:
        super().__init__(context)
        for matrix in embedding_matrices(self.model.train()):
            matrix.requires_grad_(True)


REGIME = Lexical
