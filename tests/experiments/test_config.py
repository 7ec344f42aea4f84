from pathlib import Path
from types import SimpleNamespace

import pytest
from recipes import ADAPT
from support import ROOT

from pronoun_parity import ParityError
from pronoun_parity.experiments.cell import Cell
from pronoun_parity.experiments.config import TRAIN, as_plain, compose
from pronoun_parity.experiments.sweep import Study
from pronoun_parity.reporting.page import paper


def cell(*overrides):
    return Cell(as_plain(compose(overrides)))


@pytest.mark.parametrize("option", [f"{p.parent.name}={p.stem}" for p in sorted(ROOT.glob("conf/*/[!_]*.yaml"))])
def test_every_option_composes_and_builds(option):
    built = cell(option)
    assert built.training().regime == built.axes["regime"]
    assert built.base().id.startswith("EleutherAI/pythia")
    assert built.evaluation().pronouns == built.augmentation().pronouns == "xe"
    assert built.corpus().source == built.axes["corpus"]


@pytest.mark.parametrize(("regime", "rate"), [("full", 1e-4), ("lexical", 1e-3)])
def test_the_papers_settings(regime, rate):
    own = cell("experiment=paper", f"regime={regime}")
    settings = SimpleNamespace(**own.training().flat())
    assert (settings.learning_rate, settings.output_learning_rate, settings.centre_new_rows) == (rate, None, False)
    assert (settings.batch_size, own.training().accumulation, settings.window) == (256, 2, 256)
    assert (settings.epochs, settings.patience, settings.max_tokens) == (5, 2, None)
    assert (settings.declarations, settings.family_loss) == (0, 0)
    assert (own.corpus().source, own.evaluation().benchmark) == ("wikibio", "misgendered,own-additions")
    assert own.training().changed(devices=8).accumulation == 1


def test_rows_is_the_recipe_of_adapt():
    assert cell("regime=rows").training() == cell("regime=rows", "max_tokens=null").training() == ADAPT
    assert [cell("regime=rows", *more).axes["tokenizer"] for more in ([], ["tokenizer=orig"])] == ["ptp-b", "orig"]


def test_lora_keeps_its_own_budget_when_that_is_lifted():
    assert cell("regime=lora", "max_tokens=null").training() == cell("regime=lora").training()


def test_a_project_need_not_have_every_key():
    Path("params.yaml").write_text("pronouns: fae\ntraining:\n  epochs: 3\n")
    own = cell()
    assert (own.pronouns, own.training().schedule.epochs, own.training().data.window) == ("fae", 3, 256)


def test_the_papers_grid_is_its_tables():
    listing = Study(TRAIN, Cell, lambda one, _: one.axes)
    cells = listing.run(["experiment=paper"], multirun=True)
    assert sorted((c["model"], c["split"], c["tokenizer"], c["regime"]) for c in cells) == sorted(paper.results())
    assert len(cells) == 5 * 6 + 3 * 6 + 4
    assert len(listing.run(["experiment=paper", "tokenizer=orig,ptp"], multirun=True)) == 4 + 5 * 4 + 3 * 4
    assert len(listing.run(["experiment=paper"], multirun=False)) == 1


def test_the_small_studys_cells_differ_only_in_their_axes():
    listing = Study(TRAIN, Cell, lambda one, _: {"tokens": one.config["max_tokens"], "corpus": one.axes["corpus"]})
    cells = listing.run(["experiment=paper-small", "corpus=gap"], multirun=True)
    trained = "orig_lexical ptp_lexical ptp-b_lexical orig_full ptp_full".split()
    expected = ["orig_none_seed0", *(f"{one}_split50_seed0" for one in trained)]
    expected += [f"{one}_split50_seed1" for one in trained[:2]]
    assert [one["name"].removeprefix("pythia-70m_") for one in cells] == expected
    assert all(one["tokens"] >= 1e6 and one["corpus"] == "gap" for one in cells)
    (rows,) = listing.run(["experiment=new-rows"], multirun=True)
    assert rows["name"] == "pythia-70m_ptp_new_rows_split50_seed0" and rows["tokens"] > 3e6


def test_any_model_corpus_split_and_family():
    own = cell(
        "model=org/some_model.v2", "corpus=my texts/a.jsonl", "split=15", "pronouns=[xe,ne/nem/nir/nirs/nemself]"
    )
    assert (own.base().id, own.corpus().source) == ("org/some_model.v2", "my texts/a.jsonl")
    assert (own.name, own.pronouns) == ("some_model.v2_ptp_lexical_split15_seed0", "xe,ne/nem/nir/nirs/nemself")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("regime=lexicl", "Did you mean 'lexical'"),
        ("model=pythia-70", "Did you mean 'pythia-70m'"),
        ("max_token=5", "Did you mean 'max_tokens'"),
        ("learning_rate=1", "Did you mean 'regime.learning_rate'"),
        ("regime=rows regime.rows.ancor=3", "Did you mean 'regime.rows.anchor'"),
        ("corpus=mix corpus.word=5", "Did you mean 'corpus.words'"),
        (
            "regime=none regime.micro_batch_size=2",
            "is a setting only of regime=full, regime=lexical, regime=lora, regime=new_rows, regime=rows",
        ),
        ("tokeniser=ptp", "Did you mean 'tokenizer'"),
        ("trainer.strategy=fsdb", "Did you mean 'fsdp'"),
        ("max_tokens=lots", "must be of the type"),
        ("regime=full,lexical", "-m"),
        ("+learning_rate=1e-5", "Did you mean 'regime.learning_rate'"),
        ("+model.dtype=float16", "Unknown setting 'model.dtype'"),
        ("+regime.rate=1", "Unknown setting 'rate'"),
        ("training.weight_decay=-1", "must be at least 0"),
        ("corpus=missing,file.txt", "corpus has a comma"),
        ("rows", "KEY=VALUE"),
    ],
)
def test_mistakes(override, message):
    with pytest.raises(ParityError, match=message):
        cell(*override.split()).training()


def test_a_file_may_have_any_name_and_an_added_key_may_feed_another():
    Path("notes (v2), final.txt").touch()
    assert cell("corpus=notes (v2), final.txt").corpus().source == "notes (v2), final.txt"
    assert cell("+rate=0.5", "regime.learning_rate=${rate}").training().learning.learning_rate == 0.5


def test_a_command_names_its_own_key(parity):
    assert "training.weight_decay must be" in parity("train", "training.weight_decay=-1", status=2).err


def test_a_regime_is_one_file_and_one_yaml(parity, quick, runs, monkeypatch, tmp_path):
    from pronoun_parity.training import regimes

    parity("init", ".")
    Path("conf/regime/biases.yaml").write_text("defaults: [_windows@_here_, _self_]\nname: biases\n")
    Path("biases.py").write_text(
        "from pronoun_parity.training.regimes._base import Regime\n"
        "class REGIME(Regime):\n"
        "    def __init__(self, start):\n"
        "        super().__init__(start)\n"
        "        self.model.base_model.final_layer_norm.bias.requires_grad_(True)\n"
    )
    monkeypatch.setattr(regimes, "__path__", [*regimes.__path__, str(tmp_path)])
    parity("train", *quick, "regime=biases")
    assert runs()[0].data.metrics["trained_parameters"] == 32


@pytest.mark.parametrize(
    ("chosen", "wanted"),
    [
        ({"model": "a"}, ["model=a regime=none", "model=a regime=full,lexical"]),
        ({"model": "b", "regime": "none"}, ["model=b regime=none"]),
        ({"split": "10"}, ["model=a,b regime=none split=10", "model=a regime=full,lexical split=10"]),
        ({"model": "another"}, [""]),
    ],
)
def test_a_choice_on_the_command_line_filters_the_grid(chosen, wanted):
    from pronoun_parity.experiments.sweep import filtered_grid

    grid = [["model=a,b", "regime=none"], ["model=a", "regime=full,lexical"]]
    assert [" ".join(line) for line in filtered_grid(grid, chosen)] == wanted


def test_a_rate_of_zero_is_zero_and_a_cpu_refuses_half_precision():
    from pronoun_parity.training.fit import precision_for

    zeros = ["regime.output_learning_rate=0", "regime.pronoun_output_learning_rate=0"]
    settings = Cell(as_plain(compose([*zeros, "trainer=cpu", "trainer.precision=16-mixed"]))).training()
    assert (settings.learning.output_rate, settings.learning.pronoun_output_rate) == (0, 0)
    with pytest.raises(ParityError, match="needs a GPU"):
        precision_for(settings, "float16")


def test_a_seed_or_a_protocol_on_the_command_line_takes_the_place_of_the_grids(tmp_path):
    from pronoun_parity.experiments.sweep import Study

    study = Study("config", Cell, lambda cell, _: {"protocol": cell.evaluation().protocol})
    outcomes = study.run(
        ["experiment=protocols", "tokenizer=ptp-b", "seed=5", "evaluation.protocol=paper"], multirun=True
    )
    assert [(one["name"], one["protocol"]) for one in outcomes] == [("pythia-70m_ptp-b_lexical_split50_seed5", "paper")]
