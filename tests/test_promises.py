"""What was released keeps working, and what it stored keeps opening. The release itself writes the files."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import docx
import pytest
import release
import torch
from safetensors.torch import load_file
from support import ROOT, biographies, json_lines, run, values

from pronoun_parity.datasets.preparing import PARTS, Part
from pronoun_parity.experiments.config import as_plain, compose, flatten
from pronoun_parity.storage import added_files, read_manifest

SMALL = ["corpus=people.txt", "trainer=cpu", "max_tokens=1024", "training.window=32", "evaluation.names=1"]
CELL = ["model=base", *SMALL, "evaluation.measures=consistency"]
MEASURING = ["--names", "1", "--measures", "consistency,case_agreement,carry_over"]
PLAN = {
    "init": ["init", "."],
    "tokens": ["tokens", "base", "--save", "tokenizer", "--json"],
    "adapt": ["adapt", "base", "--corpus", "people.txt", "--max-tokens", "4000", "-o", "adapted", *MEASURING],
    "train": ["train", *CELL],
    "tune": ["tune", *CELL, "tune.trials=1", "tune.perplexity_limit=9"],
    "embed": ["embed", "-m", "corpus=people.txt", "word2vec.dimensions=8", "variant=original,debiased"],
    "prepare": ["stage", "prepare", *CELL, "--output", "data/prepared"],
    "stage": ["stage", "train", *CELL, "seed=5", "--input", "data/prepared", "--output", "models/staged"],
    "rewrite": ["rewrite", "texts", "--to", "xe", "-o", "rewritten"],  # it stops at the second file
    "report": ["report"],
}
ROWS = ["--regime", "rows"]  # CHANGELOG.md: no longer the default for a chat model
LORA = ["--regime", "lora", "--corpus", "people.txt", "--max-tokens", "1500", "--benchmark", "builtin-dev"]
# Each release's plan, and the commands of it that are also killed midway.
SECOND_PLAN = PLAN | {
    "lora": ["adapt", "base", *LORA, "-o", "assistant", "--measures", "consistency"],
    "baseline": ["evaluate", "base", *MEASURING, "--json"],
    "in-place": ["rewrite", "story.md", "--to", "they", "--in-place", "--edits", "edits.jsonl"],
    "chats": ["stage", "prepare", "corpus=chats.jsonl", "corpus.field=messages", "--output", "chats"],
}
THIRD_PLAN = SECOND_PLAN | {
    "fix": ["check", "page.md", "log.jsonl", "memo.docx", "--people", "people.toml", "--fix", "--edits", "fixes.jsonl"]
}
RELEASES = {
    "6f08754": (PLAN, ["adapt", "train"]),
    "29d2bcf": (SECOND_PLAN, ["adapt", "lora"]),
    "02fcf55": (THIRD_PLAN, ["adapt"]),
}
# Defaults that CHANGELOG.md lists as changed.
CHANGED = {"pronoun_parity.Rewriter.__init__": "keep_quotes", "pronoun_parity.adapt.": "regime"}
# Keys that it lists as gone. Only a project's own dvc.yaml read pipeline.lora, from its own params.yaml.
GONE_OF_LORA = ("cases", "damping", "labelled", "pronoun_teacher", "slashes")
GONE = ("grid", "pipeline.lora", *(f"regime.lora.{key}" for key in GONE_OF_LORA))
PEOPLE = 'format_version = 1\n[people]\n"Robin Lindqvist, Rob" = { pronouns = "they", titles = ["Dr."] }\n'
PAGE = "Robin Lindqvist is new. He runs the lab."
LOG = json.dumps({"messages": [{"role": "user", "content": "Who?"}, {"role": "assistant", "content": PAGE}]})
STORY = "She is a pilot.\n\nHe thanks her.\n"
CHATS = [[{"role": "user", "content": "Who?"}, {"role": "assistant", "content": text}] for text in biographies(10)]


def needs(step):
    if not Path(f"{step}.out").exists():
        pytest.skip(f"this release had no {step}")


@pytest.fixture(scope="module", params=RELEASES)
def project(request, models, tmp_path_factory):
    source, folder = tmp_path_factory.mktemp("release"), tmp_path_factory.mktemp("project")
    archive = subprocess.run(["git", "archive", request.param], cwd=ROOT, capture_output=True)
    assert archive.returncode == 0, f"{request.param} is not in this clone. Run `git fetch --unshallow`."
    subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)

    shutil.copytree(models.untied, folder / "base")
    (folder / "people.txt").write_text("\n".join(biographies()))
    (folder / "texts").mkdir()
    (folder / "texts/a.jsonl").write_text('{"text": "She lost her key."}\n')
    (folder / "texts/b.jsonl").write_text('{"text": "He left."\n')
    (folder / "story.md").write_text(STORY)
    (folder / "chats.jsonl").write_text("".join(f"{json.dumps({'messages': chat})}\n" for chat in CHATS))
    for name, text in (("people.toml", PEOPLE), ("page.md", PAGE), ("log.jsonl", LOG)):
        (folder / name).write_text(text)
    memo = docx.Document()
    memo.add_paragraph(PAGE)
    memo.save(folder / "memo.docx")
    shutil.copytree(folder / "base", folder / "killed/base")
    shutil.copy(folder / "people.txt", folder / "killed")
    environment = os.environ | {"PYTHONPATH": str(source / "src")}
    command = [sys.executable, release.__file__, source, *map(json.dumps, RELEASES[request.param])]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return folder


@pytest.fixture
def surface(project):
    return json.loads((project / "surface.json").read_text())


@pytest.fixture
def inside(project, monkeypatch):
    monkeypatch.chdir(project)


def test_commands_and_flags(surface):
    today = release.commands()
    for command, released in surface["commands"].items():
        for name, takes in released.items():
            now = today[command][name]
            assert now["values"] == takes["values"], (command, name)
            assert now["required"] <= takes["required"] and now["repeats"] >= takes["repeats"], (command, name)
        assert not [name for name, takes in today[command].items() if takes["required"] and name not in released]


def test_exported_names(surface):
    today = release.exports()
    for name, parameters in surface["exports"].items():
        assert {key for key in parameters if parameters[key] != today[name][key]} <= {CHANGED.get(name)}, name
        positional = [key for key, (kind, _) in parameters.items() if kind == "POSITIONAL_OR_KEYWORD"]
        assert list(today[name])[: len(positional)] == positional
        assert all(default for key, (_, default) in today[name].items() if key not in parameters), name


def test_config_keys(surface):
    from pronoun_parity.experiments.cell import Cell
    from pronoun_parity.experiments.vector_cell import VectorCell

    for option in surface["config"]:
        released = {key: one for key, one in option["values"].items() if not key.startswith(GONE)}
        overrides = [option["choice"], *(f"{key}={json.dumps(value)}" for key, value in released.items())]
        config = as_plain(compose(overrides, option["primary"]))
        assert released.items() <= flatten(config).items()
        if option["primary"] == "embed":
            assert VectorCell(config).embedding().variant == "original"
        else:
            assert Cell(config).training().regime == released["regime.name"]
            assert Cell(config).evaluation().names == released["evaluation.names"]


def test_a_checkpoint_and_its_results(parity, inside):
    stored = json.loads(Path("adapted/after/results.json").read_text())
    again = json.loads(parity("evaluate", "adapted", *MEASURING, "--json").out)
    assert again["items_hash"] == stored["items_hash"]
    for metric in ("consistency", "case_agreement", "carry_over", "carry_over_two_people"):
        assert values(again, metric) == values(stored, metric)
    (results,) = Path("outputs").glob("*/results")
    assert "base_ptp_lexical_split10_seed0" in parity("stage", "compare", results).out


def test_a_patch(parity, inside):
    from transformers import AutoTokenizer

    parity("apply", "adapted/pronouns.patch", "base", "-o", "rebuilt")
    torch.testing.assert_close(*(load_file(f"{name}/model.safetensors") for name in ("rebuilt", "adapted")))
    text = "Xe lost xir key, so they helped xem (xe/xem/xirs) themself."
    rebuilt, adapted = (AutoTokenizer.from_pretrained(name) for name in ("rebuilt", "adapted"))
    assert rebuilt.encode(text) == adapted.encode(text) and rebuilt.get_vocab() == adapted.get_vocab()


def test_a_tokenizer(parity, inside):
    rows = json.loads(parity("tokens", "tokenizer", "--json").out)["results"]
    assert {row["value"] for row in rows if row.get("family") == "xe"} == {1}
    parity("tokens", "base", "--save", "tokenizer", "--overwrite")


def test_a_checkpoint_of_the_pipeline(parity, inside):
    parity("stage", "evaluate", *CELL, "--input", "models/staged", "--output", "results/staged")
    assert "consistency/xe" in json.loads(Path("results/staged.json").read_text())


def test_an_optuna_study_goes_on(parity, inside):
    import optuna

    (name,) = optuna.get_all_study_names("sqlite:///mlruns/optuna.db")
    parity(*PLAN["tune"], "tune.trials=2", f"tune.study={name}")
    assert [study.n_trials for study in optuna.get_all_study_summaries("sqlite:///mlruns/optuna.db")] == [2]


def test_vectors_and_their_study(parity, inside):
    before = {path: path.read_bytes() for path in Path("data/vectors").glob("*/vectors.bin")}
    assert len(before) == 2
    for path in before:
        audited = json.loads(parity("audit", path.parent, "--tests", "WA", "--json").out)["vectors"]
        assert audited[str(path.parent)]["words"] == read_manifest(path.parent, "vectors")["words"]
    # Other code trains them again, beside the stored ones, and prints every table that it did.
    printed, released = parity(*PLAN["embed"]).out, Path("embed.out").read_text(encoding="utf-8")
    titles = [line.strip() for line in released.splitlines() if "seed(s)" in line]
    assert titles and all(title in printed for title in titles)
    assert {path: path.read_bytes() for path in before} == before


def test_the_mlflow_store_gives_a_report(parity, inside):
    released = Path("report/index.html").read_text(encoding="utf-8")
    page = Path(parity("report").out.strip()).read_text(encoding="utf-8")
    (results,) = sorted(Path("outputs").glob("*/results/results.json"))[:1]
    for text in ("people.txt, with 1 seed(s)", f"{values(json.loads(results.read_text()), 'consistency')['he']:.3f}"):
        assert text in released and text in page


def test_a_project_keeps_its_own_files(parity, inside):
    assert "name: lora" in parity("train", "regime=lora", "--show-config").out
    assert "name: lexical" in parity("train", "--show-config").out
    Path("params.yaml").write_text(Path("params.yaml").read_text().replace("corpus: embedded", "corpus: people.txt"))
    run("dvc", "repro", "augment@20")
    assert sum(bool(row["family"]) for row in json_lines("data/split-20/train.jsonl")) == 10


def test_a_half_finished_rewrite_goes_on(parity, inside):
    Path("texts/b.jsonl").write_text('{"text": "He left."}\n')
    parity(*PLAN["rewrite"])
    texts = [row["text"] for name in "ab" for row in json_lines(f"rewritten/{name}.jsonl")]
    assert texts == ["Xe lost xir key.", "Xe left."]


@pytest.mark.parametrize(
    ("step", "checkpoint"), [("adapt", "adapted"), ("train", "outputs/*/checkpoint"), ("lora", "assistant")]
)
def test_a_killed_run_of_another_recipe_starts_again(parity, inside, monkeypatch, request, step, checkpoint):
    released, command = request.node.callspec.params["project"], SECOND_PLAN[step]
    if step not in RELEASES[released][1]:
        pytest.skip(f"this release's {step} was not killed")
    monkeypatch.chdir("killed")
    said = parity(*command, *(ROWS if step == "adapt" else [])).err
    assert "Resuming after" not in said and (released == "6f08754" or "Training from the start" in said)
    assert list(Path().glob(f"{checkpoint}/model.safetensors"))


def test_weights_of_a_recipe_with_other_settings_are_not_taken_for_todays(inside):
    from pronoun_parity.models.loading import ModelSource
    from pronoun_parity.training import regimes
    from pronoun_parity.training.job import Job

    needs("lora")
    for regime in ("lora", "rows"):
        settings = regimes.settings_for(**regimes.recipe(regime))
        job = Job(base=ModelSource(id="base"), tokenizer="orig", pronouns="xe", corpus=None, settings=settings)
        assert not job.made(Path("assistant"))


def test_an_adapter_is_its_merged_model(parity, inside):
    needs("lora")
    stored = json.loads(Path("assistant/after/results.json").read_text())
    measuring = ["--benchmark", "builtin-dev", "--names", 1, "--measures", "consistency", "--json"]
    again = json.loads(parity("evaluate", "assistant/adapter", *measuring).out)
    assert values(again, "consistency") == values(stored, "consistency")


def test_results_serve_as_a_baseline(parity, inside):
    needs("baseline")
    shutil.copy("baseline.out", "baseline.json")
    again = json.loads(parity("evaluate", "base", *MEASURING, "--baseline", "baseline.json", "--json").out)
    assert values(again, "consistency") == values(json.loads(Path("baseline.json").read_text()), "consistency")


def test_a_list_of_edits_is_undone(parity, inside):
    needs("in-place")
    assert Path("story.md").read_text() != STORY
    parity("rewrite", "--undo", "--edits", "edits.jsonl")
    assert Path("story.md").read_text() == STORY


def test_a_people_file_and_a_list_of_fixes(parity, inside):
    needs("fix")

    def texts():
        return [
            Path("page.md").read_text(),
            Path("log.jsonl").read_text(),
            docx.Document("memo.docx").paragraphs[0].text,
        ]

    fixed = texts()
    assert all("They run" in text for text in fixed)
    parity("check", "--undo", "--edits", "fixes.jsonl")
    assert texts() == [PAGE, LOG, PAGE]
    parity(*THIRD_PLAN["fix"])
    assert texts() == fixed


def test_a_corpus_of_chats_opens_as_chats_and_is_prepared_alike(parity, inside):
    needs("chats")
    opened = [document.as_json() for part in PARTS for document, _ in Part(Path("chats"), part)]
    assert sorted(opened, key=str) == sorted(CHATS, key=str)
    parity("stage", "prepare", "corpus=chats.jsonl", "corpus.field=messages", "--output", "chats-again")
    assert read_manifest(Path("chats-again"), "corpus")["hashes"] == read_manifest(Path("chats"), "corpus")["hashes"]


def test_replacing_a_checkpoint_keeps_only_the_users_files(parity, inside):
    shutil.copytree("adapted", "replaced")
    Path("replaced/model.gguf").write_text("mine")
    parity(*("replaced" if word == "adapted" else word for word in PLAN["adapt"]), *ROWS, "--overwrite")
    assert added_files(Path("replaced")) == ["model.gguf"]
