from dataclasses import replace
from pathlib import Path

import pytest
import torch
from lightning import Trainer
from lightning.pytorch.plugins import MixedPrecision
from recipes import FULL, LORA, ROWS, WINDOWS
from safetensors.torch import load_file
from support import tiny_model

from pronoun_parity.storage import read_manifest
from pronoun_parity.training import fit
from pronoun_parity.training.launching import launch
from pronoun_parity.training.settings import ResumeSettings


class Interrupted(Exception):
    pass


def curves(job, folder, stop_at=None):
    logged = []

    def log(update, metrics):
        if update == stop_at:
            raise Interrupted
        logged.append((update, metrics))

    launch(replace(job, resume=ResumeSettings(updates=1)), Path(folder), log)
    return logged


def weights(folder):
    return load_file(f"{folder}/model.safetensors")


@pytest.fixture(scope="module")
def with_dropout(tokenizer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpt2")
    tiny_model("gpt2", len(tokenizer)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("stop_at", [3, 4, 5])
@pytest.mark.parametrize("settings", [FULL.changed(micro_batch_size=4), ROWS], ids=["full", "rows"])
def test_a_resumed_run_ends_on_the_same_bits(job, with_dropout, settings, stop_at, capsys):
    own = job(settings, "ptp-b", with_dropout, validations=3, max_tokens=2048 if settings.regime == "full" else 8000)
    expected = curves(own, "whole")
    with pytest.raises(Interrupted):
        curves(own, "parts", stop_at)
    assert curves(own, "parts") == expected
    assert f"Resuming after update {stop_at - 1}" in capsys.readouterr().err
    torch.testing.assert_close(weights("parts"), weights("whole"), atol=0, rtol=0)
    assert sorted(path.name for path in Path().iterdir()) == ["parts", "whole"]


def test_lora_resumes_to_the_same_bits(job):
    own = job(LORA, "orig")
    expected = curves(own, "whole")
    with pytest.raises(Interrupted):
        curves(own, "parts", 3)
    assert curves(own, "parts") == expected
    torch.testing.assert_close(weights("parts"), weights("whole"), atol=0, rtol=0)


def test_other_settings_do_not_resume(job, capsys):
    with pytest.raises(Interrupted):
        curves(job(WINDOWS), "out", 4)
    curves(job(WINDOWS, learning_rate=0.02), "out")
    assert "Resuming" not in capsys.readouterr().err


def test_fsdp_resumes_and_stops_early_where_one_process_does(job, capfd):
    # At this rate the validation loss soon turns.
    settings = FULL.changed(learning_rate=0.1, max_tokens=60 * 256, epochs=99, validations=60)
    settings = settings.changed(patience=1)
    one = curves(job(settings), "one")
    sharded = job(settings, devices=2, strategy="fsdp", gradient_checkpointing=True)
    with pytest.raises(Interrupted):
        curves(sharded, "two", 3)
    two = curves(sharded, "two")
    assert "Resuming after update" in capfd.readouterr().err
    assert [update for update, _ in two] == [update for update, _ in one] and 3 < one[-1][0] < 60
    assert [metrics for _, metrics in two] == [pytest.approx(metrics, rel=2e-2) for _, metrics in one]
    assert all((weights("two")[name] - weight).abs().median() < 1e-2 for name, weight in weights("one").items())
    summary = read_manifest(Path("two"), "checkpoint")["summary"]
    assert summary["device_hours"] == pytest.approx(2 * summary["runtime_seconds"] / 3600)


@pytest.mark.parametrize("settings", [FULL, ROWS, LORA], ids=["full", "rows", "lora"])
def test_gradient_checkpointing_saves_fewer_tensors_and_changes_nothing(job, settings):
    saved = {False: [], True: []}
    for checkpointing, sizes in saved.items():
        with torch.autograd.graph.saved_tensors_hooks(lambda t, s=sizes: s.append(t.numel()) or t, lambda t: t):
            curves(job(settings, "ptp-b", gradient_checkpointing=checkpointing), str(checkpointing))
    assert sum(saved[True]) < 0.9 * sum(saved[False])
    torch.testing.assert_close(weights("True"), weights("False"))


def test_fp16_with_loss_scaling_and_fused_adamw_follows_float32(job, monkeypatch):
    own = job(FULL)
    expected = curves(own, "plain")

    def in_fp16(*, plugins, precision, **options):
        scaling = MixedPrecision("16-mixed", "cpu", torch.amp.GradScaler("cpu", init_scale=1024))
        return Trainer(plugins=[plugins, scaling], **options)

    monkeypatch.setattr(fit, "Trainer", in_fp16)
    found = curves(own, "half")
    assert found != expected
    assert [metrics for _, metrics in found] == [pytest.approx(metrics, rel=5e-3) for _, metrics in expected]
