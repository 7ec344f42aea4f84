"""`lexical` with only the rows that spell the new pronouns, to see how far those alone get under the paper's loss."""

from typing import ClassVar

from pronoun_parity.errors import require
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.regimes.paper.regime import PaperRegime
from pronoun_parity.training.settings import TrainingSettings


class NewRows(PaperRegime):
    shards = False
    search: ClassVar = {
        "regime.pronoun_learning_rate": [1e-3, 1e-1],
        "regime.pronoun_output_learning_rate": [1e-5, 1e-2],
    }

    def __init__(self, context: TrainingContext) -> None:
        super().__init__(context)
        require(len(self.pronoun_rows.ids), "new_rows has no row to train. Add a neopronoun to `pronouns`.")

    @classmethod
    def check(cls, settings: TrainingSettings) -> None:
        super().check(settings)
        require(settings.learning.pronoun_learning_rate, "new_rows needs a `pronoun_learning_rate` above 0.")


REGIME = NewRows
