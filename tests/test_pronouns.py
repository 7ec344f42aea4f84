import csv

import pytest
from support import public_data

from pronoun_parity import ParityError, Rewriter
from pronoun_parity.pronouns import FAMILIES, Case, parse_families, parse_family, parse_set
from pronoun_parity.text.slots import Person, about_other, fill, pronoun_owners


def test_table_has_every_family_of_misgendered():
    with (public_data("misgendered") / "pronouns.csv").open() as file:
        published = {tuple(row[2:]) for row in list(csv.reader(file))[1:]}
    assert len(published) == 11
    assert published <= {family.forms for family in FAMILIES.values()}


def test_five_forms_make_a_family_or_name_a_known_one():
    assert parse_family("Ne/Nem/Nir/Nirs/Nemself")[Case.DEPENDENT] == "nir"
    assert parse_family("xe/xem/xir/xirs/xirself") is FAMILIES["xe"]
    assert [family.name for family in parse_families("xe, fae,xe")] == ["xe", "fae"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fea", "Unknown pronoun family"),
        ("thon2", "Did you mean 'thon'"),
        ("a/b//d/e", "five"),
        ("ne/nem", "missing: dependent possessive, independent possessive, reflexive"),
        ("ne/nem/nir/nemself", "missing: independent possessive\\."),
        ("ne/nem/nirs", "either possessive"),
        ("he/her", "not in the table"),
        ("she/they", "Choose she or they"),
    ],
)
def test_bad_family(text, message):
    with pytest.raises(ParityError, match=message):
        parse_family(text)


def test_a_second_persons_verb_agrees_with_that_person():
    text = "{nom} {is|are} here. " + about_other("{nom} {is|are} not.")
    assert fill(text, Person("A", FAMILIES["they"]), Person("B", FAMILIES["xe"])) == "They are here. Xe is not."


@pytest.mark.parametrize(
    ("written", "names"),
    [
        ("they/them", "they"),
        ("They / Them / Theirs", "they"),
        ("they/them/themselves", "they/them/their/theirs/themselves"),
        ("xe/xem", "xe"),
        ("xe/xem/xyr", "xe-xyr"),
        ("xe/xem/xir/xirself", "xe"),
        ("ze/hir", "ze-hir"),
        ("it/its", "it"),
        ("thon/thon", "thon"),
        ("she/they", "she they"),
        ("he/it", "he it"),
        ("she/her/they/them", "she they"),
        ("ze/hir/they", "ze-hir they"),
    ],
)
def test_pronouns_as_people_write_them(written, names):
    found = parse_set(written)
    assert [family.name for family in found.members] == names.split()
    assert parse_set(found.spec) == parse_set(found.name) == found


def test_a_family_can_take_plural_verbs():
    assert Rewriter("fae/faer:plural").rewrite("She sings and is glad.") == "Fae sing and are glad."
    assert parse_family(parse_family("fae:plural").spec).takes_plural_verbs


def test_json_and_doubled_braces_are_not_slots():
    text = 'Reply as {"a": {"b": "x|y"}, "who": "{name}"} or {}, and keep {{nom}}. Ask {acc}.'
    assert pronoun_owners(text) == [0]
    expected = 'Reply as {"a": {"b": "x|y"}, "who": "Al"} or {}, and keep {nom}. Ask xem.'
    assert fill(text, Person("Al", FAMILIES["xe"])) == expected
