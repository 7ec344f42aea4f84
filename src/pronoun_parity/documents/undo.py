"""Takes back a rewrite in place, by its list of edits."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from pronoun_parity.documents import kinds
from pronoun_parity.documents.batches import read_batches
from pronoun_parity.documents.edit_lists import Pass, read_passes
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.plain_text import lines_of
from pronoun_parity.documents.shards import Shard
from pronoun_parity.documents.writing import batch_writer, only_writer, replacing_file
from pronoun_parity.errors import ParityError, require
from pronoun_parity.formats.records import Record
from pronoun_parity.storage import atomic_file
from pronoun_parity.text.edits import Edit

Listed = list[dict[str, Any]]


def undo(path: Path, *, file_format: str | None = None, encoding: str | None = None) -> list[Pass]:
    """The latest edits first. They leave the list, and those of a file that cannot be restored stay in it."""
    require(path.is_file(), f"{path} is not a file. Give the list that `--in-place --edits` wrote.")
    with only_writer(path):
        passes = read_passes(path)
        require(passes, f"{path} lists no edits, so there is nothing to undo.")
        require(
            any(one.about or "item" not in one.first for one in passes),
            f"{path} is not from --in-place. Its inputs were never changed.",
        )
        remaining, undone, faults = dict(enumerate(passes)), [], dict[str, str]()
        try:
            for index, one in reversed(list(remaining.items())):
                try:
                    if one.file not in faults and one.is_in_force():
                        _restore(one, path, file_format, encoding)
                        undone.append(one)
                except ParityError as error:
                    faults[one.file] = str(error)
                if one.file not in faults:
                    del remaining[index]
        finally:
            with atomic_file(path) as temporary, temporary.open("wb") as file:
                file.writelines(line for one in remaining.values() for line in one.lines(path))
    if faults:
        raise ParityError(
            f"{next(iter(faults.values()))} {len(undone):,} file(s) were restored and {len(faults):,} not, "
            f"whose edits are still in {path}."
        )
    return undone


def _restore(one: Pass, path: Path, file_format: str | None, encoding: str | None) -> None:
    source = Path(one.file)
    require(source.is_file(), f"{source} is not here. Undo from the folder in which the rewrite ran.")
    by_record: dict[int, Listed] = defaultdict(list)
    for edit in map(json.loads, one.lines(path)):
        by_record[edit["record"]].append(edit)
    fields = tuple({edit["field"]: None for edits in by_record.values() for edit in edits if edit["field"]})
    name = (one.about.get("format") or file_format or kinds.by_suffix(source)) if fields else "text"
    shard = Shard(source=source, target=source, format=name)
    encoding = one.about.get("encoding", encoding)
    options = ReadOptions(fields=fields, encoding=encoding, skip_bad_records=True)
    with replacing_file(source) as temporary, batch_writer(shard, options, temporary) as write:
        for batch in read_batches(shard, options):
            inverses = ((record.number, _inverse(record, by_record, source)) for record in batch.records)
            write(batch, {number: edits for number, edits in inverses if any(edits)})
        if by_record:
            raise _changed(source, min(by_record))


def _inverse(record: Record, by_record: dict[int, Listed], source: Path) -> list[list[Edit]]:
    """The edits that restore each cell. They are taken out of `by_record`."""
    if record.cells and record.cells[0].field is None:
        lines = ((by_record.pop(number, []), offset) for number, offset, _ in lines_of(record))
        return [[edit for own, offset in lines for edit in _turned(own, record.cells[0].text, offset, source)]]
    listed, items, result = by_record.pop(record.number, []), Counter[str | None](), []
    by_cell: dict[tuple[str | None, int | None], Listed] = defaultdict(list)
    for edit in listed:
        by_cell[edit["field"], edit.get("item")].append(edit)
    for cell in record.cells:
        own = by_cell.pop((cell.field, items[cell.field]), [])
        if (cell.field, None) in by_cell:  # the first release did not number a field's texts
            is_only = sum(other.field == cell.field for other in record.cells) == 1
            require(is_only, f"{source}, record {record.number}: the list does not say which {cell.field} changed.")
            own = by_cell.pop((cell.field, None))
        result.append(_turned(own, cell.text, 0, source))
        items[cell.field] += 1
    if by_cell:
        raise _changed(source, record.number)
    return result


def _turned(listed: Listed, text: str, shift: int, source: Path) -> list[Edit]:
    edits = []
    for edit in listed:
        start, old, new = edit["start"] + shift, edit["old"], edit["new"]
        if not text.startswith(new, start):
            raise _changed(source, edit["record"])
        edits.append(Edit(start, start + len(new), new, old, "undo"))
        shift += len(new) - len(old)
    return edits


def _changed(source: Path, record: int) -> ParityError:
    return ParityError(f"{source}, record {record}: it is no longer as the rewrite left it.")
