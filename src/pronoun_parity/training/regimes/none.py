"""The base model, with the tokenizer that was chosen."""

from pronoun_parity.training.regimes._base import Regime


class Untrained(Regime):
    trains = False


REGIME = Untrained
