"""Editing in place loses nothing, shows nothing to others, and can be taken back."""

import os
import stat
import subprocess
from pathlib import Path

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from stand_ins import LastNamed, use_in_commands

from pronoun_parity.rewriting.files.work import DocumentEditor

WRONG, RIGHT = "Robin is new. He runs the lab.\n", "Robin is new. They run the lab.\n"
REWRITE, FIX = ["rewrite", "--to", "they", "--in-place"], ["check", "--person", "Robin=they", "--fix"]


@pytest.fixture(autouse=True)
def page(monkeypatch):
    use_in_commands(monkeypatch, LastNamed("Robin"))
    Path("a.txt").write_text(WRONG)
    return Path("a.txt")


def meanwhile(monkeypatch, action):
    edit = DocumentEditor.__call__
    monkeypatch.setattr(DocumentEditor, "__call__", lambda editor, work: (action(), edit(editor, work))[1])


def test_a_line_that_is_added_during_a_rewrite_is_kept(parity, page, monkeypatch):
    meanwhile(monkeypatch, lambda: page.write_text(f"{WRONG}A new line.\n"))
    assert "changed while it was being read" in parity(*REWRITE, page, status=2).err
    assert page.read_text() == f"{WRONG}A new line.\n"


def test_a_rewrite_in_place_can_be_undone_with_no_list(parity, page):
    assert "To take it back: parity rewrite --undo" in parity(*REWRITE, page).err and page.read_text() == RIGHT
    parity("rewrite", "--undo")
    assert page.read_text() == WRONG and [one.name for one in page.parent.iterdir()] == ["a.txt"]
    assert "left to undo" in parity("rewrite", "--undo", status=2).err


def test_a_run_that_cannot_be_undone_is_passed(parity, page):
    Path("b.txt").write_text(WRONG)
    parity(*FIX, "b.txt")
    parity(*FIX, page)
    page.write_text("All new.\n")
    advice = parity("check", "--undo", status=2).err
    parity("check", "--undo")
    assert Path("b.txt").read_text() == WRONG
    page.write_text(RIGHT)
    parity("check", "--undo", "--edits", advice.split()[-1])
    assert page.read_text() == WRONG


def test_a_fix_leaves_what_git_ignores_unless_it_is_named(parity, page):
    subprocess.run(["git", "init", "-q"], check=True)
    Path(".gitignore").write_text("live.txt\nlogs/\n")
    Path("logs").mkdir()
    live, log = Path("live.txt"), Path("logs/b.txt")
    live.write_text(WRONG), log.write_text(WRONG)
    assert "ignored by git" in parity(*FIX, ".").err
    assert [path.read_text() for path in (page, live, log)] == [RIGHT, WRONG, WRONG]
    parity(*FIX, live, "logs")
    assert live.read_text() == log.read_text() == RIGHT


def test_a_private_file_stays_private_and_keeps_its_owner(parity, page, monkeypatch):
    modes, owner = [], 1234 if os.geteuid() == 0 else os.geteuid()
    page.chmod(0o600)
    os.chown(page, owner, -1)
    parity("check", "--person", "Robin=they", page, "--html", "findings.html", status=1)
    meanwhile(monkeypatch, lambda: modes.extend(path.stat().st_mode for path in Path().glob(".*.partial")))
    parity(*REWRITE, page)
    modes += [page.stat().st_mode, Path("findings.html").stat().st_mode]
    assert list(map(stat.S_IMODE, modes)) == [0o600] * 3 and page.stat().st_uid == owner


@pytest.mark.parametrize("command", [REWRITE, FIX])
def test_a_hard_link_is_not_split(parity, page, command):
    os.link(page, "other.txt")
    assert "hard link" in parity(*command, page, status=2).err
    assert page.read_text() == WRONG and page.samefile("other.txt")


def test_a_drop_cap_is_part_of_its_word_and_a_code_of_conduct_is_prose(parity):
    file = docx.Document()
    for letter, rest in (("T", "he lab is old."), ("S", "he runs it.")):
        frame = parse_xml(f'<w:framePr {nsdecls("w")} w:dropCap="drop"/>')
        file.add_paragraph(letter)._p.get_or_add_pPr().append(frame)
        file.add_paragraph(rest)
    for style in ("CodeofConductBody", "SourceCode", "CodeBlock"):
        file.add_paragraph("He agrees.", file.styles.add_style(style, WD_STYLE_TYPE.PARAGRAPH))
    file.save("a.docx")

    def texts():
        return [paragraph.text for paragraph in docx.Document("a.docx").paragraphs]

    before = texts()
    parity(*REWRITE, "a.docx")
    assert texts() == ["T", "he lab is old.", "T", "hey run it.", "They agree.", "He agrees.", "He agrees."]
    parity("rewrite", "--undo")
    assert texts() == before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[people]\n"Lindqvist, Robin" = "they"\n"Lindqvist, Anna" = "she"', "both have the name 'Lindqvist'"),
        (
            '[[people]]\nname = "Robin"\npronouns = "they"\n[[people]]\nname = "robin"\npronouns = "he"',
            "each person once",
        ),
        ('tool = "x"', "must be tables"),
    ],
)
def test_a_people_file_that_cannot_be_right_changes_nothing(parity, page, content, message):
    Path("parity.toml").write_text(content)
    assert message in parity("check", page, "--fix", status=2).err and page.read_text() == WRONG
