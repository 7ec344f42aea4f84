"""What a check could not do for the listed people: files that it passed over, file names, and links."""

import html
import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from pronoun_parity.documents import kinds
from pronoun_parity.documents.planning import EXCLUDED, Plan
from pronoun_parity.people.former_names import former_names_of, spellings_of
from pronoun_parity.people.person import Directory, Person
from pronoun_parity.text.markup.anchors import LINK

_MOST_BYTES = 20_000_000  # of one file
_FILES_OF_A_SMALL_FOLDER = 200
_UNSEARCHABLE = (".pdf", ".doc", ".ppt", ".xls", ".pages")
_UNREAD_VALUE = re.compile(r'\b(?:descr|title|Target|tooltip)="([^"]*)"')
_OF_A_TOOL = re.compile(r"\.(?:git|hg|svn|dvc|tox|nox|parity|local|next|pixi)\Z|env|cache")
_NEVER_OF_NOTE = (EXCLUDED, "page(s) of findings", "list(s) of edits", "other name(s) of a file that is read")


def passed_files(plan: Plan, people_files: Iterable[Path]) -> list[Path]:
    """Return the files that were passed over, but for those that the user left out and the people files."""
    own = {path.resolve() for path in people_files}
    paths = (path for reason, paths in plan.passed_over.items() if reason not in _NEVER_OF_NOTE for path in paths)
    files = (file for path in paths for file in (_documents_in(path) if path.is_dir() else [path]))
    return [path for path in files if path.is_file() and path.resolve() not in own]


def _documents_in(hidden: Path) -> list[Path]:
    """Return the files of a folder such as .github, or its pages if it is large. Tools' own folders have none."""
    if hidden.is_symlink() or _OF_A_TOOL.search(hidden.name):
        return []
    paths = sorted(hidden.rglob("*"))
    is_small = len(paths) <= _FILES_OF_A_SMALL_FOLDER
    return [path for path in paths if is_small or kinds.by_suffix(path) in ("markdown", "html", kinds.WORD)]


def naming_someone(paths: Iterable[Path], directory: Directory) -> Iterator[Path]:
    """Yield the files that have a listed person's name, former or not."""
    for path in paths:
        text = html.unescape(_text_of(path))
        if any(_is_named(person, text) for person in directory.possibly_in(text)):
            yield path


def _is_named(person: Person, text: str) -> bool:
    """Whether the text has a name of theirs in full, or a former word with a capital."""
    words = former_names_of(person).words_in(text) if person.former_names else ()
    return any(spellings_of(name).search(text) for name in person.all_names) or any(
        text[at].isupper() for at, _ in words
    )


def with_unread_former_name(paths: Iterable[Path], directory: Directory) -> Iterator[Path]:
    """Yield the Word files that have a former name in an alternative text, a link's target or a property."""
    renamed = [former_names_of(person) for person in directory.people if person.former_names]
    for path in (path for path in paths if renamed and kinds.by_suffix(path) == kinds.WORD):
        with zipfile.ZipFile(path) as archive:
            members = {
                name: archive.read(name).decode(errors="replace")
                for name in archive.namelist()
                if name.endswith((".xml", ".rels"))
            }
        values = [value for text in members.values() for value in _UNREAD_VALUE.findall(text)]
        unread = html.unescape(" ".join([*values, re.sub(r"<[^>]*>", " ", members.get("docProps/core.xml", ""))]))
        if any(next(former.words_in(unread), None) for former in renamed):
            yield path


def unsearchable(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if path.suffix.lower() in _UNSEARCHABLE]


def with_former_name(paths: Iterable[Path], directory: Directory) -> Iterator[Path]:
    renamed = [former_names_of(person) for person in directory.people if person.former_names]
    for path in paths if renamed else ():
        if any(
            next(former.spellings_in(os.path.relpath(path)), None) or next(former.words_in(path.stem), None)
            for former in renamed
        ):
            yield path


def broken_links(paths: Sequence[Path], moved: Mapping[Path, Mapping[str, str]]) -> Iterator[str]:
    """Yield the place of each link to a heading of another page that has changed, with the anchor that it needs."""
    for path in paths if moved else ():
        if kinds.by_suffix(path) in ("markdown", "mdx", "html"):
            text = _text_of(path)
            for link in (link for link in LINK.finditer(text) if link["page"]):
                page = _page_name(Path(unquote(link["page"])))
                own = (anchors for target, anchors in moved.items() if _page_name(target) == page)
                if new := next(filter(None, (anchors.get(unquote(link["anchor"])) for anchors in own)), None):
                    line = text.count("\n", 0, link.start()) + 1
                    yield f"{path}:{line} (to #{new})"


def _page_name(path: Path) -> str:
    """A site serves "a.md" and "a/index.md" as "a/" or "a.html"."""
    return path.resolve().parent.name if path.stem.lower() in ("index", "_index", "readme") else path.stem


def _text_of(path: Path) -> str:
    """Return enough of any file's text to look for a name in. Office files are archives of XML."""
    with suppress(OSError, zipfile.BadZipFile, RuntimeError):
        if not zipfile.is_zipfile(path):
            with path.open("rb") as file:
                return file.read(_MOST_BYTES).replace(b"\0", b"").decode(errors="replace")
        with zipfile.ZipFile(path) as archive:
            members = (one for one in archive.infolist() if one.filename.endswith(("xml", "html")))
            texts = (archive.read(one).decode(errors="replace") for one in members if one.file_size < _MOST_BYTES)
            return " ".join(re.sub(r"<[^>]*>", "", re.sub(r"</(?:\w+:)?(?:p|si)>", " ", text)) for text in texts)
    return ""
