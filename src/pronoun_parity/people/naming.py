"""Where a text names people: by the linker's tags, the given names, and the names of messages."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pronoun_parity.formats.wrapping import is_wrapped_at
from pronoun_parity.people.document import Document
from pronoun_parity.people.names import Name, is_role, parse_name, plain
from pronoun_parity.people.person import Person
from pronoun_parity.people.resolver.interface import WORD, Kind, Link
from pronoun_parity.people.words import TITLES
from pronoun_parity.text.sentences import Span

_WITHIN_NAME = re.compile(r"[\"”]? [\"“]?|[-_.'’]")
_ADDRESS = re.compile(r"[\w.+-]+@\w")
_SHORT_WORD = re.compile(r"\b(?:[A-Z]|Mrs?|M[sx]|Dr|Prof|Rev|Capt|Col|Gen|Lt|Sgt|Sen|Rep|Gov|St)\Z", re.IGNORECASE)


def find_people_names(document: Document, links: Mapping[int, Link], given: Sequence[Person]) -> list[Name]:
    """Return the names in the words that the linker has read, in order."""
    text = document.text
    words = {start for start, link in links.items() if link.kinds[Kind.NAME] > 0.5}
    words.update(_given_words(text, links, given))
    spans = [span for span in _joined(text, sorted(words)) if not any(a <= span[0] < b for a, b in document.speakers)]
    names = (replace(parse_name(text[start:end]), start=start, end=end) for start, end in [*spans, *document.speakers])
    return sorted(names, key=lambda name: name.start)


def _given_words(text: str, links: Mapping[int, Link], given: Sequence[Person]) -> Iterator[int]:
    """Yield the words of given names, wherever the linker allows that they mean a person at all."""
    known = {word for one in given for name in one.all_names if not is_role(name) for word in WORD.findall(plain(name))}
    known -= TITLES
    for start, link in links.items() if known else ():
        word = WORD.match(text, start)
        if word and word[0][0].isupper() and link.kinds[Kind.NAME] + link.kinds[Kind.PERSON] > 0.1:
            yield from [start] * (plain(word[0]) in known)


def _joined(text: str, words: list[int]) -> list[Span]:
    spans: list[Span] = []
    for word in filter(None, (WORD.match(text, start) for start in words)):
        if spans and _goes_on(text, spans[-1][1], word.start()):
            spans[-1] = spans[-1][0], word.end()
        else:
            spans.append(word.span())
    return spans


def _goes_on(text: str, end: int, start: int) -> bool:
    gap = text[end:start]
    if gap[-1:].isspace() and _ADDRESS.match(text, start):  # a CV has its address under the name
        return False
    if gap == ". ":
        return bool(_SHORT_WORD.search(text, max(0, end - 5), end))
    if gap.strip("\r") == "\n":
        return is_wrapped_at(text, end, start)
    return bool(_WITHIN_NAME.fullmatch(gap))
