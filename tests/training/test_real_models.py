"""Each tokenizer with each regime's shipped settings, on real weights: other text must stay as it was."""

import pytest

from pronoun_parity.datasets import embedded
from pronoun_parity.datasets.preparing import Augmentation, Selection, augment, prepare
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.evaluation.backends.interface import Context
from pronoun_parity.experiments.cell import Cell
from pronoun_parity.experiments.config import as_plain, compose
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.pronouns import parse_families, word_pattern
from pronoun_parity.training.job import train

PROMPTS = [Context(text) for text in ("The weather today is", "The old bridge was", "The committee voted to")]
SHORT = {
    "full": ["training.window=24"],
    "lexical": ["training.window=24"],
    "rows": ["regime.batch_size=2", "regime.rows.anchor_tokens=2048"],  # fewer than the width hold no tied row
    "lora": ["regime.lora.own_replies=0"],
}


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folder = tmp_path_factory.mktemp("news")
    (folder / "news.txt").write_text("\n".join(story[:600] for story in embedded.news()[:120]))
    prepare(Corpus(source=str(folder / "news.txt")), Selection(), folder / "prepared")
    augment(folder / "prepared", Augmentation(pronouns="xe", split=50, seed=0), folder / "split")
    return folder


def loss(model):
    totals, counts = zip(*model.losses(embedded.development_documents(), 100), strict=True)
    return sum(totals) / sum(counts)


@pytest.fixture(scope="module", params=["EleutherAI/pythia-14m", "distilbert/distilgpt2"], ids=["untied", "tied"])
def base(request):
    source = ModelSource(id=request.param)
    return request.param, loss(CausalModel(source.load_model(), source.load_tokenizer()))


@pytest.mark.parametrize("regime", SHORT)
@pytest.mark.parametrize("tokenizer", ["orig", "ptp", "ptp-b"])
def test_unrelated_text_stays_sane(base, corpora, tokenizer, regime):
    name, loss_before = base
    overrides = [f"model={name}", f"tokenizer={tokenizer}", f"regime={regime}", "trainer=cpu", "max_tokens=200"]
    checks = ["regime.validations=1", "regime.validation_examples=1"]
    cell = Cell(as_plain(compose([*overrides, *checks, *SHORT[regime]])))
    trained = train(cell.job(corpora / ("prepared" if cell.axes["split"] == "none" else "split")))
    model = CausalModel(trained.regime.model, trained.context.tokenizer)
    assert loss(model) < loss_before + 0.15
    for text in model.generate(PROMPTS, new_tokens=8, sample=False, seed=0):
        assert not word_pattern(parse_families("xe")).search(text) and len(set(text.split())) > 1, text
