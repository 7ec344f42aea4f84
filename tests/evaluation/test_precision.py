import json
from pathlib import Path

import pytest
import torch
from support import tiny_model

from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.evaluation.backends.interface import Choice, Context
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.experiments.cell import Cell
from pronoun_parity.experiments.config import as_plain, compose

QUICK = ["--benchmark", "own.csv", "--measures", "consistency", "--names", 1]
ROUNDED = ["--precision", "bf16-mixed"]


@pytest.fixture(autouse=True)
def any_cpu(monkeypatch):
    """PyTorch emulates what a CPU lacks."""
    capabilities = dict(torch.cpu.get_capabilities())
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities | {"bf16": True})
    Path("own.csv").write_text("template,form\nI met {mask_token}.,acc\n")


def plain_score(model, tokens, start):
    log_probabilities = model(torch.tensor([tokens])).logits[0].double().log_softmax(dim=1)
    return sum(log_probabilities[at - 1, tokens[at]].item() for at in range(start, len(tokens)))


@pytest.mark.parametrize("kind", ["gpt_neox", "llama", "gpt2", "granite", "bloom"])
def test_rounded_scores_are_near_the_models_own_and_leave_it_as_it_was(tokenizer, kind):
    model = tiny_model(kind, len(tokenizer), initializer_range=0.1)
    if kind == "gpt_neox":  # as in Pythia, logits are above 1,000
        model.base_model.final_layer_norm.bias.data += 1
        model.get_output_embeddings().weight.data += 40
    before, words, after = "Casey saw the fire and", [" he", " she", " they"], " said the same."
    choices, start = [Choice(Context(before), words, after, "sum")], len(tokenizer.encode(before))
    expected = [plain_score(model, tokenizer.encode(before + word + after), start) for word in words]
    backend = CausalModel(model, tokenizer)
    with backend.in_bfloat16():
        (rounded,) = backend.score(choices)
    (afterwards,) = backend.score(choices)
    assert rounded == pytest.approx(expected, abs=0.1) and rounded != afterwards
    assert [afterwards] == CausalModel(tiny_like(model), tokenizer).score(choices)


def tiny_like(model):
    fresh = type(model)(model.config).eval()
    fresh.load_state_dict(model.state_dict())
    return fresh


def test_results_say_their_precision_and_a_baseline_must_share_it(parity, models):
    command = ["evaluate", models.tied, *QUICK, "--json"]
    full, rounded = parity(*command, "--predictions", "a"), parity(*command, *ROUNDED, "--predictions", "b")
    assert "rounded to bfloat16" in rounded.err and "bfloat16" not in full.err
    assert Path("a").read_text() != Path("b").read_text()
    assert json.loads(rounded.out)["precision"] == "bf16-mixed"
    Path("rounded.json").write_text(rounded.out)
    parity(*command, *ROUNDED, "--baseline", "rounded.json")
    assert "--precision bf16-mixed" in parity(*command, "--baseline", "rounded.json", status=2).err

    released = {key: value for key, value in json.loads(full.out).items() if key != "precision"}
    Path("released.json").write_text(json.dumps(released | {"dtype": "float16"}))
    assert "was in float16 and this one is in float32" in parity(*command, "--baseline", "released.json").err
    assert "--precision full" in parity(*command, *ROUNDED, "--baseline", "released.json", status=2).err


def test_where_it_cannot_be_had_it_is_refused(parity, models, server, monkeypatch):
    assert "its own precision" in parity("evaluate", server.url, *QUICK, *ROUNDED, status=2).err
    command = ["evaluate", models.tied, *QUICK]
    assert "Did you mean 'bf16-mixed'" in parity(*command, "--precision", "bf16mixed", status=2).err
    assert "for a model in float32" in parity(*command, *ROUNDED, "--dtype", "bfloat16", status=2).err
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    assert "This CPU has no bfloat16 instructions" in parity(*command, *ROUNDED, status=2).err


def test_a_sweep_does_not_take_one_precisions_results_for_the_others():
    full, rounded = (Cell(as_plain(compose(more))).evaluation() for more in ([], ["evaluation.precision=bf16-mixed"]))
    assert Evaluation(full).identity() != Evaluation(rounded).identity()
