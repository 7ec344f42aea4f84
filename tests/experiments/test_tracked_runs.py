import os
import signal
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlparse

import optuna
from support import PARITY
from transformers import AutoModelForCausalLM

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
    assert len(list(Path("data").rglob("parity.json"))) == 3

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


def test_the_base_cell_needs_no_corpus_and_the_ui_shows_it(parity, quick, runs):
    parity("train", *quick, "regime=none", "tokenizer=orig")
    assert not Path("data").exists()
    (run,) = runs()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = subprocess.Popen([*PARITY, "ui", "--port", str(port)], start_new_session=True)
    try:
        answer, deadline = "", time.monotonic() + 180
        while not answer and time.monotonic() < deadline and server.poll() is None:
            time.sleep(0.5)
            with suppress(OSError):
                url = f"http://127.0.0.1:{port}/api/2.0/mlflow/runs/get?run_id={run.info.run_id}"
                answer = urllib.request.urlopen(url, timeout=30).read().decode()
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
    assert "untied_orig_none_seed0" in answer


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
