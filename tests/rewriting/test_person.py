"""One person's pronouns. The resolver is told whose each is, so that only the rewriter is under test."""

import pickle
import subprocess
import sys

import pytest
from stand_ins import Told

from pronoun_parity import ParityError, Rewriter
from pronoun_parity.documents.parts import Part
from pronoun_parity.rewriting.rewriter import edit_person

ROBIN = "Robin Lindqvist, Robin"


def told(script, **options):
    """Return a rewriter that knows the script's answers, and the script's text. Robin is p1."""
    resolver = Told()
    text = resolver.read(script.replace("Robin", "[Robin|p1]"), options.get("markup"))
    return Rewriter(person=ROBIN, resolver=resolver, **options), text


@pytest.mark.parametrize(
    ("options", "script", "want"),
    [
        (
            {},
            "Robin met [Ana|p2]. [She|p1] likes [her|p2], and [she|p2] knows [her|p1].",
            "Robin met Ana. They like her, and she knows them.",
        ),
        (
            {"to": "ze"},
            "Robin is in. [He|p1] sings, [xe|p1] hums, and [they|p1] dance while [they|g1] clap.",
            "Robin is in. Ze sings, ze hums, and ze dances while they clap.",
        ),
        (
            {"to": "she", "sources": "they"},
            "Robin called. [They|p1]'re by [themselves|p1], [he|p1] said.",
            "Robin called. She's by herself, he said.",
        ),
        ({}, "Robin ([she/her|=p1]) met [Ana|p2] ([she/her|=p2]).", "Robin (they/them) met Ana (she/her)."),
        ({"to": "xe", "sources": "she"}, "Robin ([she/they|=p1]) is in.", "Robin (xe/they) is in."),
        ({"sources": "he"}, "Robin ([she/her|=p1]) is in.", "Robin (she/her) is in."),
        ({}, "Robin uses [any|*p1] pronouns.", "Robin uses they/them pronouns."),
        ({}, "Robin ([ne/nem|=p1]) is in. [Ne|p1_] likes tea.", "Robin (they/them) is in. They like tea."),
        ({}, "Robin ([it/its|=p1]) is in. [It|p1] likes it.", "Robin (they/them) is in. They like it."),
        ({}, "Robin has a cat. [It|p1] purrs.", "Robin has a cat. It purrs."),
        ({"keep_quotes": False}, 'Robin left. "[She|p1] is out."', 'Robin left. "They are out."'),
        (
            {},
            'Robin left. "[She|p1] is out," [she|p1] wrote.',
            'Robin left. "She is out," they wrote.',
        ),
        (
            {"certain_only": True},
            "Robin is in. [She|p1 0.7] has [her|p1] key. [She|p1] won.",
            "Robin is in. She has her key. They won.",
        ),
        ({"nouns": True}, "Robin, an [actress|p1], met an [actress|p2].", "Robin, an actor, met an actress."),
        ({}, "[Dr. Lindqvist|p1] is in. [She|p1] won.", "Dr. Lindqvist is in. They won."),
        ({}, "[Lindqvist|p1] was a painter. [She|p1] won.", "Lindqvist was a painter. She won."),
    ],
)
def test_only_the_person_changes(options, script, want):
    rewriter, text = told(script, **options)
    assert rewriter.rewrite(text) == want


def test_doubtful_edits_are_known_and_near_misses_offered():
    rewriter, text = told("Robin is in. [She|p1] sings. [She|p1 0.7] hums. [She|p1 0.3] naps.\n\n[She|p1 0.7] ran.")
    result = edit_person(rewriter, [Part(text)])
    assert [(change.is_made, change.is_doubtful) for change in result.changes[0]] == [(1, 0), (1, 1), (0, 1), (0, 1)]
    assert [edit.new for edit in result.edits()[0]] == ["They", "sing", "They", "hum"]
    assert not any(edit.uncertain for edit in result.edits()[0])
    assert len(pickle.loads(pickle.dumps(result)).edits(lambda change: True)[0]) == 7


def test_titles_are_listed_and_left():
    rewriter, text = told("[Ms. Lindqvist|p1], an [actress|p1], met [Mr. Ito|p2]. [Xir|p1] [son|p3] came.")
    assert rewriter.rewrite(text) == text.replace("Xir", "Their")
    assert [text[start:end] for start, end, _ in rewriter.titles(text)] == ["Ms.", "actress"]


def test_titles_have_their_places_in_the_source():
    rewriter, text = told("<p>Ask <b>[Ms.&nbsp;Lindqvist|p1]</b>.</p>", markup="html")
    assert rewriter.titles(text) == [(10, 13, "Ms.")]


def test_a_declaration_for_two_is_listed_and_left():
    rewriter, text = told("Robin and [Ana|p2] use [she/her|=p1,p2].")
    assert rewriter.rewrite(text) == text
    assert [title.word for title in rewriter.titles(text)] == ["she/her"]


def test_a_chat_is_one_document():
    resolver = Told()
    chat = resolver.read("U: I'm [Robin|u], [she/her|=u]. [Ana|p2] is my boss. | A: [She|u] works for [her|p2].")
    texts, roles = ([one[key] for one in chat] for key in ("content", "role"))
    got = Rewriter(person="Robin", resolver=resolver).rewrite_turns(texts, roles)
    assert got == ["I'm Robin, they/them. Ana is my boss.", "They work for her."]


@pytest.mark.parametrize("text", ["Robin Lindquist won. She is glad.", "Robin Lindquist won, and Robin is glad."])
def test_a_missing_name_gets_the_nearest(text):
    with pytest.raises(ParityError, match=r"never occurs.*Did you mean 'Robin Lindquist'"):
        Rewriter(person="Robin Lindqvist").rewrite(text)


def test_one_text_of_many_may_have_the_name():
    rewriter, text = told("Robin ([she/her|=p1]) is in.")
    assert rewriter.rewrite_many(["She left.", text]) == ["She left.", "Robin (they/them) is in."]


@pytest.mark.parametrize("options", [{"person": " , "}, {"person": ""}, {"person": "Robin", "to": "swap"}])
def test_bad_options_are_refused(options):
    with pytest.raises(ParityError):
        Rewriter(**options)


def test_plain_rewriting_imports_no_resolver():
    code = "import sys, pronoun_parity; pronoun_parity.Rewriter().rewrite('He is.')\n"
    code += "print([module for module in sys.modules if 'resolver' in module])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
