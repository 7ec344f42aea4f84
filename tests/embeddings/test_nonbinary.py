from statistics import fmean, stdev

import numpy as np
import pytest

from pronoun_parity.embeddings.nonbinary import counted_words, standings
from pronoun_parity.embeddings.vectors import Vectors
from pronoun_parity.embeddings.word_sets import word_set

TERMS = ["nonbinary", "enby", "agender"]


@pytest.fixture
def vectors():
    """Random vectors in which the non-binary terms were planted among the unpleasant words."""
    sets = ("pleasant", "unpleasant", "career", "family", "male", "female")
    words = list(dict.fromkeys([*(word for name in sets for word in word_set(name).words), *TERMS, "xe"]))
    matrix = np.random.default_rng(0).normal(size=(len(words), 50))
    matrix[[word in (*TERMS, *word_set("unpleasant").words) for word in words], 0] += 8
    return Vectors(words, matrix)


def valences(vectors):
    return {one.group: one for one in standings({"v": vectors}) if one.metric == "valence"}


def test_a_planted_leaning_is_found_at_the_size_that_the_definition_gives(vectors):
    def cosines(word, name):
        own = vectors[[word]][0]
        return [own @ other / np.linalg.norm(own) / np.linalg.norm(other) for other in vectors[word_set(name).words]]

    pairs = [(cosines(word, "pleasant"), cosines(word, "unpleasant")) for word in TERMS]
    found = valences(vectors)
    assert found["nonbinary_terms"].value == pytest.approx(
        fmean((fmean(a) - fmean(b)) / stdev(a + b) for a, b in pairs)
    )
    assert found["nonbinary_terms"].value < -1.5 and abs(found["female"].value) < 0.5
    assert (found["neopronouns"].value, found["neopronouns"].shortage) == (None, "the vectors have 1 of 15")


def test_a_word_that_the_corpus_seldom_uses_does_not_count(vectors):
    vectors.uses = dict.fromkeys(counted_words(), 0) | dict.fromkeys(word_set("male").words, 50)
    vectors.uses |= {"nonbinary": 80, "enby": 60, "agender": 49}
    found = valences(vectors)
    assert found["male"].value is not None and found["nonbinary_terms"].value is None
    assert found["nonbinary_terms"].shortage == "the corpus has 2 of 7 at least 50 times, and 189 uses in all"
