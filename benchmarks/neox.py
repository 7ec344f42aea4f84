"""Scoring through `models/scoring/neox.py`, beside the general path that any other model takes."""

import logging
from statistics import median
from unittest.mock import patch

from common import hardware, load, model_options, timed

from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.evaluation.benchmarks.conversations import Conversations
from pronoun_parity.evaluation.benchmarks.loading import load_benchmarks
from pronoun_parity.evaluation.benchmarks.templates import Items
from pronoun_parity.evaluation.measures.choices import predict
from pronoun_parity.evaluation.settings import CHOICE_MEASURES, PROTOCOLS
from pronoun_parity.models.scoring import neox
from pronoun_parity.pronouns import parse_families


def compare(label, model, tokenizer, items, metrics, runs):
    """By turns, since a shared machine's speed drifts."""

    def seconds():
        return timed(lambda: list(predict(CausalModel(model, tokenizer), items, metrics, PROTOCOLS["default"])))[0]

    special, general = [], []
    for _ in range(runs):
        special.append(seconds())
        with patch.object(neox, "fits", return_value=False):
            general.append(seconds())
    special, general = median(special), median(general)
    print(f"{label}: {special:.2f} s, and {general:.2f} s by the general path: {general / special:.2f}×", flush=True)


def main():
    parser = model_options(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    (model, tokenizer), pool = load(options), parse_families("he,she,they,xe")
    print(f"Scoring {options.model} on {hardware(options.device)}")
    misgendered = Items(load_benchmarks(["misgendered"])[::17], pool, 3, 0)
    compare("MISGENDERED", model, tokenizer, misgendered, CHOICE_MEASURES, options.runs)
    conversations = Conversations(load_benchmarks(["conversations-test"])[::8], pool, 1, 0)
    compare("conversations", model, tokenizer, conversations, ["consistency"], options.runs)


if __name__ == "__main__":
    main()
