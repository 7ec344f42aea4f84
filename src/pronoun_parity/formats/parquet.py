"""Parquet files, a batch of rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from pronoun_parity.errors import ParityError, first_line, require
from pronoun_parity.formats.records import DEFAULT_FIELD, FieldText, Record, no_such_field

_ROWS = 2048


class ParquetText:
    """A file's text columns as records."""

    def __init__(self, path: Path, fields: Sequence[str]) -> None:
        self._path = path
        self._fields = list(dict.fromkeys(fields)) or [DEFAULT_FIELD]
        with self._reading():
            self._file = pyarrow.parquet.ParquetFile(path)
        schema = self._file.schema_arrow
        for name in self._fields:
            if name not in schema.names:
                raise no_such_field(str(path), name, schema.names)
            kind = schema.field(name).type
            kind = kind.value_type if pyarrow.types.is_dictionary(kind) else kind
            require(
                "string" in str(kind).partition("<")[0] or kind == pyarrow.null(),
                f"{path}: the column {name!r} holds {kind}, not text.",
            )

    def batches(self) -> Iterator[tuple[Any, list[Record]]]:
        number = 0
        with self._reading():
            for batch in self._file.iter_batches(_ROWS):
                columns = {name: batch[name].to_pylist() for name in self._fields}
                cells = (
                    [FieldText(name, texts[row]) for name, texts in columns.items() if texts[row]]
                    for row in range(len(batch))
                )
                yield batch, [Record("", n, n, own) for n, own in enumerate(cells, start=number + 1)]
                number += len(batch)

    @contextmanager
    def copy_to(self, path: Path) -> Iterator[Callable[[Any, dict[tuple[int, str], str]], None]]:
        """Yields a function that writes the next batch, with new texts by (record number, field)."""
        schema, metadata = self._file.schema_arrow, self._file.metadata
        codec = metadata.row_group(0).column(0).compression if metadata.num_row_groups else "SNAPPY"
        written = 0
        with pyarrow.parquet.ParquetWriter(path, schema, compression=codec.replace("UNCOMPRESSED", "NONE")) as writer:

            def write(batch: Any, changes: dict[tuple[int, str], str]) -> None:
                nonlocal written
                for name in self._fields:
                    old = enumerate(batch[name].to_pylist(), start=written + 1)
                    column = pyarrow.array([changes.get((n, name), text) for n, text in old], schema.field(name).type)
                    batch = batch.set_column(schema.get_field_index(name), schema.field(name), column)
                writer.write_batch(batch)
                written += len(batch)

            yield write

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pyarrow.ArrowException, OSError) as error:
            raise ParityError(f"{self._path} cannot be read as Parquet: {first_line(error)}") from error
