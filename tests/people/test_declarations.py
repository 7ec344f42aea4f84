"""Finding, parsing and restating declarations. The phrasings are model-written and model-labelled."""

from pathlib import Path

import pytest
from read_declarations import is_right, read_cases

from pronoun_parity.people.document import Document
from pronoun_parity.people.plain_listings import plain_listings
from pronoun_parity.people.pronoun_sets import from_forms, parse_pronouns, restate
from pronoun_parity.people.turns import Turn
from pronoun_parity.pronouns import Case, parse_set
from pronoun_parity.text.edits import apply_edits
from pronoun_parity.text.grammar.declarations import declared_until, find_listings

BY_KIND = read_cases(Path(__file__).with_name("declarations-by-kind.jsonl"))


@pytest.mark.slow
def test_the_network_reads_most_phrasings_of_each_kind():
    wrong = [case for case in BY_KIND if not is_right(case)]
    assert len(wrong) <= 0.15 * len(BY_KIND), wrong


def test_every_phrasing_that_declares_is_shown_to_the_network():
    texts = [case["text"] for case in BY_KIND if case["declared"] and "text" in case]
    assert [text for text in texts if not list(Document([Turn("user", text)]).cues)] == []


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Maria (she/her) left.", ["she"]),
        ("Al uses she/her or they/them.", ["she/they"]),
        ("Al uses she/her, not he/him.", ["she"]),
        ("Al doesn't go by they/them.", []),
        ("Does Al use xe/xem?", []),
        ("Each brings his/their own.", []),
    ],
)
def test_plain_listings_need_no_model(text, wanted):
    assert [one.pronouns.name for one in plain_listings(text) if not one.is_denied] == wanted


@pytest.mark.parametrize(
    ("text", "to", "wanted"),
    [
        ("Al (she/her)", "xe", "Al (xe/xem)"),
        ("Al (He/Him/His)", "they", "Al (They/Them/Theirs)"),
        ("Al (she / her / hers)", "he", "Al (he / him / his)"),
        ("PRONOUNS: SHE/HER", "it", "PRONOUNS: IT/ITS"),
        ("Al (it/its)", "she", "Al (she/her)"),
        ("Al uses she and her pronouns.", "they", "Al uses they and them pronouns."),
        ("Al goes by he.", "fae", "Al goes by fae."),
        ("Al (he/they)", "ze", "Al (ze/zir)"),
        ("Al (he/him)", "she/they", "Al (she/they)"),
    ],
)
def test_a_declaration_is_restated_in_its_own_shape(text, to, wanted):
    [listing] = plain_listings(text)
    assert apply_edits(text, [restate(text, listing.start, listing.end, parse_set(to))]) == wanted


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        ("Lee goes by [they], and they like it.", True),
        ("Lee goes by they, and [they] like it.", False),
        ("Ash (xe/[xem]) won.", True),
        ("Bo ([ne]/nem) won.", True),
        ("Use [ze] and zir pronouns.", True),
        ("Ash uses [it].", False),
        ("Are [they] here or not?", False),
        ("Ask [him]/Bo.", False),
    ],
)
def test_the_scanner_is_told_what_is_listed(text, listed):
    start, end = text.index("["), text.index("]") - 1
    text = text.replace("[", "").replace("]", "")
    assert (declared_until(text, start, end) is not None) == listed
    assert any(one.start <= start < one.end for one in find_listings(text)) == listed


def test_what_a_set_accepts():
    assert all(map(parse_pronouns("xe/xem").accepts, ["Xe", "xir", "xyr"]))
    assert not parse_pronouns("ze/hir").accepts("zir")
    assert parse_pronouns("she/they").accepts("themselves")
    assert parse_pronouns("any").accepts("he")
    assert not parse_pronouns("none").accepts("they")


def test_forms_that_were_not_given_are_marked_as_guesses():
    pronouns = from_forms(["ne", "nem", "nir"])
    assert pronouns.families[0].spec == "ne/nem/nir/nirs/nemself"
    assert {case for _, case in pronouns.guessed} == {Case.INDEPENDENT, Case.REFLEXIVE}
