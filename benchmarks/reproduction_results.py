"""Keeps the figures of the first paper's cells in a small file, from which docs/reproduction.md is made.

python benchmarks/reproduction_results.py benchmarks/data/protocols.jsonl

Run it where `parity train` ran. Each finished run becomes a line of the file, in place of that cell's earlier one.
"""

import argparse
import json
import tempfile
from pathlib import Path

from pronoun_parity.errors import require
from pronoun_parity.evaluation.settings import CHOICE_MEASURES
from pronoun_parity.experiments.store import read_store
from pronoun_parity.pronouns import Case
from pronoun_parity.reporting.page.paper import FAMILIES
from pronoun_parity.storage import FORMAT_VERSION, write_json_lines

SETTINGS = ("corpus", "max_tokens", "trainer.precision", "regime.batch_size", "hash.train", "data.density")
SUMMARY = ("tokens", "updates", "best_update", "best_validation_loss")


def right_answers(run, metric, family):
    """For each case, how many names each of its templates got right."""
    items = (item for item in run.records("predictions") if item["metric"] == metric)
    case_of = {item["template"]: item["case"] for item in items}
    templates = sorted(run.by_template[metric, family].items())
    return {case: [right for name, (right, _) in templates if case_of[name] == case] for case in Case}


def as_cell(run):
    model, split, tokenizer, regime = run.axes
    return {
        "format_version": FORMAT_VERSION,
        "name": run.name,
        "model": model,
        "split": split,
        "tokenizer": tokenizer,
        "regime": regime,
        "has_one_rate": run.parameters.get("regime.pronoun_learning_rate") == "None",
        "seed": int(run.parameters["seed"]),
        "settings": {key: run.parameters[key] for key in SETTINGS if key in run.parameters},
        "test": list(run.test),
        "names": run.document["names"],
        "summary": {key: round(run.metrics[key], 4) for key in SUMMARY if key in run.metrics},
        "perplexity": round(run.row("perplexity")["value"], 3),
        "xe_chosen_for": {family: round(run.document["confusion"][family]["xe"], 4) for family in FAMILIES},
        "right": {
            f"{metric}/{family}": right_answers(run, metric, family)
            for metric in CHOICE_MEASURES
            for family in FAMILIES
            if run.row(metric, family)
        },
    }


def read_cells(file):
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def add_finished_runs(file):
    with tempfile.TemporaryDirectory() as scratch:
        found = [as_cell(run) for run in read_store(None, Path(scratch)).runs if run.results]
    cells = {identity(cell): cell for cell in [*(read_cells(file) if file.exists() else []), *found]}
    items = {cell["test"][0] for cell in cells.values()}
    require(len(items) == 1, "The cells were not all scored on the same items, or there are none.")
    write_json_lines(file, (cells[name] for name in sorted(cells)))
    return sorted(cells)


def identity(cell):
    return f"{cell['name']}, {cell['test'][1]}" + (", one rate" if cell.get("has_one_rate") else "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    print(*add_finished_runs(parser.parse_args().file), sep="\n")
