import csv
import io
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

from pronoun_parity.reporting.page.comparisons import paired_difference
from pronoun_parity.reporting.page.runs import ModelRun, distinct_runs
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
