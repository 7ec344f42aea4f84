import pytest
import torch
from support import tiny_model

from pronoun_parity.experiments.cell import Cell
from pronoun_parity.experiments.config import as_plain, compose
from pronoun_parity.training import regimes
from pronoun_parity.training.fit import precision_for
from pronoun_parity.training.footprint import Shape, activation_bytes, fitted, training_bytes

# From Pythia's paper (Biderman et al. 2023).
PYTHIA = {
    "70m": Shape(70_426_624, 6, 512, 50_304, "float16"),
    "160m": Shape(162_322_944, 12, 768, 50_304, "float16"),
    "410m": Shape(405_334_016, 24, 1024, 50_304, "float16"),
    "1.4b": Shape(1_414_647_808, 24, 2048, 50_304, "float16"),
}


def settings_of(*overrides):
    return Cell(as_plain(compose(["experiment=paper", *overrides]))).training()


def test_the_estimate_of_activations_is_a_little_above_what_autograd_keeps():
    sizes = {"hidden_size": 128, "intermediate_size": 512, "num_hidden_layers": 4}
    model = tiny_model("gpt_neox", 50, **sizes).train()
    weights, kept = {weight.untyped_storage().data_ptr() for weight in model.parameters()}, {}

    def keep(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        output = model.base_model(torch.randint(50, (4, 64)), use_cache=False)
    measured = sum(size for place, size in kept.items() if place not in weights)
    settings = regimes.settings_for("full", batch_size=4, window=64, accelerator="cpu")
    assert output.last_hidden_state.requires_grad
    assert measured <= activation_bytes(settings, Shape(0, 4, 128, 50, "float32")) <= 1.4 * measured


@pytest.mark.parametrize("trainer", ["gpu", "multi-gpu", "fsdp"])
@pytest.mark.parametrize("regime", ["full", "lexical"])
def test_every_cell_of_the_papers_grid_fits_40_gb_and_none_is_in_bfloat16(trainer, regime):
    asked = settings_of(f"trainer={trainer}", f"regime={regime}")
    for size, shape in PYTHIA.items():
        settings = fitted(asked, shape, 40e9)
        is_sharded = trainer == "fsdp" or (trainer, regime, size) == ("multi-gpu", "full", "1.4b")
        assert training_bytes(settings, shape) <= 30e9 and settings.schedule.batch_size == 256
        assert settings.hardware.is_sharded == is_sharded
        assert precision_for(settings, shape.stored_dtype) == ("32-true" if is_sharded else "16-mixed")
    assert fitted(asked, PYTHIA["70m"], 40e9) == asked


def test_a_strategy_that_was_asked_for_is_kept():
    asked = settings_of("trainer=multi-gpu", "regime=full", "trainer.strategy=ddp")
    hardware = fitted(asked, PYTHIA["1.4b"], 40e9).hardware
    assert (hardware.strategy, hardware.gradient_checkpointing) == ("ddp", True)


def test_a_cell_on_gpus_is_fitted_and_one_on_a_cpu_is_not(monkeypatch):
    monkeypatch.setattr(Cell, "shape", lambda _: PYTHIA["1.4b"])
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    cells = [Cell(as_plain(compose(["experiment=paper", "regime=full", f"trainer={t}"]))) for t in ("multi-gpu", "cpu")]
    assert cells[0].job(None).settings.hardware.is_sharded
    assert cells[1].job(None).settings == cells[1].training()


def test_fp16_that_was_asked_for_is_never_sharded():
    asked = settings_of("trainer=multi-gpu", "regime=full", "trainer.precision=16-mixed")
    assert not fitted(asked, PYTHIA["1.4b"], 40e9).hardware.is_sharded
