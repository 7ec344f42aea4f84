import csv
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from scipy.stats import spearmanr
from support import PARITY, answer, free_port, run, started, wait_for

from pronoun_parity.experiments.tracking import MlflowClient, tracking_uri

MARKUP = "<script>document.title='ran'</script><b id=bold>"


@pytest.fixture(scope="module")
def project(models, corpus_file, tmp_path_factory):
    """Four finished cells of a grid of six, the base model, and a cell that failed."""
    folder = tmp_path_factory.mktemp("project")
    shutil.copytree(models.untied, folder / "models/pythia-70m")
    templates = [f"=SUM(A1) {MARKUP} {n} I met {{mask_token}}.,acc\n" for n in range(12)]
    (folder / "own.csv").write_text("template,form\n" + "".join(templates))
    common = f"model=models/pythia-70m corpus={corpus_file} benchmark=own.csv max_tokens=1024 training.window=32"
    common += " evaluation.generations=2 evaluation.ordinary_tokens=200 evaluation.names=1"
    script = f"""
from pronoun_parity.experiments.model_study import study
for cells in ("tokenizer=orig,ptp regime=full,lexical", "regime=none tokenizer=orig", "split=50 regime=full",
              "split=30 regime=full regime.learning_rate=1e30"):
    study().run(f"{common} {{cells}}".split(), multirun=True)
"""
    run(PARITY[0], "-c", script, cwd=folder)
    run(*PARITY, "report", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def page():
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if not program:
        pytest.skip("needs chromium on the path, or CHROMIUM")
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=program, args=[only_loopback])
        yield browser.new_page(viewport={"width": 2400, "height": 1000})


def table(project, name):
    with (project / f"report/tables/{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def numbers(row, column):
    return [float(row[f"{column}{end}"]) for end in ("", " low", " high")]


def stored_runs():
    client = MlflowClient(tracking_uri())
    experiment = client.get_experiment_by_name("pronoun-parity").experiment_id
    return experiment, {one.info.run_name: one for one in client.search_runs([experiment], "status = 'FINISHED'")}


def test_the_tables_say_what_mlflow_says(project, monkeypatch):
    monkeypatch.chdir(project)
    _, runs = stored_runs()
    names = {row["run"]: row["MLflow name"] for row in table(project, "the-runs-of-language-models")}
    main = {names[row["run"]]: row for row in table(project, "main-table-consistency")}
    assert main.keys() == runs.keys() and len(runs) == 6
    for name, one in runs.items():
        expected = [one.data.metrics[f"consistency/xe{end}"] for end in ("", "_low", "_high")]
        assert numbers(main[name], "xe") == pytest.approx(expected)
    published = main["pythia-70m_ptp_lexical_split10_seed0"]
    assert [published[f"paper {family}"] for family in ("he", "she", "xe")] == ["0.85", "0.722", "0.536"]
    for row in table(project, "which-family-was-chosen-in-place-of-which"):
        assert numbers(row, f"chose {row['declared']}") == numbers(main[names[row["run"]]], row["declared"])
    for row in table(project, "by-case-for-xe-case-agreement"):
        assert float(row["acc"]) == pytest.approx(runs[names[row["run"]]].data.metrics["case_agreement/xe/acc"])
    grid = table(project, "the-grid-consistency-of-xe")
    assert [[row[f"split {split}"] for row in grid].count("") for split in (10, 30, 50)] == [0, 4, 3]

    pairs = [
        [one.data.metrics[f"{metric}/xe"] for one in runs.values()] for metric in ("consistency", "case_agreement")
    ]
    name = "spearman-correlations-across-runs-for-xe"
    rows = table(project, name) if (project / f"report/tables/{name}.csv").exists() else []
    found = [float(row["yours"]) for row in rows if row["metrics"] == "consistency and case agreement"]
    is_defined = all(len(set(side)) > 1 for side in pairs)
    assert found == pytest.approx([spearmanr(*pairs).statistic] if is_defined else [])
    stems = {path.stem for path in (project / "report/tables").iterdir()}
    assert len(list((project / "report/tables").iterdir())) == 3 * len(stems)


def test_the_curve_counts_the_neopronouns_that_training_saw(project, monkeypatch):
    monkeypatch.chdir(project)
    client, (_, runs) = MlflowClient(tracking_uri()), stored_runs()

    def curve(name, key):
        history = client.get_metric_history(runs[f"pythia-70m_{name}_seed0"].info.run_id, f"curve/{key}")
        return [point.value for point in sorted(history, key=lambda point: point.step)]

    assert curve("ptp_full_split50", "tokens") == [0, 256, 512, 768, 1024]
    seen = curve("ptp_full_split50", "neopronouns")
    assert seen == sorted(seen) and seen[0] == 0 and seen[-1] > 2 * curve("ptp_full_split10", "neopronouns")[-1]
    assert len(curve("orig_lexical_split10", "consistency/xe")) == 5


def test_two_runs_by_name(project, parity, monkeypatch, tmp_path):
    monkeypatch.chdir(project)
    names = ["pythia-70m_orig_none_seed0", "pythia-70m_ptp_full_split50_seed0"]
    parity("report", "-o", tmp_path / "report", "--compare", *names)
    (row,) = table(tmp_path, "is-this-run-better-than-that-one")
    first, second = (stored_runs()[1][name].data.metrics["consistency/she"] for name in names)
    assert float(row["she"]) == pytest.approx(first - second)
    assert "Did you mean" in parity("report", "--compare", names[0], names[1][:-1], status=2).err
    assert "other files" in parity("report", "-o", "models", status=2).err


def test_the_page_stands_alone_in_a_browser_and_text_stays_text(project, page):
    alone, requests = Path(shutil.copy(project / "report/index.html", ".")).resolve().as_uri(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(alone)
    assert [url for url in requests if not url.startswith("data:")] == [alone]
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == 4 and min(widths) > 500
    text = page.inner_text("body")
    for part in ("Figure 2", "Figure 3", "Figure 5", "Table 3", "Table 4", "Learning curves", "Sample generations ("):
        assert part in text
    assert "Figure 6" not in text and "Word vectors" not in text
    assert page.locator("section p").first.inner_text().startswith("For someone who uses xe, pythia-70m chooses")
    assert MARKUP in text and "missing: failed. The loss became" in text
    assert (page.title(), page.locator("script, #bold").count()) == ("pronoun-parity report", 0)
    for width in (375, 2400):
        page.set_viewport_size({"width": width, "height": 1000})
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.set_viewport_size({"width": 375, "height": 1000})
    assert page.evaluate("[...document.querySelectorAll('.scrolls')].every(box => box.scrollWidth <= box.clientWidth)")
    page.set_viewport_size({"width": 2400, "height": 1000})


def test_mlflow_compares_the_four_axes_as_plain_columns(project, page, monkeypatch):
    monkeypatch.chdir(project)
    (experiment, runs), port = stored_runs(), free_port()
    with started(*PARITY, "ui", "--port", port, stdout=subprocess.PIPE) as server:
        wait_for(lambda: answer(f"http://127.0.0.1:{port}/health"), server)
        server.stdout.readline()
        page.goto(server.stdout.readline().split()[-1])
        for axis in ("model", "tokenizer", "regime", "split"):
            page.get_by_role("columnheader").get_by_text(axis, exact=True).wait_for(timeout=120_000)
        page.get_by_role("columnheader").get_by_text("split", exact=True).click()
        splits = sorted([*(one.data.params["split"] for one in runs.values()), "30"], reverse=True)
        for row, split in enumerate(splits):
            expect(page.locator(f'[row-index="{row}"] [col-id*="split"]')).to_have_text(split, timeout=60_000)

        ids = ",".join(f'"{one.info.run_id}"' for one in runs.values())
        page.goto(f'http://127.0.0.1:{port}/#/compare-runs?runs=[{ids}]&experiments=["{experiment}"]')
        for axis in ("tokenizer", "regime", "split"):
            row = page.locator("tr").filter(has=page.get_by_text(axis, exact=True)).first
            row.wait_for(timeout=120_000)
            assert row.inner_text().split() == [axis, *(one.data.params[axis] for one in runs.values())]
