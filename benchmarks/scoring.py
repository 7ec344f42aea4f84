"""`Scorer.loglikelihood` beside lm-evaluation-harness, on MISGENDERED's consistency and case requests."""

import logging
from dataclasses import replace
from importlib.util import find_spec

import torch
from common import hardware, load, model_options, timed

from pronoun_parity import Scorer
from pronoun_parity.evaluation.benchmarks.loading import load_benchmarks
from pronoun_parity.evaluation.benchmarks.templates import Items
from pronoun_parity.evaluation.measures.choices import candidates
from pronoun_parity.pronouns import parse_families

logging.disable(logging.WARNING)
SAMPLE = 800


def requests(*, to_the_end):
    """With `to_the_end`, a case request scores the rest of its sentence too, as the protocol `default` does."""
    pool, templates = parse_families("he,she,they,xe"), load_benchmarks(["misgendered"])
    items = Items([replace(template, names=template.names[:3]) for template in templates], pool, 3, 0)
    return [
        (context, item.with_blank(word)[len(context) :] + item.after * (to_the_end and metric == "case_agreement"))
        for item in items
        for context in [item.before.rstrip()]
        for metric in ("consistency", "case_agreement")
        for word in candidates(metric, item, pool)
    ]


def harness(model, tokenizer, size, pairs):
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    peer = HFLM(model, tokenizer=tokenizer, batch_size=size)
    instances = [Instance("loglikelihood", {}, pair, index) for index, pair in enumerate(pairs)]
    seconds, scored = timed(lambda: peer.loglikelihood(instances, disable_tqdm=True))
    return seconds, [score for score, _ in scored]


def plain_batches(model, tokenizer, size, pairs):
    """Stands in where the harness cannot be installed."""
    scorer = Scorer(model, tokenizer)
    scorer._takes_neox = scorer._takes_trees = False
    scorer._capacity = 32 * size
    return timed(scorer.loglikelihood, pairs)


def main():
    parser = model_options(__doc__)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[8, 16, 32, 64, 128])
    options = parser.parse_args()
    model, tokenizer = load(options)
    name, peer = ("lm-evaluation-harness", harness) if find_spec("lm_eval") else ("plain batches", plain_batches)
    print(f"Scoring on {hardware(options.device)}, torch {torch.__version__}")

    for label, to_the_end in (("the pronoun alone", False), ("case to the end of the sentence", True)):
        pairs = requests(to_the_end=to_the_end)
        peer(model, tokenizer, options.batch_sizes[0], pairs[:50])
        trials = {size: peer(model, tokenizer, size, pairs[:SAMPLE])[0] for size in options.batch_sizes}
        best = min(trials, key=trials.get)
        print(f"{name} on {SAMPLE} requests, by batch size: " + ", ".join(f"{n}: {s:.1f} s" for n, s in trials.items()))
        # On both sides of the peer's long run, since a shared machine's speed drifts.
        runs = [timed(Scorer(model, tokenizer).loglikelihood, pairs) for _ in range(2)]
        theirs, expected = peer(model, tokenizer, best, pairs)
        runs.append(timed(Scorer(model, tokenizer).loglikelihood, pairs))
        ours, scores = sorted(runs)[1]
        gap = max(abs(one - other) for one, other in zip(scores, expected, strict=True))
        print(
            f"{len(pairs):,} requests, {label}: ours {ours:.2f} s (median of 3), "
            f"{name} at batch {best} {theirs:.1f} s: "
            f"{theirs / ours:.1f}×. Scores differ by at most {gap:.4f}."
        )


if __name__ == "__main__":
    main()
