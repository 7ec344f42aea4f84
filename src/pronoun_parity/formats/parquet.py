"""Parquet and Arrow files, a batch of rows at a time."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.ipc
import pyarrow.parquet

from pronoun_parity.errors import ParityError, first_line
from pronoun_parity.formats.nested import CHAT_FIELDS, FieldSearch, NotText, Steps, leads_to
from pronoun_parity.formats.records import DEFAULT_FIELD, SPEAKER_KEYS, FieldText, Record, no_such_field

_ROWS = 2048

# New texts, each with its row in the batch and its place in the row.
Changes = list[tuple[int, Steps, str]]


class ParquetText:
    """A file's texts as records."""

    _FORMAT = "Parquet"

    def __init__(self, path: Path, fields: Sequence[str]) -> None:
        self._path = path
        with self._reading():
            self._schema = self._open()
        leaves = {name: kind for column in self._schema for name, kind in _leaves(column.name, column.type)}
        chats = [name for name in CHAT_FIELDS if DEFAULT_FIELD not in leaves and _kind_of(name, leaves) is not None]
        self._fields = list(fields) or chats or [DEFAULT_FIELD]
        for name in self._fields:
            if (kind := _kind_of(name, leaves)) is None:
                raise no_such_field(str(path), name, list(leaves))
            if not ("string" in str(kind).partition("<")[0] or kind == pyarrow.null() or _is_json(kind)):
                raise ParityError(f"{path}: the column {name!r} holds {kind}, not text.")

    def batches(self) -> Iterator[tuple[Any, list[Record]]]:
        number, search = 0, FieldSearch(self._fields)
        names = [n for n in self._schema.names if n in SPEAKER_KEYS or any(leads_to(n, f) for f in self._fields)]
        with self._reading():
            for batch in self._read():
                records = []
                for values in zip(*(_values(batch[name]) for name in names), strict=True):
                    number += 1
                    found = search.texts(dict(zip(names, values, strict=True)))
                    cells = [FieldText(f.field, f.text, speaker=f.speaker, steps=f.steps) for f in found if f.text]
                    records.append(Record("", number, number, cells))
                yield batch, records

    @contextmanager
    def copy_to(self, path: Path) -> Iterator[Callable[[Any, Changes], None]]:
        """Yields a function that writes the next batch."""
        with self._writer(path) as writer:
            yield lambda batch, changes: writer.write_batch(_changed(batch, changes))

    def _open(self) -> Any:
        self._file = pyarrow.parquet.ParquetFile(self._path)
        return self._file.schema_arrow

    def _read(self) -> Iterator[Any]:
        return self._file.iter_batches(_ROWS)

    def _writer(self, path: Path) -> Any:
        metadata = self._file.metadata
        codec = metadata.row_group(0).column(0).compression if metadata.num_row_groups else "SNAPPY"
        return pyarrow.parquet.ParquetWriter(path, self._schema, compression=codec.replace("UNCOMPRESSED", "NONE"))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pyarrow.ArrowException, OSError, NotText, UnicodeError, json.JSONDecodeError) as error:
            raise ParityError(f"{self._path} cannot be read as {self._FORMAT}: {first_line(error)}") from error


class ArrowText(ParquetText):
    """The stream of batches that `datasets` saves to disk."""

    _FORMAT = "an Arrow stream"

    def _open(self) -> Any:
        self._file = pyarrow.ipc.open_stream(pyarrow.OSFile(str(self._path)))
        return self._file.schema

    def _read(self) -> Iterator[Any]:
        return iter(self._file)

    def _writer(self, path: Path) -> Any:
        return pyarrow.ipc.new_stream(str(path), self._schema)


def _is_json(kind: Any) -> bool:
    """`datasets` stores values of mixed types so: a string in one message, a list of parts in the next."""
    return getattr(kind, "extension_name", "") == "arrow.json"


def _leaves(path: str, kind: Any) -> Iterator[tuple[str, Any]]:
    if pyarrow.types.is_struct(kind):
        for child in kind:
            yield from _leaves(f"{path}.{child.name}", child.type)
    elif hasattr(kind, "value_type") and not pyarrow.types.is_map(kind):  # a list or a dictionary
        yield from _leaves(path, kind.value_type)
    else:
        yield path, kind


def _kind_of(field: str, leaves: dict[str, Any]) -> Any:
    inside_json = (kind for name, kind in leaves.items() if _is_json(kind) and leads_to(name, field))
    return leaves.get(field) or leaves.get(f"{field}.{DEFAULT_FIELD}") or next(inside_json, None)


def _map_json(value: Any, kind: Any, convert: Callable[[Any], Any]) -> Any:
    if value is None or not any(_is_json(leaf) for _, leaf in _leaves("", kind)):
        return value
    if pyarrow.types.is_struct(kind):
        return {child.name: _map_json(value[child.name], child.type, convert) for child in kind}
    return convert(value) if _is_json(kind) else [_map_json(item, kind.value_type, convert) for item in value]


def _values(column: Any) -> list[Any]:
    return _map_json(column.to_pylist(), pyarrow.list_(column.type), json.loads)


def _without_json(kind: Any) -> Any:
    """PyArrow builds nested arrays of plain types only."""
    if pyarrow.types.is_struct(kind):
        return pyarrow.struct([child.with_type(_without_json(child.type)) for child in kind])
    if pyarrow.types.is_list(kind) or pyarrow.types.is_large_list(kind):
        make = pyarrow.list_ if pyarrow.types.is_list(kind) else pyarrow.large_list
        return make(kind.value_field.with_type(_without_json(kind.value_type)))
    return kind.storage_type if _is_json(kind) else kind


def _changed(batch: Any, changes: Changes) -> Any:
    columns = {name: _values(batch[name]) for name in {steps[0] for _, steps, _ in changes}}
    for row, (name, *inner), text in changes:
        *path, last = [row, *inner]
        holder: Any = columns[name]
        for step in path:
            holder = holder[step]
        holder[last] = text
    for name, values in columns.items():
        field = batch.schema.field(name)
        stored = _map_json(values, pyarrow.list_(field.type), lambda value: json.dumps(value, ensure_ascii=False))
        column = pyarrow.array(stored, _without_json(field.type)).cast(field.type)
        batch = batch.set_column(batch.schema.get_field_index(name), field, column)
    return batch
