"""Parquet and Arrow files, a batch of rows at a time."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.ipc
import pyarrow.parquet

from pronoun_parity.errors import ParityError, first_line
from pronoun_parity.formats.arrow_arrays import Changes, is_json, is_string, leaves, strings, with_strings
from pronoun_parity.formats.nested import FieldSearch, NotText, Steps, leads_to
from pronoun_parity.formats.parquet_types import matching_writer, open_exactly
from pronoun_parity.formats.records import DEFAULT_FIELD, SPEAKER_KEYS, FieldText, Record, no_such_field

_ROWS = 2048
_ARROW_FILE_MARK = b"ARROW1"

# Each with its row in the batch and its place in the row.
NewTexts = list[tuple[int, Steps, str]]


class ParquetText:
    """A file's texts as records. A `search` finds them where no fields are named."""

    _FORMAT = "Parquet"

    def __init__(self, path: Path, fields: Sequence[str], search: FieldSearch | None = None) -> None:
        self._path, self._search = path, search or FieldSearch(fields)
        with self._reading():
            self._schema = self._open()
        kinds = {name: kind for column in self._schema for name, kind in leaves(column.name, column.type)}
        self._fields = self._search.fields_among(self._schema.names)
        self._are_fields_known = bool(fields) or self._fields == [DEFAULT_FIELD]  # or else only the rows can tell
        for name in self._fields if self._are_fields_known else ():
            if (kind := _kind_of(name, kinds)) is None:
                raise no_such_field(str(path), name, list(kinds))
            if not (is_string(kind) or kind == pyarrow.null() or is_json(kind)):
                raise ParityError(f"{path}: the column {name!r} holds {kind}, not text.")

    def batches(self) -> Iterator[tuple[Any, list[Record]]]:
        number = 0
        names = list(filter(self._is_wanted, self._schema.names))
        with self._reading():
            for batch in self._read():
                records = []
                for values in zip(*(strings(batch[name], name, self._is_wanted) for name in names), strict=True):
                    number += 1
                    cells = [
                        FieldText(
                            one.field, one.text, speaker=one.speaker, turn=one.turn, steps=one.steps, name=one.name
                        )
                        for one in self._search.texts(dict(zip(names, values, strict=True)))
                        if one.text
                    ]
                    records.append(Record("", number, number, cells))
                yield batch, records
        if number and not self._are_fields_known:
            self._search.check(str(self._path))

    @contextmanager
    def copy_to(self, path: Path) -> Iterator[Callable[[Any, NewTexts], None]]:
        """Yield a function that writes the next batch to `path`, with its new texts."""
        try:
            with self._writer(path) as writer:
                yield lambda batch, texts: writer.write_batch(_changed(batch, texts))
        except pyarrow.ArrowException as error:
            raise ParityError(f"{self._path} cannot be written back as it is: {first_line(error)}") from error

    def _is_wanted(self, path: str) -> bool:
        is_near = any(leads_to(path, field) or leads_to(field, path) for field in self._fields)
        return is_near or path.rpartition(".")[2] in SPEAKER_KEYS

    def _open(self) -> Any:
        self._file = open_exactly(self._path)
        return self._file.schema_arrow

    def _read(self) -> Iterator[Any]:
        """Yield batches from one row group at a time, since PyArrow cannot join nested dictionaries."""
        for group in range(self._file.num_row_groups):
            yield from self._file.iter_batches(_ROWS, row_groups=[group])

    def _writer(self, path: Path) -> Any:
        return matching_writer(self._file, self._path, path)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pyarrow.ArrowException, OSError, NotText, UnicodeError, json.JSONDecodeError, KeyError) as error:
            raise ParityError(f"{self._path} cannot be read as {self._FORMAT}: {first_line(error)}") from error


class ArrowText(ParquetText):
    """The texts of an Arrow stream, as `datasets` saves it, or of an Arrow file, as pandas and Polars do."""

    _FORMAT = "Arrow"

    def _open(self) -> Any:
        source = pyarrow.OSFile(str(self._path))
        self._is_stream = source.read(len(_ARROW_FILE_MARK)) != _ARROW_FILE_MARK
        source.seek(0)
        self._file = (pyarrow.ipc.open_stream if self._is_stream else pyarrow.ipc.open_file)(source)
        return self._file.schema

    def _read(self) -> Iterator[Any]:
        return iter(self._file) if self._is_stream else map(self._file.get_batch, range(self._file.num_record_batches))

    def _writer(self, path: Path) -> Any:
        return (pyarrow.ipc.new_stream if self._is_stream else pyarrow.ipc.new_file)(str(path), self._schema)


def _kind_of(field: str, kinds: dict[str, Any]) -> Any:
    inside_json = (kind for name, kind in kinds.items() if is_json(kind) and leads_to(name, field))
    return kinds.get(field) or kinds.get(f"{field}.{DEFAULT_FIELD}") or next(inside_json, None)


def _changed(batch: Any, texts: NewTexts) -> Any:
    by_column: dict[str | int, Changes] = defaultdict(lambda: defaultdict(list))
    for row, steps, text in texts:
        by_column[steps[0]][row].append((steps[1:], text))
    for name, changes in by_column.items():
        index = batch.schema.get_field_index(name)
        batch = batch.set_column(index, batch.schema.field(index), with_strings(batch[index], changes))
    return batch
