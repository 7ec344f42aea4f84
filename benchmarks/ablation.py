"""The recipe of `parity adapt` with one ingredient removed at a time, as rows of a Markdown table.

PARITY_DATA=... python benchmarks/ablation.py [--tokens N] [VARIANT...]
"""

import argparse
import tempfile
from pathlib import Path
from statistics import mean

from pronoun_parity.datasets.preparing import Selection, prepare
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.evaluation.backends import around
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.training import regimes
from pronoun_parity.training.job import Job, train

ADAPT = regimes.settings_for(**regimes.recipe("rows"))
# Tokenizer, changes to the training settings, changes to the rows' settings.
VARIANTS = {
    "recipe": ("ptp-b", {}, {}),
    "orig": ("orig", {}, {}),
    "declarations": ("ptp-b", {"declarations": 0.0}, {}),
    "family_loss": ("ptp-b", {"family_loss": 0.0}, {}),
    "written": ("ptp-b", {"written": 0.0}, {}),
    "familiar": ("ptp-b", {}, {"familiar": False}),
    "whiten": ("ptp-b", {}, {"whiten": False}),
    "shared": ("ptp-b", {}, {"shared": False}),
    "common_frequency": ("ptp-b", {}, {"common_frequency": None}),
    "anchor": ("ptp-b", {}, {"anchor": 0.0}),
    "teacher": ("ptp-b", {}, {"teacher": 0.0}),
    "strays": ("ptp-b", {}, {"strays": 0.0}),
}


def main(corpus):
    parser = argparse.ArgumentParser()
    parser.add_argument("variants", nargs="*", default=list(VARIANTS))
    parser.add_argument("--tokens", type=int, default=ADAPT.schedule.max_tokens)
    arguments = parser.parse_args()
    base = ModelSource(id="EleutherAI/pythia-70m-deduped")
    measures = "consistency,perplexity"
    evaluation = Evaluation(EvaluationSettings(benchmark="misgendered", names=2, measures=measures))
    prepare(Corpus(), Selection(), corpus)
    anchor_tokens = min(ADAPT.options.anchor_tokens, arguments.tokens // 4)
    for name in arguments.variants:
        tokenizer, changes, row_changes = VARIANTS[name]
        rows = {"anchor_tokens": anchor_tokens, **row_changes}
        settings = ADAPT.changed(
            max_tokens=arguments.tokens, validations=1, validation_examples=8, rows=rows, **changes
        )
        trained = train(Job(base=base, tokenizer=tokenizer, pronouns="xe", corpus=corpus, settings=settings))
        results = evaluation.run(around(trained.regime.model, trained.context.tokenizer))
        consistency = list(results.values("consistency").values())
        cells = [f"{value:.2f}" for value in (*consistency, mean(consistency))]
        print("|", " | ".join([name, *cells, f"{results.values('perplexity')[None]:.1f}"]), "|", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch) / "corpus")
