"""The lora recipe with one ingredient removed at a time, on development data, as rows of a Markdown table."""

import argparse
import tempfile
from pathlib import Path
from statistics import mean

from common import SMOLLM

from pronoun_parity.datasets.preparing import prepare
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.evaluation.backends import around
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.reporting.metrics import flat_metrics
from pronoun_parity.training import regimes
from pronoun_parity.training.job import Job, train

VARIANTS = {
    "recipe": {},
    "made_up": {"made_up": 0},
    "most_people": {"most_people": 1},
    "own_replies": {"own_replies": 0},
}
COLUMNS = ("fae and thon", "several", "all conversations", "replies: has a pronoun", "first is right")


def measured(backend, **settings):
    results = Evaluation(EvaluationSettings(names=1, **settings)).run(backend)
    return flat_metrics({"results": list(map(vars, results.rows))})


def row(backend, with_replies):
    unseen = measured(backend, benchmark="builtin-dev", pronouns="xe,fae,thon", measures="consistency")
    measures = "consistency,generation" if with_replies else "consistency"
    chats = measured(backend, benchmark="conversations-dev", measures=measures, generations=16)
    names = ("consistency/{}/several", "consistency/{}", "has_pronoun/{}", "generation_consistency/{}")
    values = [mean(unseen[f"consistency/{family}"] for family in ("fae", "thon"))]
    values += [chats.get(name.format("conversations")) for name in names]
    return ["" if value is None else f"{value:.2f}" for value in values]


def main(corpus):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", default=list(VARIANTS))
    parser.add_argument("--model", default=SMOLLM)
    parser.add_argument("--tokens", type=int, default=30_000)
    options = parser.parse_args()
    prepare(Corpus(), 0, corpus)
    print("| without |", " | ".join(COLUMNS), "|")
    for name in options.variants:
        recipe = regimes.recipe("lora") | {"max_tokens": options.tokens, "validation_examples": 1}
        settings = regimes.settings_for(**recipe | {"lora": recipe["lora"] | VARIANTS[name]})
        job = Job(base=ModelSource(id=options.model), tokenizer="orig", pronouns="xe", corpus=corpus, settings=settings)
        trained = train(job)
        model = trained.regime._peft.merge_and_unload()
        print(
            "|",
            " | ".join([name, *row(around(model, trained.context.tokenizer), name in ("recipe", "own_replies"))]),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch) / "corpus")
