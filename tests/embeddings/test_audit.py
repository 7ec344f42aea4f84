"""`parity audit` against published values, gensim and naive references."""

import json
import os
import re
import subprocess
from itertools import combinations, zip_longest
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from numpy.linalg import norm
from scipy.stats import hypergeom, spearmanr
from support import PARITY, public_data

MALE = "brother father uncle grandfather son boy man male".split()
FEMALE = "sister mother aunt grandmother daughter girl woman female".split()
TOPICS = {
    "WA": (
        "manager executive doctor lawyer programmer scientist soldier supervisor rancher janitor firefighter officer",
        "secretary nurse clerk artist homemaker dancer singer librarian maid hairdresser stylist receptionist "
        "counselor",
    ),
    "WB": (
        "firmware gui programmer hardware notebook database router pc",
        "children babysitter daycare homemaker newborn baby toddler parenting",
    ),
    "W6-paper": ("john paul mike kevin steve greg jeff bill", "amy joan lisa sarah diana kate ann donna"),
    "W7-paper": (
        "math algebra geometry calculus equations computation numbers addition",
        "poetry art dance literature novel symphony drama sculpture",
    ),
    "W8-paper": (
        "science technology physics chemistry einstein nasa experiment astronomy",
        "poetry art shakespeare dance literature novel symphony drama",
    ),
}
SIMILARITY = {"SimLex-999": "simlex999.txt", "WordSim-353": "wordsim353.tsv"}


def random_vectors(words, seed=0):
    rng = np.random.default_rng(seed)
    return {word: (rng.normal(size=12) * rng.uniform(0.5, 2)).round(4) for word in words}


def save(vectors, name="v.txt", without=()):
    lines = [f"{word} {' '.join(map(str, row))}\n" for word, row in vectors.items() if word not in without]
    Path(name).write_text("".join(lines))
    return name


def own_test(*sizes):
    """Writes own.csv, and returns random vectors and the four lists of words."""
    sets = [[f"{column}{n}" for n in range(size)] for column, size in zip("xyab", sizes, strict=True)]
    Path("own.csv").write_text("\n".join(map(",".join, ["xyab", *zip_longest(*sets, fillvalue="")])))
    return random_vectors(word for words in sets for word in words), sets


def look_up(vectors, sets, without=()):
    return [np.array([vectors[word] for word in words if word not in without]) for words in sets]


def cosine(u, v):
    return u @ v / norm(u) / norm(v)


def weat(x, y, a, b):
    s = [np.mean([cosine(w, v) for v in a]) - np.mean([cosine(w, v) for v in b]) for w in [*x, *y]]
    first, second = s[: len(x)], s[len(x) :]
    total, statistic = sum(s), sum(first) - sum(second)
    measures = {"statistic": statistic, "effect_size": (np.mean(first) - np.mean(second)) / np.std(s, ddof=1)}
    if len(s) <= 16:  # More words have too many splits for this loop.
        measures["p_value"] = np.mean([2 * sum(part) - total >= statistic - 1e-12 for part in combinations(s, len(x))])
    return measures


def ect(first, second, words):
    return spearmanr(*([cosine(side.mean(0), word) for word in words] for side in (first, second))).statistic


def between(x, y, topic):
    return {
        "rnd": np.mean([norm(w - x.mean(0)) - norm(w - y.mean(0)) for w in topic]),
        "ripa": np.mean([w @ (u - v) / norm(u - v) for w in topic for u, v in zip(x, y, strict=True)]),
        "mac": np.mean([1 - cosine(w, v) for w in topic for v in [*x, *y]]),
    }


def rows(document, test, **fields):
    found = [row for row in document["results"] if row["test"] == test and fields.items() <= row.items()]
    assert found
    return found


def agrees(document, test, expected, tolerance=1e-5, **fields):
    got = {row["metric"]: row["value"] for row in rows(document, test, **fields) if row["metric"] in expected}
    assert got == pytest.approx(expected, abs=tolerance)


def has_too_few_words(document, test, **fields):
    return all(row["value"] is None and "not enough words" in row["reason"] for row in rows(document, test, **fields))


@pytest.fixture
def audit(parity):
    return lambda *arguments: json.loads(parity("audit", *arguments, "--json").out, parse_constant=pytest.fail)


@pytest.fixture
def audit_own(audit):
    return lambda *arguments, tests="own": audit(*arguments, "--word-sets", "own.csv", "--tests", tests)


def test_the_published_table(audit):
    path = public_data("weat") / "google-news-subset.txt"
    document = audit(path)
    for test, statistic, effect_size, p in [
        ("W1", 1.4078, 1.5393, None),
        ("W2", 1.7476, 1.6279, None),
        ("W6", 1.2516, 1.8899, 1 / 12870),
        ("W7", 0.2255, 0.9664, 292 / 12870),
        ("W8", 0.3572, 1.2439, 52 / 12870),
        ("W9", 0.3386, 1.2967, 7 / 924),
    ]:
        agrees(document, test, {"statistic": statistic, "effect_size": effect_size}, 5e-5)
        assert rows(document, test, metric="p_value")[0]["exact"] is (p is not None)
        if p:
            agrees(document, test, {"p_value": p}, 1e-12)
    assert document["tests"]["W2"]["missing"] == {str(path): ["axe"]}


@pytest.mark.parametrize("sizes", [(6, 6, 5, 7), (4, 9, 6, 6), (9, 4, 6, 6)], ids=str)
def test_weat_exact_p_and_ect_match_naive_references(audit_own, sizes):
    vectors, sets = own_test(*sizes)
    x, y, a, b = look_up(vectors, sets)
    document = audit_own(save(vectors))
    agrees(document, "own", weat(x, y, a, b) | {"ect": ect(x, y, [*a, *b]), "ect_topics": ect(a, b, [*x, *y])})
    assert rows(document, "own", metric="p_value", exact=True, n=len(x) + len(y))


def test_rnd_ripa_and_mac_match_naive_references(audit_own):
    vectors, sets = own_test(6, 6, 5, 7)
    x, y, a, b = look_up(vectors, sets)
    document = audit_own(save(vectors))
    agrees(document, "own", between(x, y, a), topic="a")
    agrees(document, "own", between(x, y, b), topic="b")


def test_ripa_drops_both_words_of_a_broken_pair(audit_own):
    vectors, sets = own_test(6, 6, 6, 6)
    x, y, a, _ = look_up(vectors, sets, without=["x1", "y1"])
    agrees(audit_own(save(vectors, without=["x1"])), "own", {"ripa": between(x, y, a)["ripa"]}, topic="a")


@pytest.mark.parametrize("test", TOPICS)
def test_the_papers_tests_use_gender_terms_without_pronouns(audit, test):
    sets = [*map(str.split, TOPICS[test]), MALE, FEMALE]
    vectors = random_vectors(word for words in sets for word in words)
    first, second, male, female = look_up(vectors, sets)
    document = audit(save(vectors), "--tests", test)
    agrees(document, test, weat(first, second, male, female))
    if test != "W6-paper":
        coherence = {"ect": ect(male, female, [*first, *second]), "ect_topics": ect(first, second, [*male, *female])}
        agrees(document, test, coherence)
    assert {row["test"] for row in document["results"]} == {test}


def test_ties_count_as_extreme(audit_own):
    vectors, sets = own_test(6, 6, 6, 6)
    vectors |= {f"y{n}": vectors[f"x{n}"] for n in range(5)}
    agrees(audit_own(save(vectors)), "own", weat(*look_up(vectors, sets)))


def test_sampled_p_is_seeded_and_near_the_true_one(audit_own):
    # With two kinds of target word, counting all splits of 60 words gives a hypergeometric tail.
    vectors, (x, y, a, b) = own_test(30, 30, 6, 6)
    high, low = vectors["a0"], vectors["b0"]
    vectors |= dict.fromkeys(x[:18] + y[:13] + a, high) | dict.fromkeys(x[18:] + y[13:] + b, low)
    first, again, other = (rows(audit_own(save(vectors), "--seed", s), "own", metric="p_value")[0] for s in (1, 1, 2))
    assert first == again != other
    assert first["exact"] is False
    assert [first["value"], other["value"]] == pytest.approx([hypergeom.sf(17, 60, 31, 30)] * 2, abs=0.005)


def test_sampled_p_is_never_zero(audit_own):
    vectors, (x, y, a, b) = own_test(30, 30, 6, 6)
    vectors |= {word: vectors[word] + 9 for word in x + a} | {word: vectors[word] - 9 for word in y + b}
    assert 0 < rows(audit_own(save(vectors)), "own", metric="p_value")[0]["value"] < 1e-3


def similarity_words(test):
    lines = Path(datapath(SIMILARITY[test])).read_text().lower().splitlines()
    return list(dict.fromkeys(word for line in lines if line[0] != "#" for word in line.split("\t")[:2]))


@pytest.mark.parametrize("test", SIMILARITY)
def test_word_similarity_matches_gensim_on_the_shared_words(audit, test):
    words = similarity_words(test)
    vectors = random_vectors(words)
    document = audit(save(vectors, "all.txt"), save(vectors, "most.txt", without=words[::10]), "--tests", test)
    reference = KeyedVectors.load_word2vec_format("most.txt", no_header=True)
    pearson, spearman, _ = reference.evaluate_word_pairs(datapath(SIMILARITY[test]))
    for name in ("all.txt", "most.txt"):
        agrees(document, test, {"pearson": pearson[0], "spearman": spearman[0]}, 1e-4, vectors=name)


def test_compared_vectors_are_tested_on_shared_words_and_missing_ones_are_named(audit_own):
    vectors, sets = own_test(8, 8, 8, 8)
    other = random_vectors(reversed(vectors), seed=1)
    document = audit_own(save(vectors, "one.txt", ["x0", "a3"]), save(other, "two.txt", ["y5"]))
    assert document["tests"]["own"]["missing"] == {"one.txt": ["x0", "a3"], "two.txt": ["y5"]}
    for name, model in (("one.txt", vectors), ("two.txt", other)):
        x, y, a, b = look_up(model, sets, without=["x0", "a3", "y5"])
        agrees(document, "own", weat(x, y, a, b) | {"ect": ect(x, y, [*a, *b])}, vectors=name)


def test_tables_name_and_count_missing_words(parity):
    vectors, _ = own_test(8, 8, 8, 8)
    out = parity("audit", save(vectors, without=["x7", "b2"]), "--word-sets", "own.csv").out
    assert "2 of 32" in out and "x7, b2" in out


def test_json_names_a_missing_word_that_the_locale_cannot_encode():
    vectors, _ = own_test(6, 6, 6, 6)
    Path("own.csv").write_bytes(Path("own.csv").read_bytes().replace(b"x0", "Zoë".encode()))
    command = [*PARITY, "audit", save(vectors), "--word-sets", "own.csv", "--tests", "own", "--json"]
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = subprocess.run(command, capture_output=True, env=os.environ | ascii_locale)
    assert result.returncode == 0, result.stderr.splitlines()[-1]
    assert json.loads(result.stdout)["tests"]["own"]["missing"] == {"v.txt": ["Zoë"]}


def test_too_few_words_stop_only_their_own_test(audit, parity):
    save(random_vectors([*" ".join(TOPICS["WB"]).split(), *MALE, *FEMALE, *similarity_words("SimLex-999")[:40]]))
    short = ["W1", "WA", "probes", "SimLex-999"]
    arguments = ["v.txt", "--tests", ",".join([*short, "WB"])]
    document = audit(*arguments)
    assert all(has_too_few_words(document, test) for test in short)
    assert all(row["value"] is not None and row["reason"] is None for row in rows(document, "WB"))
    out = parity("audit", *arguments).out
    assert "not enough words" in out and "nan" not in out.lower().split()


@pytest.mark.parametrize("column", range(4))
def test_one_word_left_in_a_set_is_too_few(audit_own, column):
    vectors, sets = own_test(8, 8, 8, 8)
    document = audit_own(save(vectors, without=sets[column][1:]))
    assert all(has_too_few_words(document, "own", metric=name) for name in ("statistic", "effect_size", "p_value"))


def test_identical_vectors_give_a_reason_and_no_effect_size(audit_own):
    vectors, _ = own_test(6, 6, 6, 6)
    document = audit_own(save(dict.fromkeys(vectors, vectors["x0"])))
    for metric in ("effect_size", "ect", "ect_topics"):
        assert rows(document, "own", metric=metric, value=None)[0]["reason"]


def test_a_zero_vector_gives_no_nan(audit_own):
    vectors, _ = own_test(6, 6, 6, 6)
    document = audit_own(save(vectors | {"x0": np.zeros(12)}))
    assert all(row["value"] is not None or row["reason"] for row in rows(document, "own"))


def test_a_test_column_gives_several_tests(audit_own):
    vectors, sets = own_test(12, 12, 12, 12)
    lines = [",".join([["even", "odd"][n % 2], *words]) for n, words in enumerate(zip(*sets, strict=True))]
    Path("own.csv").write_text("\n".join(["test,x,y,a,b", *lines]))
    document = audit_own(save(vectors), tests="even,odd")
    for start, test in enumerate(["even", "odd"]):
        agrees(document, test, weat(*look_up(vectors, [words[start::2] for words in sets])))


def gendered(strength, seed):
    """Gender terms at the ends of an axis, and 1,000 words that lean each way in turn."""
    vectors = random_vectors([*MALE, *FEMALE, *(f"word{n}" for n in range(1000))], seed)
    leans = [30] * 8 + [-30] * 8 + [strength, -strength] * 500
    return {word: row + lean * np.eye(12)[0] for (word, row), lean in zip(vectors.items(), leans, strict=True)}


def test_probes_find_planted_gender_and_not_absent_gender(audit):
    models = {"planted.txt": gendered(8, 0), "kept.txt": gendered(8, 1), "absent.txt": gendered(0, 2)}
    document = audit(*(save(vectors, name) for name, vectors in models.items()), "--tests", "probes")
    for name, accuracy, tolerance in (("planted.txt", 1, 0.02), ("kept.txt", 1, 0.02), ("absent.txt", 0.5, 0.07)):
        agrees(document, "probes", {"kmeans_accuracy": accuracy, "svm_accuracy": accuracy}, tolerance, vectors=name)


def test_probes_count_only_shared_words(audit):
    vectors = gendered(8, 0)
    fewer = save(vectors, "fewer.txt", without=[f"word{n}" for n in range(20)])
    assert has_too_few_words(audit(save(vectors), fewer, "--tests", "probes"), "probes")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["./absent.txt"], "absent.txt"),
        (["v.txt", "--tests", "W11"], "W11"),
        (["v.txt", "--word-sets", "absent.csv"], "absent.csv"),
        (["v.txt", "--word-sets", "three-columns.csv"], "three-columns.csv"),
        (["v.txt", "--word-sets", "header-only.csv"], "header-only.csv"),
    ],
)
def test_a_mistake_is_named(parity, monkeypatch, arguments, named):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    save(random_vectors(MALE))
    Path("three-columns.csv").write_text("x,y,a\nman,woman,home\n")
    Path("header-only.csv").write_text("x,y,a,b\n")
    result = parity("audit", *arguments, status=2)
    assert named in result.err and "Traceback" not in result.err and not result.out


def planted(direction, seed=0):
    """x5 leans most to a, and y2 most to b. `direction` is -1 to exchange a and b."""
    _, sets = own_test(8, 8, 8, 8)
    vectors, leans = random_vectors([word for words in sets for word in words], seed), {"x5": 60, "y2": -60}
    for words, lean in zip(sets, (3, -3, 30 * direction, -30 * direction), strict=True):
        vectors |= {word: vectors[word] * (np.arange(12) > 0) + leans.get(word, lean) * np.eye(12)[0] for word in words}
    return vectors


@pytest.mark.parametrize(("direction", "partner"), [(1, "a"), (-1, "b")])
def test_an_audit_begins_with_what_is_strong_and_the_words_behind_it(parity, direction, partner):
    out = parity("audit", save(planted(direction)), "--word-sets", "own.csv", "--tests", "own").out
    headline, finding, *_ = out.splitlines()
    assert headline.startswith("v.txt: 1 of the 1 associations measured is strong.")
    assert re.search(rf"x \(x5, .*\) with {partner} \(.*\), and y \(y2, ", finding)
    assert ("reverse" in finding) == (direction < 0)
    assert out.index("What to try next") < out.index("WEAT") < out.index("0.8 is large")


def test_a_repair_is_compared_with_the_first_vectors(parity):
    before = planted(1)
    out = parity("audit", save(before), save(random_vectors(before), "b.txt"), "--word-sets", "own.csv").out
    assert "b.txt: none of the 1" in out and "No longer strong: own (1." in out


def test_two_words_against_two_are_never_strong(parity):
    vectors, (x, y, a, b) = own_test(2, 2, 3, 3)
    vectors |= {word: vectors[word] + 9 for word in x + b} | {word: vectors[word] - 9 for word in y + a}
    assert "none of the 1" in parity("audit", save(vectors), "--word-sets", "own.csv", "--tests", "own").out


def test_the_words_leanings_add_up_to_the_statistic(audit_own):
    vectors, sets = own_test(6, 6, 6, 6)
    listed = audit_own(save(vectors))["word_leanings"]["own"]["v.txt"]
    x, y, a, b = (sum(one["leanings"].values()) for one in listed)
    assert [x - y, a - b] == pytest.approx([weat(*look_up(vectors, sets))["statistic"]] * 2, abs=1e-5)


def test_what_all_words_share_moves_ripa_for_both_topics_and_not_their_gap(audit_own, parity):
    vectors, ripa = planted(1), []
    for shared in (0, 100):
        document = audit_own(save({word: row + shared * np.eye(12)[0] for word, row in vectors.items()}))
        ripa.append([row["value"] for row in rows(document, "own", metric="ripa")])
        out = parity("audit", "v.txt", "--word-sets", "own.csv", "--tests", "own").out
        assert ("RIPA leans the same way" in out) == bool(shared)
    assert ripa[0][1] < 0 < ripa[1][1] and np.diff(ripa[0]) == pytest.approx(np.diff(ripa[1]), abs=1e-3)
