"""Which format a file is read in. There are more of them than a training corpus has."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from pronoun_parity.documents.shapes import search_for
from pronoun_parity.errors import require
from pronoun_parity.formats import reading
from pronoun_parity.formats.encodings import BOM, Lines, format_suffix, open_lines
from pronoun_parity.formats.nested import NotText
from pronoun_parity.text.markup.reading import MARKUPS

COLUMNAR = ("parquet", "arrow")
OF_RECORDS = ("jsonl", "json", "csv", "tsv", *COLUMNAR)
WORD = "docx"
FORMATS = ("text", *MARKUPS, WORD, *OF_RECORDS)
SUFFIXES = reading.SUFFIXES | {".json": "json", ".arrow": "arrow", ".srt": "srt", ".vtt": "vtt", ".docx": WORD}
SUFFIXES |= {".md": "markdown", ".markdown": "markdown", ".mdx": "mdx", ".qmd": "markdown", ".rmd": "markdown"}
SUFFIXES |= {".html": "html", ".htm": "html", ".xhtml": "html"}
# Only `check` knows these by their suffixes.
CHECKED_SUFFIXES = {".rst": "rst", ".adoc": "asciidoc", ".asciidoc": "asciidoc", ".tex": "latex"}
# Formats that a user cannot name.
COPY = "copy"  # the file goes to the output as it is
WORD_RUNS = "docx runs"  # as its edits are listed

BINARY = {"parquet": "Parquet", "arrow": "Arrow", WORD: "a Word file", WORD_RUNS: "a Word file"}

_OPENINGS = {
    "json": re.compile(r'(?:\[\s*)?\{\s*"(?:[^"\\\r\n]|\\.)*"\s*:'),
    "html": re.compile(r"<!doctype html|<html[\s>]", re.IGNORECASE),
    "vtt": re.compile(r"WEBVTT\b"),
    "srt": re.compile(r"\d+\s+\d\d:\d\d:\d\d[,.]\d+ --> "),
}
_HUGGING_FACE = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")
_LARGEST_METADATA = 1 << 24  # bytes


def by_suffix(path: Path | None) -> str | None:
    return SUFFIXES.get(format_suffix(path)) if path else None


def by_content(lines: Lines, suffix_says: str | None) -> str:
    """Return the format that the first lines show, for a pipe, an unknown suffix, or .txt.

    JSON that is named as text is refused, since reading it as prose would rename its keys.
    """
    head = lines.head.lstrip(BOM).lstrip()
    found = next((name for name, opening in _OPENINGS.items() if opening.match(head)), "text")
    require(
        found != "json" or not suffix_says,
        f"{lines.name} is named as text, and begins as JSON does. Give --format json, or --format text.",
    )
    return found


def is_metadata(path: Path, fields: Sequence[str]) -> bool:
    """Whether this is a .json file that describes the data beside it: one object, with none of the fields."""
    if by_suffix(path) != "json" or path.stat().st_size > _LARGEST_METADATA:
        return False
    search = search_for(fields)
    with open_lines(path) as lines:
        lines.keeps_bad = True
        text = lines.read(_LARGEST_METADATA)
    try:
        value = json.loads(text.lstrip(BOM))
        return isinstance(value, dict) and (path.name in _HUGGING_FACE or not search.texts(value))
    except (ValueError, RecursionError, NotText):
        return False  # JSON Lines, or a fault that reading it will name
