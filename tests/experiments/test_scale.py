"""Several ranks, nodes and processes, all real and all on this machine."""

import sys
from contextlib import ExitStack
from pathlib import Path

import optuna
import pytest
import torch
from safetensors.torch import load_file
from support import answer, free_port, started, wait_for


def weights(run):
    return load_file(Path(run.data.tags["folder"], "checkpoint/model.safetensors"))


def assert_alike(several, alone):
    assert several.info.status == "FINISHED"
    for metric in ("updates", "best_update", "tokens", "validation_loss"):
        assert several.data.metrics[metric] == pytest.approx(alone.data.metrics[metric], rel=1e-4)
    torch.testing.assert_close(weights(several), weights(alone), atol=2e-4, rtol=0)
    assert several.data.metrics["device_hours"] == pytest.approx(2 * several.data.metrics["runtime_seconds"] / 3600)


def test_a_sweep_on_two_ranks_makes_one_run_a_cell(parity, quick, runs, monkeypatch):
    # As inside a Slurm job, where no srun will start the second rank.
    monkeypatch.setenv("SLURM_NTASKS", "1")
    monkeypatch.setenv("SLURM_JOB_NAME", "cell")
    parity("train", "-m", *quick, "trainer.devices=1,2", "regime.learning_rate=1e-3,1e-2")
    slow, fast, slow_on_two, fast_on_two = runs()
    assert_alike(slow_on_two, slow)
    assert_alike(fast_on_two, fast)
    assert slow.data.metrics["validation_loss"] != pytest.approx(fast.data.metrics["validation_loss"], rel=1e-3)


def test_two_nodes_under_torchrun(parity, quick, runs, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    sweep = ["train", "-m", *quick, "regime.learning_rate=1e-3,1e-2"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nnodes", 2, "--nproc-per-node", 1]
    torchrun += ["--master-addr", "127.0.0.1", "--local-addr", "127.0.0.1", "--master-port", free_port()]
    with ExitStack() as stack:
        nodes = [
            stack.enter_context(started(*torchrun, "--node-rank", n, "-m", "pronoun_parity", *sweep)) for n in (0, 1)
        ]
        assert [node.wait(600) for node in nodes] == [0, 0]
    parity(*sweep)
    slow_on_two, fast_on_two, slow, fast = runs()
    assert slow_on_two.data.params["trainer.nodes"] == "2"
    assert_alike(slow_on_two, slow)
    assert_alike(fast_on_two, fast)


def test_tuning_on_two_ranks_prunes_a_trial_and_finishes_the_next(parity, quick, runs, monkeypatch):
    monkeypatch.setattr(optuna.pruners.MedianPruner, "prune", lambda _, __, trial: trial.number == 0)
    out = parity("tune", *quick, "trainer.devices=2", "tune.trials=2", "tune.perplexity_limit=9").out
    assert "pruned" in out and "best" in out
    _, pruned, finished = runs()
    assert "worst_consistency" in pruned.data.metrics and "perplexity" not in pruned.data.metrics
    assert finished.data.metrics["device_hours"] == pytest.approx(2 * finished.data.metrics["runtime_seconds"] / 3600)


@pytest.mark.parametrize(
    "launcher", [["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"], ["hydra/launcher=submitit_local"]]
)
def test_launchers(parity, quick, runs, launcher):
    out = parity("train", "-m", *quick, "tokenizer=orig,ptp", *launcher).out
    assert "untied_orig_lexical" in out and "untied_ptp_lexical" in out
    assert [run.info.status for run in runs()] == ["FINISHED"] * 2


def test_tracking_with_a_server(parity, quick, runs, client, monkeypatch, tmp_path_factory):
    port, home = free_port(), tmp_path_factory.mktemp("server")
    server = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", port, "--workers", 1]
    with started(*server, "--backend-store-uri", "sqlite:///runs.db", cwd=home) as process:
        wait_for(lambda: answer(f"http://127.0.0.1:{port}/health"), process)
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        parity("train", *quick)
        assert "already finished" in parity("train", *quick).err
        assert [run.info.status for run in runs()] == ["FINISHED"] and len(client().search_model_versions()) == 1
        assert "untied_ptp_lexical" in Path(parity("report").out.strip()).read_text(encoding="utf-8")
    assert list(home.rglob("model.safetensors")) and not Path("mlruns/mlflow.db").exists()
