import csv

import pytest
from support import public_data

from pronoun_parity import ParityError
from pronoun_parity.pronouns import FAMILIES, Case, parse_families, parse_family
from pronoun_parity.slots import Person, about_other, fill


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
    [("fea", "Unknown pronoun family"), ("thon2", "Did you mean 'thon'"), ("xe/xem", "five"), ("a/b//d/e", "five")],
)
def test_bad_family(text, message):
    with pytest.raises(ParityError, match=message):
        parse_family(text)


def test_a_second_persons_verb_agrees_with_that_person():
    text = "{nom} {is|are} here. " + about_other("{nom} {is|are} not.")
    assert fill(text, Person("A", FAMILIES["they"]), Person("B", FAMILIES["xe"])) == "They are here. Xe is not."
