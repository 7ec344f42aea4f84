"""Families other than he and she as the source."""

import re

import pytest
import rewrite_round_trip
from support import public_data

from pronoun_parity import Rewriter
from pronoun_parity.errors import ParityError
from pronoun_parity.pronouns import FAMILIES, SHE, THEY, Case, parse_family
from pronoun_parity.rewriting.replacing import mention_edits
from pronoun_parity.text.edits import apply_edits
from pronoun_parity.text.grammar.mentions import find_mentions
from pronoun_parity.text.grammar.words import VERBS, plural_of, singular_of

PER = "per/per/per/pers/perself"
STORY = (
    "{Nom} {is|are} late, so I called {acc}. {Dep} bag {is|is} here, and the coat is {ind}. {Does|Do} {nom} know? "
    "{Nom} {sings|sing} and {takes|take} {dep} time. I gave {acc} a key, and {nom} let {ref} in. We wrote to {acc}."
)


def story(spec):
    family, text = parse_family(spec), STORY
    for slot, form in zip(("nom", "acc", "dep", "ind", "ref"), family.forms, strict=True):
        text = text.replace(f"{{{slot}}}", form).replace(f"{{{slot.title()}}}", form.title())
    return re.sub(r"\{(\w+)\|(\w+)\}", lambda match: match[1 + family.takes_plural_verbs], text)


@pytest.mark.parametrize("target", ["she", "they", "ze"])
@pytest.mark.parametrize(
    "source", [*(name for name in FAMILIES if name != "they"), "ne/nem/nir/nirs/nemself", PER, "fae:plural"]
)
def test_every_family_goes_to_every_number(source, target):
    assert Rewriter(target, sources=source).rewrite(story(source)) == story(target)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            "it",
            "It is raining, and it seems that the IT desk shut. It's hard to say. It was Bo who rang. What time is it?",
        ),
        ("ey", "Use an em dash, 2 em wide, in <em>this</em>. Go get 'em. EY audits us. We like em dashes."),
        ("co", "Smith & Co. and the co-op met the co founder, cos I asked. Take cos(x) or cos x. Holmes and co left."),
        (
            PER,
            "It costs $5 per day, as per the rules, or ten miles per hour per person. Per the memo, we pay per week.",
        ),
        ("e", "Take vitamin E, e.g. by e-mail. The letter e, and e = 2.718. Call the EMS."),
        ("vi", "Henry VI spoke vis-à-vis the rest, or vis a vis. See part (vi) and the vi editor."),
        ("fae", "The fae dance at night, and a fae queen rules. Many fae are sly."),
        ("xe", "Ari (xe/xem) uses xe pronouns, at xe.com and in `xe is`."),
        ("ne/nem/nir/nirs/nemself", "Ari (ne/nem) is in."),
    ],
)
def test_other_words_of_the_same_spelling_stay(source, text):
    assert Rewriter("they", sources=source).rewrite(text) == text


def test_only_the_sources_change():
    text = "Xe's sure he saw zir, and xe doesn't mind."
    assert Rewriter("they", sources="xe").rewrite(text) == "They're sure he saw zir, and they don't mind."
    assert Rewriter("she", sources="xe,ze,he").rewrite(text) == "She's sure she saw her, and she doesn't mind."
    assert Rewriter("she", sources="fae").rewrite("Fae are here and fae is glad.") == "She is here and she is glad."


def test_it_may_mean_a_thing():
    assert [edit.uncertain for edit in Rewriter("she", sources="it").edits("It left.")] == [True]


def test_they_is_refused_without_a_person():
    with pytest.raises(ParityError, match="--person"):
        Rewriter("she", sources="they")


def singular(text):
    mentions = find_mentions([text], families=[THEY], agreement=False)[0]
    edits = {edit for mention in mentions for edit in mention_edits(text, mention, SHE)}
    return apply_edits(text, sorted(edits, key=lambda edit: edit.start))


@pytest.mark.parametrize(
    "pair",
    [
        "They're in, and they've left their key. | She's in, and she's left her key.",
        "They've a car; theyre glad. | She has a car; shes glad.",
        "Do they know? Why weren't they told? | Does she know? Why wasn't she told?",
        "Did they go? Can they swim? | Did she go? Can she swim?",
        "They try, watch and go, don't they? | She tries, watches and goes, doesn't she?",
        "They can sing and dance. | She can sing and dance.",
        "They want to sing and dance. | She wants to sing and dance.",
        "They studied law and now work in Oslo. | She studied law and now works in Oslo.",
        "They were born in Oslo and live in Rome. | She was born in Oslo and lives in Rome.",
        "They are a writer and host. | She is a writer and host.",
        "They, unlike the others, have won. | She, unlike the others, has won.",
        "They put it down and left. | She put it down and left.",
        "They read a book every night. | She reads a book every night.",
        "We asked that they leave, as if they were ill. | We asked that she leave, as if she were ill.",
        "Sam and they are friends. | Sam and she are friends.",
        "I called Sam and they are in. | I called Sam and she is in.",
        "They co-wrote it themselves and co-host a show. | She co-wrote it herself and co-hosts a show.",
        "They like dogs that bark and bite. | She likes dogs that bark and bite.",
        "THEY DON'T MIND. | SHE DOESN'T MIND.",
    ],
)
def test_a_given_they_turns_singular(pair):
    text, want = pair.split(" | ")
    assert singular(text) == want


def test_every_known_verb_goes_there_and_back():
    assert all(plural_of(singular_of(verb)) == verb for verb in VERBS - {"be"})


def test_a_shared_spelling_fits_both_families():
    xem, themselves = find_mentions(["Ask xem. Lee is by themselves."], families=FAMILIES.values(), agreement=False)[0]
    assert xem.fits(FAMILIES["xe-xyr"]) and xem.fits(FAMILIES["xe"]) and not xem.fits(FAMILIES["ey"])
    assert (themselves.families, themselves.case) == ((THEY,), Case.REFLEXIVE)


@pytest.fixture(scope="module")
def real_sentences():
    return rewrite_round_trip.sentences_with_she(public_data("biographies"), "test", 600)


@pytest.mark.slow
@pytest.mark.parametrize(("family", "least"), [("xe", 0.99), ("ze", 0.99), ("ey", 0.97)])
def test_real_sentences_come_back_from_a_neopronoun(real_sentences, family, least):
    pairs = rewrite_round_trip.through_family(real_sentences, family)
    assert len(pairs) > 500 and rewrite_round_trip.share_same(pairs) >= least


@pytest.mark.slow
def test_real_verbs_come_back_from_the_plural(real_sentences):
    pairs = rewrite_round_trip.through_they(real_sentences)
    assert len(pairs) > 250 and rewrite_round_trip.share_same(pairs) >= 0.97
