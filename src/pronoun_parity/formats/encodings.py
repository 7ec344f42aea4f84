"""Bytes to lines of text and back, without changing a byte."""

import codecs
import gzip
import io
import lzma
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from pronoun_parity.errors import ParityError, first_line

BOM = "\ufeff"
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
MAX_RECORD_CHARACTERS = 128_000_000

_SAMPLE_BYTES = 1 << 20
_PAST_ASCII = bytes(range(128, 256))
# These codecs keep a mark as a character, so it is written back as it came.
_WITHOUT_MARK = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}


def compression_of(path: Path) -> str:
    """Return the suffix that names a file's compression, or ''."""
    return path.suffix.lower() if path.suffix.lower() in COMPRESSIONS else ""


def format_suffix(path: Path) -> str:
    """Return the suffix that names a file's format: '.csv' for both a.csv and a.CSV.gz."""
    return (path.with_suffix("") if compression_of(path) else path).suffix.lower()


@contextmanager
def open_bytes(path: Path, mode: str = "rb", *, named_as: Path | None = None) -> Iterator[IO[bytes]]:
    """Open a local file, compressed as its name says (or as the name `named_as` says)."""
    compression = compression_of(named_as or path)
    with path.open(mode) as file:
        if compression == ".gz":
            # With no name and no time in the header, the same text gives the same bytes.
            stream: Any = gzip.GzipFile("", mode, compresslevel=6, fileobj=file, mtime=0)
        elif compression:
            from smart_open.compression import compression_wrapper

            stream = compression_wrapper(file, mode, compression)
        else:
            stream = file
        with stream:
            yield stream


class _Rewound(io.RawIOBase):
    """A stream whose first bytes are seen and then read, since a pipe cannot rewind.

    It reads in single steps, so that damage is met after all that lies before it, and its line can be named.
    """

    def __init__(self, stream: Any) -> None:
        self._rest, sample = stream, bytearray()
        self._damage: Exception | None = None
        try:
            while len(sample) < _SAMPLE_BYTES and (data := stream.read1(_SAMPLE_BYTES - len(sample))):
                sample += data
        except Exception as error:
            if not is_damage(error):
                raise
            self._damage = error
        self.sample = bytes(sample)
        self.is_whole = len(sample) < _SAMPLE_BYTES and not self._damage
        self._head = io.BytesIO(self.sample)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer))
        if not data and self._damage:
            raise self._damage
        data = data or self._rest.read1(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _encoding_of(sample: bytes, named: str | None) -> str:
    """Return the encoding of the sample's byte order mark, or else the named one, or else UTF-8 or cp1252."""
    from charset_normalizer import from_bytes
    from charset_normalizer.utils import identify_sig_or_bom

    marked, mark = identify_sig_or_bom(sample)
    if marked in ("utf_16", "utf_32"):
        named = marked + ("_le" if mark.startswith(codecs.BOM_LE) else "_be")
    elif marked == "utf_8" or not named:
        # Valid UTF-8 beside a broken byte is a damaged file, which must get an error and not another reading.
        allowed = ["utf_8", "cp1252"] if sample.decode(errors="ignore").isascii() else ["utf_8"]
        best = from_bytes(sample, cp_isolation=allowed, threshold=math.inf, preemptive_behaviour=False).best()
        named = best.encoding if best else "utf_8"
    try:
        "".encode(named)  # codecs such as base64 are not for text
    except LookupError as error:
        raise ParityError(f"Unknown encoding {named!r}. Try utf-8, cp1252 or utf-16-le.") from error
    return _WITHOUT_MARK.get(name := codecs.lookup(named).name, name)


class Lines:
    """The lines of a byte stream, each with its own line end."""

    def __init__(self, stream: IO[bytes], name: str, encoding: str | None = None) -> None:
        self.name = name
        self.number = 0
        self.keeps_bad = False  # whether a bad line or record goes on to the caller, who copies it
        rewound = _Rewound(stream)
        sample = rewound.sample
        # A sample can end inside a character.
        self.encoding = _encoding_of(sample if rewound.is_whole else sample.rstrip(_PAST_ASCII), encoding)
        self.head = sample.decode(self.encoding, "replace")
        buffered = io.BufferedReader(rewound, 1 << 16)
        self._text = io.TextIOWrapper(buffered, self.encoding, "surrogateescape", newline="")

    def __iter__(self) -> Iterator[str]:
        with self._reading():
            while line := self._text.readline(MAX_RECORD_CHARACTERS + 1):
                self.number += 1
                if len(line) > MAX_RECORD_CHARACTERS:
                    raise self.too_long()
                is_plain = line.isascii() and "\0" not in line  # quicker to see
                if not (is_plain or is_text(line) or self.keeps_bad):
                    raise self._not_text(line)
                yield line

    def read(self, characters: int) -> str:
        """Read about that many characters, for a format that has no use for lines. Return '' at the end."""
        parts: list[str] = []
        with self._reading():
            while characters > 0 and (part := self._text.readline(characters)):
                if not (is_text(part) or self.keeps_bad):
                    raise self._not_text(part, self.number + 1)
                parts.append(part)
                characters -= len(part)
                self.number += part[-1] == "\n"
        return "".join(parts)

    def _not_text(self, text: str, line: int | None = None) -> ParityError:
        fault = "a NUL byte shows that this" if "\0" in text else "this"
        advice = "Save the file as UTF-8. Or name its encoding, as in `encoding='utf-16-le'`"
        return self.error(f"{fault} is not {self.encoding} text. {advice}", line)

    def error(self, cause: str, line: int | None = None) -> ParityError:
        return ParityError(f"{self.name}, line {line or self.number}: {cause}.")

    def too_long(self, line: int | None = None, limit: int | None = None) -> ParityError:
        cause = f"the record is over the limit of {limit or MAX_RECORD_CHARACTERS:,} characters. Split it"
        return self.error(cause, line)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if is_damage(error):
                cause = f"the file is damaged or cut short at or after here ({first_line(error)})"
                raise self.error(cause, self.number + 1) from error
            raise


def is_damage(error: Exception) -> bool:
    """Whether reading failed because of the file."""
    is_zstd = type(error).__name__ == "ZstdError"  # its module depends on the Python version
    return is_zstd or isinstance(error, EOFError | OSError | UnicodeError | zlib.error | lzma.LZMAError)


def is_text(text: str) -> bool:
    """Whether the string has no NUL and no surrogates, which stand for bytes that did not decode."""
    try:
        return b"\0" not in text.encode()
    except UnicodeEncodeError:
        return False


@contextmanager
def open_lines(path: Path, encoding: str | None = None) -> Iterator[Lines]:
    if not path.exists() or path.is_dir():
        raise ParityError(f"{path} is not a file. Check the path.")
    with open_bytes(path) as stream:
        yield Lines(stream, str(path), encoding)
