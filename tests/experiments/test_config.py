from dataclasses import replace
from pathlib import Path

import pytest
from support import ROOT

from pronoun_parity import ParityError
from pronoun_parity.experiments.cell import Cell
from pronoun_parity.experiments.config import TRAIN, as_plain, compose
from pronoun_parity.experiments.sweep import Study
from pronoun_parity.reporting.page import paper
from pronoun_parity.training.settings import ADAPT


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
    settings = own.training()
    assert (settings.learning_rate, settings.output_learning_rate, settings.centre_new_rows) == (rate, None, False)
    assert (settings.batch_size, settings.accumulation, settings.window) == (256, 2, 256)
    assert (settings.epochs, settings.patience, settings.max_tokens) == (5, 2, None)
    assert (settings.declarations, settings.family_loss) == (0, 0)
    assert (own.corpus().source, own.evaluation().benchmark) == ("wikibio", "misgendered,ptp-additions")
    assert replace(settings, devices=8).batch_size == 256


def test_rows_is_the_recipe_of_adapt():
    assert cell("regime=rows").training() == cell("regime=rows", "max_tokens=null").training() == ADAPT
    assert [cell("regime=rows", *more).axes["tokenizer"] for more in ([], ["tokenizer=orig"])] == ["ptp-b", "orig"]


def test_a_project_need_not_have_every_key():
    Path("params.yaml").write_text("pronouns: fae\ntraining:\n  epochs: 3\n")
    own = cell()
    assert (own.pronouns, own.training().epochs, own.training().window) == ("fae", 3, 256)


def test_the_papers_grid_is_its_tables():
    listing = Study(TRAIN, Cell, lambda one, _: one.axes)
    cells = listing.run(["experiment=paper"], multirun=True)
    assert sorted((c["model"], c["split"], c["tokenizer"], c["regime"]) for c in cells) == sorted(paper.results())
    assert len(cells) == 5 * 6 + 3 * 6 + 4
    assert len(listing.run(["experiment=paper", "tokenizer=orig,ptp"], multirun=True)) == 2
    assert len(listing.run(["experiment=paper"], multirun=False)) == 1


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
        ("regime=none regime.micro_batch_size=2", "is a setting only of regime=full, regime=lexical, regime=rows"),
        ("tokeniser=ptp", "Did you mean 'tokenizer'"),
        ("trainer.strategy=fsdb", "Did you mean 'fsdp'"),
        ("max_tokens=lots", "must be of the type"),
        ("regime=full,lexical", "-m"),
        ("rows", "KEY=VALUE"),
    ],
)
def test_mistakes(override, message):
    with pytest.raises(ParityError, match=message):
        cell(*override.split()).training()
