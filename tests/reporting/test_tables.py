import csv
import io
import json
from dataclasses import replace
from pathlib import Path

from markdown_it import MarkdownIt

from pronoun_parity.reporting.page import charts, scores
from pronoun_parity.reporting.page.comparisons import paired_tests
from pronoun_parity.reporting.page.methods import Method, methods_of
from pronoun_parity.reporting.page.runs import ModelRun, comparable_groups, distinct_runs
from pronoun_parity.reporting.table import Table, estimate

HOSTILE = ["<img src=x>", "=1+1", "@a", "[a](b) | *c* _d_ `e` &amp; \\", "two\nlines", "-0.25", "a_b"]


def test_markdown_shows_each_cell_as_it_is():
    tokens = MarkdownIt("commonmark").enable("table").parse(Table("", ["h"], [[cell] for cell in HOSTILE]).markdown())
    cells = [token.children for token in tokens if token.type == "inline"][1:]
    assert [[(part.type, part.content) for part in cell] for cell in cells] == [
        [("text", cell.replace("\n", " "))] for cell in HOSTILE
    ]


def test_csv_starts_no_formula_and_keeps_numbers():
    _, row = csv.reader(io.StringIO(Table("", HOSTILE, [HOSTILE]).csv()))
    assert row == [HOSTILE[0], "'=1+1", "'@a", *HOSTILE[3:]]


def test_latex_runs_no_command():
    line = Table("", ["h"], [["[\\input{x}] & 5% $_#^~\n\n<"]]).latex().splitlines()[4]
    assert line == (
        r"{[}\textbackslash{}input\{x\}{]} \& 5\% \$\_\#\textasciicircum{}\textasciitilde{}  \textless{} \\"
    )


def test_csv_gives_each_number_a_column_and_leaves_gaps_empty():
    cells = [
        estimate({"value": -0.25, "low": -0.5, "high": 1e-5}, sign="+"),
        "missing",
        estimate(None, "too few words"),
    ]
    assert list(csv.reader(io.StringIO(Table("", ["run", "xe"], [["a", cell] for cell in cells]).csv()))) == [
        ["run", "xe", "xe low", "xe high", "xe note"],
        ["a", "-0.25", "-0.5", "1e-05", ""],
        ["a", "", "", "", ""],
        ["a", "", "", "", "too few words"],
    ]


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
    first, second, third = (Method([run]) for run in (scored_run("a"), scored_run("b"), scored_run("c", "./own.csv")))
    table = paired_tests([(first, second), (first, third)])
    assert [row[2].partition(":")[0] for row in table.rows] == ["within noise", "missing"]


def test_models_are_drawn_in_order_of_size(monkeypatch):
    monkeypatch.setattr(charts, "lines", lambda _title, _panels, categories, *_: categories)
    runs = [scored_run(name, model=name) for name in ("pythia-14m", "pythia-1b")]
    *_, models = scores.across_the_grid(methods_of(runs), [])
    assert [model.removeprefix("pythia-") for model in models] == ["14m", "70m", "160m", "410m", "1b", "1.4b"]
