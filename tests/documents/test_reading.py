"""Files as documents, and the way from an offset back to the file."""

import csv
import io
import json
import re
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from pronoun_parity import ParityError
from pronoun_parity.documents import batches
from pronoun_parity.documents.batches import read_batches
from pronoun_parity.documents.editing import with_edits, write_edited
from pronoun_parity.documents.journal import open_journal
from pronoun_parity.documents.locations import Locator
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.parts import documents_of
from pronoun_parity.documents.planning import Places, plan
from pronoun_parity.text.edits import Edit

WHOLE = ReadOptions(whole_text=True)
CHAT = [
    {"role": "developer", "content": "Be kind."},
    {"role": "user", "content": [{"type": "image_url"}, {"type": "text", "text": "Who?"}]},
    {"role": "assistant", "content": None, "tool_calls": [{"function": {"arguments": '{"who": "he"}'}}]},
    {"role": "tool", "content": "He is."},
    {"role": "assistant", "content": "Ask her."},
]


def read(name, options=WHOLE):
    (shard,), _ = plan(Places(paths=[name], in_place=True), options)
    return shard, list(read_batches(shard, options))


def parts(name, options=WHOLE):
    return [part for batch in read(name, options)[1] for document in documents_of(batch) for part in document.parts]


def test_a_whole_text_is_one_document_up_to_a_limit(monkeypatch):
    Path("a.txt").write_text("Ann left.\n\nShe sang.\n")
    assert [part.text for part in parts("a.txt")] == ["Ann left.\n\nShe sang.\n"]
    assert len(parts("a.txt", ReadOptions())) == 3
    monkeypatch.setattr(batches, "MOST_WHOLE_CHARACTERS", 12)
    with pytest.raises(ParityError, match="limit of 12 characters"):
        parts("a.txt")


@pytest.mark.parametrize("fields", [(), ("messages.content",)])
def test_a_chat_has_usual_roles_and_stored_indices(fields):
    Path("a.jsonl").write_text(json.dumps({"messages": CHAT}))
    assert [part[2:5] for part in parts("a.jsonl", ReadOptions(fields=fields))] == [
        ("system", 0, False),
        ("user", 1, False),
        ("tool", 3, True),
        ("assistant", 4, False),
    ]
    only_replies = ReadOptions(fields=fields, roles=("gpt",))
    assert [part.is_context for part in parts("a.jsonl", only_replies)] == [True, True, True, False]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
def test_a_prompt_comes_before_its_reply(name):
    record = {"output": "C", "id": "her", "input": "B", "instruction": "A"}
    Path("a.jsonl").write_text(json.dumps(record))
    Path("a.csv").write_text("Output;id;input;instruction\nC;her;B;A\n")
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([record]), "a.parquet")
    assert [(part.text, part.role) for part in parts(name)] == [("A", "user"), ("B", "user"), ("C", "assistant")]


def as_csv(rows):
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    return file.getvalue()


TEXTS = ['🙂 "é"\\ MARK', 'one\r\n"two" MARK\nMARK']
RECORDS = [{"id": 1, "text": text} for text in TEXTS]


@pytest.mark.parametrize("whole_text", [False, True])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\r".join(TEXTS)),
        ("a.md", "\n".join(TEXTS)),
        ("a.jsonl", "\n\n".join(map(json.dumps, RECORDS))),
        ("a.json", json.dumps(RECORDS)),
        ("a.json", json.dumps(RECORDS, indent=2, ensure_ascii=False)),
        ("a.csv", as_csv([["id", "text"], *enumerate(TEXTS)])),
    ],
)
def test_locations_are_where_a_search_of_the_file_finds_the_word(name, content, whole_text):
    Path(name).write_bytes(content.encode("utf-8-sig"))
    found = [
        Locator(name, batch).locate(document.record, index, mark.start())[1:3]
        for batch in read(name, ReadOptions(whole_text=whole_text))[1]
        for document in documents_of(batch)
        for index, part in enumerate(document.parts)
        for mark in re.finditer("MARK", part.text)
    ]
    lines = enumerate(content.splitlines(), start=1)
    assert found == [(number, mark.start() + 1) for number, line in lines for mark in re.finditer("MARK", line)]


def test_given_edits_are_made_in_place_and_undone(parity):
    Path("a.txt").write_text("Ann left.\nHe or\nshe sang.\n")
    shard, _ = read("a.txt")
    edits = {1: [[Edit(10, 19, "He or\nshe", "They", "pair")]]}
    with open_journal(Path("lists/e"), "fix") as journal:
        write_edited(shard, WHOLE, with_edits(shard, WHOLE, edits), journal=journal)
        assert Path("a.txt").read_text() == "Ann left.\nThey\nsang.\n"
        with pytest.raises(ParityError, match="changed while"):
            write_edited(shard, WHOLE, with_edits(shard, WHOLE, edits), journal=journal)
    parity("rewrite", "--undo", "lists/e")
    assert Path("a.txt").read_text() == "Ann left.\nHe or\nshe sang.\n"


@pytest.mark.parametrize("name", ["a.py", "he.po", "a.YAML", "Makefile", "script"])
def test_source_files_are_refused(parity, name):
    Path(name).write_text("#!/bin/sh\nLanguage: he\n" if name == "script" else "Language: he\n")
    assert "--format text" in parity("rewrite", name, "--to", "xe", status=2).err
    assert parity("rewrite", name, "--to", "xe", "--format", "text").out.endswith("Language: xe\n")


@pytest.mark.parametrize("name", ["a.rst", "a.tex", "a.adoc"])
def test_unread_markup_gets_a_warning(parity, name):
    Path(name).write_text("He is.")
    result = parity("rewrite", name, "--to", "xe")
    assert result.out == "Xe is." and "read as plain text" in result.err
    assert "Warning" not in parity("rewrite", name, "--to", "xe", "--format", "text").err


@pytest.mark.parametrize("messages", [json.dumps(CHAT), [{"who": "user", "body": "He is."}]])
def test_a_chat_that_cannot_be_read_is_an_error(parity, messages):
    Path("a.jsonl").write_text(json.dumps({"messages": messages}))
    Path("a.csv").write_text(as_csv([["messages"], [messages]]))
    pyarrow.parquet.write_table(pyarrow.table({"messages": [messages]}), "a.parquet")
    for name in ("a.jsonl", "a.csv", "a.parquet"):
        assert "messages" in parity("rewrite", name, "--to", "xe", "--in-place", status=2).err


@pytest.mark.parametrize(
    "record",
    [
        '{"about": {"text": "he"}, "text": "%s"}',
        '{"about": {"text": "he"}, "\\u0074ext": "%s"}',
        '{"a\\"text": "he", "text" : "%s"}',
    ],
)
def test_another_key_of_the_same_name_is_left(parity, record):
    assert parity("rewrite", "--to", "xe", stdin=(record % "he").encode()).out == record % "xe"
