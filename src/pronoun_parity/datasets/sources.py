"""A corpus by name or by path, as a stream of documents."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pronoun_parity.datasets import embedded, small_heap
from pronoun_parity.datasets.chat_files import Document, as_text, encodable, file_chats
from pronoun_parity.datasets.downloads import source
from pronoun_parity.errors import ParityError, first_line, require, unknown
from pronoun_parity.formats.encodings import compression_of, open_lines
from pronoun_parity.formats.paths import find_files
from pronoun_parity.formats.reading import format_of, read_records
from pronoun_parity.storage import file_hash, value_hash
from pronoun_parity.text.chats import CHAT_KEYS

NAMES = ("embedded", "wikibio", "gap", *small_heap.RELEASES)
_PACKED, _UNPACKING = (".zip", ".parquet"), 3


@dataclass(frozen=True, kw_only=True)
class Corpus:
    """Documents from `source`: a name, or a file, folder or glob. A text file has a document on each line."""

    source: str = "embedded"
    field: str = "text"

    def files(self) -> list[Path]:
        if self.source == "embedded":
            return embedded.files()
        name, _, part = self.source.partition(":")
        if name in small_heap.RELEASES:
            if part and part not in small_heap.PARTS:
                raise unknown("part of Small Heap", part, small_heap.PARTS)
            return small_heap.RELEASES[name].files(part)
        if self.source in NAMES:
            folder = source(self.source).fetch()
            return [folder / name for name in source(self.source).files]
        if self.source.replace("-", "").isalpha() and not Path(self.source).exists():
            raise unknown("corpus", self.source, NAMES, "Or give the path of your own text.")
        return [file.path for file in find_files([self.source])]

    def fingerprint(self) -> str:
        """Hash the files and their formats, since the same bytes are other documents under another suffix."""
        files = self.files()
        formats = [] if self.source in NAMES else [format_of(path, None) for path in files]
        return value_hash([*map(file_hash, files), *(formats if set(formats) - {"text"} else [])])

    def characters(self) -> int:
        """Estimate the number of characters, for a progress bar."""
        packed = ((path.stat().st_size, compression_of(path) or path.suffix in _PACKED) for path in self.files())
        return sum(size * (_UNPACKING if is_packed else 1) for size, is_packed in packed)

    def documents(self) -> Iterator[str]:
        return map(as_text, self.texts_and_chats())

    def texts_and_chats(self) -> Iterator[Document]:
        found: Iterable[Document]
        if self.source == "embedded":
            found = embedded.documents()
        elif self.source == "wikibio":
            found = _wikibio(self.files()[0])
        else:
            found = (document for path in self.files() for document in _file_documents(path, self.field))
        return filter(None, (one.strip() if isinstance(one, str) else one for one in found))


def _file_documents(path: Path, field: str) -> Iterator[Document]:
    file_format = format_of(path, None)
    if field in CHAT_KEYS and file_format in ("jsonl", "parquet"):
        yield from file_chats(path, file_format, field)
    elif file_format == "parquet":
        from pronoun_parity.formats.parquet import ParquetText

        for _, records in ParquetText(path, [field]).batches():
            yield from (cell.text for record in records for cell in record.cells)
    else:
        with open_lines(path) as lines:
            for record in read_records(lines, file_format, [field]):
                yield from (encodable(cell.text) for cell in record.cells)


def _wikibio(path: Path) -> Iterator[str]:
    """Yield WikiBio's articles. `.sent` has a sentence on each line, and `.nb` each article's sentence count."""
    try:
        with zipfile.ZipFile(path) as archive:
            for part in ("train", "valid", "test"):
                stem = f"wikipedia-biography-dataset/{part}/{part}"
                with io.TextIOWrapper(archive.open(f"{stem}.sent"), "utf-8", newline="\n") as sentences:
                    for count in map(int, archive.read(f"{stem}.nb").split()):
                        article = [sentence.strip() for sentence in islice(sentences, count)]
                        require(len(article) == count, f"{path}: {stem}.sent ends before {stem}.nb does.")
                        yield " ".join(article)
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise ParityError(
            f"{path} is not WikiBio's archive: {first_line(error)}. Delete it and run `parity fetch wikibio`."
        ) from error
