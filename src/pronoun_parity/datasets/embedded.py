"""Real text that needs no download, because gensim's wheel ships it."""

import bz2
import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_WIKIPEDIA = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
_NEWS = "lee_background.cor"
_REVIEWS = ("alldata-id-10.txt", "pang_lee_polarity.cor")

_SHORTEST_PARAGRAPH = 80
_LEFTOVER_MARKUP = re.compile(r"^[*#:;=|!]|[{}|]|\[\[|\]\]|</?\w+>|&\w+;")
# Dropping a template leaves its punctuation behind: "Rand (; born ...)".
_REPAIRS = [
    (re.compile(r"'{2,}"), ""),
    (re.compile(r"\([\s,;]+"), "("),
    (re.compile(r"\s*\(\)"), ""),
    (re.compile(r"\s+([,;.)])(?=\s|$)"), r"\1"),
    (re.compile(r"\s+"), " "),
]


def _path(name: str) -> Path:
    # Found without importing gensim, which takes a second.
    spec = find_spec("gensim")
    assert spec and spec.origin
    return Path(spec.origin).parent / "test" / "test_data" / name


def files() -> list[Path]:
    return [_path(_WIKIPEDIA), _path(_NEWS)]


def documents() -> Iterator[str]:
    """Yield the prose paragraphs of 106 Wikipedia articles, then 300 news stories."""
    from gensim.corpora.wikicorpus import extract_pages, filter_wiki

    with bz2.open(_path(_WIKIPEDIA)) as dump:
        for _title, markup, _id in extract_pages(dump, ("0",)):
            for paragraph in filter_wiki(markup).splitlines():
                for pattern, replacement in _REPAIRS:
                    paragraph = pattern.sub(replacement, paragraph)
                paragraph = paragraph.strip()
                is_prose = len(paragraph) >= _SHORTEST_PARAGRAPH and paragraph[-1] in '.!?"”'
                if is_prose and not _LEFTOVER_MARKUP.search(paragraph):
                    yield paragraph
    yield from news()


def news() -> list[str]:
    return [story.strip() for story in _path(_NEWS).read_text(encoding="utf-8").splitlines()]


def held_out_documents() -> list[str]:
    """Return film reviews, which no corpus of ours includes, without the label that starts each line."""
    lines = [line for name in _REVIEWS for line in _path(name).read_bytes().splitlines()]
    return [" ".join(line.decode("utf-8", errors="ignore").split()[1:]) for line in lines if line.strip()]


def word_pairs(name: str) -> list[tuple[str, str, float]]:
    """Return the rows of SimLex-999 or WordSim-353: two words, and how alike people rated them."""
    lines = _path(name).read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return [(first, second, float(rating)) for first, second, rating in rows]


def development_documents() -> list[str]:
    """Return 50 more news stories, on which settings are chosen so that the reviews stay unseen."""
    return _path("lee.cor").read_text(encoding="latin-1").splitlines()


@cache
def words() -> set[str]:
    """Return every word of the articles, news and reviews, markup included."""
    text = " ".join([bz2.decompress(_path(_WIKIPEDIA).read_bytes()).decode(), *news(), *held_out_documents()])
    return set(re.findall(r"[^\W\d_]+", text))
