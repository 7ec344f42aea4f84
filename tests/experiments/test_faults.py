"""Real processes, real kills and real limits."""

import resource
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import PARITY, started, wait_for


def found(pattern):
    return list(Path().glob(pattern))


def limited(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size)), "capture_output": True, "text": True}


def test_a_run_killed_at_each_stage_ends_as_one_run_with_the_same_weights(parity, quick, runs, client):
    command = ["train", *quick, "regime=full", "max_tokens=16000", "training.epochs=99", "resume.updates=10"]
    command += ["evaluation.names=8", "regime.validations=4", "training.patience=9"]
    for sign in ("mlruns/.mlflow.db.*", "outputs/*/.checkpoint.resume/*.pt", "outputs/*/checkpoint/parity.json"):
        with started(*PARITY, *command) as process:
            wait_for(lambda sign=sign: found(sign), process)
        assert not found("outputs/*/results")
    # The last kill may come just before the state is deleted, or just after.
    found("outputs/*/checkpoint")[0].with_name(".checkpoint.resume").mkdir(exist_ok=True)
    assert "Resuming" in parity(*command).err
    (run,) = runs()
    assert run.info.status == "FINISHED" and "consistency/xe" in run.data.metrics
    assert len(client().search_model_versions()) == 1
    assert not found("outputs/*/.checkpoint*")

    parity(*command, "--rerun")
    resumed, whole = (Path(one.data.tags["folder"], "checkpoint/model.safetensors").read_bytes() for one in runs())
    assert resumed == whole
    curves = [[(p.step, p.value) for p in client().get_metric_history(one.info.run_id, "train_loss")] for one in runs()]
    assert sorted(curves[0]) == sorted(curves[1]) and len(curves[0]) == 125


def test_a_killed_trial_goes_on_in_its_run(parity, quick, runs):
    command = ["tune", *quick, "max_tokens=16000", "training.epochs=99", "resume.updates=10", "tune.trials=1"]
    with started(*PARITY, *command) as process:
        wait_for(lambda: found("outputs/.trials/*/.checkpoint.resume/*.pt"), process)
    assert "Resuming after update" in parity(*command).err
    assert [(run.info.run_name, run.info.status) for run in runs()[1:]] == [("trial-0", "FINISHED")]
    assert not found("outputs/.trials/*")


def test_four_jobs_start_together_on_an_empty_store(quick, runs):
    with ExitStack() as stack:
        jobs = [stack.enter_context(started(*PARITY, "train", *quick, f"seed={seed}")) for seed in (0, 1, 2, 2)]
        assert [job.wait(600) for job in jobs] == [0] * 4
    assert sorted((run.data.params["seed"], run.info.status) for run in runs()) == [(s, "FINISHED") for s in "012"]


def test_a_full_disk_spoils_nothing_and_the_same_command_goes_on(parity, quick, runs, tokenizer):
    import transformers

    config = transformers.GPTNeoXConfig(
        vocab_size=40_000, hidden_size=32, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2
    )
    transformers.GPTNeoXForCausalLM(config).save_pretrained("large")
    tokenizer.save_pretrained("large")
    sweep = ["train", "-m", *quick[1:], f"{quick[0]},large"]
    # No file may grow past this, so the kernel refuses the large model's weights.
    result = subprocess.run([*PARITY, *sweep], **limited(resource.RLIMIT_FSIZE, 5_000_000))
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert "1 of 2 cells failed" in result.stderr and "Free some space" in result.stderr
    assert len(found("outputs/*/*/checkpoint")) == 1 and not found("outputs/*/*/.*.partial")

    assert "already finished" in parity(*sweep).err
    assert [(run.info.status, "error" in run.data.tags) for run in runs()] == [("FINISHED", False)] * 2


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_device_gives_the_remedy(parity, corpus_file):
    assert "Free some space" in parity("rewrite", corpus_file, "--to", "they", "-o", "/dev/full", status=2).err


def test_running_out_of_memory_gives_the_remedy_and_the_sweep_goes_on(quick, runs):
    sweep = ["train", "-m", *quick, "regime=full", "training.window=512", "regime.micro_batch_size=100000"]
    sweep += ["regime.batch_size=100000,2"]
    result = subprocess.run([*PARITY, *sweep], **limited(resource.RLIMIT_DATA, 5_000_000_000))
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert "Out of memory" in result.stderr and "regime.micro_batch_size" in result.stderr
    assert [run.info.status for run in runs()] == ["FAILED", "FINISHED"]
