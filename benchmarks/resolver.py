"""The resolver, `rewrite --person` and `check` on the held-out parts of public corpora, beside a baseline.

Intervals are 95%, from resampling whole documents, or GAP's items.
"""

import argparse
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import bootstrap

from pronoun_parity import Checker, Rewriter
from pronoun_parity.machine import cores
from pronoun_parity.people.person import Directory, Person
from pronoun_parity.people.reading import Reading
from pronoun_parity.people.resolver.calibration import Question
from pronoun_parity.people.resolver.remembering import Remembering
from pronoun_parity.people.turns import Turn
from pronoun_parity.pronouns import BINARY, FAMILIES, HE, SHE, THEY, Family
from pronoun_parity.storage import write_json
from pronoun_parity.training.resolver import parts
from pronoun_parity.training.resolver.labelled import Form, Labelled
from pronoun_parity.training.resolver.recasting import prepared, recast
from pronoun_parity.training.resolver.trials import given_names

UNUSED, PLANTED_SHARE, WANTED_PRECISION = "zho/zhom/zhor/zhors/zhoself", 0.3, 0.9
MEMORY = Remembering(None)  # to the linker, a text is the same with he, she or xe
FEWEST_PRONOUNS = 5
# Of counts that are summed over the documents: (found and true, found, true).
MEASURES = {
    "precision": lambda hits, found, _: hits / np.maximum(found, 1),
    "recall": lambda hits, _, true: hits / np.maximum(true, 1),
    "f1": lambda hits, found, true: 2 * hits / np.maximum(found + true, 1),
}
ROWS = []


def report(task, system, counts, measures=("precision", "recall")):
    counts, shown = np.array(counts), []
    for name in measures:
        measure = MEASURES[name]
        low, high = bootstrap(
            tuple(counts.T),
            lambda *columns, axis, measure=measure: measure(*(column.sum(axis) for column in columns)),
            paired=True,
            n_resamples=2000,
            method="percentile",
            rng=0,
        ).confidence_interval
        value = measure(*counts.sum(0))
        ROWS.append({"task": task, "system": system, "metric": name, "value": value, "low": low, "high": high})
        shown.append(f"{name} {value:.3f} [{low:.3f}, {high:.3f}]")
    _, found, true = counts.sum(0)
    print(f"{task} | {system} | {' | '.join(shown)} | {found} found, {true} true, in {len(counts)}", flush=True)


def report_by_corpus(task, system, trials, counts):
    report(task, system, counts)
    is_gum = np.array([trial.labelled.name.startswith("GUM") for trial in trials])
    report(f"{task}, GUM", system, np.array(counts)[is_gum])
    report(f"{task}, LitBank", system, np.array(counts)[~is_gum])


def tally(found, true):
    return len(set(found) & set(true)), len(set(found)), len(set(true))


def gap_answer(item):
    """Return which of the two names the pronoun means, if either. Both are given, with no pronouns."""
    people = [Person((item.text[slice(*span)],)) for span in item.candidates]
    turn = Turn(None, item.text)
    reading, start = Reading([turn], Directory(people), Remembering(None)), turn.place_in_prose(item.pronoun[0])
    reading.read([start])
    chances = {}
    for label, (first, last) in zip("AB", item.candidates, strict=True):
        names = [name for name in reading.cast.names if name.start < last and first < name.end]
        for member in reading.cast.whose(names[-1].start) if names else ():
            whose = reading.confirm(member, None, {start: Question.UNKNOWN}).get(start)
            chances[label] = whose.confidence if whose else 0.0
    chances[None] = 1 - sum(chances.values())
    return {max(chances, key=chances.get)} - {None}


def measure_gap(part, every):
    items = parts.gap_items(part)[::every]
    with ThreadPoolExecutor(cores()) as pool:
        answers = list(pool.map(gap_answer, items))
    truths = [[label for label, is_meant in zip("AB", item.truth, strict=True) if is_meant] for item in items]
    counts = np.array(list(map(tally, answers, truths)))
    is_feminine = np.array([item.text[slice(*item.pronoun)].lower() in SHE.forms for item in items])
    for task, own in {
        "GAP": counts,
        "GAP, masculine": counts[~is_feminine],
        "GAP, feminine": counts[is_feminine],
    }.items():
        report(task, "resolver", own, ["f1"])


class Trial(NamedTuple):
    """A document whose main person uses `family`. `own` and `planted` are the starts of their pronouns."""

    labelled: Labelled
    names: str
    family: Family
    own: list[int]
    planted: list[int]


def trial_of(labelled, family=None, *, plants=False):
    """The main person is the named one who has the most pronouns. Return None if they have few."""
    entities = {mark.start: mark.entity for mark in labelled.marks if mark.form is Form.PRONOUN}
    named = {mark.entity for mark in labelled.marks if mark.form is Form.NAME} - {None}
    binary = [one for one in labelled.mentions if one.families[0] in BINARY and entities.get(one.start) in named]
    entity, count = [*Counter(entities[one.start] for one in binary).most_common(1), (None, 0)][0]
    if count < FEWEST_PRONOUNS:
        return None
    own, chance = [one for one in binary if entities[one.start] == entity], random.Random(f"0:{labelled.name}")
    usual = Counter(one.families[0] for one in own).most_common(1)[0][0]
    family = family or usual
    planted = {one.start for one in own if plants and chance.random() < PLANTED_SHARE}
    wrong = {HE: SHE, SHE: HE}.get(family, usual)
    changed = recast(labelled, {one.start: wrong if one.start in planted else family for one in own})
    moved = {old.start: new.start for old, new in zip(labelled.mentions, changed.mentions, strict=True)}
    theirs = [mark.start for mark in changed.marks if mark.entity == entity and mark.form is Form.PRONOUN]
    return Trial(changed, ", ".join(given_names(labelled, entity)), family, theirs, [moved[at] for at in planted])


def trials_of(texts, family=None, *, plants=False):
    return list(filter(None, (trial_of(text, family, plants=plants) for text in texts)))


def measure_rewriting(texts):
    for task, family in {"one person": None, "one person who uses they": THEY}.items():
        trials, counts, every = trials_of(texts, family), [], []
        for trial in trials:
            edits = Rewriter(UNUSED, person=trial.names, keep_quotes=False, resolver=MEMORY).edits(trial.labelled.text)
            counts.append(tally([edit.start for edit in edits if edit.rule == "pronoun"], trial.own))
            every.append(
                tally([one.start for one in trial.labelled.mentions if one.families[0] == trial.family], trial.own)
            )
        report_by_corpus(task, "rewrite --person", trials, counts)
        report(task, "every pronoun of that family", every)


def findings(trial, **options):
    return Checker({trial.names: trial.family.name}, resolver=MEMORY, **options).findings(trial.labelled.text)


def recall_at_precision(trials, found):
    """Return the highest recall that any threshold gives with the wanted precision."""
    ranked = sorted(
        (-one.confidence, one.start in trial.planted) for trial, own in zip(trials, found, strict=True) for one in own
    )
    hits = np.cumsum([is_planted for _, is_planted in ranked])
    is_precise = hits / np.arange(1, len(hits) + 1) >= WANTED_PRECISION
    return hits[is_precise].max(initial=0) / sum(len(trial.planted) for trial in trials)


def measure_checking(texts):
    for label, family in {"he or she": None, "they": THEY, "xe": FAMILIES["xe"]}.items():
        task, trials = f"planted, for {label}", trials_of(texts, family, plants=True)
        found = [findings(trial, select="misgendered", min_confidence=0.02) for trial in trials]
        shown = [[one.start for one in own if one.confidence >= 0.5] for own in found]
        report_by_corpus(
            task, "check", trials, [tally(own, one.planted) for own, one in zip(shown, trials, strict=True)]
        )
        novels = [index for index, trial in enumerate(trials) if not trial.labelled.name.startswith("GUM")]
        recall = recall_at_precision([trials[index] for index in novels], [found[index] for index in novels])
        ROWS.append({"task": f"{task}, LitBank", "system": "check", "metric": "recall_at_precision", "value": recall})
        print(f"{task}, LitBank | check | recall {recall:.3f} at a precision of {WANTED_PRECISION}", flush=True)


def measure_alarms(texts):
    trials = trials_of(texts)
    alarms = [one for trial in trials for one in findings(trial)]
    words = sum(len(trial.labelled.text.split()) for trial in trials)
    ROWS.append(
        {"task": "untouched", "system": "check", "metric": "alarms_in_2000", "value": 2000 * len(alarms) / words}
    )
    applied = sum(bool(one.fix and one.fix.is_confident) for one in alarms)
    print(f"untouched | check | {dict(Counter(one.rule for one in alarms))} in {words:,} words, {applied} applied")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("dev", "test"), default="test")
    parser.add_argument("--only", default="gap,rewriting,checking,alarms")
    parser.add_argument("--every", type=int, default=1, help="take every so many of GAP's items")
    parser.add_argument("--output", type=Path)
    options = parser.parse_args()
    if "gap" in options.only:
        measure_gap(options.part, options.every)
    texts = prepared(parts.litbank(options.part) + parts.gum(options.part))
    for name, measure in {
        "rewriting": measure_rewriting,
        "checking": measure_checking,
        "alarms": measure_alarms,
    }.items():
        if name in options.only:
            measure(texts)
    if options.output:
        write_json(options.output, {"format_version": 1, "part": options.part, "results": ROWS})


if __name__ == "__main__":
    main()
