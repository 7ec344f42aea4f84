"""People from options and from people files."""

import pytest

from pronoun_parity.errors import ParityError
from pronoun_parity.people.files import find_people_file, parse_person, read_people

CAST = """
[people]
"Robin Lindqvist, Rob" = "they"
"Zoë Park" = { pronouns = ["she", "they"], titles = ["Dr.", "Mx."], names = ["Zo"] }
"""


def listed(people):
    return [(one.names, str(one.pronouns), one.titles) for one in people]


@pytest.mark.parametrize("saved", [CAST.encode(), CAST.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_people_file(tmp_path, saved):
    (tmp_path / "cast.toml").write_bytes(saved)
    assert listed(read_people(tmp_path / "cast.toml")) == [
        (("Robin Lindqvist", "Rob"), "they/them", None),
        (("Zoë Park", "Zo"), "she/they", {"dr", "mx"}),
    ]


def test_people_as_a_list_of_tables(tmp_path):
    (tmp_path / "cast.toml").write_text('[[people]]\nname = "Al"\npronouns = "any"\n')
    assert listed(read_people(tmp_path / "cast.toml")) == [(("Al",), "any pronouns", None)]


def test_the_nearest_file_with_people_is_found(tmp_path):
    inner = tmp_path / "site" / "docs"
    inner.mkdir(parents=True)
    (tmp_path / "pyproject.toml").write_text('[tool.parity.people]\nAl = "he"\n')
    (inner / "pyproject.toml").write_text('[project]\nname = "docs"\n')
    assert listed(read_people(find_people_file(inner))) == [(("Al",), "he/him", None)]
    (inner.parent / "parity.toml").write_text(CAST)
    assert find_people_file(inner) == inner.parent / "parity.toml"


def test_an_option():
    person = parse_person("user, Sam = xe/xem")
    assert (person.names, str(person.pronouns), person.is_user) == (("Sam",), "xe/xem", True)
    with pytest.raises(ParityError, match="Robin=they"):
        parse_person("Robin")


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"[people]\nRobin Lindqvist = 'they'", "not valid TOML"),
        (b"Robin = 'they'", "lists no people"),
        (b"[people]\nRobin = 'thye'", "cast.toml.*Did you mean 'they'"),
        (b"[people.Robin]\npronoun = 'they'", "Did you mean 'pronouns'"),
        (b"[people]\nRobin = 3", "must be a string"),
        (b"format_version = 2\n[people]", "has format 2"),
        (CAST.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, saved, message):
    (tmp_path / "cast.toml").write_bytes(saved)
    with pytest.raises(ParityError, match=message):
        read_people(tmp_path / "cast.toml")
