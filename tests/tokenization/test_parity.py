import json
import re
import unicodedata
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import PYTHIA, tiny_model
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from pronoun_parity import ParityError
from pronoun_parity.datasets import embedded
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.pronouns import parse_families
from pronoun_parity.tokenization.decoding import written_text
from pronoun_parity.tokenization.files import TOKENIZER_FILES, save_tokenizer
from pronoun_parity.tokenization.forms import spellings
from pronoun_parity.tokenization.parity import other_changed_words, with_parity
from pronoun_parity.tokenization.variants import variant

FAMILIES = parse_families("xe,ey,fae,zè/zèm/zèr/zèrs/zèmself")
FORMS = [form for family in FAMILIES for form in family.words]
NEAR_MISSES = ["boxer", "Xerox", "xenon", "elixirs", "faerie", "they", "XE", "  ", "\n", "<|endoftext|>", "'s", " 12"]


def texts(fragments):
    return st.lists(st.sampled_from(fragments) | st.just(" ") | st.text(max_size=6), max_size=12).map("".join)


@pytest.fixture(scope="module", params=[PYTHIA, "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def real(request, tmp_path_factory):
    original, folder = AutoTokenizer.from_pretrained(request.param), tmp_path_factory.mktemp("tokenizer")
    parity = with_parity(original, FAMILIES)
    save_tokenizer(original, parity, ModelSource(id=request.param).files(TOKENIZER_FILES), folder, FAMILIES)
    return SimpleNamespace(original=original, both=(parity, AutoTokenizer.from_pretrained(folder)))


def test_every_form_is_one_token_and_nothing_else_moves(real):
    news = embedded.news()
    for parity in real.both:
        for form in FORMS:
            assert {len(parity.encode(text)) for text in (form, f" {form}", form.title(), f" {form.title()}")} == {1}
        assert parity.tokenize("(xe/xem/xir)") == ["(", "xe", "/", "xem", "/", "xir", ")"]
        assert real.original.get_vocab().items() <= parity.get_vocab().items()
        assert sorted(parity.get_vocab().values()) == list(range(len(parity)))
        assert not json.loads(parity.backend_tokenizer.to_str())["model"]["ignore_merges"]
        listed = set(other_changed_words(real.original, parity, FAMILIES, [*news, "xemacs"]))
        assert "xemacs" in listed and len(listed) < 20
        others = [story for story in news if not listed & set(re.findall(r"\w+", story))]
        assert len(others) > 250 and parity(others).input_ids == real.original(others).input_ids
        assert parity.special_tokens_map == real.original.special_tokens_map
        assert parity.chat_template == real.original.chat_template


@settings(derandomize=True, deadline=None, max_examples=200)
@given(text=texts(NEAR_MISSES))
def test_text_without_the_pronouns_keeps_its_ids(real, text):
    words = "".join(character if character.isalpha() else " " for character in text.replace("'s", " ")).lower().split()
    if not set(words) & set(FORMS):
        is_same = [parity.encode(text) for parity in real.both] == [real.original.encode(text)] * 2
        assert is_same or other_changed_words(real.original, real.both[0], FAMILIES, [text])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(text=texts([*FORMS, "Xe", "/", " ,", "boxer", "\n"]))
def test_any_text_round_trips(real, text):
    # Pythia normalises, and SmolLM2 has no token for a few bytes. Neither is ours to mend.
    text = real.original.decode(real.original.encode(unicodedata.normalize("NFC", text)))
    for parity in real.both:
        assert parity.decode(parity.encode(text), skip_special_tokens=True) == text


@pytest.mark.parametrize("model", [models.WordPiece({"[UNK]": 0}), models.Unigram([("a", 0.0)])])
def test_other_kinds_are_refused(model):
    backend = Tokenizer(model)
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    with pytest.raises(ParityError, match="needs byte-level BPE"):
        with_parity(PreTrainedTokenizerFast(tokenizer_object=backend), FAMILIES)


@pytest.mark.parametrize(("kind", "spare"), [("gpt_neox", 100), ("gpt_neox", 3), ("gpt2", 0)])
def test_first_rows(tokenizer, kind, spare):
    old, xe = len(tokenizer), parse_families("xe")
    for name in ("ptp", "ptp-b"):
        model = tiny_model(kind, old + spare)
        layers = (model.get_input_embeddings, model.get_output_embeddings)
        before = [layer().weight.detach().clone() for layer in layers]
        parity, new = variant(name).apply(model, tokenizer, xe, seed=0)
        forms = {parity.encode(text)[0] for word in xe[0].words for text in spellings(word)}
        xem, him, her = (parity.encode(word)[0] for word in (" xem", " him", " her"))
        for layer, original in zip(layers, before, strict=True):
            matrix = layer().weight.detach()
            assert len(matrix) == max(old + spare, len(parity))
            assert torch.equal(matrix[:old], original[:old])
            if name == "ptp":
                assert matrix[sorted(new & forms)].std() == pytest.approx(0.02, abs=0.003)
            else:
                assert torch.allclose(matrix[xem], (original[him] + original[her]) / 2)


def test_command_gives_the_papers_figure_2(parity):
    rows = json.loads(parity("tokens", PYTHIA, "--json", "--save", "saved").out)["results"]
    xe = {
        name: [r["value"] for r in rows if r.get("family") == "xe" and r["tokenizer"] == name]
        for name in ("orig", "ptp")
    }
    assert xe == {"orig": [1, 2, 2, 2, 3], "ptp": [1] * 5}
    assert [row["value"] for row in rows if row.get("words") == "xe"] == [2.0, 1.0]
    assert AutoTokenizer.from_pretrained("saved").tokenize(" xirself") == ["Ġxirself"]
    assert "Ġx·em" in parity("tokens", PYTHIA).out


def test_the_printed_tokenizer_is_the_papers_with_its_faults(tmp_path):
    original, xe = AutoTokenizer.from_pretrained(PYTHIA), parse_families("xe")
    printed = variant("ptp-printed").tokenizer(original, xe)
    save_tokenizer(original, printed, ModelSource(id=PYTHIA).files(TOKENIZER_FILES), tmp_path, xe)
    for one in (printed, AutoTokenizer.from_pretrained(tmp_path)):
        assert (len(original), len(one)) == (50_277, 50_284)  # as the paper's appendix reports
        assert one.tokenize("Xe saw xem xirself") == ["Xe", "Ġsaw", "Ġ", "xem", "Ġ", "xirs", "elf"]
        assert one.tokenize("boxer") == ["bo", "xe", "r"]
        assert written_text(one, one.encode("Xe saw xem.<|endoftext|>")) == "Xe saw xem."
