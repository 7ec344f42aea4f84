from dataclasses import replace
from pathlib import Path

import pytest
import torch
from recipes import FULL, LORA, ROWS, WINDOWS
from safetensors.torch import load_file
from support import biographies, module_for, tiny_model
from transformers import AutoModelForCausalLM

from pronoun_parity import ParityError
from pronoun_parity.datasets.preparing import Part
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.pronouns import parse_families
from pronoun_parity.tokenization.parity import with_parity
from pronoun_parity.training import regimes
from pronoun_parity.training.fit import fit
from pronoun_parity.training.job import train
from pronoun_parity.training.launching import launch


def changed_weights(folder, model):
    before, after = AutoModelForCausalLM.from_pretrained(folder).state_dict(), model.state_dict()
    return {name for name, weight in before.items() if not torch.equal(weight, after[name])}, before


@pytest.mark.parametrize("kind", ["untied", "tied"])
def test_lexical_leaves_every_other_weight_bit_identical(job, models, kind):
    model = train(job(WINDOWS, model=getattr(models, kind))).regime.model
    changed, _ = changed_weights(getattr(models, kind), model)
    matrices = {model.get_input_embeddings().weight.data_ptr(), model.get_output_embeddings().weight.data_ptr()}
    assert changed == {name for name, weight in model.state_dict().items() if weight.data_ptr() in matrices}


def test_full_changes_every_weight_and_learns(job, models):
    losses = []
    trained = train(job(FULL), lambda _, metrics: losses.append(metrics.get("train_loss")))
    changed, before = changed_weights(models.untied, trained.regime.model)
    assert changed == set(before)
    assert trained.summary.best_validation_loss < losses[0] - 1
    assert (trained.summary.tokens, trained.summary.updates, trained.summary.gpu_hours) == (2048, 8, 0)


@pytest.mark.parametrize("kind", ["untied", "tied"])
def test_rows_changes_only_the_pronouns_rows(job, models, tokenizer, kind):
    folder = getattr(models, kind)
    trained = train(job(ROWS, "ptp-b", folder, "xe,fae"))
    changed, before = changed_weights(folder, trained.regime.model)
    assert len(changed) == 2
    forms = {form for family in parse_families("he,she,they,xe,fae") for form in family.words}
    for name in changed:
        old = len(tokenizer)
        moved = (before[name][:old] != trained.regime.model.state_dict()[name][:old]).any(dim=1).nonzero()
        words = {word.strip().lower() for word in tokenizer.batch_decode(moved)}
        assert {"he", "her", "their"} <= words <= forms
    assert trained.summary.trained_parameters == 2 * 32 * (len(trained.regime.rows.ids) + 5)


def test_rows_can_leave_he_she_and_they_alone(job, models, tokenizer):
    model = train(job(ROWS, "ptp-b", rows={"anchor_tokens": 512, "familiar": False})).regime.model
    changed, before = changed_weights(models.untied, model)
    assert changed
    assert all(
        torch.equal(before[name][: len(tokenizer)], model.state_dict()[name][: len(tokenizer)]) for name in changed
    )


def test_the_loss_on_rows_is_that_of_the_model_that_is_exported(tokenizer, corpus):
    settings = regimes.settings_for(
        **WINDOWS.flat() | {"regime": "rows"}, rows={"anchor": 0, "teacher": 0, "anchor_tokens": 512}
    )
    parts = {part: Part(corpus, part) for part in ("train", "validation")}
    module = module_for(tiny_model("gpt_neox", 800), tokenizer, "ptp-b", parts, settings)
    fit(module)
    assert all(weight.grad is None for weight in module.model.parameters())
    batch = next(iter(module.train_dataloader()))
    plain = torch.nn.functional.cross_entropy(module.model(batch.inputs).logits.transpose(1, 2), batch.targets)
    assert module.loss(batch).item() == pytest.approx(plain.item(), abs=1e-4)


@pytest.mark.parametrize(
    ("settings", "kind", "changes"),
    [
        (WINDOWS, "orig", {"declarations": 0.5, "family_loss": 1.0}),
        (regimes.settings_for(**ROWS.flat() | {"regime": "full"}), "ptp", {}),
        (ROWS, "orig", {}),
        (ROWS, "ptp-b", {"precision": "bf16-mixed"}),
        (WINDOWS, "ptp", {"precision": "bf16-mixed"}),
    ],
)
def test_options_combine(job, settings, kind, changes):
    checks = []
    train(
        job(settings, kind, validations=4, **changes), lambda _, metrics: checks.append(metrics.get("validation_loss"))
    )
    first, *_, last = filter(None, checks)
    assert last < first


@pytest.mark.parametrize(
    "settings",
    [
        # On two devices, the second has nothing to do in every other micro-batch.
        WINDOWS.changed(batch_size=3, micro_batch_size=1, validation_examples=3),
        ROWS.changed(batch_size=15),
        LORA.changed(batch_size=3),
    ],
    ids=["lexical", "rows", "lora"],
)
def test_accumulation_and_devices_do_not_change_the_result(job, settings):
    curves = {}
    for name, changes in {
        "one": {"micro_batch_size": 16},
        "parts": {"micro_batch_size": 2},
        "two": {"devices": 2},
    }.items():
        curve = curves[name] = []
        launch(job(settings, **changes), Path(name), lambda _, losses, curve=curve: curve.extend(losses.values()))
    for name in ("parts", "two"):
        assert curves[name] == pytest.approx(curves["one"], rel=2e-3)
        found, expected = load_file(f"{name}/model.safetensors"), load_file("one/model.safetensors")
        torch.testing.assert_close(found, expected, atol=settings.learning.learning_rate / 20, rtol=0)


def test_stops_early_and_keeps_the_best_weights(tokenizer):
    # Training on one word makes the other ever less likely.
    parts = {"train": [(" he" * 600, None)], "validation": [(" she" * 300, None)]}
    settings = FULL.changed(epochs=50, max_tokens=None, patience=2)
    module = module_for(tiny_model("gpt_neox", 800), tokenizer, "orig", parts, settings)
    summary = fit(module)
    assert summary.updates == summary.best_update + 2 * module.updates_an_epoch < len(module.updates)
    assert module.loss(next(iter(module.val_dataloader()))).item() == pytest.approx(
        summary.best_validation_loss, rel=1e-4
    )


def test_a_loss_that_turns_non_finite_saves_nothing(job, tmp_path):
    with pytest.raises(ParityError, match="The loss became nan"):
        launch(job(FULL, learning_rate=1e30), Path("out"), lambda *_: None)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["granite", "gemma2"])
def test_scaled_and_capped_logits_give_the_models_own_loss_and_gradients(tokenizer, kind):
    parts = {part: [(text, None) for text in biographies(5)] for part in ("train", "validation")}
    module = module_for(tiny_model(kind, 800), tokenizer, "orig", parts, FULL)
    batch, weights = next(iter(module.train_dataloader())), list(module.trained_weights().values())
    plain = torch.nn.functional.cross_entropy(module.model(batch.inputs).logits.transpose(1, 2), batch.targets)
    torch.testing.assert_close(module.loss(batch), plain)
    torch.testing.assert_close(torch.autograd.grad(module.loss(batch), weights), torch.autograd.grad(plain, weights))


def test_the_anchor_has_enough_ordinary_text_whatever_the_corpus(tokenizer):
    parts = {part: [(text, None) for text in biographies(10)] for part in ("train", "validation")}
    module = module_for(tiny_model("gpt2", 800), tokenizer, "ptp-b", parts, ROWS.changed(rows={"anchor_tokens": 8000}))
    assert len(module.regime.rows.anchor.states) >= 8000


@pytest.mark.parametrize("kind", ["gpt_neox", "gpt2", "gemma2"])
def test_pronouns_rows_at_the_same_rate_train_as_any_other(tokenizer, kind):
    parts = {part: [("Xe saw xem, and he lost xir key. " * 40, None)] for part in ("train", "validation")}
    weights = []
    for rate in (None, WINDOWS.learning.learning_rate):
        settings = WINDOWS.changed(pronoun_learning_rate=rate, max_tokens=512, batch_size=4)
        fit(module := module_for(tiny_model(kind, 800), tokenizer, "ptp", parts, settings))
        weights.append(module.model.state_dict())
    torch.testing.assert_close(*weights, atol=WINDOWS.learning.learning_rate / 20, rtol=0)


@pytest.mark.parametrize("kind", ["orig", "ptp"])
def test_only_the_rows_that_spell_a_new_pronoun_take_its_rate(tokenizer, kind):
    parts = {part: [("Then xe thanked xem, and he lost a key. " * 40, None)] for part in ("train", "validation")}
    settings = WINDOWS.changed(learning_rate=1e-6, pronoun_learning_rate=1e-2, max_tokens=512, batch_size=4)
    module = module_for(tiny_model("gpt_neox", 800), tokenizer, kind, parts, settings)
    before = module.model.get_input_embeddings().weight.clone()
    fit(module)
    moved = (module.model.get_input_embeddings().weight - before).abs().amax(dim=1)
    own = tokenizer if kind == "orig" else with_parity(tokenizer, parse_families("xe"))
    assert moved[own.encode(" xem")].min() > 1e-3 > 1e-5 > moved[own.encode(" he and")].max() > 0


@pytest.mark.parametrize(
    "settings", [WINDOWS.changed(pronoun_learning_rate=0.1), ROWS, LORA], ids=["lexical", "rows", "lora"]
)
def test_a_learning_curve_changes_no_weight(job, settings):
    plain, points = job(settings, "ptp-b", validations=2), []
    watched = replace(plain, midway=EvaluationSettings(benchmark="builtin-dev", measures="consistency", names=1))
    found = train(watched, lambda _, metrics: points.append(metrics.get("curve/consistency/xe")))
    assert len([point for point in points if point is not None]) == 3  # at the start too
    expected = train(plain).regime.model.state_dict()
    torch.testing.assert_close(found.regime.model.state_dict(), expected, atol=1e-4, rtol=0)


def test_new_rows_moves_the_pronouns_rows_and_nothing_else(tokenizer):
    parts = {part: [("Then xe thanked xem, and he lost a key. " * 40, None)] for part in ("train", "validation")}
    changes = {"regime": "new_rows", "pronoun_learning_rate": 1e-2, "max_tokens": 512, "batch_size": 4}
    module = module_for(
        tiny_model("gpt_neox", 800), tokenizer, "ptp", parts, regimes.settings_for(**WINDOWS.flat() | changes)
    )
    before = {name: weight.clone() for name, weight in module.model.state_dict().items()}
    fit(module)
    changed = [(weight != before[name]) for name, weight in module.model.state_dict().items()]
    moved = [set(one.any(dim=1).nonzero().flatten().tolist()) for one in changed if one.any()]
    used = set(with_parity(tokenizer, parse_families("xe")).encode(" xe xem"))
    assert len(moved) == 2 and all(used <= rows and min(rows) >= len(tokenizer) for rows in moved)
