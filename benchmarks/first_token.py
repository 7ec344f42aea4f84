"""Consistency on the first paper's benchmark, when a word is not charged for being several tokens.

PARITY_DATA=... python benchmarks/first_token.py MODEL... A pronoun's first token also begins other words, so its score
is an upper bound on what splitting the word can cost.
"""

import argparse

from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.models.scoring.prefix_tree import Request


class FirstToken(CausalModel):
    def _requests(self, sequences, rule):
        return [Request(tokens[: start + 1], start) for tokens, start in super()._requests(sequences, rule)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--names", type=int, default=10)
    options = parser.parse_args()
    settings = EvaluationSettings(
        pronouns="xe",
        benchmark="misgendered,ptp-additions",
        protocol="paper",
        measures="consistency",
        names=options.names,
    )
    for name in options.models:
        source = ModelSource(id=name)
        loaded = source.load_model(), source.load_tokenizer()
        for label, backend in (("the whole word", CausalModel), ("its first token", FirstToken)):
            values = Evaluation(settings).run(backend(*loaded)).values("consistency")
            print(f"{name}, by {label}:", ", ".join(f"{family} {value:.3f}" for family, value in values.items()))


if __name__ == "__main__":
    main()
