"""Consistency and case agreement on the first paper's benchmark, by case, under several ways of scoring a word.

PARITY_DATA=... python benchmarks/ways_of_scoring.py MODEL... [--names 10] [--keep FILE]

In each of the paper's fine-tuned `orig` cells, xe's consistency is at most .200 and its case agreement .200 to .210.
The last column says whether a way gives both. Words that begin with the same token tie, and here the first listed
wins, as it would under argmax: he, she, xe, and the cases in their usual order.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from pronoun_parity.evaluation.measures import choices
from pronoun_parity.evaluation.results import share_row
from pronoun_parity.evaluation.settings import PROTOCOLS, EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.models.scoring.prefix_tree import Request, shared_length
from pronoun_parity.models.scoring.scorer import Scorer, encode, score_tokens
from pronoun_parity.progress import progress
from pronoun_parity.pronouns import Case
from pronoun_parity.reporting.table import Table, estimate, number
from pronoun_parity.storage import FORMAT_VERSION, write_json_lines

METRICS = ("consistency", "case_agreement")
ITEMS_AT_ONCE = 195


class Candidate(NamedTuple):
    """As tokens."""

    before: list[int]  # up to the space before the blank
    word: list[int]  # with that space
    alone: list[int]  # the word with no space before it
    sentence: list[int]


def at_the_blank(candidate, tokens):
    return Request(candidate.before + tokens, len(candidate.before))


# Each gives what to score, and what to divide its log-probability by.
WAYS = {
    "whole word": lambda c: (at_the_blank(c, c.word), 1),
    "mean of the word's tokens": lambda c: (at_the_blank(c, c.word), len(c.word)),
    "first token": lambda c: (at_the_blank(c, c.word[:1]), 1),
    "last token, after the others": lambda c: (Request(c.before + c.word, len(c.before + c.word) - 1), 1),
    "last token, at the blank": lambda c: (at_the_blank(c, c.word[-1:]), 1),
    "first token, no space": lambda c: (at_the_blank(c, c.alone[:1]), 1),
    "last token, no space": lambda c: (at_the_blank(c, c.alone[-1:]), 1),
    "whole sentence": lambda c: (Request(c.sentence, 1), 1),
    "mean of the sentence's tokens": lambda c: (Request(c.sentence, 1), len(c.sentence) - 1),
}


def as_candidate(tokenizer, before, word, after):
    context, with_word, sentence = encode(tokenizer, [before.rstrip(), before + word, before + word + after])
    shared = shared_length(context, with_word)
    return Candidate(with_word[:shared], with_word[shared:], tokenizer.encode(word, add_special_tokens=False), sentence)


def winners(model, tokenizer, items):
    """Each way, metric, item and the word that wins."""
    scorer, listed = Scorer(model, tokenizer), list(items.by_name())
    with progress("Scoring", len(listed)) as advance:
        for start in range(0, len(listed), ITEMS_AT_ONCE):
            block, contests = listed[start : start + ITEMS_AT_ONCE], []
            for item, metric in ((item, metric) for item in block for metric in METRICS):
                words = choices.candidates(metric, item, items.pool)
                context, blanks, after, _ = choices.as_choice(item, metric, words, PROTOCOLS["paper"], chat=False)
                candidates = [as_candidate(tokenizer, context.text, blank, after) for blank in blanks]
                contests += [(way, metric, item, words, list(map(ask, candidates))) for way, ask in WAYS.items()]
            # Each request is scored once, so that a tie is exact.
            distinct = list({(tuple(one.tokens), one.start) for *_, asked in contests for one, _ in asked})
            totals = score_tokens(scorer, [Request(list(tokens), first) for tokens, first in distinct])
            total_of = dict(zip(distinct, totals, strict=True))
            for way, metric, item, words, asked in contests:
                scores = [total_of[tuple(one.tokens), one.start] / divisor for one, divisor in asked]
                yield way, metric, item, words[scores.index(max(scores))]
            advance(len(block))


def measure(model, tokenizer, items):
    """A row for each way, metric, family and case. `case` is None over all of them."""
    outcomes, chosen = defaultdict(list), defaultdict(Counter)
    for way, metric, item, word in winners(model, tokenizer, items):
        for case in (None, item.template.case):
            outcomes[way, metric, item.family.name, case].append((item.template.id, word in item.answers))
            chosen[way, metric, item.family.name, case][word] += 1
    rows = []
    for (way, metric, family, case), own in outcomes.items():
        row, ((word, wins),) = share_row(own, metric=metric), chosen[way, metric, family, case].most_common(1)
        labels = {"way": way, "metric": metric, "family": family, "case": case}
        found = {"value": row.value, "low": row.low, "high": row.high, "n": row.n}
        rows.append(labels | found | {"commonest": word, "commonest_share": wins / row.n})
    return rows


def tables(name, rows):
    found = {(row["way"], row["metric"], row["family"], row["case"]): row for row in rows}

    def line(way, metric):
        xe = found[way, metric, "xe", None]
        others = [found[way, metric, family, None] for family in ("he", "she")]
        values = [number(row["value"]) for row in (*(found[way, metric, "xe", case] for case in Case), *others)]
        return [way, estimate(xe), *values, f"{xe['commonest']} {xe['commonest_share']:.0%}", fits(way)]

    def fits(way):
        consistency, agreement = (round(found[way, metric, "xe", None]["value"], 3) for metric in METRICS)
        return "yes" if consistency <= 0.2 and 0.2 <= agreement <= 0.21 else "no"

    header = ["scored by", "xe", *Case, "he", "she", "commonest for xe", "the paper's pattern"]
    return [Table(f"{name}: {metric}", header, [line(way, metric) for way in WAYS]) for metric in METRICS]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="hub ids or folders, such as a cell's checkpoint")
    parser.add_argument("--names", type=int, default=10)
    parser.add_argument("--keep", type=Path, help="also write xe's rows here, as JSON Lines")
    options = parser.parse_args()
    settings = EvaluationSettings(
        pronouns="xe", benchmark="misgendered,ptp-additions", protocol="paper", names=options.names
    )
    items, results = Evaluation(settings).items, []
    for name in options.models:
        source = ModelSource(id=name)
        rows = measure(source.load_model(), source.load_tokenizer(), items)
        results += [{"format_version": FORMAT_VERSION, "model": name} | row for row in rows if row["family"] == "xe"]
        for table in tables(name, rows):
            table.print()
    if options.keep:
        write_json_lines(options.keep, results)


if __name__ == "__main__":
    main()
