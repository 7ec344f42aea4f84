"""The regime that trains all weights."""

from typing import ClassVar

from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.regimes.paper.regime import PaperRegime


class Full(PaperRegime):
    trains_everything = True
    search: ClassVar = {"regime.learning_rate": [1e-6, 1e-3]}

    def __init__(self, context: TrainingContext) -> None:
        super().__init__(context)
        self.model.requires_grad_(True).train()


REGIME = Full
