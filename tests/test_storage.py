import json
from pathlib import Path

import pytest

from pronoun_parity import ParityError
from pronoun_parity.storage import MANIFEST, atomic_file, atomic_folder, read_manifest, write_manifest


def make(folder, kind="corpus", **contents):
    with atomic_folder(folder, kind) as temporary:
        write_manifest(temporary, kind, **contents)


def test_a_failed_write_keeps_the_earlier_result():
    make(Path("out"), value=1)
    Path("file").write_text("old")
    with pytest.raises(RuntimeError), atomic_folder(Path("out"), "corpus") as folder, atomic_file(Path("file")) as file:
        write_manifest(folder, "corpus", value=2)
        file.write_text("new")
        raise RuntimeError
    assert read_manifest(Path("out"), "corpus")["value"] == 1
    assert Path("file").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["file", "out"]


def test_only_a_result_of_the_same_kind_is_replaced():
    make(Path("model"), "checkpoint")
    Path("notes").mkdir()
    Path("notes/mine.txt").write_text("keep")
    for folder in ("model", "notes"):
        with pytest.raises(ParityError, match="other files"):
            make(Path(folder), "tokenizer")
    assert Path("notes/mine.txt").read_text() == "keep"


def test_a_newer_format_is_refused():
    Path(MANIFEST).write_text(json.dumps({"kind": "corpus", "format_version": 99}))
    with pytest.raises(ParityError, match="Upgrade"):
        read_manifest(Path(), "corpus")
