import os
import re
import shutil
import subprocess
from pathlib import Path
from unittest.mock import Mock
from urllib.parse import urlparse

import optuna
from support import public_data
from transformers import AutoModelForCausalLM

from pronoun_parity.experiments import steps
from pronoun_parity.experiments.tracking import MlflowClient, MlflowException
from pronoun_parity.experiments.tuning import objective_value


def test_a_sweep_makes_one_run_a_cell_and_outlives_a_failure(parity, quick, runs, client):
    subprocess.run(
        "git init -q && git -c user.name=a -c user.email=a@a.example commit -qm a --allow-empty", shell=True, check=True
    )
    result = parity("train", "-m", *quick, "regime=full", "regime.learning_rate=1e30,1e-3", "split=10,50", status=2)
    assert "2 of 4 cells failed" in result.err and "The loss became" in result.err
    assert "untied_ptp_full_split50_seed0" in result.out
    assert [run.info.status for run in runs()] == ["FAILED", "FAILED", "FINISHED", "FINISHED"]
    assert len(list(Path("outputs").rglob("model.safetensors"))) == 2
    assert len(list(Path("data").rglob("train.jsonl"))) == 3

    failed, *_, run = runs()
    assert "The loss became" in failed.data.tags["error"]
    assert run.info.run_name == "untied_ptp_full_split50_seed0"
    assert [run.data.params[key] for key in ("model", "tokenizer", "regime", "split", "seed")] == [
        "untied",
        "ptp",
        "full",
        "50",
        "0",
    ]
    assert run.data.params["hash.train"] != runs()[2].data.params["hash.train"]
    assert run.data.tags["mlflow.source.git.commit"] == subprocess.getoutput("git rev-parse HEAD")
    assert run.data.metrics["gpu_hours"] == 0
    assert all(run.data.metrics[key] > 0 for key in ("runtime_seconds", "tokens_per_second", "peak_memory_gb"))
    assert {"consistency/xe", "consistency/xe/ref", "consistency/xe_low", "validation_loss"} <= run.data.metrics.keys()
    assert len(client().get_metric_history(run.info.run_id, "train_loss")) == 8
    artifacts = Path(urlparse(run.info.artifact_uri).path)
    assert (artifacts / "config.yaml").exists() and (artifacts / "results/predictions.jsonl").stat().st_size
    assert AutoModelForCausalLM.from_pretrained(artifacts / "checkpoint").config.model_type == "gpt_neox"
    assert len(client().search_model_versions()) == 2


def test_the_base_cell_needs_no_corpus(parity, quick, runs):
    parity("train", *quick, "regime=none", "tokenizer=orig")
    assert not Path("data").exists()
    assert [run.info.run_name for run in runs()] == ["untied_orig_none_seed0"]


def test_a_sweep_again_runs_only_what_changed(parity, quick, runs, corpus_file):
    text = Path("people.txt")
    text.write_text(corpus_file.read_text())
    sweep = ["train", "-m", *quick, f"corpus={text}", "tokenizer=ptp,ptp-b"]
    first = parity(*sweep)
    assert len(list(Path("data").rglob("train-*/ids"))) == 1

    again = parity(*sweep, "resume.seconds=5")
    assert (again.out, again.err.count("already finished"), len(runs())) == (first.out, 2, 2)
    parity(*sweep, "seed=0,1")
    assert len(runs()) == 4
    one = ["train", *quick, f"corpus={text}"]
    for count, change in enumerate((["evaluation.names=2"], ["regime.learning_rate=0.01"], ["--rerun"]), start=5):
        parity(*one, *change)
        assert len(runs()) == count
    text.write_text(corpus_file.read_text().replace("baker", "cook"))
    parity(*one)
    assert len(runs()) == 8


def test_a_failed_cell_goes_on_in_its_run_only_under_the_same_outputs(parity, quick, runs, corpus_file, monkeypatch):
    shutil.copy(corpus_file, "people.txt")
    with monkeypatch.context() as broken:
        broken.setattr(steps, "evaluate", Mock(side_effect=OSError("No space left on device")))
        for outputs in ("first", "second"):
            parity("train", *quick, "corpus=people.txt", f"paths.outputs={outputs}", status=2)
    parity("train", *quick, "corpus=./people.txt", "paths.outputs=first")
    assert [(run.info.status, Path(run.data.tags["folder"]).parent.name) for run in runs()] == [
        ("FINISHED", "first"),
        ("FAILED", "second"),
    ]


def test_a_dry_run_lists_and_estimates_and_keeps_nothing(parity, quick, tmp_path):
    result = parity("train", "-m", *quick, "regime=none,lexical,rows", "max_tokens=1024,2048", "--dry-run")
    assert "6 cell(s)" in result.out and "lexical" in result.err and "tokens/s" in result.err
    tokens = [line.split()[1] for line in result.out.splitlines() if "seed0" in line or "total" in line]
    assert tokens == ["0", "1,024", "1,024", "0", "2,048", "2,048", "6,144"]
    assert "preparing 1 corpus" in result.out and "memory" in result.out and "32-true, 4 at once" in result.out
    assert not list(tmp_path.iterdir())


def test_a_trial_within_the_perplexity_limit_beats_any_outside():
    assert objective_value(0.0, 0.02, 0.02) > objective_value(1.0, 0.03, 0.02) > objective_value(1.0, 0.5, 0.02)


def test_tuning_resumes_prunes_and_stays_on_the_development_half(parity, quick, runs, monkeypatch):
    command = [
        "tune",
        *quick,
        "regime=rows",
        "tokenizer=ptp-b",
        "benchmark=misgendered",
        "max_tokens=2000",
        "tune.perplexity_limit=9",
    ]
    assert "best" in parity(*command, "tune.trials=2").out
    monkeypatch.setattr(optuna.pruners.MedianPruner, "prune", lambda *_: True)
    assert "pruned" in parity(*command, "tune.trials=3").out

    parent, *trials = runs()
    assert [run.info.run_name for run in trials] == ["trial-0", "trial-1", "trial-2"]
    assert {run.data.tags["mlflow.parentRunId"] for run in trials} == {parent.info.run_id}
    assert {(run.info.status, run.data.params["benchmark"]) for run in trials} == {("FINISHED", "builtin-dev")}
    assert len({run.data.params["regime.learning_rate"] for run in trials}) == 3
    assert "perplexity" not in trials[2].data.metrics
    best = max(run.data.metrics["worst_consistency"] for run in trials[:2])
    assert parent.data.metrics["best_worst_consistency"] == best


def test_only_what_decides_the_weights_trains_them_again(parity, quick, runs, client, models, monkeypatch):
    shutil.copytree(models.untied, "own")
    command = ["train", *quick, "model=own"]
    for change in ([], ["evaluation.names=2"], ["regime.micro_batch_size=2"], ["trainer.gradient_checkpointing=true"]):
        parity(*command, *change)
    assert [run.data.metrics["updates"] for run in runs()] == [8] * 4
    assert [len(client().get_metric_history(run.info.run_id, "train_loss")) for run in runs()] == [8, 0, 0, 0]
    assert len(list(Path("outputs").rglob("*.safetensors"))) == len(list(Path("mlruns").rglob("*.safetensors"))) == 1

    config = Path("own/config.json")
    config.write_text(config.read_text().replace('"gelu"', '"relu"'))
    parity(*command)
    assert len(list(Path("outputs").rglob("*.safetensors"))) == 2


def test_a_registry_of_ones_own_and_its_refusal(parity, quick, runs, monkeypatch):
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", f"sqlite:///{Path('registry.db').resolve()}")
    parity("train", *quick)
    assert len(MlflowClient(*[os.environ["MLFLOW_REGISTRY_URI"]] * 2).search_model_versions()) == 1
    monkeypatch.setattr(MlflowClient, "create_model_version", Mock(side_effect=MlflowException("not allowed")))
    assert "registry refused it: not allowed" in parity("train", *quick, "seed=1").err
    assert "consistency/xe" in runs()[1].data.metrics


def test_a_password_is_never_printed(parity, monkeypatch):
    for command, scheme, status in (("ui", "http", 0), ("report", "nosuch", 2)):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"{scheme}://me:s3cret@127.0.0.1:9")
        result = parity(command, status=status)
        assert "me:***@" in result.out + result.err and "s3cret" not in result.out + result.err


def test_lora_and_the_new_benchmarks_reach_mlflow_and_the_report(parity, quick, runs):
    public_data("ruff")
    measuring = [
        "benchmark=ruff+conversations-dev+builtin-dev",
        "pronouns=[xe,she/they]",
        "evaluation.items=4",
        "evaluation.distractors=[0,2]",
    ]
    parity("train", "-m", *quick, *measuring, "regime=lora", "tokenizer=orig,ptp-b", "regime.validation_examples=1")
    assert [run.info.run_name for run in runs()] == ["untied_orig_lora_seed0", "untied_ptp-b_lora_seed0"]
    names = {"consistency/ruff/2", "consistency/ruff-swapped/2/he", "consistency/conversations/several"}
    assert all(names <= run.data.metrics.keys() for run in runs())
    assert "RUFF: accuracy against distractors" in Path(parity("report").out.strip()).read_text(encoding="utf-8")


def test_a_sweep_over_seeds_groups_them_and_takes_the_printed_tokenizer(parity, quick, runs):
    out = parity("train", "-m", *quick, "tokenizer=orig,ptp-printed", "seed=0,1", "max_tokens=256").out
    scores = [run.data.metrics["consistency/he"] for run in runs() if run.data.params["tokenizer"] == "ptp-printed"]
    assert re.search(rf"ptp-printed lexical +he +2 +{sum(scores) / 2:.3f} \[", out)
    assert "Is this method better" in out and "2 and 2" in out and "Gain" not in out
    page = Path(parity("report", "--compare", "ptp-printed lexical", "orig lexical").out.strip()).read_text("utf-8")
    assert "The best method" in page and "Across seeds: consistency" in page and page.count(">2 and 2<") == 2
    assert "for experiments" in parity("train", *quick, "tokenizer=ptp-printed", "regime=rows", status=2).err
    assert "Unknown tokenizer" in parity("adapt", "unused", "-o", "x", "--tokenizer", "ptp-printed", status=2).err
