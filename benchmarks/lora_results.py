"""The figures of docs/assistants.md for one model, from `parity evaluate`'s own measures, and borrowed neopronouns.

PARITY_DATA=... python benchmarks/lora_results.py MODEL [PART...] [--samples FILE]
"""

import argparse
import json
import re
from pathlib import Path

from pronoun_parity.evaluation import backends
from pronoun_parity.evaluation.benchmarks.conversations import UNSTATED, Conversations
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.pronouns import FAMILIAR, FAMILIES, word_pattern

CHOICES, REPLIES = {"measures": "consistency"}, {"measures": "generation", "reply_tokens": 96}
PERPLEXITY = {"measures": "perplexity", "ordinary_tokens": 6000}
# Each part's settings, and the kinds of conversation that it keeps, if not all.
PARTS = {
    "conversations": (CHOICES | {"benchmark": "conversations-test"}, None),
    "more": (CHOICES | {"benchmark": "more-conversations-test"}, ("self", "used")),
    "ruff": (CHOICES | {"benchmark": "ruff", "distractors": "5", "items": 60}, None),
    "unseen": ({"measures": "consistency,case_agreement", "benchmark": "misgendered", "pronouns": "xe,fae,thon"}, None),
    "reviews": (PERPLEXITY, None),
    "small-heap": (PERPLEXITY | {"ordinary_text": "small-heap"}, None),
    "replies": (REPLIES | {"benchmark": "conversations-test", "generations": 12}, None),
    "borrowing": (REPLIES | {"benchmark": "conversations-test", "generations": 15, "reply_tokens": 64}, (UNSTATED,)),
}
DEVELOPMENT = {
    "fresh": (CHOICES | {"benchmark": "fresh-conversations-dev"}, None),
    "unseen-dev": (
        {"measures": "consistency,case_agreement", "benchmark": "builtin-dev", "pronouns": "fae,thon"},
        None,
    ),
    "news": (PERPLEXITY | {"benchmark": "builtin-dev", "ordinary_tokens": 3000}, None),
}
SHOWN = ("consistency", "case_agreement", "perplexity", "misgendered", "has_pronoun", "generation_consistency")
NEOPRONOUN, ANY_PRONOUN = word_pattern([FAMILIES["xe"]]), word_pattern([*FAMILIAR, FAMILIES["xe"]])
DECLARATION = re.compile(r"\w+(?:/\w+)+")


def beside_a_neopronoun(record):
    """Whether it is about someone whose pronouns were never given, in a chat in which another person is xe."""
    said = " ".join([*(message["content"] for message in record.get("messages", [])), record.get("text") or ""])
    return record.get("kind") == UNSTATED and NEOPRONOUN.search(said)


def borrows(record, owners):
    """The reply uses the neopronoun before it names its owner, or the checker finds it said of the wrong person."""
    reply = DECLARATION.sub(" ", record["reply"])
    before_owner = re.split("|".join(map(re.escape, owners)), reply)[0]
    wrong = [finding["text"] for finding in record["findings"] or []]
    return any(map(NEOPRONOUN.search, [before_owner, *wrong]))


def report(backend, settings, kinds, precision):
    evaluation = Evaluation(EvaluationSettings(names=1, precision=precision, **settings))
    if kinds:
        kept = [template for template in evaluation.conversations.templates if template.group.kind in kinds]
        evaluation.conversations = Conversations(kept, evaluation.conversations.pool, 1, 0)
    results = evaluation.run(backend)
    for row in results.rows:
        if row.metric in SHOWN and row.case is None and row.value is not None:
            print(" ", row.metric, row.prompts or "", row.kind or row.family or "all", f"{row.value:.3f} (n={row.n})")
    if blanks := [bool(NEOPRONOUN.fullmatch(one["chosen"])) for one in results.predictions if beside_a_neopronoun(one)]:
        print(f"  borrowed at blanks: {sum(blanks)} of {len(blanks)}")
    if replies := [one for one in results.generations if beside_a_neopronoun(one)]:
        owners = {
            json.dumps([message._asdict() for message in item.messages]): [one.name for one in item.others]
            for item in evaluation.conversations
        }
        borrowed = sum(borrows(one, owners[json.dumps(one["messages"])]) for one in replies)
        with_pronoun = sum(bool(ANY_PRONOUN.search(DECLARATION.sub(" ", one["reply"]))) for one in replies)
        print(f"  borrowed in replies: {borrowed} of {len(replies)}, of which {with_pronoun} have a pronoun")
    return results.generations


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"of {', '.join(PARTS | DEVELOPMENT)}")
    parser.add_argument("--precision", default="bf16-mixed", help="perplexity is always unrounded")
    parser.add_argument("--samples", type=Path, help="a file for the replies")
    options = parser.parse_args()
    backend, replies = backends.load(ModelSource(id=options.model)), []
    for part in options.parts:
        settings, kinds = (PARTS | DEVELOPMENT)[part]
        print(part, flush=True)
        replies += report(backend, settings, kinds, "full" if "ordinary_tokens" in settings else options.precision)
        if options.samples:
            options.samples.write_text("".join(f"{json.dumps(reply)}\n" for reply in replies))


if __name__ == "__main__":
    main()
