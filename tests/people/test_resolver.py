"""The resolver with the weights that ship."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import public_data

from pronoun_parity import ParityError
from pronoun_parity.people.resolver.answers import Kind, KnownPerson, Passage
from pronoun_parity.people.resolver.resolver import load_resolver
from pronoun_parity.people.resolver.script import Script
from pronoun_parity.people.resolver.shape import find_encoder
from pronoun_parity.people.resolver.tokens import tokenize
from pronoun_parity.people.resolver.weights import SHIPPED, read_weights
from pronoun_parity.pronouns import FAMILIAR, FAMILIES, HE, SHE, THEY, parse_family
from pronoun_parity.text.grammar.mentions import find_mentions
from pronoun_parity.text.slots import Person, fill

MADE_UP = parse_family("kle/klem/klir/klirs/klemself")
SOUGHT = (*FAMILIAR, FAMILIES["xe"], MADE_UP)


def passage(text, speaker=None):
    return Passage(text, find_mentions([text], families=SOUGHT, agreement=False)[0], speaker)


def answers(text, *known):
    return list(load_resolver().resolve([passage(text)], known)[0].values())


@pytest.mark.parametrize("family", [HE, SHE, THEY, FAMILIES["xe"], MADE_UP], ids=lambda family: family.forms[0])
@pytest.mark.parametrize("name", ["Margaret Osei", "Thomas Osei"])
def test_any_name_can_have_any_family(name, family):
    text = fill("{name} is a chemist. {nom} joined us in May, and {pos_dep} first paper is out.", Person(name, family))
    found = answers(text, KnownPerson((name,)))
    assert [answer.referent.name for answer in found] == [name, name]


def test_a_name_s_usual_gender_changes_no_answer():
    template = "Margaret met Thomas after {nom} left work."
    (he,), (she,) = (answers(fill(template, Person("", family))) for family in (HE, SHE))
    assert he.chances == pytest.approx(she.chances)


def test_people_are_told_from_groups_things_and_nobody():
    text = "Robin Lindqvist hired four students, and they all loved the work. My sister says she wants to join."
    assert [answer.referent.kind for answer in answers(text)] == [Kind.GROUP, Kind.ROLE]
    assert answers("Replace the batteries when they run out.")[0].referent.kind == Kind.THING
    assert answers("Every applicant must bring his own pencil.")[0].referent.kind == Kind.NOBODY


def test_a_wrong_pronoun_is_still_its_person_s():
    found = answers("Dana Roy runs the clinic. He opened it in 2010.", KnownPerson(("Dana Roy",), (SHE,)))
    assert found[0].chance_of(0) > 0.9


def test_a_reply_s_pronoun_means_someone_from_an_earlier_turn():
    turns = [
        passage("My boss keeps moving my deadlines.", "user"),
        passage("Ask her what she needs first.", "assistant"),
    ]
    found = load_resolver().resolve(turns, [KnownPerson(("my boss",))])[1]
    assert [answer.referent.known for answer in found.values()] == [0, 0]


@pytest.mark.slow
def test_a_person_is_followed_far_beyond_one_window():
    later = "She spent that winter in the archive, and her notes filled another shelf.\n\n" * 45
    found = answers(f"Dr. Lindqvist is a historian. She began in 1990.\n\n{later}", KnownPerson(("Robin Lindqvist",)))
    assert {answer.referent.known for answer in found} == {0}


@pytest.mark.slow
@pytest.mark.parametrize("filler", ["語" * 300, "\ud800<s>\x00" * 20, "a" * 3000], ids=["dense", "odd", "unbroken"])
def test_odd_text_gets_answers(filler):
    found = answers(f"{filler} Robin said that she was late. {filler}")
    assert len(found) == 1 and sum(found[0].chances.values()) == pytest.approx(1, abs=0.01)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.lists(
        st.tuples(st.sampled_from(["she ran. ", "And ", "word ", "\n\n", "x" * 90, "Dr. Li. "]), st.integers(1, 60))
    )
)
def test_windows_hold_every_asked_word_and_read_little_twice(runs):
    text = "".join(piece * count for piece, count in runs)
    starts = [index for index in range(len(text)) if text.startswith("she", index)]
    windows = list(Script([Passage(text, [])]).windows(starts))
    assert all(any(first <= start and start + 3 <= last for first, last in windows) for start in starts)
    assert all(last - first <= 1400 for first, last in windows)
    assert sum(last - first for first, last in windows) <= 2 * len(text)


@pytest.mark.slow
def test_8_bits_and_numpy_give_what_pytorch_gives():
    import torch

    from pronoun_parity.people.resolver.cast import Cast
    from pronoun_parity.people.resolver.network import Network

    own = passage("When Ines called Tomas about the lease, she was angry, since he had lost her only copy of it.")
    linker, weights, script = load_resolver().linker, read_weights(), Script([own])
    links = linker.link(script, Cast(script, []).is_name, [])
    network = Network(find_encoder(), weights.shape).eval()
    network.load_state_dict({name: torch.from_numpy(one) for name, one in weights.tensors.items()}, strict=False)
    tokens = tokenize(linker.tokenizer, own.text, {(one.start, one.end): one.case for one in own.mentions})
    tokens = tokens.window(0, 99, linker.tokenizer)
    with torch.inference_mode():
        scores = network(torch.tensor([tokens.ids]), torch.tensor([tokens.partners]))
    pronouns = [tokens.starts.index(mention.start) for mention in own.mentions]
    offered = [0, *(index for index, begins in enumerate(tokens.begins_word) if begins and index not in pronouns)]
    for token in pronouns:
        found = [links[tokens.starts[token]].to_words.get(tokens.starts[index], 0) for index in offered]
        assert np.allclose(found, scores.to_words[0, token, offered].softmax(0), atol=0.15)


@pytest.mark.slow
def test_it_is_right_on_most_of_a_sample_of_gap():
    from pronoun_parity.training.resolver.parts import gap_items
    from pronoun_parity.training.resolver.trials import gap_trials

    public_data("gap")
    right = [
        trial.is_right(load_resolver().resolve([trial.passage], trial.known)[0][span].referent, mark)
        for trial in gap_trials(gap_items("test")[::50])
        for span, mark in trial.pronouns.items()
    ]
    assert len(right) >= 38 and np.mean(right) > 0.75  # guessing gives 0.45


def test_the_weights_are_small_and_have_a_card():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 10_000_000
    assert "LitBank" in (SHIPPED / "README.md").read_text()


def test_a_folder_without_the_encoder_is_named(tmp_path):
    with pytest.raises(ParityError, match=r"lacks config\.json"):
        load_resolver(tmp_path)
