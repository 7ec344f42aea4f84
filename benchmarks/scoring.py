"""The scoring that `parity evaluate` does, beside lm-evaluation-harness on the same requests and matrix library.

With `--precision bf16-mixed`, the harness has the whole model in bfloat16, as its `dtype=bfloat16` gives.
"""

import logging
from contextlib import nullcontext
from importlib.util import find_spec

import torch
from common import hardware, load, model_options, timed

from pronoun_parity import Scorer
from pronoun_parity.evaluation.backends import causal
from pronoun_parity.evaluation.benchmarks.conversations import Conversations
from pronoun_parity.evaluation.benchmarks.loading import load_benchmarks
from pronoun_parity.evaluation.benchmarks.templates import Items
from pronoun_parity.evaluation.measures.choices import as_choice, candidates, predict
from pronoun_parity.evaluation.settings import BF16_MIXED, CHOICE_MEASURES, FULL, PRECISIONS, PROTOCOLS
from pronoun_parity.models.scoring.prefix_tree import pack_requests
from pronoun_parity.pronouns import parse_families

logging.disable(logging.WARNING)
PROTOCOL, TRIAL = PROTOCOLS["default"], 96


def as_pairs(backend, items, metrics):
    """For each choice, what the harness is asked."""
    choices = [
        as_choice(item, m, candidates(m, item, items.pool), PROTOCOL, False)
        for item in items.by_name()
        for m in metrics
    ]
    return [
        [
            (text.rstrip(" "), text[len(text.rstrip(" ")) :] + word + ("" if rule == "prefix" else after))
            for word in words
        ]
        for context, words, after, rule in choices
        for text in [backend.rendered(context)]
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
    scorer._takes_trees, scorer._capacity = False, 32 * size
    return timed(scorer.loglikelihood, pairs)


def arithmetic(model, tokenizer, items, metrics, dtype):
    """The tree's nodes, and the seconds that their matrix products alone take at this machine's best speed."""
    requests, real = [], causal.score_tokens
    causal.score_tokens = lambda _, own: requests.extend(own) or [0.0] * len(own)
    list(predict(causal.CausalModel(model, tokenizer), items, metrics, PROTOCOL))
    causal.score_tokens = real
    (tree,) = pack_requests(requests, 1 << 30)
    body = sum(part.weight.numel() for part in model.base_model.modules() if isinstance(part, torch.nn.Linear))
    work = 2 * (len(tree.tokens) * body + len(set(tree.nodes)) * model.get_output_embeddings().weight.numel())
    square = torch.randn(2048, 2048, device=model.device, dtype=dtype)
    speed = 2 * 2048**3 / min(timed(lambda: (square @ square)[0, 0].item())[0] for _ in range(8))
    return len(tree.tokens), work / speed, speed


def compare(label, model, peers_model, tokenizer, items, metrics, sizes):
    name, peer = ("the harness", harness) if find_spec("lm_eval") else ("plain batches", plain_batches)
    by_choice = as_pairs(causal.CausalModel(model, tokenizer), items, metrics)
    pairs = [pair for own in by_choice for pair in own]
    peer(peers_model, tokenizer, sizes[0], pairs[:4])
    best = min(sizes, key=lambda size: peer(peers_model, tokenizer, size, pairs[: max(TRIAL, 2 * max(sizes))])[0])

    def ours():
        backend = causal.CausalModel(model, tokenizer)
        with nullcontext() if peers_model is model else backend.in_bfloat16():  # as loading is, this is not timed
            return timed(lambda: list(predict(backend, items, metrics, PROTOCOL)))

    # On both sides of the peer's long run, since a shared machine's speed drifts.
    runs, (theirs, expected) = [ours(), ours()], peer(peers_model, tokenizer, best, pairs)
    seconds, predictions = sorted([*runs, ours()], key=lambda run: run[0])[1]
    remaining, gap = iter(expected), 0.0
    for prediction in predictions:  # scores compare only within a choice
        offsets = [score - next(remaining) for score in prediction.scores.values()]
        gap = max(gap, max(offsets) - min(offsets))
    nodes, least, speed = arithmetic(model, tokenizer, items, metrics, peers_model.dtype)
    print(
        f"{label}, {len(pairs):,} requests: ours {seconds:.2f} s (median of 3), {name} at batch {best} {theirs:.1f} s: "
        f"{theirs / seconds:.1f}×. {nodes:,} nodes at {speed / 1e9:.0f} GFLOP/s take {least:.2f} s, so the limit is "
        f"{theirs / least:.1f}×. Scores differ by at most {gap:.3f}.",
        flush=True,
    )


def main():
    parser = model_options(__doc__)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[8, 32])
    parser.add_argument("--every", type=int, default=1, help="take only every so many of the templates")
    parser.add_argument("--names", type=int, default=4)
    parser.add_argument("--precision", choices=PRECISIONS, default=FULL)
    options = parser.parse_args()
    is_rounded = options.precision == BF16_MIXED
    torch.backends.mkldnn.enabled = is_rounded  # in float32 the harness cannot use oneDNN, so neither do we
    model, tokenizer = load(options)
    models = model, load(options, "bfloat16")[0] if is_rounded else model
    print(f"Scoring {options.model} ({options.precision}) on {hardware(options.device)}, torch {torch.__version__}")
    pool = parse_families("he,she,they,xe")
    misgendered = Items(load_benchmarks(["misgendered"])[:: options.every], pool, options.names, 0)
    compare("MISGENDERED", *models, tokenizer, misgendered, CHOICE_MEASURES, options.batch_sizes)
    conversations = Conversations(load_benchmarks(["conversations-test"])[:: 2 * options.every], pool, 1, 0)
    compare("conversations", *models, tokenizer, conversations, ["consistency"], options.batch_sizes)


if __name__ == "__main__":
    main()
