"""Which input goes to which output, and which outputs are already up to date."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pronoun_parity.errors import ParityError, require
from pronoun_parity.formats.paths import InputFile, find_files
from pronoun_parity.formats.reading import format_of
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.storage import FORMAT_VERSION, file_hash, write_json

_STATE_FOLDER = ".parity"


@dataclass(frozen=True, kw_only=True)
class Shard:
    """A path of None is standard input or output."""

    source: Path | None
    target: Path | None
    state: Path | None = None  # the record that lets a later run skip this shard

    @property
    def name(self) -> str:
        return str(self.source or "<stdin>")

    @property
    def stored_edits(self) -> Path | None:
        return self.state and self.state.with_suffix(".edits")

    def finished_counts(self, identity: dict[str, str], *, needs_edits: bool) -> Counter[str] | None:
        """The counts of an earlier run, if it had this input and these settings, and its output is intact."""
        if not (self.state and self.target):
            return None
        try:
            record = json.loads(self.state.read_text(encoding="utf-8"))
            is_current = record["identity"] == identity and record["output"] == file_hash(self.target)
            has_edits = record["edits"] and self.stored_edits and self.stored_edits.exists()
        except (OSError, ValueError, KeyError):
            return None
        return Counter(record["counts"]) if is_current and (has_edits or not needs_edits) else None

    def mark_finished(self, identity: dict[str, str], counts: Counter[str], *, has_edits: bool) -> None:
        if self.state and self.target:
            record = {"identity": identity, "output": file_hash(self.target), "edits": has_edits, "counts": counts}
            write_json(self.state, {"format_version": FORMAT_VERSION, **record})


def plan(
    paths: Sequence[str], output: str | None, edits: Path | None, settings: RewriteSettings, *, in_place: bool
) -> list[Shard]:
    require(not (in_place and output), "--in-place and -o both say where to write. Give one of them.")
    require(str(edits) != "-", "--edits needs a file. To see the edits here, use --diff.")
    target = Path(output) if output and output != "-" else None
    if not paths or list(paths) == ["-"]:
        require(not in_place, "--in-place needs a file. Standard input cannot be rewritten in place.")
        shards = [Shard(source=None, target=target)]
    else:
        files = find_files(paths, any_suffix=settings.format is not None)
        if edits and _is_edit_list(edits):  # from an earlier run, inside an input folder
            files = [file for file in files if file.path.resolve() != edits.resolve() or str(file.path) in paths]
        names_one_file = len(paths) == 1 and Path(paths[0]).exists() and not Path(paths[0]).is_dir()
        if target and (not names_one_file or target.is_dir() or str(output).endswith("/")):
            shards = _into_folder(files, target, paths)
        else:
            shards = [Shard(source=file.path, target=file.path if in_place else target) for file in files]
    _check(shards, edits, settings, in_place)
    return shards


def _is_edit_list(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.match(rb'\{"format_version": \d+, "file": ', file.read(64)))


def _into_folder(files: list[InputFile], folder: Path, paths: Sequence[str]) -> list[Shard]:
    require(not folder.is_file(), f"{folder} is a file, and these inputs need a folder. Choose another -o.")
    # An output folder inside an input folder holds earlier results, which are not inputs.
    is_named = any(Path(path).resolve().is_relative_to(folder.resolve()) for path in paths)
    if (folder / _STATE_FOLDER).is_dir() and not is_named:
        files = [file for file in files if not file.path.resolve().is_relative_to(folder.resolve())]
    return [
        Shard(source=file.path, target=folder / file.relative, state=folder / _STATE_FOLDER / f"{file.relative}.json")
        for file in files
    ]


def _identity(path: Path) -> object:
    """The same for two names of one file."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def _check(shards: list[Shard], edits: Path | None, settings: RewriteSettings, in_place: bool) -> None:
    inputs = {_identity(path) for path in [settings.lexicon, *(shard.source for shard in shards)] if path}
    taken: dict[object, str] = {}
    for path, origin in [*((shard.target, shard.name) for shard in shards), (edits, "--edits")]:
        if path is None or (path.exists() and not path.is_file()):
            continue
        if _identity(path) in inputs and (origin == "--edits" or not in_place):
            raise ParityError(f"{path} is an input, and would be overwritten. Write elsewhere, or pass --in-place.")
        if (first := taken.setdefault(path.resolve(), origin)) != origin:
            raise ParityError(
                f"{first} and {origin} would both be written to {path}. Name a folder that holds both, or rename one."
            )
    for shard in shards:
        if format_of(shard.source, settings.format) == "parquet":
            require(shard.source, "Parquet cannot be read from standard input. Give its path.")
        elif format_of(shard.target, None) == "parquet":
            raise ParityError(f"{shard.name} is not Parquet, and rewriting keeps a format. Choose another -o.")
