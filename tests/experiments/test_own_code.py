"""A tokenizer and a regime that a user's own conf/ names by `_target_`."""

import sys
from pathlib import Path

import pytest
from safetensors.torch import load_file
from transformers import AutoTokenizer

OWN = """
import copy
import torch
from pronoun_parity.tokenization.variants import TokenizerVariant
from pronoun_parity.training.regimes import Regime


class Quarters(TokenizerVariant):
    has_random_rows = False

    def set_rows(self, model, base, tokenizer, families, new_tokens):
        with torch.no_grad():
            model.get_input_embeddings().weight[sorted(new_tokens)] = 0.25


class Added(Quarters):
    def tokenizer(self, base, families):
        tokenizer = copy.deepcopy(base)
        tokenizer.add_tokens(["xirself"])
        return tokenizer


class Norms(Regime):
    def __init__(self, context):
        super().__init__(context)
        self.model.base_model.final_layer_norm.requires_grad_(True)
"""


@pytest.fixture
def project(parity, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    parity("init", ".")
    Path("my_methods.py").write_text(OWN)
    Path("conf/tokenizer/quarters.yaml").write_text("name: quarters\n_target_: my_methods.Quarters\n")
    regime = "defaults: [_windows@_here_, _self_]\nname: norms\n_target_: my_methods.Norms\nlearning_rate: 0.01\n"
    Path("conf/regime/norms.yaml").write_text(regime)
    yield
    sys.modules.pop("my_methods", None)


def test_both_are_used_and_an_edit_to_their_module_runs_the_cell_again(parity, project, quick, models, runs):
    command = ["train", *quick, "tokenizer=quarters", "regime=norms"]
    assert "untied_quarters_norms_split10_seed0" in parity(*command).out
    folder = Path(runs()[0].data.tags["checkpoint"])
    old, new = (load_file(place / "model.safetensors") for place in (models.untied, folder))
    (token,) = AutoTokenizer.from_pretrained(folder).encode(" xirself")
    assert new["gpt_neox.embed_in.weight"][token].unique().tolist() == [0.25]
    changed = {name for name in old if "layers" in name or "norm" in name if not old[name].equal(new[name])}
    assert changed == {"gpt_neox.final_layer_norm.weight", "gpt_neox.final_layer_norm.bias"}

    assert "already finished" in parity(*command).err
    Path("my_methods.py").write_text(OWN + "# edited\n")
    assert "already finished" not in parity(*command).err and len(runs()) == 2


@pytest.mark.parametrize(
    ("target", "message"), [("my_methods.Absent", "Cannot import"), ("my_methods.Norms", "subclass")]
)
def test_a_wrong_target_is_named(parity, project, quick, target, message):
    error = parity("train", *quick, "tokenizer=quarters", f"tokenizer._target_={target}", status=2).err
    assert message in error and target in error


def test_a_variant_may_add_plain_tokens(parity, project, quick, runs):
    parity("train", *quick, "tokenizer=quarters", "tokenizer._target_=my_methods.Added", "regime=none")
    assert AutoTokenizer.from_pretrained(runs()[0].data.tags["checkpoint"]).tokenize("xirself") == ["xirself"]
