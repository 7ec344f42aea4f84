"""A rewrite in place can be taken back, whatever happened in between."""

import gzip
import json
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from support import json_lines

from pronoun_parity.documents.journal import Journal

CHAT = {"messages": [{"role": "user", "content": "He is."}, {"role": "assistant", "content": "She’s his actress."}]}
FILES = {
    "a.txt": "\ufeffAsk if he or\r\nshe is an actress, and her\r\nmother.".encode("utf-16-le"),
    "b.md": b"> She\n> **is** in. He&#39;s out.\n",
    "c.json": json.dumps([CHAT, CHAT], indent=1).encode(),
    "d.csv": 'id;text\n1;"café ""she"" is\nhis"\n'.encode("cp1252"),
}
IN_PLACE = ["rewrite", "in", "--in-place", "--edits", "e", "--nouns", "--to"]
UNDO = ["rewrite", "--undo", "--edits", "e"]


@pytest.fixture(autouse=True)
def folder(in_empty_folder):
    Path("in").mkdir()
    for name, content in FILES.items():
        Path("in", name).write_bytes(content)


def changed():
    return [name for name, content in FILES.items() if Path("in", name).read_bytes() != content]


def test_two_rewrites_are_taken_back_byte_for_byte(parity):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([CHAT]), "in/e.parquet")
    parity(*IN_PLACE, "swap", "--role", "assistant", "--exclude", "*.csv")
    assert "Wrote the changes" in parity(*IN_PLACE, "they", "--diff").err
    assert changed() == list(FILES) and pyarrow.parquet.read_table("in/e.parquet").to_pylist() != [CHAT]
    assert "5 file(s)" in parity(*UNDO).err
    assert not changed() and pyarrow.parquet.read_table("in/e.parquet").to_pylist() == [CHAT]
    assert "nothing to undo" in parity(*UNDO, status=2).err


def test_a_rerun_after_a_fault_keeps_the_way_back_and_swaps_nothing_twice(parity):
    Path("in/c0.jsonl").write_text('{"text": "he"}\n{')
    parity(*IN_PLACE, "swap", status=2)
    Path("in/c0.jsonl").write_text('{"text": "he"}\n')
    assert "3 of 5 files were already finished" in parity(*IN_PLACE, "swap").err
    assert changed() == list(FILES)
    assert "way back" in parity("rewrite", "in", "--to", "xe", "--edits", "e", status=2).err
    assert "give --edits" in parity("rewrite", "in", "--to", "swap", "--in-place", status=2).err
    parity("rewrite", "--undo", "e")
    assert not changed() and Path("in/c0.jsonl").read_text() == '{"text": "he"}\n'


@pytest.mark.parametrize("lost_bytes", [0, 20, 300])
def test_a_kill_while_the_edits_are_listed(parity, monkeypatch, lost_bytes):
    add = Journal.add

    def add_and_fail(self, lines, old, *rest):
        add(self, lines, old, *rest)
        if old.name == "c.json":
            Path("e").write_bytes(Path("e").read_bytes()[: -lost_bytes or None])
            raise OSError("killed")

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "add", add_and_fail)
        parity(*IN_PLACE, "xe", status=2)
    assert changed() == ["a.txt", "b.md"]
    parity(*IN_PLACE, "xe")
    parity(*UNDO)
    assert not changed()


def test_a_file_that_changed_since_is_left_with_its_edits(parity):
    parity(*IN_PLACE, "xe")
    rewritten = Path("in/b.md").read_bytes()
    Path("in/b.md").write_bytes(b"New line.\n" + rewritten)
    assert "in/b.md, record 1: it is no longer" in parity(*UNDO, status=2).err
    assert changed() == ["b.md"]
    Path("in/b.md").write_bytes(rewritten)
    parity(*UNDO)
    assert not changed()


def test_a_list_of_the_first_release(parity):
    edit = {"file": "x.jsonl", "record": 1, "line": 1, "field": "text", "start": 0, "end": 3, "old": "She", "new": "Xe"}
    Path("e").write_text(json.dumps({"format_version": 1, **edit, "rule": "pronoun", "uncertain": False}) + "\n")
    Path("x.jsonl").write_text('{"text": "Xe is."}')
    parity(*UNDO)
    assert Path("x.jsonl").read_text() == '{"text": "She is."}'


def test_other_lists_are_refused(parity):
    parity("rewrite", "in", "--to", "xe", "-o", "out", "--edits", "e")
    assert "not from --in-place" in parity(*UNDO, status=2).err
    assert "line 1: not an edit" in parity("rewrite", "--undo", "in/b.md", status=2).err
    assert not changed()


def reverse_lines(name):
    Path(name).write_text("".join(reversed(Path(name).read_text().splitlines(keepends=True))))


def as_the_second_release_wrote_it():
    edits = json_lines("e")
    for edit in edits:
        edit.pop("record_hash", None)
        edit.get("in_place", {}).pop("fields", None)
    Path("e").write_text("".join(json.dumps(edit) + "\n" for edit in edits))


@pytest.mark.parametrize("is_old_list", [False, True])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.txt", "He is a nurse.\nShe is a pilot.\n"),
        ("x.txt", "Bo:\nHe is in.\nShe is in.\nAnn:\n"),
        ("x.txt", "Bo:\nHe is in.\nThey are in.\nAll:\n"),
        ("x.jsonl", '{"id": 1, "text": "He is."}\n{"id": 2, "text": "She is."}\n'),
    ],
)
def test_lines_that_changed_places_are_not_undone(parity, name, content, is_old_list):
    Path(name).write_text(content)
    parity("rewrite", name, "--to", "they", "--in-place", "--edits", "e")
    if is_old_list:
        as_the_second_release_wrote_it()
    reverse_lines(name)
    moved = Path(name).read_text()
    assert "0 file(s) were restored" in parity(*UNDO, status=2).err
    assert Path(name).read_text() == moved
    reverse_lines(name)
    Path(name).write_text(Path(name).read_text() + moved)
    parity(*UNDO)
    assert Path(name).read_text() == content + moved


def test_a_change_to_another_line_survives_the_undo(parity):
    Path("x.txt").write_text("A tpyo.\nHe is a nurse.")
    parity("rewrite", "x.txt", "--to", "xe", "--in-place", "--edits", "e")
    Path("x.txt").write_text("A typo, mended.\nXe is a nurse.\nMore.")
    parity(*UNDO)
    assert Path("x.txt").read_text() == "A typo, mended.\nHe is a nurse.\nMore."


def test_a_list_of_the_second_release(parity):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([CHAT]), "in/e.parquet")
    parity(*IN_PLACE, "swap")
    parity(*IN_PLACE, "xe")
    as_the_second_release_wrote_it()
    parity(*UNDO)
    assert not changed() and pyarrow.parquet.read_table("in/e.parquet").to_pylist() == [CHAT]


@pytest.mark.parametrize("is_replaced", [False, True])
@pytest.mark.parametrize("files_before_the_kill", range(4))
def test_a_killed_undo_goes_on(parity, monkeypatch, files_before_the_kill, is_replaced):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([CHAT]), "x.parquet", compression="gzip", version="1.0")
    Path("x.txt.gz").write_bytes(gzip.compress(b"He met her."))
    for target in ("swap", "xe"):
        parity("rewrite", "x.parquet", "x.txt.gz", "--in-place", "--edits", "e", "--to", target)
    replace, replaced = Path.replace, []

    def replace_or_die(self, target):
        if len(replaced) == files_before_the_kill:
            if is_replaced:
                replace(self, target)
            replaced.append(Path("e").read_bytes())
            raise OSError("killed")
        replaced.append(None)
        return replace(self, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_or_die)
        parity(*UNDO, status=2)
    Path("e").write_bytes(replaced[files_before_the_kill])  # a killed process tidies nothing
    parity(*UNDO)
    assert pyarrow.parquet.read_table("x.parquet").to_pylist() == [CHAT]
    assert gzip.decompress(Path("x.txt.gz").read_bytes()) == b"He met her." and not Path("e").read_bytes()


@pytest.mark.parametrize("place", [["--in-place"], ["-o", "out"]])
def test_edits_never_replace_another_file(parity, place):
    Path("keep.jsonl").write_text('{"text": "mine"}\n')
    assert "not a list of edits" in parity("rewrite", "in", "--to", "xe", "--edits", "keep.jsonl", *place, status=2).err
    assert "not an edit" in parity("rewrite", "--undo", "keep.jsonl", status=2).err
    assert Path("keep.jsonl").read_text() == '{"text": "mine"}\n' and not changed()


def test_a_swap_is_not_run_again_on_a_file_that_grew(parity):
    swap = ["--to", "swap", "--in-place", "--edits", "e"]
    Path("x.txt").write_text("He left.\n")
    parity("rewrite", "x.txt", *swap)
    Path("x.txt").write_text("She left.\nHe came.\n")
    assert "--undo" in parity("rewrite", Path("x.txt").absolute(), *swap, status=2).err
    assert Path("x.txt").read_text() == "She left.\nHe came.\n"
    parity(*UNDO)
    parity("rewrite", "x.txt", *swap)
    assert Path("x.txt").read_text() == "She left.\nShe came.\n"
