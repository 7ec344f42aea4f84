import pytest

from pronoun_parity.people.aliases import find_aliases, other_names
from pronoun_parity.people.names import could_be_same, find_names
from pronoun_parity.people.resolver.answers import KnownPerson, Passage
from pronoun_parity.people.resolver.cast import Cast
from pronoun_parity.people.resolver.script import Script
from pronoun_parity.people.roster import Roster


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Although Dr. Lindqvist's plan failed, she met Ana de la Cruz.", ["Dr. Lindqvist", "Ana de la Cruz"]),
        ("We asked J. R. O'Neill-Díaz on Monday.", ["J. R. O'Neill-Díaz"]),
        ("It was Former Irish President Mary Robinson.", ["President Mary Robinson"]),
        ("It was Dame Zaha Hadid DBE and Elizabeth II.", ["Dame Zaha Hadid", "Elizabeth II"]),
        ("Our Team\nRobin Lindqvist leads it.", ["Team", "Robin Lindqvist"]),
        (
            "The grant, which runs for three more years, was won last spring by Robin\r\nLindqvist, of the lab.",
            ["Robin Lindqvist"],
        ),
    ],
)
def test_names_are_found_whole(text, names):
    assert [name.text for name in find_names(text)] == names


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Dr. Lindqvist", "Robin Lindqvist", True),
        ("Sam Reid (actor)", "Sam J. Reid", True),
        ("Mary II of England", "Queen Mary II", True),
        ("Mary II of England", "England", False),
        ("R. Lindqvist", "robin lindqvist", True),
        ("Zoe", "Zoë Adler", True),
        ("Ana Lindqvist", "Robin Lindqvist", False),
        ("R.", "Robin Lindqvist", False),
    ],
)
def test_forms_of_one_name(one, other, same):
    assert could_be_same(one, other) == could_be_same(other, one) == same


@pytest.mark.parametrize(
    ("known", "text", "is_theirs"),
    [
        ("Robin Lindqvist", "We thank Robin Lindqvist. Later, |Dr. Lindqvist spoke.", True),
        ("Robin Lindqvist", "We thank |Ms. Lindqvist.", True),
        ("Robin Lindqvist", "Robin Lindqvist has a sister, |Ana Lindqvist.", False),
        ("Robin Lindqvist", "Robin Lindqvist went to Lindqvist College. There, |Lindqvist sang.", True),
        ("Sam", "We met |Sam Okoro today.", True),
        ("Sam", "tell |sam the news", True),
        ("my sister", "Ask your |sister first.", True),
        ("my sister", "Ask Ana and her |sister first.", False),
        ("Mr. Bennet", "Mr. Bennet laughed at |Mrs. Bennet.", False),
        ("Rachel Lynde", "Mrs. Rachel Lynde sat, and |Mrs. Rachel knitted.", True),
        # In a biography, the bare surname is its subject's, and not that of the relative who is asked about.
        (
            "Ana Roy",
            f"Kit Roy is a poet. {'It rained. ' * 30} Ana Roy is a vet. {'It rained. ' * 70} So |Roy left.",
            False,
        ),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_name_is_joined_to_its_person(known, text, is_theirs):
    cast = Cast(Script([Passage(text.replace("|", ""), [])]), [KnownPerson((known,))])
    chance = sum(chance for referent, chance in cast.at(text.index("|")).items() if referent.known == 0)
    assert (chance > 0.8) if is_theirs else (chance < 0.2)


@pytest.mark.parametrize(
    ("text", "others"),
    [
        ("Ana Sol Ruiz (born 3 May 1994),[1] known professionally as Luz, sings.", ["Ana Sol Ruiz", "Luz"]),
        ("Luz (born Ana Ruiz; 1994) sings.", ["Luz"]),
        ("Ana Ruiz, better known by their stage name Luz, sings.", ["Luz"]),
        ('We met Ana Ruiz, who goes by "Luz" at work.', ["Luz"]),
        ("Ana Ruiz (born May 1994) sings. Ana Ruiz was born Catholic.", []),
        ("Ana Ruiz is known as Peru's best singer. Ana Ruiz goes by Xe/Xem.", []),
        ("Ana Ruiz is the daughter of Pablo Ruiz, known as Tito.", []),
    ],
)
def test_a_text_can_give_someone_another_name(text, others):
    assert other_names(["Ana Ruiz"], find_aliases([text])) == others


def test_pronouns_that_are_declared_under_a_stage_name_hold_under_both():
    (person,) = Roster([(None, "Ana Ruiz, known as Luz, sings. Luz uses they/them pronouns.")]).people
    assert (person.names, str(person.pronouns)) == (("Luz", "Ana Ruiz"), "they/them")
