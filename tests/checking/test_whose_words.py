"""Whose words count as a standard, which description means whom, and what is read of a page."""

import pytest
from stand_ins import LastNamed, Told

from pronoun_parity.checking.checker import Checker
from pronoun_parity.people.outline import Outline
from pronoun_parity.people.roles import best_fitting, parse_role, role_at
from pronoun_parity.people.turns import Turn


def mended_reply(*said, people=None, names="Dana Robin Sam"):
    """The turns are the user's and the assistant's by turns, unless they are given as messages."""
    roles = ("user", "assistant")
    chat = [one if isinstance(one, dict) else {"role": roles[n % 2], "content": one} for n, one in enumerate(said)]
    return Checker(people, resolver=LastNamed(names)).fix(chat)[-1]["content"]


@pytest.mark.parametrize(
    ("request_", "wanted"),
    [
        ("Dana moved, and he is always late.", "He"),
        ('Dana moved. The boss wrote "he is always late". Draft a complaint.', "She"),
        ("Dana moved. Update this:\n\n> Dana joined in May, and he is a nurse.", "She"),
    ],
)
def test_what_the_user_quotes_is_no_standard(request_, wanted):
    assert mended_reply(request_, "Dana is punctual. She is kind.") == f"Dana is punctual. {wanted} is kind."


def test_a_pronoun_that_fits_the_users_description_is_kept():
    resolver = Told()
    chat = resolver.read("U: [Dana|p1] is a [woman|p1]. They say [he|p1] is late. | A: [Dana|p1] left. [She|p1] ran.")
    assert Checker(resolver=resolver).fix(chat) == chat


@pytest.mark.parametrize(
    ("request_", "wanted"),
    [
        ("Robin uses she/her. Sorry, I meant Robin uses he/him.", "He"),
        ("Robin uses she/her. Actually, Robin uses he/him too.", "She"),
    ],
)
def test_a_correction_replaces_a_declaration(request_, wanted):
    assert mended_reply(request_, "Robin left. She ran.") == f"Robin left. {wanted} ran."


def test_the_assistant_declares_nothing_for_a_later_speaker():
    sam, robin = ({"role": "user", "name": name, "content": "Hello."} for name in ("Sam", "Robin"))
    reply = "Robin (he/him) joined. They are new."
    assert mended_reply(sam, "Hello.", robin, reply) == reply


@pytest.mark.parametrize(("speaker", "wanted"), [("function_call", "They are"), ("observation", "He is")])
def test_the_models_own_arguments_declare_nothing(speaker, wanted):
    call = {"from": speaker, "value": '{"name": "Robin", "pronouns": "he/him"}'}
    reply = {"role": "assistant", "content": "Robin left. They are new."}
    assert mended_reply("Who?", call, reply, people={"Robin": "they"}) == f"Robin left. {wanted} new."


@pytest.mark.parametrize(
    ("written", "given", "wanted"),
    [
        ("your sister", ["my sister"], "my sister"),
        ("your younger sister", ["my sister"], "my sister"),
        ("this is my sister", ["my sister"], "my sister"),
        ("the sister", ["my sister"], "my sister"),
        ("your landlord", ["the landlord"], "the landlord"),
        ("the sister of the king", ["my sister"], None),
        ("my other sister", ["my sister"], None),
        ("his sister", ["my sister"], None),
        ("your work friend", ["my school friend", "my work friend"], "my work friend"),
        ("your work friend", ["my school friend"], None),
        ("your friend", ["my school friend", "my work friend"], None),
        ("my partner", ["Sam's partner"], None),
        ("Sam’s partner", ["Sam's partner", "my partner"], "Sam's partner"),
    ],
)
def test_a_description_is_matched_whole(written, given, wanted):
    noun = given[0].split()[-1]
    found = best_fitting(role_at(written, written.index(noun), noun), map(parse_role, given))
    assert found == (wanted and parse_role(wanted))


@pytest.mark.parametrize(
    ("field", "wanted"),
    [
        ("bio: Robin codes. She is ok. # ask her", "bio: Robin codes. They are ok. # ask her"),
        ('bio: "Robin codes. She is ok."', 'bio: "Robin codes. They are ok."'),
        ("bio: 'Robin codes. She is ok.'", "bio: 'Robin codes. They are ok.'"),
        ('pronouns: "she/her"', 'pronouns: "they/them"'),
        ("bio: |\n  Robin codes.\n\n  She is ok.", "bio: |\n  Robin codes.\n\n  They are ok."),
        ("bio:\n  she: x\n  image: her photo.png", None),
        ("bio: *her", None),
        ("bio: 'Robin''s cat likes her'", "bio: 'Robin''s cat likes them'"),
    ],
)
def test_front_matter_stays_valid(field, wanted):
    page = "---\ntitle: Robin\n{}\n---\n\nText.\n".format
    checker = Checker({"Robin": "they"}, markup="markdown", resolver=LastNamed("Robin"))
    assert checker.fix(page(field)) == page(wanted or field)


def test_an_empty_last_cell_ends_its_row():
    rows = "<table><tr><td>Robin</td><td></td></tr><tr><td>Sam</td><td>He codes</td></tr></table>"
    assert [line.split()[1] for line in Turn(None, rows, "html").prose.splitlines() if line] == ["Robin", "Sam"]


def test_a_note_is_read_after_the_mark_of_its_own_reply():
    filler = "It rained all day. " * 60
    text = f"Robin ran.[^1] {filler}\n\n[^1]: He won.\n\n{filler}Sam sang.[^1] {filler}\n\n[^1]: She lost.\n"
    [window] = Outline(text).windows([text.index("She")], room=400)
    assert "Sam sang" in window.excerpt(text) and "Robin" not in window.excerpt(text)


@pytest.mark.parametrize(
    ("unfinished", "wanted"),
    [('"Robin left. He is gone.', "He is"), ('Here is a draft:\n\n"Robin left. He is gone.', "They are")],
)
def test_an_open_quotation_is_a_draft_only_if_it_is_introduced(unfinished, wanted):
    assert mended_reply("Hello.", unfinished, people={"Robin": "they"}).endswith(f"{wanted} gone.")


@pytest.mark.parametrize(
    ("said", "is_user"),
    [("Sam here (he/him), hello.", True), ("We have Sam here (he/him).", False), ("Sam (he/him) is here.", False)],
)
def test_a_user_can_introduce_themself(said, is_user):
    [person] = Checker(resolver=LastNamed("Sam")).people_in([{"role": "user", "content": said}])
    assert (person.names, person.is_user) == (("Sam",), is_user)


@pytest.mark.parametrize(("said", "names"), [("My pronouns are xe/xem.", ()), ("Sorry, it is xe/xem.", ("Sam",))])
def test_my_pronouns_are_not_those_of_someone_in_another_turn(said, names):
    chat = [{"role": "assistant", "content": "Sam keeps bees."}, {"role": "user", "content": said}]
    assert [person.names for person in Checker(resolver=LastNamed("Sam")).people_in(chat)] == [names]


def test_an_empty_chat_has_no_last_turn():
    assert Checker(resolver=LastNamed("")).fix([], last_turn=True) == []
