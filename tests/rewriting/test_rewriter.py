import csv
import gzip
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
import rewrite_accuracy
from hypothesis import given, settings
from hypothesis import strategies as st
from support import json_lines, public_data

from pronoun_parity import Rewriter
from pronoun_parity.rewriting.nouns import Lexicon
from pronoun_parity.rewriting.rewriter import edit_changes
from pronoun_parity.text.grammar import mentions
from pronoun_parity.text.grammar.words import VERBS, plural_of

CASES = [case for path in sorted(Path(__file__).parent.glob("cases*.jsonl")) for case in json_lines(path)]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"][:50])
def test_case(case):
    assert Rewriter(case["to"], nouns=case["nouns"]).rewrite(case["text"]) == case["want"]


@pytest.mark.parametrize(
    ("options", "text", "want"),
    [
        ({"sources": "she"}, "She knows he likes her; he or she wins.", "They know he likes them; he or she wins."),
        ({"to": "she"}, "He lost his hat and hers.", "She lost her hat and hers."),
        ({"keep_quotes": True}, 'He said, "she is here" and “her turn”.', 'They said, "she is here" and “her turn”.'),
        ({"keep_quotes": True}, "`` he is , '' she says .", "`` he is , '' they say ."),
        ({"keep_quotes": True}, "She wrote 'he isn't in' on his door.", "They wrote 'he isn't in' on their door."),
        (
            {"keep_quotes": True},
            "At 6'2\" he is the boys' idol, isn't he?",
            "At 6'2\" they are the boys' idol, aren't they?",
        ),
        (
            {},
            "I think that she\nknows where he keeps her\nkeys.",
            "I think that they\nknow where they keep their\nkeys.",
        ),
        ({}, "I met her\nDogs bark", "I met them\nDogs bark"),
        ({}, "Ask if he or\r\nshe agrees.", "Ask if they\r\nagree."),
        ({}, "```\nhe = her\n```\nHe runs `his.py`.", "```\nhe = her\n```\nThey run `his.py`."),
        ({}, "Dr. He met a he-man at /home/her/x for Her Majesty.", None),
        ({}, "pronouns: he/she, or she / her , or they/he", None),
        ({}, "He and she are friends of his and hers.", "They are friends of theirs."),
        ({}, "His remains were found, and he *is* missed.", "Their remains were found, and they *are* missed."),
        ({}, "He who laughs last wins.", "They who laugh last win."),
        ({}, "He left, and there is nothing to add.", "They left, and there is nothing to add."),
        (
            {},
            "She sings and so does her son; he won't, nor is Bo able.",
            "They sing and so does their son; they won't, nor is Bo able.",
        ),
        ({}, "He is rich and so is able to pay.", "They are rich and so are able to pay."),
        (
            {},
            "thanks to her\nfriends are kind\nwho is he\nruns",
            "thanks to them\nfriends are kind\nwho are they\nruns",
        ),
        ({}, "Ari (she, her, hers) is in. Bo (he|him) goes by he or they, and uses he and him pronouns.", None),
        ({"sources": "she"}, "I saw him and her.", "I saw him and them."),
        ({}, "He Wei studies helium (He). He Wins Again", "He Wei studies helium (He). They Win Again"),
        ({}, "<b>He</b> sure is glad that she&#39;s in.", "<b>They</b> sure are glad that they&#39;re in."),
        ({"keep_quotes": True}, 'She says "he is late" and leaves.', 'They say "he is late" and leave.'),
        ({"nouns": True}, "Actors and actresses met a Plan A actress.", "Actors met a Plan A actor."),
        ({}, "shes here and doesnt mind", "theyre here and dont mind"),
        ({"nouns": True}, "The firemen's and the actress' fees.", "The firefighters' and the actor's fees."),
        ({"nouns": True}, "george foreman met the foreman", "george foreman met the supervisor"),
    ],
)
def test_options_and_edges(options, text, want):
    assert Rewriter(**options).rewrite(text) == (want or text)


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("She paints and Beverly writes.", "They paint and Beverly writes."),
        ("he cooks and emily does the dishes", "they cook and emily does the dishes"),
        ("He drives and Ripley sleeps.", "They drive and Ripley sleeps."),
        (
            "Known for his on court antics and his upstairs room.",
            "Known for their on court antics and their upstairs room.",
        ),
        (
            "The land is his by right, and the choice is his now.",
            "The land is theirs by right, and the choice is theirs now.",
        ),
        ("The role earned her wide acclaim.", "The role earned them wide acclaim."),
        ("She told her Oslo friends.", "They told their Oslo friends."),
        ("They sang “She Loves You” and saw Talk to Her in town.", None),
        (
            "She's Ana's friend, and it was HER idea; HE knows.",
            "They're Ana's friend, and it was THEIR idea; THEY know.",
        ),
        ("Mayor Says She Will Keep Her Seat", "Mayor Says They Will Keep Their Seat"),
        ("Costs in HE rose, as the HIS shows. [T]his is so.", None),
        ("Bo [he/thon] and Al use she/ve pronouns, or zie/she.", None),
        ("The guest (he/she) signs; he/we can.", "The guest (they) signs; they/we can."),
        ("I saw neither him nor her, and thanked both him and her.", "I saw neither of them, and thanked them both."),
        ("Stop writing “she”, or 'him.' The word he is a pronoun.", None),
        ('"Him?" I took "his" car. It is the word she used.', '"Them?" I took "their" car. It is the word they used.'),
        ("Ya lo he terminado. Komm doch mal her und hilf mir. Jeg bor her og det er fint.", None),
        ('You can keep "him" then.', 'You can keep "them" then.'),
        ("He sang la vie en rose for her.", "They sang la vie en rose for them."),
        ("It cost her twenty dollars, and we owe her £5.", "It cost them twenty dollars, and we owe them £5."),
        ("I paid her $250 fine and took her 4 dogs.", "I paid their $250 fine and took their 4 dogs."),
        (
            "The cold made her shiver, so I had her drink in hand.",
            "The cold made them shiver, so I had their drink in hand.",
        ),
        ("I miss her lol. That is his eh?", "I miss them lol. That is theirs eh?"),
        (
            "We can't afford her lessons. It afforded her protection.",
            "We can't afford their lessons. It afforded them protection.",
        ),
        ("I read her build logs and saw her build a shed.", "I read their build logs and saw them build a shed."),
        ("I like the songs she's recorded.", "I like the songs they've recorded."),
        ("She grows figs in May and quinces in June.", "They grow figs in May and quinces in June."),
        ("Each buys it for his or herself. He'Il go.", "Each buys it for themself. They'Il go."),
        ("Neither he nor her sister came.", "Neither they nor their sister came."),
        ('"[H]e is, and [his] dog too." He-he.', '"[T]hey are, and [their] dog too." He-he.'),
    ],
)
def test_other_sentences_of_the_reported_kinds(text, want):
    assert Rewriter().rewrite(text) == (want or text)


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("She gave her keys to him; his are hers.", "He gave his keys to her; hers are his."),
        ("Mr. Ng, Mrs. Li and Miss Roe met her niece.", "Ms. Ng, Mr. Li and Mr. Roe met his nephew."),
        ("An actress met the King and the ladies' maid.", "An actor met the Queen and the gentlemen's maid."),
        ("Chairwoman Ito thanks Aunt Bo and a son-in-law.", "Chairman Ito thanks Uncle Bo and a daughter-in-law."),
        ("We ate M&Ms near Queen's Park and the Prince Albert Museum.", None),
        ("Ask if he or she read Stephen King on Queen Street in 5 ms. I miss man-made lakes.", None),
    ],
)
def test_swap(text, want):
    assert Rewriter("swap", nouns=True).rewrite(text) == (want or text)


def test_a_swap_exchanges_your_own_words_both_ways():
    Path("own.csv").write_text("word,replacement\nwitch,warlock\n")
    assert Rewriter("swap", lexicon="own.csv").rewrite("a warlock, a witch, a man") == "a witch, a warlock, a man"


def test_certain_only_leaves_whole_sentences():
    text = "He sings. He left, and she's caught. She is in."
    assert Rewriter(certain_only=True).rewrite(text) == "They sing. He left, and she's caught. They are in."


@pytest.mark.parametrize("phrase", ["he, ", 'she said "I saw her work", and made her '])
def test_no_word_is_parsed_again_for_each_pronoun(monkeypatch, phrase):
    parsed, parse = [], mentions.parse
    monkeypatch.setattr(mentions, "parse", lambda groups: parsed.extend(groups) or parse(groups))
    text = phrase * (1500 // len(phrase))
    Rewriter().rewrite(text)
    assert 0 < sum(len(views[0].words) for views in parsed) <= 2 * len(re.findall(r"\w+|\S", text))


def test_every_known_verb_comes_back_from_its_singular():
    for verb in VERBS - {"be", "have"}:
        if re.search("[^aeiou]y$", verb):
            singular = verb[:-1] + "ies"
        else:
            singular = verb + ("es" if re.search("(s|sh|ch|x|o)$", verb) else "s")
        assert plural_of(singular) == verb


def test_word_error_rate():
    folder = public_data("they-them-theirs")
    source, target, published, neutral = (
        rewrite_accuracy.lines(folder / f"{name}.txt")
        for name in ("gendered/source", "gendered/target", "gendered/published-rule-system", "nongendered/source")
    )
    assert rewrite_accuracy.word_error_rate(published, target) == pytest.approx(0.0062, abs=3e-4)
    ours, parsed = (
        rewrite_accuracy.word_error_rate(rewrite_accuracy.rewritten(source, always), target) for always in (False, True)
    )
    assert ours <= min(0.0035, parsed)
    assert Rewriter().rewrite_many(neutral) == neutral


def test_gold_parses():
    counts, parsed = (rewrite_accuracy.against_treebank(public_data("ud-ewt"), always) for always in (False, True))
    for kind in ("roles", "verbs"):
        assert counts[kind, True] >= max(100, 0.98 * (counts[kind, True] + counts[kind, False]), parsed[kind, True])


def test_lexicons():
    folder = public_data("role-nouns")
    with (folder / "neutral-rewriter.csv").open() as file:
        assert {row["word"] for row in csv.DictReader(file)} <= Lexicon().entries.keys()
    assert (
        Rewriter(lexicon=folder / "neutral-rewriter.csv").rewrite("An anchorman, a steward")
        == "An anchor, a flight attendant"
    )
    assert Rewriter(lexicon=folder / "affixed-words.csv").rewrite("the busboy") == "the restaurant attendant"


def test_spacy_loads_only_for_a_sentence_that_needs_it():
    code = (
        "import sys; from pronoun_parity import Rewriter\n"
        "for text in ('She says her brother has his keys.', 'He likes what the plan does and works.'):\n"
        "    Rewriter().rewrite(text); print('spacy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "True"]


FILLER = "is was 's has and or the a an not n't runs gave who , . ? / ( ) \" ` - @ 🙂 é here they usher".split()
TARGETS = "he She HE her Her his him hers himself s/he (s)he fireman Actress".split()
SEPARATORS = [" ", " ", " ", " ", "", "\n", "\r\n", "\t"]
REWRITERS = st.sampled_from([Rewriter("they", nouns=True), Rewriter("xe"), Rewriter("they", keep_quotes=True)])


def texts(words):
    separators = st.sampled_from(SEPARATORS)
    return st.lists(st.tuples(st.sampled_from(words), separators).map("".join), max_size=14).map("".join)


@settings(derandomize=True, deadline=None, max_examples=600)
@given(REWRITERS, texts(FILLER + TARGETS * 2) | st.text())
def test_undoing_the_edits_restores_the_input(rewriter, text):
    edits, result = rewriter.edits(text), rewriter.rewrite(text)
    assert re.findall("[\r\n]", result) == re.findall("[\r\n]", text)
    for edit in edits:  # from the left, so that each offset is again the original's
        assert result[edit.start : edit.start + len(edit.new)] == edit.new
        result = result[: edit.start] + edit.old + result[edit.start + len(edit.new) :]
    assert result == text


@pytest.mark.parametrize("options", [{"nouns": True}, {"to": "xe"}, {"keep_quotes": True}])
def test_a_second_pass_changes_nothing(options):
    rng, rewriter = random.Random(0), Rewriter(**options)
    once = rewriter.rewrite_many(
        "".join(rng.choice(FILLER + TARGETS * 2) + rng.choice(SEPARATORS) for _ in range(rng.randint(1, 12)))
        for _ in range(1000)
    )
    assert rewriter.rewrite_many(once) == once


@settings(derandomize=True, deadline=None)
@given(REWRITERS, texts([*FILLER, "shepherd", "this", "Sheila", "otherhe", "hér"]))
def test_text_with_no_target_word_is_unchanged(rewriter, text):
    assert rewriter.rewrite(text) == text


def test_properties_hold_on_real_text():
    files = sorted(public_data("small-heap").glob("*/*.gz"))[::40]
    lines = [line for path in files for line in gzip.decompress(path.read_bytes()).decode().splitlines()]
    rewriter = Rewriter(nouns=True)
    once = rewriter.rewrite_many(lines)
    assert rewriter.rewrite_many(once) == once
    before, after = (len(re.findall(r"(?i)\b(?:s?he|him|his|her)\b", " ".join(texts))) for texts in (lines, once))
    assert after < 0.01 * before


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("They sold his yet to be built house.", "xir"),
        ("We kept his no phones rule.", "xir"),
        ("We framed his No. 9 shirt.", "xir"),
        ("The farm is his no longer.", "xirs"),
        ("It stays his no matter what.", "xirs"),
    ],
)
def test_his_before_a_phrase_that_modifies_a_noun(text, form):
    assert Rewriter("xe").rewrite(text) == text.replace(" his ", f" {form} ")


def test_a_pronoun_and_its_verbs_are_one_change():
    (changes,) = edit_changes(Rewriter(), ["Is he in? She sings and hums."])
    assert [[edit.new for edit in change.edits] for change in changes] == [["Are", "they"], ["They", "sing", "hum"]]
