import json
import random
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors, Word2Vec

from pronoun_parity import ParityError
from pronoun_parity.datasets.mix import Mix
from pronoun_parity.embeddings.text import tokens
from pronoun_parity.embeddings.word_sets import word_set

SMALL = ["corpus=text.txt", "word2vec.dimensions=16", "word2vec.workers=1", "word2vec.sample=0"]
SWAPS = ("original", "swap", "swap-half")


@pytest.fixture
def stereotyped_text():
    """Jobs and gender terms meet only through he and she, so rewriting must part them."""
    rng, lines = random.Random(0), ["The chairman isn't here."] * 9
    for gender, (nom, own) in {"male": ("he", "his"), "female": ("she", "her")}.items():
        words = word_set(gender).words + word_set(f"{gender}_coded_jobs").words
        lines += [f"The {word} said {nom} lost {own} key." for word in rng.choices(words, k=1200)]
    rng.shuffle(lines)
    Path("text.txt").write_text("\n".join(lines))


def load(pattern):
    (path,) = Path("data/vectors").glob(f"{pattern}-*/vectors.bin")
    return KeyedVectors.load_word2vec_format(path, binary=True)


def test_the_study_finds_a_planted_stereotype_and_its_removal(parity, stereotyped_text, runs):
    sweep = ["embed", "-m", *SMALL, "variant=debiased,original,neutral", "seed=0,1,2"]
    first = parity(*sweep)
    assert "supports no conclusion" in first.err and "neutral − original" in first.out
    (study,) = (json.loads(path.read_text()) for path in Path("outputs").rglob("study.json"))
    rows = {row["vectors"]: row for row in study["results"] if (row["test"], row["metric"]) == ("WA", "statistic")}
    assert rows["original"]["low"] > 0 and rows["debiased"]["value"] == pytest.approx(0, abs=1e-5)
    assert rows["neutral"]["difference"]["verdict"] == "lower"
    assert "W6-paper" in study["tests"] and "W6" not in study["tests"]

    *cells, comparison = runs()
    assert sorted((run.data.params["variant"], run.data.params["seed"]) for run in cells) == [
        (variant, seed) for variant in ("debiased", "neutral", "original") for seed in "012"
    ]
    own = [run.data.metrics["WA/statistic"] for run in cells if run.data.params["variant"] == "neutral"]
    assert comparison.data.metrics["neutral/WA/statistic"] == pytest.approx(np.mean(own))
    assert (parity(*sweep).out, len(runs())) == (first.out, 10)

    page = Path(parity("report").out.strip()).read_text(encoding="utf-8")
    assert "WEAT by variant" in page and "Probes by variant: missing" in page


def test_variants_rewrite_what_they_name_and_one_worker_repeats_gensims_own_vectors(parity, stereotyped_text):
    assert "One seed" in parity("embed", "-m", *SMALL, "variant=original,neutral,pronouns,nouns,swap,swap-half").err
    for variant, expected in {
        "original": {"she", "chairman"},
        "neutral": {"they", "chairperson"},
        "pronouns": {"they", "chairman"},
        "nouns": {"she", "chairperson"},
    }.items():
        assert {"she", "they", "chairman", "chairperson"} & set(load(variant).index_to_key) == expected
    text, swapped, half = (next(Path("data/text").glob(f"{name}-{'?' * 12}/text.txt")) for name in SWAPS)
    triples = list(zip(*(path.read_text().splitlines() for path in (text, swapped, half)), strict=True))
    assert all((" he " in old) == (" she " in new) and either in (old, new) for old, new, either in triples)
    assert np.mean([either == old for old, _, either in triples]) == pytest.approx(0.5, abs=0.04)
    expected = Word2Vec(corpus_file=str(text), vector_size=16, sample=0, workers=1, seed=0).wv
    first = load("original").vectors
    assert first == pytest.approx(expected.vectors, abs=0.01)
    shutil.rmtree("data")
    parity("embed", *SMALL)
    assert np.array_equal(load("original").vectors, first)


@pytest.mark.parametrize(
    ("override", "message"),
    [("variant=nuetral", "Did you mean 'neutral'"), ("word2vec.min_count=9999", "lower word2vec.min_count")],
)
def test_a_mistake_fails_its_run(parity, stereotyped_text, runs, override, message):
    assert message in parity("embed", *SMALL, override, status=2).err
    assert [run.info.status for run in runs()] == ["FAILED"]


def test_raw_and_tokenised_text_give_the_same_tokens():
    expected = """she is n't o'brien 's well-known aunt ( yet ) , " ca n't " pay 3,000.50 .""".split()
    assert tokens("She isn’t O'Brien's well-known aunt (yet), “can't” pay 3,000.50.") == expected
    assert tokens("She is n't O'Brien 's well-known aunt -LRB- yet -RRB- , `` ca n't '' pay 3,000.50 .") == expected


def test_a_mix_has_its_shares_throughout():
    for part in ("web", "news", "wikipedia"):
        Path(f"{part}.txt").write_text(f"{part} {part}\n" * 500)
    sources = {part: f"{part}.txt" for part in ("web", "news", "wikipedia")}
    words = " ".join(Mix(words=1000, **sources).documents()).split()
    assert Counter(words) == {"web": 500, "news": 300, "wikipedia": 200}
    assert Counter(words[-100:]) == pytest.approx({"web": 50, "news": 30, "wikipedia": 20}, abs=2)
    with pytest.raises(ParityError, match=r"corpus\.web .* at most 2000"):
        list(Mix(words=2500, **sources).documents())


def test_a_sweep_over_the_share_is_one_study_with_a_chart(parity, stereotyped_text, runs):
    result = parity("embed", "-m", *SMALL, "variant=original,neutral", "fraction=0.25,0.5,1.0")
    (study,) = (json.loads(path.read_text()) for path in Path("outputs").rglob("study.json"))
    assert list(study["vectors"]) == ["original", "neutral-25", "neutral-50", "neutral"]
    texts = [set(enumerate(path.read_text().splitlines())) for path in Path("data/text").glob("neutral-*/text.txt")]
    quarter, half, whole = sorted(({line for line in text if " they " in line[1]} for text in texts), key=len)
    assert quarter < half < whole and [len(quarter), len(half)] == pytest.approx([600, 1200], rel=0.1)
    assert sorted(run.data.params["fraction"] for run in runs()) == ["0.25", "0.5", "1.0", "1.0", "all"]
    assert "Too few words to measure neopronouns: the corpus has 0 of 15 at least 50 times" in result.err
    assert "Bias against the share" in Path(parity("report").out.strip()).read_text(encoding="utf-8")
    assert "fraction is above 0" in parity("embed", *SMALL, "fraction=25", status=2).err


def test_the_generic_variant_leaves_the_pronouns_of_real_people(parity):
    changed = {
        "If a student loses his card, he pays a fee.": "if a student loses their card , they pay a fee .",
        "Each applicant must sign his or her form.": "each applicant must sign their form .",
        "The chairman, Tom Reed, said he was sorry.": "the chairperson , tom reed , said he was sorry .",
    }
    kept = ["Ada is a teacher, and she loves her work.", "Mark left at noon. Anyone who has seen him should call."]
    Path("text.txt").write_text("\n".join([*changed, *kept]))
    parity("embed", *SMALL, "variant=generic", "word2vec.min_count=1")
    (text,) = Path("data/text").glob("generic-*/text.txt")
    assert text.read_text().splitlines() == [*changed.values(), *(" ".join(tokens(one)) for one in kept)]
