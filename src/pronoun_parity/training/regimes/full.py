"""All weights."""

from typing import ClassVar

from pronoun_parity.training.regimes._paper import PaperRegime
from pronoun_parity.training.start import Start


class Full(PaperRegime):
    trains_everything = True
    search: ClassVar = {"regime.learning_rate": [1e-6, 1e-3]}

    def __init__(self, start: Start) -> None:
        super().__init__(start)
        self.model.requires_grad_(True).train()


REGIME = Full
