"""One person's pronouns. A scripted resolver says whose each is, so that only the rewriter is under test."""

import pickle
import re
import subprocess
import sys

import pytest

from pronoun_parity import ParityError, Rewriter
from pronoun_parity.people.resolver.answers import Answer, Kind, Referent
from pronoun_parity.rewriting import person
from pronoun_parity.rewriting.rewriter import edit_person

ROBIN = "Robin Lindqvist, Robin"
CHANCES = {"!": 0.99, "?": 0.7, "~": 0.3}
MARK = re.compile(r"\{([!?~])\}")


@pytest.fixture
def script(monkeypatch):
    """In the texts, {!} stands before a word that is surely the person's, {?} probably, and {~} perhaps."""
    chances = []

    def resolve(passages, known, encoder):
        read.calls.append((passages, known))
        assert [passage.text for passage in passages] == read.texts
        return [
            {span: answer(marked.get(span[0], 0.01)) for span in passage.asked}
            for passage, marked in zip(passages, chances, strict=True)
        ]

    def answer(chance):
        return Answer({Referent(Kind.NAME, "Robin", 0): chance, Referent(Kind.NAME, "Sam"): 1 - chance})

    def read(*texts):
        chances[:] = [
            {mark.start() - 3 * count: CHANCES[mark[1]] for count, mark in enumerate(MARK.finditer(text))}
            for text in texts
        ]
        read.texts = [MARK.sub("", text) for text in texts]
        return read.texts[0] if len(texts) == 1 else read.texts

    read.calls = []
    monkeypatch.setattr(person, "_resolve", resolve)
    return read


@pytest.mark.parametrize(
    ("options", "text", "want"),
    [
        (
            {},
            "Robin met Ana. {!}She likes her, and she knows {!}her.",
            "Robin met Ana. They like her, and she knows them.",
        ),
        (
            {"to": "ze"},
            "Robin is in. {!}He sings, {!}xe hums, and {!}they dance while they clap.",
            "Robin is in. Ze sings, ze hums, and ze dances while they clap.",
        ),
        (
            {"to": "she", "sources": "they"},
            "Robin called. {!}They're by {!}themselves, {!}he said.",
            "Robin called. She's by herself, he said.",
        ),
        ({}, "Robin (she/her) met Ana (she/her).", "Robin (they/them) met Ana (she/her)."),
        ({"to": "xe", "sources": "she"}, "Robin (she/they) is in.", "Robin (xe/they) is in."),
        ({"sources": "he"}, "Robin (she/her) is in.", "Robin (she/her) is in."),
        ({}, "Robin (ne/nem) is in. {!}Ne likes tea.", "Robin (they/them) is in. They like tea."),
        ({}, "Robin (it/its) is in. {!}It likes it.", "Robin (they/them) is in. They like it."),
        ({}, "Robin has a cat. {!}It purrs.", "Robin has a cat. It purrs."),
        ({"keep_quotes": True}, 'Robin left. "{!}She is out," {!}she wrote.', 'Robin left. "She is out," they wrote.'),
        (
            {"certain_only": True},
            "Robin is in. {?}She has {!}her key. {!}She won.",
            "Robin is in. She has her key. They won.",
        ),
        ({"nouns": True}, "Robin, an {!}actress, met an actress.", "Robin, an actor, met an actress."),
        ({}, "Dr. Lindqvist is in. {!}She won.", "Dr. Lindqvist is in. They won."),
    ],
)
def test_only_the_person_changes(script, options, text, want):
    assert Rewriter(person=ROBIN, **options).rewrite(script(text)) == want


def test_doubtful_edits_are_marked_and_near_misses_offered(script):
    text = script("Robin is in. {!}She sings. {?}She hums. {~}She naps. She left.")
    result = edit_person(Rewriter(person=ROBIN), [text])
    assert [(change.is_made, change.uncertain) for change in result.changes[0]] == [(1, 0), (1, 1), (0, 1)]
    assert [edit.new for edit in result.edits()[0]] == ["They", "sing", "They", "hum"]
    assert len(pickle.loads(pickle.dumps(result)).edits(lambda change: True)[0]) == 6


def test_titles_are_listed_and_left(script):
    text = script("Ms. Lindqvist, an {!}actress, met Mr. Ito and Dr. Lindqvist's {?}mother. {!}Xir {?}son came.")
    rewriter = Rewriter(person=ROBIN)
    assert rewriter.rewrite(text) == text.replace("Xir", "Their")
    assert [text[start:end] for start, end, _ in rewriter.titles(text)] == ["Ms.", "actress"]


def test_titles_have_their_places_in_the_source():
    text = "<p>Ask <b>Ms.&nbsp;Lindqvist</b>.</p>"
    assert Rewriter(person=ROBIN, markup="html").titles(text) == [(10, 13, "Ms.")]


def test_a_declaration_for_two_is_listed_and_left():
    text, rewriter = "Robin and Ana use she/her.", Rewriter(person=ROBIN)
    assert rewriter.rewrite(text) == text
    assert [title.word for title in rewriter.titles(text)] == ["she/her"]


def test_a_chat_is_one_document(script):
    turns = script("I'm Robin and I use she/her. Ana (xe/xem) is my boss. Write my bio.", "{!}She works for xem.")
    got = Rewriter(person="Robin").rewrite_turns(turns, ["user", "assistant"])
    assert got == ["I'm Robin and I use they/them. Ana (xe/xem) is my boss. Write my bio.", "They work for xem."]
    ((_, known),) = script.calls
    assert [(one.names, one.pronouns[0].name, one.speaker) for one in known] == [
        (("Robin",), "she", "user"),
        (("Ana",), "xe", None),
    ]


@pytest.mark.parametrize("text", ["Robin Lindquist won. She is glad.", "Robin Lindquist won, and Robin is glad."])
def test_a_missing_name_gets_the_nearest(text):
    with pytest.raises(ParityError, match=r"never occurs.*Did you mean 'Robin Lindquist'"):
        Rewriter(person="Robin Lindqvist").rewrite(text)


def test_one_text_of_many_may_have_the_name():
    texts = ["She left.", "Robin (she/her) is in."]
    assert Rewriter(person=ROBIN).rewrite_many(texts) == ["She left.", "Robin (they/them) is in."]


@pytest.mark.parametrize("options", [{"person": " , "}, {"person": ""}, {"person": "Robin", "to": "swap"}])
def test_bad_options_are_refused(options):
    with pytest.raises(ParityError):
        Rewriter(**options)


def test_plain_rewriting_imports_no_resolver():
    code = "import sys, pronoun_parity; pronoun_parity.Rewriter().rewrite('He is.')\n"
    code += "print([module for module in sys.modules if 'resolver' in module])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
