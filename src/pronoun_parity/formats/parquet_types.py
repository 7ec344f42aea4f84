"""Reading and writing a Parquet file so that each column stays stored as it was."""

import io
import json
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
import pyarrow.parquet

from pronoun_parity.errors import require

_NANOSECONDS_IN_A_MICROSECOND = 1000
# Each of these decides how some type is stored. PyArrow's default comes first.
_CHOICES = {
    "use_compliant_nested_type": (True, False),
    "store_decimal_as_integer": (False, True),
    "write_time_adjusted_to_utc": (False, True),
}


def open_exactly(path: Path) -> Any:
    """Open a Parquet file in the time unit that keeps its INT96 timestamps exact.

    INT96 holds any date to the nanosecond, while Arrow holds either that range or that precision.
    """
    file = pyarrow.parquet.ParquetFile(path, coerce_int96_timestamp_unit="us")
    columns = [column.path for column in file.schema if column.physical_type == "INT96"]
    if not columns:
        return file
    finer = pyarrow.parquet.ParquetFile(path)
    has_nanoseconds = is_out_of_range = False
    for batches in zip(file.iter_batches(columns=columns), finer.iter_batches(columns=columns), strict=True):
        for micro, nano in zip(*(_timestamps(batch.to_struct_array()) for batch in batches), strict=True):
            has_nanoseconds |= bool((micro * _NANOSECONDS_IN_A_MICROSECOND != nano).any())  # both overflow alike
            is_out_of_range |= bool((np.abs(micro) > np.iinfo(np.int64).max // _NANOSECONDS_IN_A_MICROSECOND).any())
    require(
        not (has_nanoseconds and is_out_of_range),
        f"{path} has INT96 timestamps with nanoseconds, and others outside the years 1678 to 2261. PyArrow cannot "
        "hold both. Save it with timestamps in microseconds.",
    )
    return finer if has_nanoseconds else file


def _timestamps(array: Any) -> list[Any]:
    """Return the array's timestamps at any depth, as arrays of integers."""
    if pyarrow.types.is_struct(array.type):
        return [found for child in array.flatten() for found in _timestamps(child)]
    if pyarrow.types.is_nested(array.type):
        return _timestamps(array.values)
    return [array.cast(pyarrow.int64()).fill_null(0).to_numpy()] if pyarrow.types.is_timestamp(array.type) else []


def matching_writer(source: Any, name: Path, path: Path) -> Any:
    """Return a writer to `path` with the types, compression and metadata of `source`, which is the file `name`."""
    wanted = [_stored_as(column) for column in source.schema]
    has_int96 = any(column.physical_type == "INT96" for column in source.schema)

    def differing(options: dict[str, bool]) -> list[tuple[Any, Any]]:
        trial = io.BytesIO()
        pyarrow.parquet.ParquetWriter(trial, source.schema_arrow, **options).close()
        pairs = zip(source.schema, pyarrow.parquet.ParquetFile(trial).schema, wanted, strict=True)
        return [(old, new) for old, new, stored in pairs if _stored_as(new) != stored]

    choices = (dict(zip(_CHOICES, values, strict=True)) for values in product(*_CHOICES.values()))
    options = min(
        (choice | {"use_deprecated_int96_timestamps": has_int96} for choice in choices),
        key=lambda options: len(differing(options)),
    )
    for old, new in differing(options):
        require(
            _meaning(old) == _meaning(new),
            f"{name}: PyArrow would turn the column {old.path!r} from {_meaning(old)} into {_meaning(new)}. "
            "Save the file with one kind of timestamp, or with that column as a type that PyArrow writes.",
        )
    codec = source.metadata.row_group(0).column(0).compression if source.metadata.num_row_groups else "SNAPPY"
    writer = pyarrow.parquet.ParquetWriter(
        path, source.schema_arrow, compression=codec.replace("UNCOMPRESSED", "NONE"), store_schema=False, **options
    )
    if source.metadata.metadata:
        writer.add_key_value_metadata(source.metadata.metadata)
    return writer


def _stored_as(column: Any) -> tuple[str, str, str]:
    return column.path, column.physical_type, _meaning(column)


def _meaning(column: Any) -> str:
    """Return the column's type as a reader sees it, however the file spells it."""
    logical = json.loads(column.logical_type.to_json())
    kind = logical.pop("Type")
    is_plain_integer = kind == "Int" and logical["isSigned"] and f"INT{logical['bitWidth']}" == column.physical_type
    if kind == "None" or is_plain_integer:
        return column.physical_type
    details = [f"{key} {value}" for key, value in logical.items() if "converted_type" not in key]
    return f"{kind} ({', '.join(details)})" if details else kind
