"""A rewrite of Parquet or Arrow changes the texts, and no other value or type."""

from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

LARGEST = 2**63 - 1
UNITS = ("ms", "us", "ns")
OTHERS = [
    *((-5, kind) for kind in (pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float32(), pa.float64())),
    *((200, kind) for kind in (pa.uint8(), pa.uint16(), pa.uint32())),
    *((LARGEST - 6, pa.timestamp(unit, zone)) for unit in UNITS for zone in (None, "Asia/Kathmandu")),
    *((LARGEST - 6, pa.duration(unit)) for unit in ("s", *UNITS)),
    *((Decimal("-1.20"), kind) for kind in (pa.decimal32(5, 2), pa.decimal128(12, 2), pa.decimal256(60, 2))),
    *((b"he", kind) for kind in (pa.binary(), pa.large_binary(), pa.binary(2))),
    *(("he", kind) for kind in (pa.string(), pa.large_string(), pa.dictionary(pa.int8(), pa.string(), True))),
    *(([1, None], kind) for kind in (pa.list_(pa.int8()), pa.large_list(pa.int8()))),
    (2**64 - 1, pa.uint64()),
    (1.5, pa.float16()),
    (True, pa.bool_()),
    (None, pa.null()),
    (3_000_000, pa.date32()),
    (86_400_000, pa.date64()),
    (1, pa.timestamp("s")),
    (1, pa.time32("s")),
    (1, pa.time32("ms")),
    (1, pa.time64("ns")),
    ([("he", 1), ("he", 2)], pa.map_(pa.string(), pa.int8())),
    (b"0123456789abcdef", pa.uuid()),
    ('{"n": 1.50}', pa.json_()),
]
UNION = pa.UnionArray.from_sparse(pa.array([0, 1, 0], pa.int8()), [pa.array([1, 2, 3]), pa.array(["he"] * 3)])


def table(text, *only_in_arrow):
    """Each type as a column, and beside the text inside a message."""
    arrays = [*(pa.array([value, None, value], kind) for value, kind in OTHERS), *only_in_arrow]
    others = {f"c{index}": array for index, array in enumerate(arrays)}
    messages = pa.StructArray.from_arrays(
        [pa.array(["user"] * 3), pa.array([text, None, text]), *others.values()], ["role", "content", *others]
    )
    chats = pa.ListArray.from_arrays([0, 2, 2, 3], messages, mask=pa.array([False, True, False]))
    return pa.table({"messages": chats, **others}, metadata={"a": "b"})


def stored(path):
    file = pq.ParquetFile(path)
    return [(one.path, one.physical_type, str(one.logical_type)) for one in file.schema], file.metadata.metadata


def read_arrow(path, is_stream):
    return (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(Path(path).read_bytes()).read_all()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"store_schema": False, "row_group_size": 1, "compression": "zstd"},
        {"store_decimal_as_integer": True, "use_compliant_nested_type": False, "write_time_adjusted_to_utc": True},
    ],
)
def test_every_type_in_parquet(parity, options):
    pq.write_table(table("He is."), "a.parquet", **options)
    pq.write_table(table("Xe is."), "wanted.parquet", **options)
    parity("rewrite", "a.parquet", "--to", "xe", "-o", "b.parquet")
    assert stored("b.parquet") == stored("a.parquet")
    assert pq.read_table("b.parquet").equals(pq.read_table("wanted.parquet"), check_metadata=True)


@pytest.mark.parametrize("is_stream", [True, False])
def test_every_type_in_arrow(parity, is_stream):
    intervals = pa.array([(1, 2, 3)] * 3, pa.month_day_nano_interval())
    extra = (
        UNION,
        intervals,
        pa.array([b"he"] * 3, pa.binary_view()),
        pa.RunEndEncodedArray.from_arrays([3], ["he"]),
        pa.array([[1]] * 3, pa.list_view(pa.int8())),
    )
    old = table("He is.", *extra)
    with (pa.ipc.new_stream if is_stream else pa.ipc.new_file)("a.arrow", old.schema) as writer:
        writer.write_table(old, max_chunksize=2)
    parity("rewrite", "a.arrow", "--to", "xe", "-o", "b.arrow")
    assert read_arrow("b.arrow", is_stream).equals(table("Xe is.", *extra), check_metadata=True)


@pytest.mark.parametrize(
    "kind",
    [
        pa.list_(pa.string_view()),
        pa.large_list(pa.large_string()),
        pa.list_(pa.string(), 2),
        pa.list_view(pa.string()),
        pa.list_(pa.dictionary(pa.int8(), pa.string())),
    ],
)
def test_every_way_to_hold_texts(parity, kind):
    def rows(text):
        return [["No.", text], None, [text, None]]

    old = pa.table({"text": pa.array(rows("He is."), kind)})
    with pa.ipc.new_stream("a.arrow", old.schema) as writer:
        writer.write_table(old)
    parity("rewrite", "a.arrow", "--to", "xe", "-o", "b.arrow")
    new = read_arrow("b.arrow", is_stream=True)
    assert new.schema == old.schema and new["text"].to_pylist() == rows("Xe is.")


@pytest.mark.parametrize(
    ("unit", "times"),
    [
        ("us", [datetime(9999, 12, 31), datetime(1, 1, 1), datetime(1969, 12, 31, 23, 59, 59, 5), None]),
        ("ns", [1_700_000_000_123_456_789, -1, 0, None]),
    ],
)
def test_int96_timestamps(parity, unit, times):
    def write(text, path):
        column = pa.array(times, pa.timestamp(unit))
        columns = {"text": [text] * 4, "at": column, "all": pa.ListArray.from_arrays([0, 4, 4, 4, 4], column)}
        with pq.ParquetWriter(
            path, pa.table(columns).schema, use_deprecated_int96_timestamps=True, store_schema=False
        ) as file:
            file.write_table(pa.table(columns))
            file.add_key_value_metadata({"org.apache.spark.version": "3.5.1"})
        return pa.table(columns)

    write("He is.", "a.parquet")
    wanted = write("Xe is.", "wanted.parquet")
    parity("rewrite", "a.parquet", "--to", "xe", "--in-place")
    assert stored("a.parquet") == stored("wanted.parquet") and ("at", "INT96", "None") in stored("a.parquet")[0]
    assert pq.read_table("a.parquet", coerce_int96_timestamp_unit=unit).equals(wanted)


def test_timestamps_that_arrow_cannot_hold_are_refused(parity):
    far, fine = pa.array([datetime(9999, 12, 31)]), pa.array([1], pa.timestamp("ns"))
    pq.write_table(pa.table({"text": ["he"], "a": far, "b": fine}), "a.parquet", use_deprecated_int96_timestamps=True)
    before = Path("a.parquet").read_bytes()
    assert "cannot hold both" in parity("rewrite", "a.parquet", "--to", "xe", "--in-place", status=2).err
    assert Path("a.parquet").read_bytes() == before
