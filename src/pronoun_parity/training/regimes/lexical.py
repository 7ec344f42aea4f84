"""Both embedding matrices: a new token cannot be predicted unless its output row trains too."""

from typing import ClassVar

from pronoun_parity.tokenization.initial_rows import embedding_matrices
from pronoun_parity.training.regimes._paper import PaperRegime
from pronoun_parity.training.start import Start


class Lexical(PaperRegime):
    search: ClassVar = {"regime.learning_rate": [1e-5, 1e-2]}

    def __init__(self, start: Start) -> None:
        super().__init__(start)
        for matrix in embedding_matrices(self.model.train()):
            matrix.requires_grad_(True)


REGIME = Lexical
