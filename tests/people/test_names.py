import pytest

from pronoun_parity.people.names import could_be_same, find_names, occurs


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
    ("name", "text", "is_there"),
    [
        ("Robin Lindqvist", "We thank Ms. Lindqvist.", True),
        ("Robin Lindqvist", "Robin Lindquist won, and Robin is glad.", False),
        ("Renée Smith", "Rene\u0301e Smith is new.", True),
        ("Sam", "tell sam the news", True),
        ("Will", "It will rain.", False),
        ("my sister", "Ask your sister first.", True),
        ("quill_77", "Thanks, @quill_77!", True),
    ],
)
def test_whether_a_name_occurs(name, text, is_there):
    assert occurs([name], text) == is_there
