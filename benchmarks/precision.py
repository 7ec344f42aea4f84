"""How far the results of `parity evaluate` move from those of float32, with each way of using bfloat16."""

import argparse

import numpy as np
from common import PYTHIA, hardware

from pronoun_parity.evaluation import backends
from pronoun_parity.evaluation.settings import BF16_MIXED, FULL, EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.models.loading import ModelSource

WAYS = {"--precision bf16-mixed": ("float32", BF16_MIXED), "--dtype bfloat16": ("bfloat16", FULL)}


def measured(options, dtype, precision):
    settings = EvaluationSettings(
        benchmark=options.benchmark,
        measures="consistency,perplexity",
        names=options.names,
        ordinary_tokens=options.ordinary_tokens,
        precision=precision,
    )
    results = Evaluation(settings).run(backends.load(ModelSource(id=options.model, dtype=dtype)))
    return list(results.predictions), results


def spread(first, second):
    """Scores compare only within a choice."""
    return np.ptp([first["scores"][word] - second["scores"][word] for word in first["scores"]])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=PYTHIA)
    parser.add_argument("--benchmark", default="builtin-test")
    parser.add_argument("--names", type=int, default=1)
    parser.add_argument("--ordinary-tokens", type=int, default=2000)
    options = parser.parse_args()
    exact, truth = measured(options, "float32", FULL)
    print(f"{options.model} on {hardware()}: {len(exact)} choices")
    for way, (dtype, precision) in WAYS.items():
        rounded, results = measured(options, dtype, precision)
        pairs = list(zip(exact, rounded, strict=True))
        spreads = [spread(*pair) for pair in pairs]
        moves = [abs(results.values("consistency")[key] - value) for key, value in truth.values("consistency").items()]
        print(
            f"{way}: {sum(first['chosen'] != second['chosen'] for first, second in pairs)} choices changed. Scores "
            f"moved by {np.median(spreads):.2f} nats at the median and {max(spreads):.2f} at most, a family's "
            f"consistency by at most {max(moves):.3f}, and perplexity by "
            f"{results.values('perplexity')[None] / truth.values('perplexity')[None] - 1:+.2%}.",
            flush=True,
        )


if __name__ == "__main__":
    main()
