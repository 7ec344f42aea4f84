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


@pytest.mark.parametrize("lists_its_files", [True, False], ids=["today", "released"])
def test_replacing_a_result_keeps_what_the_user_added_and_nothing_stale(lists_its_files):
    def write(folder, text, *names):
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    out, mine = Path("out"), ["model.gguf", "adapter/adapter.gguf", "notes/config.json"]
    with atomic_folder(out, "checkpoint") as temporary:
        write(temporary, "old", "model-00001-of-00002.safetensors", "adapter/adapter_config.json", "after/a.json")
        write_manifest(temporary, "checkpoint")
    if not lists_its_files:
        write_manifest(out, "checkpoint")
    write(out, "mine", *mine)
    (out / ".git/refs").mkdir(parents=True)
    (out / "latest").symlink_to("notes")
    for _ in range(2):
        with atomic_folder(out, "checkpoint") as temporary:
            write(temporary, "new", "model.safetensors", "after/a.json")
            write_manifest(temporary, "checkpoint")
        found = {path.relative_to(out).as_posix(): path.read_text() for path in out.rglob("*") if path.is_file()}
        del found[MANIFEST]
        assert found == dict.fromkeys(mine, "mine") | {"model.safetensors": "new", "after/a.json": "new"}
        assert (out / ".git/refs").is_dir() and (out / "latest").readlink() == Path("notes")
    assert [path.name for path in Path().iterdir()] == ["out"]


def test_a_users_file_whose_name_is_now_needed_is_kept_under_another():
    make(Path("out"))
    Path("out/README.md").write_text("mine")
    with atomic_folder(Path("out"), "corpus") as temporary:
        (temporary / "README.md").write_text("new")
        write_manifest(temporary, "corpus")
    assert [Path(name).read_text() for name in ("out/README.md", "out/README.md.kept")] == ["new", "mine"]


def test_what_is_built_already_needs_no_lock(tmp_path, monkeypatch):
    """So a full cache can be read-only."""
    from pronoun_parity.storage import build_once, write_manifest

    def build(folder):
        folder.mkdir()
        write_manifest(folder, "graph")

    built = build_once(tmp_path / "graph", 1, build)
    monkeypatch.setattr("filelock.FileLock", None)
    assert build_once(tmp_path / "graph", 1, None) == built


@pytest.mark.parametrize(("value", "wanted"), [("2,1", 2), (" 3", 3), ("0", None), ("", None), ("many", None)])
def test_any_value_of_omp_num_threads(monkeypatch, value, wanted):
    from pronoun_parity.machine import cores, threads

    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert threads() == (wanted or cores())
