import numpy as np
import pytest
from support import public_data

from pronoun_parity import ParityError
from pronoun_parity.embeddings.debias import GenderLists, gender_direction, gender_lists, hard_debias
from pronoun_parity.embeddings.files import read_vectors
from pronoun_parity.embeddings.vectors import Vectors, unit
from pronoun_parity.embeddings.weat import weat
from pronoun_parity.embeddings.word_sets import published_tests


@pytest.mark.parametrize("sign", [1, -1])
def test_each_pair_is_centred_on_its_own_mean_and_she_is_positive(sign):
    rows = np.array([[sign, 0.1, 5], [-sign, -0.1, 5], [sign, -0.1, -5], [-sign, 0.1, -5]])
    vectors = Vectors(["she", "he", "woman", "man"], rows)
    direction = gender_direction(vectors, [("she", "he"), ("woman", "man"), ("absent", "he")])
    assert direction == pytest.approx([sign, 0, 0], abs=1e-9)


@pytest.mark.parametrize("name", ["builtin", "published"])
def test_neutral_words_are_at_zero_and_each_pair_is_equidistant_from_them(name):
    if name == "published":
        public_data("debiaswe")
    lists, neutral = gender_lists(name), [f"word{number}" for number in range(50)]
    listed = [*lists.specific, *(word for pair in (*lists.definitional, *lists.equalise) for word in pair)]
    words = [*neutral, *dict.fromkeys(word.lower() for word in listed)]
    before = Vectors(words, np.random.default_rng(0).normal(size=(len(words), 20)).astype(np.float32))
    after, direction = hard_debias(before, lists), gender_direction(before, lists.definitional)

    assert np.abs(unit(before[neutral]) @ direction).max() > 0.1
    assert after[neutral] @ direction == pytest.approx(0, abs=1e-6)
    assert np.linalg.norm(after.matrix, axis=1) == pytest.approx(1, abs=1e-6)
    for pair in lists.equalise:
        one, other = after[pair]
        assert np.linalg.norm(after[neutral] - one, axis=1) == pytest.approx(
            np.linalg.norm(after[neutral] - other, axis=1), abs=1e-6
        )
        assert np.sign((one - other) @ direction) == np.sign(np.subtract(*unit(before[pair])) @ direction) != 0
    assert after["actress",] == pytest.approx(unit(before["actress",]), abs=1e-6)


def test_real_vectors_lose_their_association_and_rounding_is_not_reported_as_an_effect():
    before = read_vectors(public_data("weat") / "google-news-subset.txt")
    after = hard_debias(before, gender_lists("builtin"))
    assert np.subtract(*after["she", "he"]) @ np.subtract(*before["she", "he"]) > 0
    for name in ("W7", "W8", "W6-paper"):
        result = weat(*(after[one.words] for one in published_tests()[name].sets))
        assert (result.statistic, result.effect_size, result.p_value) == (pytest.approx(0, abs=1e-5), None, 1)


def test_no_pair_is_an_error():
    with pytest.raises(ParityError, match="no gender direction"):
        hard_debias(Vectors(["a", "she"], np.eye(2)), GenderLists([("she", "he")], [], []))
