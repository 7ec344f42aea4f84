import gzip
import json
import re
import zipfile
from pathlib import Path

import pytest
from support import public_data

from pronoun_parity import ParityError
from pronoun_parity.datasets import embedded
from pronoun_parity.datasets.sources import Corpus


def test_embedded_text_has_no_markup_and_none_of_the_held_out_text():
    documents = list(Corpus().documents())
    assert sum(len(document.split()) for document in documents) > 400_000
    assert not [document for document in documents if re.search(r"\{\{|\[\[|'''|</?ref|^==", document)]
    assert not set(documents) & {*embedded.held_out_documents(), *map(str.strip, embedded.development_documents())}


def test_gap_keeps_its_quotation_marks():
    paths = (public_data("gap") / f"gap-{part}.tsv" for part in ("development", "test"))
    rows = [line.split("\t") for path in paths for line in path.open()]
    expected = [row[1].strip() for row in rows if row[0] != "ID"]
    assert list(Corpus(source="gap").documents()) == expected
    assert len(expected) == 4000


def test_the_same_bytes_in_another_format_are_another_corpus():
    for name in ("a.txt", "b.txt", "a.jsonl"):
        Path(name).write_text('{"text": "She sings."}\n')
    plain, renamed, records = (Corpus(source=name).fingerprint() for name in ("a.txt", "b.txt", "a.jsonl"))
    assert plain == renamed != records


def write_wikibio(root, counts):
    (root / "wikibio").mkdir()
    with zipfile.ZipFile(root / "wikibio/wikipedia-biography-dataset.zip", "w") as archive:
        for part in ("train", "valid", "test"):
            stem = f"wikipedia-biography-dataset/{part}/{part}"
            archive.writestr(f"{stem}.sent", f"{part} -lrb- born 1950 -rrb- sang .\nshe won .\nhe ran .\n")
            archive.writestr(f"{stem}.nb", counts)


def test_wikibio_joins_each_articles_sentences(tmp_path, monkeypatch):
    monkeypatch.setenv("PARITY_DATA", str(tmp_path))
    write_wikibio(tmp_path, "2\n1\n")
    documents = list(Corpus(source="wikibio").documents())
    assert documents[:2] == ["train -lrb- born 1950 -rrb- sang . she won .", "he ran ."]
    assert len(documents) == 6


def test_wikibio_cut_short(tmp_path, monkeypatch):
    monkeypatch.setenv("PARITY_DATA", str(tmp_path))
    write_wikibio(tmp_path, "2\n5\n")
    with pytest.raises(ParityError, match="ends before"):
        list(Corpus(source="wikibio").documents())


def test_a_folder_of_ones_own():
    Path("own").mkdir()
    Path("own/a.txt").write_bytes("\ufeffOne.\r\n\r\nTwo.\r\n".encode())
    Path("own/b.jsonl.gz").write_bytes(
        gzip.compress(json.dumps({"text": "Three\nlines."}).encode() + b'\n{"text": null}')
    )
    assert list(Corpus(source="own").documents()) == ["One.", "Two.", "Three\nlines."]
