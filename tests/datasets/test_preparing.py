import json
import re
import shutil
from pathlib import Path

import pytest
from support import biographies, json_lines

from pronoun_parity import ParityError
from pronoun_parity.datasets.preparing import PARTS, Augmentation, Selection, find_or_build
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.rewriting.files import texts


def build(split, seed=0, pronouns="xe", density=0):
    folder = find_or_build(
        Corpus(source="in.txt"),
        Selection(seed=seed, density=density),
        Augmentation(pronouns=pronouns, split=split, seed=seed),
        Path("data"),
    )
    return folder, {part: json_lines(folder / f"{part}.jsonl") for part in PARTS}


def rewritten(parts):
    return {row["id"] for rows in parts.values() for row in rows if row["family"]}


def test_divides_by_document_and_rewrites_the_split():
    Path("in.txt").write_text("\n".join([*biographies(100), *biographies(20), "No pronoun is here."]))
    _, parts = build(30)
    assert [len(rows) for rows in parts.values()] == [80, 10, 10]
    assert [sum(bool(row["family"]) for row in rows) for rows in parts.values()] == [24, 3, 3]
    rows = sorted((row for rows in parts.values() for row in rows), key=lambda row: row["id"])
    for row, original in zip(rows, biographies(100), strict=True):
        as_xe = re.sub(r"S?[Hh]e (was|likes)", r"Xe \1", original)
        as_xe = re.sub("(him|her) for", "xem for", re.sub("(his|her) work", "xir work", as_xe))
        assert row["text"] == (as_xe if row["family"] else original)
    assert rewritten(build(10)[1]) < rewritten(parts) != rewritten(build(30, seed=1)[1])
    assert len({row["family"] for row in build(30, pronouns="xe,fae")[1]["train"]}) == 3


def test_is_reused_until_its_input_or_its_files_change():
    Path("in.txt").write_text("\n".join(biographies(20)))
    folder, parts = build(50)
    written = (folder / "train.jsonl").stat().st_mtime_ns
    assert (build(50)[0] / "train.jsonl").stat().st_mtime_ns == written
    (folder / "train.jsonl").write_text("")
    assert build(50)[1] == parts
    Path("in.txt").write_text("\n".join(biographies(30)))
    assert build(50)[0] != folder


def test_a_corpus_with_no_pronouns():
    Path("in.txt").write_text("The theme is here.\n" * 50)
    with pytest.raises(ParityError, match="no distinct documents with he or she"):
        build(10)
    assert not list(Path("data").rglob("*.json*"))


def test_density_keeps_only_the_paragraphs_that_are_rich_in_pronouns():
    sparse = f"She {'walked on and on and on, ' * 6}for years."
    rows = [{"text": f"{sparse}\nShe lost her key {number}.\n\nNothing here."} for number in range(10)]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, [*rows, {"text": sparse}])))
    dense, whole = (
        find_or_build(Corpus(source="in.jsonl"), Selection(density=d), None, Path("data")) for d in (0.1, 0)
    )
    kept = {row["text"] for part in PARTS for row in json_lines(dense / f"{part}.jsonl")}
    assert kept == {f"She lost her key {number}." for number in range(10)}
    assert sum(len(json_lines(whole / f"{part}.jsonl")) for part in PARTS) == 11


@pytest.mark.slow
def test_a_large_corpus_is_rewritten_on_every_core_to_the_same_text(monkeypatch):
    Path("in.txt").write_text("\n".join(biographies(100)))
    _, alone = build(50)
    shutil.rmtree("data")
    monkeypatch.setattr(texts, "_CHARACTERS_FOR_WORKERS", 0)
    monkeypatch.setattr(texts, "_CHARACTERS_AT_ONCE", 500)
    monkeypatch.setattr(texts, "cores", lambda: 2)
    monkeypatch.setattr(texts, "edit_texts", None)  # so that only other processes can rewrite
    assert build(50)[1] == alone
