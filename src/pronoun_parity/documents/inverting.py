"""Turns the listed edits of one file into those that take them back."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pronoun_parity.documents.edit_lists import record_hash
from pronoun_parity.documents.plain_text import lines_of
from pronoun_parity.errors import ParityError, require
from pronoun_parity.formats.records import Record
from pronoun_parity.text.edits import Edit

Listed = list[dict[str, Any]]


class Inverter:
    """The maker of the edits that take back one rewrite of a file.

    In a file that has changed since, the right word at an offset proves nothing: lines may have changed places.
    Then each edited record must be just as it was left, and any other that reads the same must have had the same edits.
    """

    def __init__(self, lines: Iterable[bytes], source: Path, *, is_intact: bool) -> None:
        self._source, self._is_intact = source, is_intact
        self._by_record: dict[int, Listed] = defaultdict(list)
        for edit in map(json.loads, lines):
            self._by_record[edit["record"]].append(edit)
        every_edit = (edit for listed in self._by_record.values() for edit in listed)
        self.fields = tuple({edit["field"]: None for edit in every_edit if edit["field"]})
        self._changes_by_hash: dict[str | None, list[tuple[Any, ...]]] = {}
        if not is_intact:
            self._changes_by_hash = {one[0].get("record_hash"): _changes(one) for one in self._by_record.values()}
            require(
                None not in self._changes_by_hash,
                f"{source} is no longer as the rewrite left it. Take back the later changes first.",
            )

    def inverse(self, record: Record) -> list[list[Edit]]:
        """Return the edits that restore each cell of the record."""
        if not record.cells:
            return []
        if record.cells[0].field is None:
            text = record.cells[0].text
            lines = ((self._take(number, [line]), offset) for number, offset, line in lines_of(record))
            return [[edit for listed, offset in lines for edit in self._turned(listed, text, offset)]]
        by_cell: dict[tuple[str | None, int | None], Listed] = defaultdict(list)
        for edit in self._take(record.number, [cell.text for cell in record.cells]):
            by_cell[edit["field"], edit.get("item")].append(edit)
        items, result = Counter[str | None](), []
        for cell in record.cells:
            listed = by_cell.pop((cell.field, items[cell.field]), [])
            if (cell.field, None) in by_cell:  # the first release did not number a field's texts
                require(
                    sum(other.field == cell.field for other in record.cells) == 1,
                    f"{self._source}, record {record.number}: the list does not say which {cell.field} changed.",
                )
                listed = by_cell.pop((cell.field, None))
            result.append(self._turned(listed, cell.text, 0))
            items[cell.field] += 1
        if by_cell:
            raise self._changed(record.number)
        return result

    def check_finished(self) -> None:
        if self._by_record:
            raise self._changed(min(self._by_record))

    def _take(self, number: int, texts: list[str]) -> Listed:
        listed = self._by_record.pop(number, [])
        if self._is_intact:
            return listed
        found = record_hash(texts)
        if listed and listed[0]["record_hash"] != found:
            raise self._changed(number)
        require(
            self._changes_by_hash.get(found, []) == _changes(listed),
            f"{self._source} has changed since the rewrite, and its record {number} cannot be told from another that "
            "reads the same. Take back the later changes first.",
        )
        return listed

    def _turned(self, listed: Listed, text: str, shift: int) -> list[Edit]:
        edits = []
        for edit in listed:
            start, old, new = edit["start"] + shift, edit["old"], edit["new"]
            if not text.startswith(new, start):
                raise self._changed(edit["record"])
            edits.append(Edit(start, start + len(new), new, old, "undo"))
            shift += len(new) - len(old)
        return edits

    def _changed(self, record: int) -> ParityError:
        return ParityError(f"{self._source}, record {record}: it is no longer as the rewrite left it.")


def _changes(listed: Listed) -> list[tuple[Any, ...]]:
    return [(edit["field"], edit.get("item"), edit["start"], edit["old"], edit["new"]) for edit in listed]
