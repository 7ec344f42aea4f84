"""LitBank (Bamman, Lewke and Mansoor 2020): coreference in the openings of 100 novels."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from pronoun_parity.people.names import find_names
from pronoun_parity.people.resolver.interface import Kind
from pronoun_parity.text.grammar import words
from pronoun_parity.text.sentences import Span
from pronoun_parity.training.resolver.labelled import (
    ANY_PRONOUN,
    BINARY_PRONOUN,
    FIRST_PERSON,
    Form,
    Labelled,
    Mark,
    possible_kinds,
)

_CLOSING = frozenset(". , ; : ! ? ) ] ” ’ '' n't n’t".split())
_OPENING = frozenset("( [ “ ‘ ``".split())
_AFTER_HEAD = words.PREPOSITIONS | {
    ",",
    "--",
    "—",
    "(",
    "who",
    "whom",
    "whose",
    "which",
    "that",
    "of",
    "to",
    "i",
    "he",
    "she",
}


def read_litbank(path: Path) -> Labelled:
    """`path` is a novel's .ann file, with its .txt beside it."""
    text, spans = _untokenized(path.with_suffix(".txt").read_text(encoding="utf-8"))
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
    entities = {row[1]: row[2] for row in rows if row[0] == "COREF"}
    # LitBank keeps "Mary" and "his sister" apart in "Mary, his sister".
    same = {entities.get(row[1]): entities.get(row[2]) for row in rows if row[0] == "APPOS"}
    by_entity: dict[str, list[Mark]] = defaultdict(list)
    humans = set()
    for _, key, *place, _, category, form in (row for row in rows if row[0] == "MENTION"):
        entity = same.get(entities.get(key)) or entities.get(key, key)
        line, first, last_line, last = map(int, place)
        own = spans[line][first : last + 1 if last_line == line else None]
        if own and (mark := _mark(text, own, entity, is_name=(category, form) == ("PER", "PROP"))):
            by_entity[entity].append(mark)
        if category == "PER":
            humans.add(entity)
    marks = []
    for entity, own_marks in by_entity.items():
        kinds = possible_kinds(
            is_human=entity in humans,
            is_singular=any(BINARY_PRONOUN.fullmatch(text, mark.start, mark.end) for mark in own_marks),
            is_named=any(mark.form is Form.NAME for mark in own_marks),
        )
        marks += [replace(mark, kinds=kinds) for mark in own_marks]
    # Only people and places are annotated, so any other "they" or "it" is a thing.
    marked = {mark.start for mark in marks if mark.form is Form.PRONOUN}
    for found in ANY_PRONOUN.finditer(text):
        if found.start() not in marked and not BINARY_PRONOUN.fullmatch(found[0]):
            marks.append(Mark(*found.span(), Form.PRONOUN, None, (Kind.THING,), tuple(humans)))
    return Labelled(path.stem, text, sorted(marks, key=lambda mark: mark.start), has_all_names=True)


def _mark(text: str, spans: list[Span], entity: str, *, is_name: bool) -> Mark | None:
    tokens = [text[start:end].lower() for start, end in spans]
    if ANY_PRONOUN.fullmatch(tokens[0].strip("_")) and len(tokens) == 1:
        start = spans[0][0] + tokens[0].startswith("_")
        return Mark(start, start + len(tokens[0].strip("_")), Form.PRONOUN, entity)
    if len(tokens) == 1 and tokens[0] in words.FUNCTION_WORDS | {"you", "your", "we", "us", "our"}:
        return Mark(*spans[0], Form.NOUN, entity) if tokens[0] in FIRST_PERSON else None
    # LitBank marks no heads. One is the last word before anything that follows a noun.
    length = next((index for index, token in enumerate(tokens) if index and token in _AFTER_HEAD), len(tokens))
    if "and" in tokens[1:length] and (is_name or tokens[0] not in ("a", "an", "this", "that")):
        return Mark(*spans[tokens.index("and")], Form.NOUN, entity)
    start, end = spans[0][0], spans[length - 1][1]
    if is_name and (names := find_names(text[start:end])):
        return Mark(start + names[-1].start, start + names[-1].end, Form.NAME, entity)
    heads = [span for span, token in zip(spans[:length], tokens, strict=False) if token[0].isalpha()]
    return Mark(*heads[-1], Form.NOUN, entity) if heads else None


def _untokenized(tokenized: str) -> tuple[str, list[list[Span]]]:
    """The text as it would be printed, and the place of each token of each line."""
    spans: list[list[Span]] = []
    text, is_quoting, follows_opening = "", False, True
    for line in tokenized.splitlines():
        spans.append([])
        for token in line.split():
            is_quote = token == '"'
            is_clitic = token[0] in "'’" and token[1:].lower() in ("s", "d", "ll", "re", "ve", "m")
            if not (follows_opening or is_clitic or token in _CLOSING or (is_quote and is_quoting)):
                text += " "
            spans[-1].append((len(text), len(text) + len(token)))
            text += token
            is_quoting ^= is_quote
            follows_opening = token in _OPENING or (is_quote and is_quoting)
    return text, spans
