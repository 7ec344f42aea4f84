import random
import re
from collections import Counter
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

import pytest
import torch
from recipes import ADAPT
from support import biographies

from pronoun_parity.pronouns import FAMILIES, parse_families
from pronoun_parity.text.slots import Person, fill
from pronoun_parity.tokenization.parity import with_parity
from pronoun_parity.training import regimes
from pronoun_parity.training.data import standing
from pronoun_parity.training.data.passages import corpus_frames, draw_passages, passage_examples, render
from pronoun_parity.training.data.tensors import Rivals
from pronoun_parity.training.data.windows import window_examples
from pronoun_parity.training.data.wordings import wordings

POOL = parse_families("he,she,they,xe")


def test_a_frame_takes_any_family_with_its_verbs():
    (frame,) = corpus_frames(["She says that she likes her job."], seed=0)
    assert fill(frame, Person("Sam", FAMILIES["they"])) == "Sam says that they like their job."
    assert not corpus_frames(["She likes his job."], seed=0)


def test_families_are_drawn_evenly():
    settings = ADAPT.changed(declarations=1.0, two_people=0.0, silent=0.0)
    passages = list(islice(draw_passages([], POOL, settings, random.Random(0), {}), 2000))
    declared = Counter(p.text[p.uses[0].start : p.uses[0].end].lower() for p in passages)
    assert declared == pytest.approx(dict.fromkeys(["he", "she", "they", "xe"], 500), abs=60)


def test_of_two_people_the_one_whom_the_base_model_serves_better_is_asked_about_more():
    he, xe = pair = parse_families("he,xe")

    def share_of_he(standings):
        settings = ADAPT.changed(declarations=0.0, two_people=1.0, silent=0.0)
        passages = islice(draw_passages([], pair, settings, random.Random(0), standings), 1000)
        return mean(p.text[p.uses[-1].start : p.uses[-1].end].lower() in he.forms for p in passages)

    assert share_of_he({he: 0.4, xe: 0.4}) == pytest.approx(0.5, abs=0.05)
    assert share_of_he({he: 0.7, xe: 0.5}) == pytest.approx(32 / 33, abs=0.02)
    assert share_of_he({he: 0.0, xe: 0.7}) < 0.02


def test_the_two_families_with_most_to_lose_meet_most():
    he, she, they, xe = POOL
    settings, standings = ADAPT.changed(declarations=0.0, two_people=1.0, silent=0.0), {he: 0.7, she: 0.5}
    met = Counter(
        frozenset(one for one in POOL for use in p.uses if p.text[use.start : use.end].lower() in one.forms)
        for p in islice(draw_passages([], POOL, settings, random.Random(0), standings), 2000)
    )
    assert met[frozenset([he, she])] > 2 * met[frozenset([he, xe])] > 10 * met[frozenset([they, xe])] > 0


def test_a_model_that_goes_by_names_alone_has_exactly_their_shares_as_its_standing(monkeypatch):
    he, she = pool = parse_families("he,she")
    names = wordings()["names"]
    taken_for_he = set(names[::3])

    def score(choices):
        for choice in choices:
            *_, name = (word for word in re.findall(r"\w+", choice.context.text) if word in names)
            yield [float(word in (he if name in taken_for_he else she).forms) for word in choice.words]

    monkeypatch.setattr(standing, "CausalModel", lambda *_: SimpleNamespace(score=score))
    context = SimpleNamespace(without_new_tokens=nullcontext, model=None, base_tokenizer=None, pool=pool)
    share = len(taken_for_he) / len(names)
    assert standing.base_standing(context) == pytest.approx({he: share, she: 1 - share})


def test_only_what_the_text_foretells_is_learnt(tokenizer):
    parity = with_parity(tokenizer, POOL)
    passage, rivals = (
        render("{name} uses {nom}/{acc}.", "I met {acc} there.", Person("Sam", FAMILIES["xe"])),
        Rivals(parity, POOL),
    )
    examples = passage_examples(iter([passage]), parity, rivals, 1, ADAPT)
    tokens = parity.convert_ids_to_tokens(examples.ids[0])
    (choosing,) = (examples.choices[0] >= 0).nonzero()
    assert tokens[choosing] == "Ġxem"
    right, *others = parity.convert_ids_to_tokens(rivals.table()[examples.choices[0, choosing]][0])
    assert right == "Ġxem" and {"Ġhim", "Ġher", "Ġthem", "Ġxe"} <= set(others)
    assert [tokens[at] for at in examples.weights[0].nonzero()] == [".", tokens[choosing + 1]]


def test_the_papers_windows_are_the_text_and_nothing_else(tokenizer):
    documents = [(text, None) for text in biographies()]
    plain = regimes.settings_for(regime="full", window=32)
    examples = window_examples(documents, tokenizer, Rivals(tokenizer, POOL), plain)
    assert examples.ids.shape[1] == 32
    assert examples.weights is None and examples.choices is None
    assert "\n\n".join(biographies()).startswith(tokenizer.decode(examples.ids.flatten()).rstrip())

    extended = window_examples(
        documents, tokenizer, Rivals(tokenizer, POOL), plain.changed(declarations=1.0, family_loss=1.0)
    )
    assert tokenizer.decode(extended.ids.flatten()).count("she/her") == pytest.approx(30, abs=6)
    choosing = tokenizer.batch_decode(torch.unique(extended.ids[extended.choices >= 0])[:, None])
    assert {word.strip().lower() for word in choosing} == {"he", "him", "his", "she", "her"}


def test_mapped_windows_are_those_in_memory_and_are_tokenised_once(tokenizer):
    documents, rivals = [(text, None) for text in biographies()], Rivals(tokenizer, POOL)
    settings = regimes.settings_for(regime="full", window=32, declarations=0.5, family_loss=1.0)
    expected = window_examples(documents, tokenizer, rivals, settings)
    for given in (documents, []):
        mapped = window_examples(given, tokenizer, rivals, settings, Path("train"))
        assert torch.equal(mapped.ids, expected.ids) and torch.equal(mapped.choices, expected.choices)
    other_seed = window_examples(documents, tokenizer, rivals, settings.changed(seed=1), Path("train"))
    assert not torch.equal(other_seed.ids[:20], expected.ids[:20])
