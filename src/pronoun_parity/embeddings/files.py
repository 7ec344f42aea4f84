"""Vector files as people have them. The content, and not the name, says which format a file has."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice, takewhile
from pathlib import Path
from statistics import median, mode
from typing import IO

import numpy as np

from pronoun_parity.embeddings.vectors import Vectors
from pronoun_parity.errors import ParityError, first_line, require
from pronoun_parity.formats.encodings import is_damage, open_bytes
from pronoun_parity.progress import note, progress

Entry = tuple[bytes, np.ndarray]

_SAMPLE_BYTES = 1 << 18
_VECTORS_A_STEP = 1000
_COMPRESSED = {rb"\x1f\x8b": ".gz", rb"BZh\d1AY": ".bz2", rb"\xfd7zXZ": ".xz", rb"\x28\xb5\x2f\xfd": ".zst"}
_UNREADABLE = {
    rb"PK\x03\x04": "a zip archive. Unpack it, and name the file of vectors inside",
    # Before 2017 a model had no mark, and began with its settings: six small numbers, the loss and the kind.
    rb"\xba\x16\x4f\x2f|(?s:..\0\0){6}[\1-\4]\0\0\0[\1-\3]\0\0\0": "a whole fastText model. Give its .vec file",
    rb"\x93NUMPY": "an array with no words. Give the file that was saved beside it",
}
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d+)[ \t]+(\d+)[ \t\r]*\n")
_NUMBER = re.compile(rb"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
# The highest byte of a float32 of either sign, from about 1e-12 to 1e3.
_USUAL_HIGH_BYTES = bytes([*range(0x2C, 0x45), *range(0xAC, 0xC5)])
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f\x80-\xff]")


def read_vectors(path: Path, *, trust_pickle: bool = False, limit: int | None = None) -> Vectors:
    """Read word2vec text or binary, GloVe, fastText's .vec, or gensim's format. `limit` keeps only the first words."""
    with path.open("rb") as file:
        start = file.read(8)
    compression = next((suffix for magic, suffix in _COMPRESSED.items() if re.match(magic, start)), "")
    size = None if compression else path.stat().st_size
    words: list[str] = []
    values, position = bytearray(), 0
    try:
        with (
            open_bytes(path, named_as=Path(f"vectors{compression}")) as stream,
            progress(f"Reading {path.name}", size) as advance,
            closing(_entries(path, stream, trust_pickle)) as entries,  # type: ignore[type-var]
        ):
            for key, vector in islice(entries, limit):
                # Bad bytes are spelled out. Dropping them could merge two keys.
                words.append(key.decode(errors="backslashreplace"))
                values += vector.tobytes()
                if len(words) % _VECTORS_A_STEP == 0:
                    advance(stream.tell() - position if size else _VECTORS_A_STEP)
                    position = stream.tell()
    except Exception as error:
        if not is_damage(error):
            raise
        raise ParityError(
            f"{path} is damaged or cut short, at or after vector {len(words) + 1:,} ({first_line(error)}). "
            "Copy it again."
        ) from error
    require(words, f"{path} holds no vectors.")
    if repeated := len(words) - len(set(words)):
        note(f"{path}: {repeated:,} key(s) stand more than once. The first row of each counts.")
    if doubtful := [word for word in words if " " in word and _last_number(word.encode())]:
        note(f"{path}: {len(doubtful):,} key(s) end in a number, as {doubtful[0]!r} does. Is that row ragged?")
    return Vectors(words, np.frombuffer(values, np.float32).reshape(len(words), -1))


def write_vectors(vectors: Vectors, path: Path) -> None:
    """Write the vectors in word2vec's binary format, which is not a pickle."""
    with path.open("wb") as file:
        file.write(b"%d %d\n" % vectors.matrix.shape)
        for word, vector in zip(vectors.words, vectors.matrix.astype("<f4", copy=False), strict=True):
            file.write(word.encode() + b" " + vector.tobytes() + b"\n")


def _entries(path: Path, stream: IO[bytes], trust_pickle: bool) -> Iterator[Entry]:
    sample = stream.read(_SAMPLE_BYTES)
    stream.seek(0)
    for magic, kind in _UNREADABLE.items():
        require(not re.match(magic, sample), f"{path} is {kind}.")
    header = _HEADER.match(sample)
    if _PICKLE.match(sample):
        yield from _gensim_entries(path, trust_pickle)
    elif sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield from _text_entries(path, map(str.encode, io.TextIOWrapper(stream, "utf-16")))
    elif b"\r" in sample and b"\n" not in sample:  # old Macs end lines so
        yield from _text_entries(path, (line.encode("latin-1") for line in io.TextIOWrapper(stream, "latin-1")))
    elif header and _is_binary(sample[header.end() :], int(header[2])):
        stream.seek(header.end())
        yield from _binary_entries(path, stream, int(header[1]), int(header[2]))
    else:
        stream.seek(len(codecs.BOM_UTF8) if sample.startswith(codecs.BOM_UTF8) else 0)
        yield from _text_entries(path, stream)


def _is_binary(body: bytes, dimensions: int) -> bool:
    """Whether the rows are binary. A nearly right first row counts as text, so that its fault can be named."""
    first_row = body.lstrip().partition(b"\n")[0]
    if _trailing_numbers(first_row) >= min(dimensions, 3):
        return False
    return bool(_NOT_TEXT.search(body.partition(b" ")[2][: 4 * dimensions]))


def _trailing_numbers(line: bytes) -> int:
    return len(list(takewhile(_NUMBER.fullmatch, reversed(line.split()[1:]))))


def _text_entries(path: Path, lines: Iterable[bytes]) -> Iterator[Entry]:
    numbered = ((number, line) for number, line in enumerate(lines, start=1) if not line.isspace())
    first = list(islice(numbered, 100))
    if not first:
        return
    promised = None
    if header := _HEADER.fullmatch(first[0][1].rstrip() + b"\n"):
        promised, dimensions = int(header[1]), int(header[2])
    else:
        dimensions = mode(_trailing_numbers(line) for _, line in first)
    require(
        dimensions,
        f"{path}, line {first[0][0]}: expected a word and then numbers such as 0.25, with spaces between. "
        "These formats are read: word2vec, GloVe, fastText's .vec and gensim's own.",
    )
    count, number = 0, first[0][0]
    for number, line in chain(first[bool(header) :], numbered):
        count += 1
        try:
            yield _text_entry(line, dimensions)
        except ValueError as error:
            advice = "Mend or delete the line" if line.endswith(b"\n") else "The file seems cut short: copy it again"
            raise ParityError(f"{path}, line {number}: {error}. {advice}.") from error
        if not line.endswith(b"\n"):
            note(f"{path}, line {number} has no line end. If the file was cut short there, its last number is wrong.")
    if promised not in (None, count):
        cause = "it is cut short. Copy it again" if count < promised else "mend the header"
        raise ParityError(
            f"{path} ends at line {number} with {count:,} vectors, and its header promises {promised:,}: {cause}."
        )


def _text_entry(line: bytes, dimensions: int) -> Entry:
    fields = line.rsplit(None, dimensions)
    if len(fields) == dimensions and line[:1].isspace():  # the key is empty, or white space itself
        fields.insert(0, line[: -len(line.lstrip()) - 1])
    key, values = fields[0].strip() or fields[0], fields[1:]
    if len(values) < dimensions or _ends_in_a_value(key, values):
        raise ValueError(f"expected a word and {dimensions} numbers, and found {len(line.split()) - 1}")
    try:
        with np.errstate(over="ignore"):
            vector = np.fromiter(map(float, values), np.float32, dimensions)
    except ValueError:
        stray = next(value for value in values if not _NUMBER.fullmatch(value))
        raise ValueError(
            f"expected a word and {dimensions} numbers, and {stray[:40].decode(errors='replace')!r} is no number"
        ) from None
    if not np.isfinite(vector).all():
        raise ValueError("a value is not a finite number")
    return key, vector


def _last_number(key: bytes) -> bytes | None:
    *before, last = key.split() or [key]
    return last if before and _NUMBER.fullmatch(last) else None


def _ends_in_a_value(key: bytes, values: list[bytes]) -> bool:
    """Whether the key ends in a surplus value, by its digits and size. "web 2.0" and "ubuntu 22.04" are real keys."""
    if not (last := _last_number(key)):
        return False
    own, *others = (len(number.partition(b".")[2]) for number in (last, *values))
    largest = max((abs(float(value)) for value in values if _NUMBER.fullmatch(value)), default=0)
    return own >= median(others) or (own >= 2 and abs(float(last)) <= 2 * largest)


def _binary_entries(path: Path, stream: IO[bytes], promised: int, dimensions: int) -> Iterator[Entry]:
    size, buffer, position = 4 * dimensions, b"", 0
    for number in range(1, promised + 1):
        while (space := buffer.find(b" ", position)) < 0 or space + 1 + size > len(buffer):
            more = stream.read(1 << 20)
            require(more, f"{path} is cut short in vector {number:,} of {promised:,}. Copy it again.")
            buffer, position = buffer[position:] + more, 0
        vector = np.frombuffer(buffer, "<f4", dimensions, space + 1)
        has_odd_exponent = buffer[space + 4 : space + 1 + size : 4].translate(None, _USUAL_HIGH_BYTES)
        if has_odd_exponent and not _is_plausible(vector):
            raise ParityError(f"{path}, vector {number:,}: {_fault_of(vector)}.")
        yield buffer[position:space].lstrip(b"\r\n"), vector
        position = space + 1 + size
    require(
        not (buffer[position:] + stream.read(8)).strip(),
        f"{path} goes on after the {promised:,} vectors that its header promises. Its header is wrong, or a key "
        "has a space, which the binary format cannot hold: save the vectors as text.",
    )


def _is_plausible(vector: np.ndarray) -> bool:
    """Whether the values could be a real vector's. Shifted or reversed bytes give wildly different sizes."""
    sizes = np.abs(vector[vector != 0]).astype(np.float64)
    return not sizes.size or bool(1e-36 < sizes.max() < 1e9 and sizes.min() > 1e-16 * sizes.max())


def _fault_of(vector: np.ndarray) -> str:
    if _is_plausible(vector.byteswap()):
        return "the values are big-endian, and this format's are little-endian. Save the vectors as text"
    if not np.isfinite(vector).all() and _is_plausible(vector[np.isfinite(vector)]):
        return "a value is not a finite number"
    return (
        "its bytes are not a vector's values. The file is damaged, or this key has a space, which the binary format "
        "cannot hold: save the vectors as text"
    )


def _gensim_entries(path: Path, trust_pickle: bool) -> Iterator[Entry]:
    require(
        trust_pickle,
        f"{path} is in gensim's own format, a pickle, and loading it can run any code. "
        "If you trust its source, pass `trust_pickle=True`.",
    )
    from gensim.models import KeyedVectors

    try:
        loaded = KeyedVectors.load(str(path))
        loaded = getattr(loaded, "wv", loaded)
        keys, matrix = loaded.index_to_key, loaded.vectors.astype(np.float32, copy=False)
    except Exception as error:  # a pickle can raise anything
        raise ParityError(
            f"Cannot load {path} with gensim: {first_line(error)}. Keep any .npy files of the same name beside it."
        ) from error
    require(np.isfinite(matrix).all(), f"{path} holds values that are not finite numbers.")
    yield from zip((str(key).encode(errors="backslashreplace") for key in keys), matrix, strict=False)
