"""The resolver, `rewrite --person` and `check` on held-out labels, beside two baselines.

Intervals are 95%, from resampling whole documents, or GAP's items.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.stats import bootstrap

from pronoun_parity import Checker, Rewriter
from pronoun_parity.people.names import could_be_same
from pronoun_parity.people.resolver.encoders import torch_encoder
from pronoun_parity.people.resolver.resolver import build_resolver, load_resolver
from pronoun_parity.people.resolver.shape import find_encoder
from pronoun_parity.people.resolver.weights import read_weights
from pronoun_parity.pronouns import FAMILIES, HE, SHE, THEY, parse_family
from pronoun_parity.storage import write_json
from pronoun_parity.training.resolver import parts
from pronoun_parity.training.resolver.calibrating import remembering
from pronoun_parity.training.resolver.labelled import Form
from pronoun_parity.training.resolver.trials import gap_trials, subjects

XE, MADE_UP, UNUSED = FAMILIES["xe"], parse_family("kle/klem/klir/klirs/klemself"), "zho/zhom/zhor/zhors/zhoself"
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


def nearest_name(trial, start):
    """The last name before a place. It is told by the labels which names are people's, and whose."""
    marks = [mark for mark in trial.labelled.marks if mark.form is Form.NAME and mark.start < start]
    return marks[-1].entity if marks else None


def measure_gap(resolver, part, every, as_written):
    items = parts.gap_items(part)[::every]
    others = {} if as_written else {"xe": XE, "made up": MADE_UP, "they": THEY}
    for label, family in {"as written": None, **others}.items():
        counts = {"resolver": [], "nearest name": [], "resolver, names not given": []}
        for item, trial in zip(items, gap_trials(items, family), strict=True):
            true = [entity for entity, is_meant in zip("AB", item.truth, strict=True) if is_meant]
            (mark,) = (mark for mark in trial.labelled.marks if mark.form is Form.PRONOUN)
            span = (mark.start, mark.end)
            passage = replace(trial.passage, asked=[span])
            answer = resolver.resolve([passage], trial.known)[0][span]
            chances = {"A": answer.chance_of(0), "B": answer.chance_of(1)}
            chances[None] = 1 - sum(chances.values())
            counts["resolver"].append(tally({max(chances, key=chances.get)} - {None}, true))
            counts["nearest name"].append(tally({nearest_name(trial, mark.start)} - {None}, true))
            if not family:
                name = resolver.resolve([passage])[0][span].referent.name
                found = [
                    one
                    for one, person in zip("AB", trial.known, strict=True)
                    if name and could_be_same(name, *person.names)
                ]
                counts["resolver, names not given"].append(tally(found, true))
        for system, own in counts.items():
            if own and (system == "resolver" or not family):
                report(f"GAP, {label}", system, own, ["f1"])
        if not family:
            is_feminine = np.array([item.text[slice(*item.pronoun)].lower() in SHE.forms for item in items])
            report("GAP, masculine", "resolver", np.array(counts["resolver"])[~is_feminine], ["f1"])
            report("GAP, feminine", "resolver", np.array(counts["resolver"])[is_feminine], ["f1"])


def own_pronouns(trial):
    return [start for (start, _), mark in trial.pronouns.items() if mark.entity == trial.entities[0]]


def baselines(task, trials, family_of, true_of):
    """`family_of` gives the pronouns that each looks at."""
    every, nearest = [], []
    for trial in trials:
        starts = [one.start for one in trial.passage.mentions if one.families[0] in family_of(trial)]
        every.append(tally(starts, true_of(trial)))
        nearest.append(tally([one for one in starts if nearest_name(trial, one) == trial.entities[0]], true_of(trial)))
    report(task, "every pronoun of that family", every)
    report(task, "nearest name", nearest)


def rewritten(trial):
    edits = Rewriter(UNUSED, person=", ".join(trial.known[0].names)).edits(trial.labelled.text)
    return tally([edit.start for edit in edits if edit.rule == "pronoun"], own_pronouns(trial))


def measure_rewriting(people):
    other = {HE: SHE, SHE: HE}
    for task, trials in {
        "one person": [one.trial() for one in people],
        "one person, in the other binary family throughout": [one.trial(other[one.family]) for one in people],
        "one person who uses they": [one.trial(THEY) for one in people],
    }.items():
        report_by_corpus(task, "rewrite --person", trials, [rewritten(trial) for trial in trials])
        baselines(task, trials, lambda trial: [trial.family], own_pronouns)


def findings(trial, select):
    people = {", ".join(trial.known[0].names): trial.family.name}
    return Checker(people=people, select=select).findings(trial.labelled.text)


def found_planted(trial):
    return tally([one.start for one in findings(trial, "misgendered")], trial.planted)


def measure_checking(people):
    for label, family in {"he or she": None, "they": THEY, "xe": XE}.items():
        task, trials = f"planted, for {label}", [one.trial(family, planting=0) for one in people]
        report_by_corpus(task, "check", trials, [found_planted(trial) for trial in trials])
        wrong = lambda trial: {one.families[0] for one in trial.passage.mentions if one.start in trial.planted}  # noqa: E731
        baselines(task, trials, wrong, lambda trial: trial.planted)
        untouched = [one.trial(family) for one in people]
        alarms = [one.rule for trial in untouched for one in findings(trial, None)]
        words = sum(len(trial.labelled.text.split()) for trial in untouched)
        rate = 2000 * len(alarms) / words
        ROWS.append({"task": f"untouched, for {label}", "system": "check", "metric": "alarms_in_2000", "value": rate})
        by_rule = {rule: alarms.count(rule) for rule in sorted(set(alarms))}
        print(f"untouched, for {label} | check | {rate:.2f} alarms in 2,000 words | {by_rule} in {words:,}", flush=True)


def measure_long_documents(part):
    """These were written with they and neopronouns, where the corpora's are recast."""
    families = [family for name, family in FAMILIES.items() if name != "it"]
    people = subjects(parts.long_documents(part), fewest_pronouns=FEWEST_PRONOUNS, families=families)
    trials = [one.trial() for one in people]
    report("model-written documents", "rewrite --person", [rewritten(trial) for trial in trials])
    baselines("model-written documents", trials, lambda trial: [trial.family], own_pronouns)
    trials = [one.trial(planting=0) for one in people]
    report("model-written documents, planted", "check", [found_planted(trial) for trial in trials])


def measure_confidence(resolver, people):
    """Every he, she and they of the documents. Recall is the share that get such an answer, and a right one."""
    counts = []
    for trial in (one.trial() for one in people):
        answers = resolver.resolve([trial.passage], trial.known)[0]
        sure = [span for span in trial.pronouns if answers[span].confidence > 0.9]
        right = sum(trial.is_right(answers[span].referent, trial.pronouns[span]) for span in sure)
        counts.append((right, len(sure), len(trial.pronouns)))
    report("confidence over 0.9", "resolver", counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("dev", "test"), default="test")
    parser.add_argument("--only", default="gap,rewriting,written,confidence,checking")
    parser.add_argument("--every", type=int, default=1, help="take every so many of GAP's items")
    parser.add_argument("--output", type=Path)
    parser.add_argument("--float32", action="store_true", help="PyTorch in place of 8 bits, to see what those cost")
    parser.add_argument("--as-written", action="store_true", help="leave out GAP in other families")
    options = parser.parse_args()
    resolver = load_resolver()
    if options.float32:
        encode = torch_encoder(find_encoder(), read_weights(), "cpu")
        resolver = build_resolver(find_encoder(), read_weights(), encode)
    resolver = replace(resolver, linker=replace(resolver.linker, encode=remembering(resolver.linker.encode)))
    with patch("pronoun_parity.people.resolver.resolver._load", lambda encoder: resolver):
        if "gap" in options.only:
            measure_gap(resolver, options.part, options.every, options.as_written)
        people = subjects(parts.litbank(options.part) + parts.gum(options.part), fewest_pronouns=FEWEST_PRONOUNS)
        if "rewriting" in options.only:
            measure_rewriting(people)
        if "written" in options.only:
            measure_long_documents(options.part)
        if "confidence" in options.only:
            measure_confidence(resolver, people)
        if "checking" in options.only:
            measure_checking(people)
    if options.output:
        write_json(options.output, {"format_version": 1, "part": options.part, "results": ROWS})


if __name__ == "__main__":
    main()
