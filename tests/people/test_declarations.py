"""The reader of declarations, on model-written and model-labelled phrasings."""

import pytest
from read_declarations import FOLDER, is_right, read_cases

from pronoun_parity.people.declarations import read_declarations, restate
from pronoun_parity.people.pronoun_sets import from_forms, parse_pronouns
from pronoun_parity.pronouns import Case, parse_set
from pronoun_parity.text.edits import apply_edits
from pronoun_parity.text.grammar.declarations import declared_until, find_listings


def test_each_kind_of_phrasing():
    cases = read_cases(FOLDER / "declarations-by-kind.jsonl")
    assert [case["text"] for case in cases if not is_right(case)] == []


def test_phrasings_written_without_sight_of_the_code():
    assert sum(map(is_right, read_cases(FOLDER / "declarations-dev.jsonl"))) >= 98


def test_the_span_is_the_pronouns_and_a_change_is_marked():
    text = "Dana (he/him) joined in May. Dana is using she/her from now on."
    found = [(text[one.start : one.end], one.person.name, one.is_change) for one in read_declarations(text)]
    assert found == [("he/him", "Dana", False), ("she/her", "Dana", True)]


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
        ("Al uses any pronouns.", "they", "Al uses they/them pronouns."),
    ],
)
def test_a_declaration_is_restated_in_its_own_shape(text, to, wanted):
    [declaration] = read_declarations(text)
    assert apply_edits(text, [restate(text, declaration, parse_set(to))]) == wanted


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
