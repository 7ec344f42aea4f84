"""The windows in which a text is read."""

from pathlib import Path

import docx
from hypothesis import given, settings
from hypothesis import strategies as st

from pronoun_parity.documents.parts import document_of
from pronoun_parity.documents.word import WordFile
from pronoun_parity.people.document import Document
from pronoun_parity.people.outline import Note, Outline
from pronoun_parity.people.turns import Turn

FILLER = "The weather stayed fine all week. " * 300


def shown(turns, word, anchor=None):
    document = Document(turns)
    anchors = [[document.text.index(anchor)]] if anchor else []
    (window,) = document.outline.windows([document.text.index(word)], anchors)
    return window.excerpt(document.text)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["she ran. ", "And ", "word ", "\n\n", "x" * 90, "Dr. Li. ", "\n# A\n"]),
            st.integers(1, 200),
        )
    )
)
def test_windows_hold_every_asked_word_and_read_little_twice(runs):
    text = "".join(piece * count for piece, count in runs)
    starts = [index for index in range(len(text)) if text.startswith("she", index)]
    windows = list(Outline(text).windows(starts))
    for start in starts:
        window = next(one for one in windows if one.body[0] <= start < one.body[1])
        assert window.in_text(window.in_excerpt(start)) == start
        assert window.excerpt(text)[window.in_excerpt(start)] == "s"
    assert sum(len(window.excerpt(text)) for window in windows) <= 4 * len(text)


def test_a_far_window_is_led_by_its_heading_and_the_person_s_name():
    excerpt = shown(
        [Turn(None, f"# Staff\n\n## The lab\n\nAda Obi runs it. {FILLER} She left.", "markdown")], "She", "Ada"
    )
    assert all(part in excerpt for part in ("# Staff", "## The lab", "Ada Obi runs it.")) and len(excerpt) < 1000


def test_a_footnote_is_read_at_its_anchor():
    text = "Abel built the mill.[^a]\n\nIts keeper is Sunniva.\n\n[^a]: He also built the bridge.\n"
    for markup in (None, "markdown"):
        excerpt = shown([Turn(None, text, markup)], "He also")
        assert "Abel" in excerpt and "Sunniva" not in excerpt


def test_a_word_file_s_comment_is_read_at_its_anchor():
    file = docx.Document()
    file.add_comment(file.add_paragraph().add_run("Abel built the mill."), "He also built the bridge.")
    file.add_paragraph("Its keeper is Sunniva.")
    file.save("a.docx")
    (part,) = document_of(WordFile(Path("a.docx")).as_document(), None).parts
    excerpt = shown([Turn(None, part.text, notes=tuple(Note(*note) for note in part.notes))], "He also")
    assert "Abel" in excerpt and "Sunniva" not in excerpt


def test_a_reply_is_not_in_the_window_of_what_was_said_before_it():
    turns = [Turn("user", "Jo uses they/them."), Turn("assistant", "She left.")]
    assert "left" not in shown(turns, "they") and "Jo uses" in shown(turns, "She")
