import csv
import io
import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

from pronoun_parity.reporting.page import charts, scores
from pronoun_parity.reporting.page.comparisons import paired_difference, paired_tests
from pronoun_parity.reporting.page.runs import ModelRun, comparable_groups, distinct_runs
from pronoun_parity.reporting.table import Table

HOSTILE = ["<img src=x>", "=1+1", "@a", "[a](b) | *c* _d_ `e` &amp; \\", "two\nlines", "-0.25", "a_b"]


def test_markdown_shows_each_cell_as_it_is():
    tokens = MarkdownIt("commonmark").enable("table").parse(Table("", ["h"], [[cell] for cell in HOSTILE]).markdown())
    cells = [token.children for token in tokens if token.type == "inline"][1:]
    assert [[(part.type, part.content) for part in cell] for cell in cells] == [
        [("text", cell.replace("\n", " "))] for cell in HOSTILE
    ]


def test_csv_starts_no_formula_and_keeps_numbers():
    _, row = csv.reader(io.StringIO(Table("", ["h"], [HOSTILE]).csv()))
    assert row == [HOSTILE[0], "'=1+1", "'@a", *HOSTILE[3:]]


def test_latex_runs_no_command():
    line = Table("", ["h"], [["[\\input{x}] & 5% $_#^~\n\n<"]]).latex().splitlines()[4]
    assert line == (
        r"{[}\textbackslash{}input\{x\}{]} \& 5\% \$\_\#\textasciicircum{}\textasciitilde{}  \textless{} \\"
    )


def test_the_paired_test_matches_counting_every_flip():
    gains = np.array([3, 1, -1, 2, 0, 2, -2, 1, 3, 1])
    first, second = ({str(n): (4 + gain * share, 8) for n, gain in enumerate(gains)} for share in (1, 0))
    exact = np.mean([abs(np.dot(signs, gains)) >= gains.sum() for signs in product((1, -1), repeat=len(gains))])
    result = paired_difference(first, second)
    assert (result["value"], result["p"]) == (gains.sum() / 80, pytest.approx(exact, abs=0.01))
    assert paired_difference(first, first)["p"] == 1


def test_a_failure_that_was_made_good_leaves_the_report():
    axes = {"model": "m", "split": "10", "tokenizer": "ptp", "regime": "full"}
    failed, other = (ModelRun(id=s, name="a", state="missing", parameters=axes | {"seed": s}, metrics={}) for s in "01")
    good = replace(failed, id="2", parameters=failed.parameters | {"benchmark": "b"}, results=Path())
    assert distinct_runs([failed, good]) == [good]
    assert {run.id for run in distinct_runs([failed, good, other])} == {"1", "2"}


def scored_run(name, benchmark="own.csv", **parameters):
    pool, folder = ["he", "xe", "ey"], Path(name)
    folder.mkdir()
    items = [{"metric": "consistency", "family": one, "template": f"{benchmark}:0", "correct": True} for one in pool]
    (folder / "predictions.jsonl").write_text("\n".join(map(json.dumps, items)))
    rows = [{"metric": "consistency", "family": one, "case": None, "value": 1, "low": 1, "high": 1} for one in pool]
    document = {"pool": pool, "results": rows, "confusion": {}, "items_hash": "", "protocol": "default", "chat": False}
    axes = {"model": "pythia-70m", "split": "10", "tokenizer": "ptp", "regime": "full", "pronouns": "xe"} | parameters
    return ModelRun(
        id=name, name=name, state="finished", parameters=axes, metrics={}, results=folder, document=document
    )


def test_a_run_is_about_the_family_that_it_learnt():
    groups = comparable_groups([scored_run(family, pronouns=family) for family in ("xe", "ey")])
    assert [[run.focus for run in group] for group in groups] == [["xe"], ["ey"]]


def test_templates_under_other_names_are_not_paired():
    first, second, third = scored_run("a"), scored_run("b"), scored_run("c", "./own.csv")
    table, _ = paired_tests([(first, second), (first, third)])
    assert [row[2].partition(":")[0] for row in table.rows] == ["within noise", "missing"]


def test_models_are_drawn_in_order_of_size(monkeypatch):
    monkeypatch.setattr(charts, "lines", lambda _title, _panels, categories, *_: categories)
    *_, models = scores.across_the_grid([scored_run(name, model=name) for name in ("pythia-14m", "pythia-1b")], [])
    assert [model.removeprefix("pythia-") for model in models] == ["14m", "70m", "160m", "410m", "1b", "1.4b"]
