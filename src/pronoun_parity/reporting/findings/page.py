"""One self-contained page on which a reviewer reads each finding in its conversation or document."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from pronoun_parity.checking.files.run import Located
from pronoun_parity.checking.rules import RULES
from pronoun_parity.documents.parts import Document, Part
from pronoun_parity.errors import require
from pronoun_parity.reporting.findings.wording import counted, details, printable, remedy
from pronoun_parity.reporting.table import Table
from pronoun_parity.storage import atomic_file, check_writable
from pronoun_parity.text.grammar.declarations import find_listings
from pronoun_parity.version import VERSION

MOST_FINDINGS, MOST_CHARACTERS = 1000, 2_000_000
_MARK = b'<meta name="generator" content="parity check'
_SHOWN_WHOLE = 6000  # characters of a conversation or document
_AROUND = 300  # characters on each side of a finding, in a longer one
_MOST_TURNS_WITH_LISTINGS, _MOST_LISTINGS = 10, 5
_LONGEST_LABEL = 300


class Excerpt(NamedTuple):
    """Pieces of text, each with the number of its finding if it is one, and those findings."""

    pieces: list[tuple[str, int | None]]
    notes: list[dict[str, object]]


class ShownTurn(NamedTuple):
    label: str
    has_findings: bool
    passages: list[Excerpt]
    left_out_before: int = 0


class Card(NamedTuple):
    title: str
    rules: list[str]
    turns: list[ShownTurn]
    left_out_after: int


def is_page(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _MARK in file.read(400)


@dataclass
class Page:
    """It takes findings until it is full, so that neither it nor the memory grows with the logs."""

    path: Path
    _cards: list[Card] = field(default_factory=list)
    _shown: Counter[str] = field(default_factory=Counter)  # findings, by rule
    _characters: int = 0

    def __post_init__(self) -> None:
        check_writable(self.path)
        require(
            not self.path.is_file() or not self.path.stat().st_size or is_page(self.path),
            f"{self.path} is not a page of findings, and would be overwritten. Give --html a new file's name.",
        )

    def add(self, document: Document, located: list[Located]) -> None:
        located = located[: MOST_FINDINGS - self._shown.total()]
        if not located or self._characters >= MOST_CHARACTERS:
            return
        is_long = sum(len(part.text) + _AROUND // 10 for part in document.parts) > _SHOWN_WHOLE
        turns, previous = [], -1
        for index in _turns_to_show(document, located) if is_long else range(len(document.parts)):
            part, inside = document.parts[index], [one for one in located if one.part == index]
            windows = _windows(part, inside) if is_long else [(0, len(part.text))]
            passages = [self._passage(part.text, start, end, inside) for start, end in windows]
            turns.append(ShownTurn(_label(part), bool(inside), passages, index - previous - 1))
            previous = index
            if self._characters >= MOST_CHARACTERS:
                break
        place = located[0].first
        title = printable(place.path if place.record is None else f"{place.path}, record {place.record}")
        rules = sorted({one.finding.rule for one in located})
        self._cards.append(Card(title, rules, turns, len(document.parts) - previous - 1))

    def _passage(self, text: str, start: int, end: int, located: list[Located]) -> Excerpt:
        passage, position = Excerpt([("… " * (start > 0), None)], []), start
        for one in located:
            finding = one.finding
            if start <= finding.start < end:
                self._shown[finding.rule] += 1
                number, word_start = self._shown.total(), max(position, finding.start)
                passage.pieces.append((_lines(text[position:word_start]), None))
                passage.pieces.append((_lines(text[word_start : finding.end]), number))
                passage.notes.append(_note(one, number))
                position = max(position, finding.end)
        passage.pieces.append((_lines(text[position:end]) + " …" * (end < len(text)), None))
        self._characters += end - start + _AROUND // 3  # with its tags
        return passage

    def write(self, *, total: int, outcome: str, warnings: list[str], shares: Table | None) -> None:
        import jinja2

        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        environment.filters["counted"] = counted
        source = files(__package__).joinpath("data/findings.html").read_text(encoding="utf-8")
        page = environment.from_string(source).render(
            cards=self._cards,
            shown=self._shown,
            total=total,
            outcome=outcome.replace("[*] ", "").splitlines(),
            warnings=warnings,
            shares=shares,
            rules=RULES,
            version=VERSION,
        )
        with atomic_file(self.path, is_private=True) as temporary:
            temporary.write_text(page, encoding="utf-8")


def _turns_to_show(document: Document, located: list[Located]) -> list[int]:
    """Of a long conversation: its opening, its declarations, and each finding's turn with the two before it."""
    near = {one.part - back for one in located for back in range(3)}
    declaring = [index for index in range(located[-1].part) if find_listings(document.parts[index].text)]
    wanted = {0, 1, *near, *declaring[-_MOST_TURNS_WITH_LISTINGS:]}
    return sorted(index for index in wanted if 0 <= index < len(document.parts))


def _windows(part: Part, located: list[Located]) -> Iterator[tuple[int, int]]:
    """The stretches of a long text that are shown: around its findings, and a turn's opening and declarations."""
    text, spans = part.text, [(one.finding.start, one.finding.end) for one in located]
    if part.role or not spans:
        spans += [(0, _AROUND), *((one.start, one.end) for one in find_listings(text)[:_MOST_LISTINGS])]
    spans.sort()
    start, end = max(0, spans[0][0] - _AROUND), 0
    for first, last in spans:
        # Findings that follow each other are parted now and then, so that each note stays near its word.
        if end and (first - _AROUND > end or (first - start > 3 * _AROUND and first > end - _AROUND)):
            yield _between_words(text, start, min(end, first))
            start = max(min(end, first), first - _AROUND)
        end = max(end, min(len(text), last + _AROUND))
    yield _between_words(text, start, end)


def _between_words(text: str, start: int, end: int) -> tuple[int, int]:
    """Both ends moved back to the start of their word."""

    def back(offset: int) -> int:
        space = text.rfind(" ", max(0, offset - 30), offset)
        return offset if space < 0 or offset == len(text) else space + 1

    return back(start), back(end)


def _lines(text: str) -> str:
    return "\n".join(map(printable, text.replace("\r\n", "\n").replace("\r", "\n").split("\n")))


def _label(part: Part) -> str:
    key = (part.field or "").partition(".")[0]
    place = f"turn {part.turn}" if part.turn is not None else "" if key == "text" else key
    return printable(", ".join(filter(None, (part.role, place)))[:_LONGEST_LABEL])


def _note(one: Located, number: int) -> dict[str, object]:
    place = f"line {one.first.line}, column {one.first.column}, {details(one.finding, one.first)}"
    texts = {"explanation": printable(one.finding.explanation), "remedy": remedy(one.finding), "place": place}
    return {"number": number, "rule": one.finding.rule} | {key: text[:_LONGEST_LABEL] for key, text in texts.items()}
