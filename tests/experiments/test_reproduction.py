"""The file of results behind docs/reproduction.md, and the tables that are made from it."""

import re
from pathlib import Path

import pytest
from reproduction_page import PAGE, Method, with_tables
from reproduction_results import add_finished_runs, read_cells

from pronoun_parity import ParityError
from pronoun_parity.evaluation.settings import CHOICE_MEASURES
from pronoun_parity.pronouns import Case


def test_the_pages_tables_are_those_of_the_results_file():
    page = PAGE.read_text(encoding="utf-8")
    without_tables = re.sub(r"(?s)(?<= -->\n)\n\|.*?(?=<!-- end)", "", page)
    assert without_tables != page and with_tables(without_tables) == page


@pytest.mark.slow
def test_a_kept_cell_gives_the_scores_and_intervals_of_its_run(parity, quick, runs):
    file, measures = Path("kept.jsonl"), ",".join([*CHOICE_MEASURES, "perplexity"])
    more = [f"evaluation.measures=[{measures}]", "evaluation.ordinary_tokens=300"]
    parity("train", *quick[:-1], *more, "regime=none", "tokenizer=orig")
    assert add_finished_runs(file) == add_finished_runs(file) == ["untied_orig_none_seed0, default"]
    method, logged = Method(read_cells(file)), runs()[0].data.metrics
    for metric in CHOICE_MEASURES:
        found, name = method.share(metric, ["she"]), f"{metric}/she"
        assert [found["value"], found["low"]] == pytest.approx([logged[name], logged[f"{name}_low"]])
        by_case = [method.share(metric, ["she"], [case])["value"] for case in Case]
        assert by_case == pytest.approx([logged[f"{name}/{case}"] for case in Case])

    kept = file.read_text().replace(method.seeds[0]["test"][0], "other items").replace("seed0", "seed1")
    file.write_text(kept)
    with pytest.raises(ParityError, match="same items"):
        add_finished_runs(file)
    assert file.read_text() == kept
