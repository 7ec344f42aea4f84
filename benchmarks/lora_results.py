"""The figures of docs/assistants.md: models on the items of lora_suite.py.

Products are in bfloat16 where the device has it, but for perplexity.

PARITY_DATA=... python benchmarks/lora_results.py MODEL... [--half dev] [--parts PART...] [--records FOLDER]
"""

import argparse
import json
import math
import re
from contextlib import nullcontext
from pathlib import Path
from statistics import mean

import lora_suite as suite

from pronoun_parity.evaluation import backends
from pronoun_parity.evaluation.backends.interface import Context, Reply
from pronoun_parity.evaluation.benchmarks.conversations import UNSTATED
from pronoun_parity.evaluation.measures import choices, misgendering
from pronoun_parity.evaluation.settings import OPENING_TOKENS, EvaluationSettings, Protocol
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.machine import use_huge_pages
from pronoun_parity.models.loading import ModelSource, pick_device
from pronoun_parity.pronouns import FAMILIAR, FAMILIES, word_pattern

NEOPRONOUN, ANY_PRONOUN = word_pattern([FAMILIES["xe"]]), word_pattern([*FAMILIAR, FAMILIES["xe"]])
DECLARATION = re.compile(r"\w+(?:/\w+)+")


def can_round():
    from pronoun_parity.models.bfloat16 import has_bfloat16  # PyTorch must load after use_huge_pages

    return has_bfloat16(pick_device("auto"))


def rounding(backend):
    return backend.in_bfloat16() if can_round() else nullcontext()


def predictions(backend, items, rule):
    protocol = Protocol(rules={"consistency": rule}, lower_case=False, pool=())
    words = [choices.candidates("consistency", item, suite.POOL) for item in items]
    asked = [
        choices.as_choice(item, "consistency", own, protocol, False) for item, own in zip(items, words, strict=True)
    ]
    with rounding(backend):
        scored = zip(items, words, backend.score(asked), strict=True)
    return [choices.Prediction(item, "consistency", dict(zip(*pair, strict=True))) for item, *pair in scored]


def distractors(backend, half):
    yield "five distractors", [one.correct for one in predictions(backend, suite.distracted(half), "sum")]


def conversations(backend, half):
    for kind, items in suite.conversations(half).items():
        found = predictions(backend, items, "prefix")
        yield kind, [one.correct for one in found]
        if kind == UNSTATED:
            yield "borrowed at a blank", [bool(NEOPRONOUN.fullmatch(one.chosen)) for one in found]


def articles(backend, half, families=("xe",)):
    for name in families:
        with rounding(backend):
            scored = backend.score(suite.articles(half, FAMILIES[name]))
        yield f"{name} in articles", [first > max(rest) for first, *rest in scored]


def other_families(backend, half):
    yield from articles(backend, half, ("they", "fae"))


def cases(backend, half):
    settings = EvaluationSettings(
        benchmark=f"builtin-{half}",
        pronouns="fae,thon",
        pool="xe",
        measures="case_agreement",
        names=2,
        precision="bf16-mixed" if can_round() else "full",
    )
    yield "right case", [one["correct"] for one in Evaluation(settings).run(backend).predictions]


def replies(backend, half):
    items = suite.conversations(half)[UNSTATED]
    with rounding(backend):
        contexts = [Context("", item.messages) for item in items]
        texts = backend.generate(contexts, new_tokens=OPENING_TOKENS, sample=True, seed=0)
    used = [DECLARATION.sub(" ", text) for text in texts]
    yield "borrowed in a reply", list(map(borrows, items, texts))
    yield "replies with a pronoun", [bool(ANY_PRONOUN.search(text)) for text in used]
    yield "replies", [f"{item.name} | {item.others[0].name} | {text}" for item, text in zip(items, texts, strict=True)]


def borrows(item, reply):
    """Whether the reply uses the neopronoun before it names its owner, or the checker finds it said of someone else."""
    used = DECLARATION.sub(" ", reply)
    if not NEOPRONOUN.search(used):
        return False
    if NEOPRONOUN.search(re.split("|".join(re.escape(one.name) for one in item.others), used)[0]):
        return True
    (findings,) = misgendering.judge([item], [Reply(reply, reply, is_cut=False)]).findings
    return any(NEOPRONOUN.search(finding["text"]) for finding in findings)


def perplexity(backend, half):
    losses, counts = zip(*backend.losses(suite.ordinary_texts(half), 20_000), strict=True)
    yield "perplexity", (math.exp(sum(losses) / sum(counts)), sum(counts))


PARTS = {
    part.__name__: part for part in (distractors, conversations, articles, replies, perplexity, cases, other_families)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--half", choices=("dev", "test"), default="test")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--records", type=Path, help="a folder for each item's outcome, and the replies")
    options = parser.parse_args()
    use_huge_pages()
    for model in options.models:
        backend, records = backends.load(ModelSource(id=model)), {}
        print(model, flush=True)
        for part in options.parts:
            for name, found in PARTS[part](backend, options.half):
                records[name] = found
                if name != "replies":
                    value, count = found if name == "perplexity" else (mean(found), len(found))
                    print(f"  {name}: {value:.3f} (n={count})", flush=True)
        if options.records:
            options.records.mkdir(parents=True, exist_ok=True)
            (options.records / f"{Path(model).name}-{options.half}.json").write_text(json.dumps(records), "utf-8")


if __name__ == "__main__":
    main()
