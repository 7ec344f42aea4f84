"""Turns the command's paths into shards: which files are read, as what, and where each goes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from pronoun_parity.documents import kinds
from pronoun_parity.documents.batches import read_batches
from pronoun_parity.documents.edit_lists import is_edit_list, is_way_back
from pronoun_parity.documents.not_prose import check_is_prose
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.shards import STATE_FOLDER, Shard
from pronoun_parity.errors import ParityError, require
from pronoun_parity.formats.encodings import compression_of, format_suffix, open_bytes
from pronoun_parity.formats.paths import UNKNOWN_FORMAT, InputFile, Search, ignored_by_git
from pronoun_parity.formats.records import NoSuchField

EXCLUDED = "left out by --include or --exclude"
# Formats that share a suffix in practice.
_ALIKE = ({"json", "jsonl"}, {"csv", "tsv"})


class Plan(NamedTuple):
    shards: list[Shard]
    passed_over: dict[str, list[Path]]


@dataclass(frozen=True, kw_only=True)
class Places:
    """What the command was told about its inputs and outputs."""

    paths: Sequence[str] = ()
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    output: str | None = None
    edits: Path | None = None
    in_place: bool = False
    spares_ignored: bool = False  # a file that git ignores, such as a live log, is read only if it is named
    only_checks: bool = False  # so a folder's files of other markups are read too, and unrelated data is passed over
    diff: bool = False  # the text itself does not go to standard output
    other_inputs: Sequence[Path] = ()  # such as a lexicon: never overwritten


def plan(places: Places, options: ReadOptions) -> Plan:
    require(not (places.in_place and places.output), "--in-place and -o both say where to write. Give one of them.")
    require(str(places.edits) != "-", "--edits needs a file. To see the edits here, use --diff.")
    target = Path(places.output) if places.output and places.output != "-" else None
    if list(places.paths) in ([], ["-"]):
        require(not places.in_place, "--in-place needs a file. Standard input cannot be rewritten in place.")
        result = Plan([Shard(source=None, target=target, format=options.format)], {})
    else:
        result = _plan_files(places, target, options)
    _check_places(result.shards, places)
    for shard in result.shards:
        _check_formats(shard, places, options)
    return result


def _plan_files(places: Places, target: Path | None, options: ReadOptions) -> Plan:
    first = Path(places.paths[0])
    names_one_file = len(places.paths) == 1 and first.exists() and not first.is_dir()
    into_folder = bool(target and (not names_one_file or target.is_dir() or str(places.output).endswith("/")))
    if target and into_folder:
        require(not target.is_file(), f"{target} is a file, and these inputs need a folder. Choose another -o.")
    files, passed_over = _find(places, options, into_folder)
    if not options.format:
        check_is_prose([file.path for file in files if not _checked_format(file, places)])
    formats = {file: _format_of(file, options, may_be_metadata=not names_one_file) for file in files}
    has_records = any(name in kinds.OF_RECORDS for name in formats.values())
    if not has_records and (options.fields or set(formats.values()) == {kinds.COPY}):
        # With no data beside them they are the data, and reading them will say which field is missing.
        formats = {file: _format_of(file, options, may_be_metadata=False) for file in files}
        has_records = any(name in kinds.OF_RECORDS for name in formats.values())
    shards = []
    for file, name in formats.items():
        name = name or _checked_format(file, places)
        shard = Shard(source=file.path, target=target, format=name, is_beside_records=has_records)
        if places.only_checks and files[1:] and not file.is_named and _is_unrelated(shard, options):
            passed_over["data with no field of text"].append(file.path)
            continue
        if name == kinds.COPY:
            passed_over["metadata, copied unchanged" if into_folder else "metadata"].append(file.path)
        if target and into_folder:
            state = target / STATE_FOLDER / f"{file.relative}.json"
            shards.append(replace(shard, target=target / file.relative, state=state))
        elif name != kinds.COPY:
            shards.append(replace(shard, target=file.path) if places.in_place else shard)
    require(shards or not places.only_checks, "None of these files has text to check. Name its field with --field.")
    if not target and not places.in_place:
        shards[:-1] = [replace(shard, is_followed=True) for shard in shards[:-1]]
    return Plan(shards, passed_over)


def _checked_format(file: InputFile, places: Places) -> str | None:
    return kinds.CHECKED_SUFFIXES.get(format_suffix(file.path)) if places.only_checks else None


def _is_unrelated(shard: Shard, options: ReadOptions) -> bool:
    """Whether a file of records has no text to read. Reading stops at the first text."""
    if shard.format not in kinds.OF_RECORDS:
        return False
    try:
        any(record.cells for batch in read_batches(shard, options) for record in batch.records)
    except NoSuchField:
        return True
    except ParityError:
        # A repository's .json files are mostly settings and lists. In any other file, the run will name the fault.
        return shard.format == "json" and not _mentions_a_role(shard)
    return False


def _mentions_a_role(shard: Shard) -> bool:
    assert shard.source
    with open_bytes(shard.source) as file:
        return bool(re.search(rb'"(?:role|from|text|prompt|instruction)"', file.read(1 << 16)))


def _find(places: Places, options: ReadOptions, into_folder: bool) -> tuple[list[InputFile], dict[str, list[Path]]]:
    from pathspec import GitIgnoreSpec

    included, excluded = GitIgnoreSpec.from_lines(places.include), GitIgnoreSpec.from_lines(places.exclude)

    def objection(file: InputFile) -> str | None:
        below_root = file.path.parents[: len(file.relative.parts) - 1]
        if any((folder / STATE_FOLDER).is_dir() for folder in below_root):
            return "in an earlier output folder"
        if excluded.match_file(file.relative) or (places.include and not included.match_file(file.relative)):
            return EXCLUDED
        if file.path.name.startswith("~$") and kinds.by_suffix(file.path) == kinds.WORD:
            return "Word's mark(s) of an open file"
        if not (file.is_named or options.format or kinds.by_suffix(file.path) or _checked_format(file, places)):
            return UNKNOWN_FORMAT
        return "list(s) of edits" if str(file.path) not in places.paths and is_edit_list(file.path) else None

    search, found = Search(objection, kinds.SUFFIXES), dict[Path, InputFile]()
    for pattern in places.paths:
        files = search.files(pattern)
        ignored = ignored_by_git(files) if places.spares_ignored else set()
        for path in sorted(ignored):
            search.passed_over["ignored by git, and not named"].append(path)
        for file in (file for file in files if file.path not in ignored):
            # In the hub's cache, equal files are links to one blob, and an output folder needs each of them.
            key = file.path.parent.resolve() / file.path.name if into_folder else file.path.resolve()
            if found.setdefault(key, file).path != file.path:
                search.passed_over["other name(s) of a file that is read"].append(file.path)
    return list(found.values()), search.passed_over


def _format_of(file: InputFile, options: ReadOptions, *, may_be_metadata: bool) -> str | None:
    """Return the format to read the file in, or None if its content must decide."""
    by_suffix = kinds.by_suffix(file.path)
    if may_be_metadata and options.format in (None, *kinds.OF_RECORDS):
        if kinds.is_metadata(file.path, options.fields):
            return kinds.COPY
        if by_suffix in ("markdown", "mdx"):
            return by_suffix
    return options.format or (None if by_suffix == "text" else by_suffix)


def _identity(path: Path) -> object:
    """Return a value that is the same for all names of one file."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def _check_places(shards: list[Shard], places: Places) -> None:
    inputs = {_identity(path) for path in [*places.other_inputs, *(shard.source for shard in shards)] if path}
    taken: dict[object, str] = {}
    for path, origin in [*((shard.target, shard.name) for shard in shards), (places.edits, "--edits")]:
        if path is None or (path.exists() and not path.is_file()):
            continue
        if _identity(path) in inputs and (origin == "--edits" or not places.in_place):
            raise ParityError(f"{path} is an input, and would be overwritten. Write elsewhere, or pass --in-place.")
        if (first := taken.setdefault(path.resolve(), origin)) != origin:
            raise ParityError(
                f"{first} and {origin} would both be written to {path}. Name a folder that holds both, or rename one."
            )
    if places.edits and places.edits.is_file() and places.edits.stat().st_size:
        require(
            is_edit_list(places.edits),
            f"{places.edits} is not a list of edits, and would be overwritten. Choose another --edits, or delete it.",
        )
    require(
        places.in_place or not (places.edits and is_way_back(places.edits)),
        f"{places.edits} is the way back from a rewrite in place. Choose another --edits, or delete it.",
    )


def _check_formats(shard: Shard, places: Places, options: ReadOptions) -> None:
    read_as, named = shard.format, kinds.by_suffix(shard.target)
    if read_as in kinds.BINARY:
        what = kinds.BINARY[read_as]
        require(shard.source, f"{what[0].upper()}{what[1:]} cannot be read from standard input. Give its path.")
        require(shard.target or places.diff, f"{shard.name} is {what}, which cannot go to standard output. Give -o.")
        is_misnamed = named not in (None, read_as) or bool(shard.target and compression_of(shard.target))
    elif named in kinds.BINARY:
        is_misnamed = True
    else:
        read_as = read_as or kinds.by_suffix(shard.source)
        is_misnamed = named in kinds.OF_RECORDS and read_as not in (None, named) and {read_as, named} not in _ALIKE
        is_misnamed &= not options.format
    require(
        not is_misnamed or (shard.source and shard.target and shard.source.name == shard.target.name),
        f"{shard.name} is {read_as or 'text'}, and editing keeps a format, so {shard.target} would be misnamed. "
        "Choose another -o.",
    )
