"""Artifacts on disk: written whole or not at all, each with a versioned manifest."""

import glob
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from pronoun_parity.errors import ParityError

FORMAT_VERSION = 1
PATCH_VERSION = 2  # 1 had no merges
RESOLVER_VERSION = 2  # 1 had one network
MANIFEST = "parity.json"
_MARK_LENGTH = 8
PARTIAL = ".partial"
# What releases may have written whose manifests list no files. Left beside a new model, these would be loaded with it.
_UNLISTED = """*config.json model.safetensors* model-*.safetensors pronouns.patch adapter/adapter_* tokenizer.* vocab.*
    merges.txt *tokens*.json *piece*.model chat_template.jinja README.md LICENSE NOTICE"""


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("PARITY_CACHE") or user_cache_path("pronoun-parity"))


def shipped_file(name: str) -> Path:
    """Return the path of conf/, params.yaml or dvc.yaml.

    A checkout reads its own, because an editable install's copy goes stale.
    """
    package = Path(__file__).parent
    checkout = package.parents[1]
    is_checkout = package.parent.name == "src" and (checkout / "params.yaml").is_file()
    return (checkout if is_checkout else package / "_project") / name


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def value_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def _temporary_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:_MARK_LENGTH]}{PARTIAL}")


def remove_leftovers(path: Path) -> None:
    """Remove what a killed writer left beside `path`. The caller must know itself to be the only writer."""
    for leftover in path.parent.glob(f".{glob.escape(path.name)}.{'?' * _MARK_LENGTH}{PARTIAL}"):
        if leftover.is_dir():
            shutil.rmtree(leftover, ignore_errors=True)
        else:
            leftover.unlink(missing_ok=True)


@contextmanager
def atomic_file(path: Path, *, is_private: bool = False) -> Iterator[Path]:
    """Yield a temporary name, which becomes `path` if the block ends well.

    A file that is replaced keeps its permissions and its owner. A new one that `is_private` is for its owner alone.
    """
    check_writable(path)
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        yield path
        return
    path = path.resolve()
    temporary = _temporary_beside(path)
    try:
        if is_private or path.exists():  # nobody else may read it while it is written
            temporary.touch(mode=0o600)
        yield temporary
        if path.exists():
            with suppress(PermissionError):  # only root can give a file away
                os.chown(temporary, path.stat().st_uid, path.stat().st_gid)
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def check_writable(path: Path, *, is_folder: bool = False) -> None:
    """Fail if a result could not go to `path`. Call it before long work starts."""
    if path.exists() and path.is_dir() != is_folder:
        raise ParityError(
            f"{path} is {'not ' * is_folder}a folder. Give the name of a {'folder' if is_folder else 'file'} to write."
        )
    nearest = next(place for place in [path, *path.absolute().parents] if place.exists())
    if not os.access(nearest, os.W_OK) or not (nearest == path or nearest.is_dir()):
        raise ParityError(f"Cannot write to {nearest}. Choose another place for {path.name}.")


def check_destination(folder: Path, kind: str, *, overwrite: bool) -> None:
    """Fail unless the folder is new or empty, or holds a result of the same kind that may be overwritten."""
    check_writable(folder, is_folder=True)
    if folder.resolve() == Path.cwd():
        raise ParityError("The output is the current folder. Give the name of a new folder.")
    if not folder.exists() or not any(folder.iterdir()):
        return
    try:
        read_manifest(folder, kind)
    except ParityError as error:
        raise ParityError(
            f"{folder} holds other files than a {kind} by parity. Choose a new or empty folder."
        ) from error
    if not overwrite:
        raise ParityError(
            f"{folder} holds an earlier result. Choose another folder. To replace it, pass `overwrite=True`."
        )


@contextmanager
def atomic_folder(folder: Path, kind: str, *, overwrite: bool = True) -> Iterator[Path]:
    """Yield a temporary folder, which becomes `folder` if the block ends well. Files that the user added stay."""
    check_destination(folder, kind, overwrite=overwrite)
    folder = folder.resolve()
    # Not named as a leftover is, since a kill between the two renames leaves the user's files only there.
    temporary, earlier = _temporary_beside(folder), _temporary_beside(folder).with_suffix(".replaced")
    temporary.mkdir()
    try:
        yield temporary
        written = _files_in(temporary)
        if MANIFEST in written:
            write_json(temporary / MANIFEST, read_manifest(temporary, kind) | {"files": written})
        if folder.exists():
            for name in added_files(folder, written):
                _keep(folder / name, temporary / name)
            folder.rename(earlier)
        temporary.rename(folder)
        shutil.rmtree(earlier, ignore_errors=True)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def added_files(folder: Path, rewritten: Collection[str] = ()) -> list[str]:
    """Return the files and folders in a result that parity did not write. `rewritten` are its successor's files."""
    if not (folder / MANIFEST).exists():
        return sorted(path.name for path in folder.iterdir())
    ours = json.loads((folder / MANIFEST).read_text(encoding="utf-8")).get("files") or [
        name
        for name in _files_in(folder)
        if name in rewritten
        or any(fnmatch(name, one) and name.count("/") == one.count("/") for one in _UNLISTED.split())
    ]
    places = {parent for name in [MANIFEST, *ours] for parent in Path(name).parents if (folder / parent).is_dir()}
    found = {path.relative_to(folder) for place in places for path in (folder / place).iterdir()}
    return sorted(path.as_posix() for path in found - places - set(map(Path, [MANIFEST, *ours])))


def _files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir())


def _keep(source: Path | str, target: Path | str) -> None:
    """Hard-link a file or folder to `target`, or else copy it. A link spares a large copy and leaves the source."""
    source, target = Path(source), Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    while os.path.lexists(target):
        target = target.with_name(f"{target.name}.kept")
    if source.is_dir() and not source.is_symlink():
        shutil.copytree(source, target, symlinks=True, copy_function=_keep)
        return
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(source, target, follow_symlinks=False)


def build_once(stem: Path, identity: object, build: Callable[[Path], None]) -> Path:
    """Return the folder for `stem` and `identity`. The first job that needs it builds it, and the rest wait."""
    from filelock import FileLock

    folder = stem.with_name(f"{stem.name}-{value_hash(identity)[:12]}")
    if (folder / MANIFEST).exists():  # a cache that is full may be read-only
        return folder
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if not (folder / MANIFEST).exists():
            remove_leftovers(folder)
            build(folder)
    return folder


def to_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False, default=str)


def write_json(path: Path, value: object) -> None:
    with atomic_file(path) as temporary:
        temporary.write_text(to_json(value) + "\n", encoding="utf-8")


def write_json_lines(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    with atomic_file(path) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def write_manifest(folder: Path, kind: str, **contents: Any) -> None:
    write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, "kind": kind, **contents})


def read_manifest(folder: Path, kind: str) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise ParityError(f"{folder} is not a {kind} written by parity: cannot read {MANIFEST}.") from error
    check_format(manifest, kind, folder)
    return manifest


def read_results(folder: Path) -> dict[str, Any]:
    read_manifest(folder, "results")
    return json.loads((folder / "results.json").read_text(encoding="utf-8"))


def check_format(manifest: dict[str, Any], kind: str, path: Path) -> None:
    if manifest.get("kind") != kind:
        raise ParityError(f"{path} is not a {kind} written by parity.")
    newest = {"patch": PATCH_VERSION, "resolver": RESOLVER_VERSION}.get(kind, FORMAT_VERSION)
    if manifest["format_version"] > newest:
        raise ParityError(
            f"{path} has format version {manifest['format_version']}, and this release reads up to "
            f"{newest}. Upgrade pronoun-parity."
        )
