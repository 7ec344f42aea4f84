"""Gendered words and titles, exchanged for counterfactual data."""

import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files

from pronoun_parity.people.words import noun_pairs
from pronoun_parity.rewriting.nouns import BUILT_IN_LEXICON, Lexicon, read_lexicon, replace_noun
from pronoun_parity.text.edits import Edit, replacing
from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.sentence import Sentence

_LISTS = tomllib.loads(files(__package__).joinpath("data/swaps.toml").read_text(encoding="utf-8"))
_TITLES, _SURNAMES, _PLACES = (frozenset(_LISTS[name].split()) for name in ("titles", "surnames", "places"))
_PLURALS = (
    ("man$", "men"),
    ("wife$", "wives"),
    ("ss$", "sses"),
    ("(?<=[^aeiou])y$", "ies"),
    ("(?=-in-law$)", "s"),
)
_ABBREVIATIONS = ("mr", "mrs", "ms")


class Swaps(Lexicon):
    """A lexicon of gendered words and their opposites. The rows of a user's table are exchanged both ways."""

    def __init__(self, rows: dict[str, str] | None = None) -> None:
        entries = _both_ways(list(rows.items())) if rows else _built_in()
        self._before_a_name = {} if rows else dict(_pairs("before_a_name"))
        super().__init__({word: word for word in self._before_a_name} | entries)

    def edits_at(self, sentence: Sentence) -> Iterator[Edit]:
        focus, word = sentence.focus, sentence[sentence.focus]
        written, new = sentence.written(focus), self.entries[word]
        if word in _ABBREVIATIONS:
            if _is_form_of_address(sentence):
                yield replacing(sentence.text, *sentence.spans[focus], new, "noun")
        elif not written[0].isupper() or (written.isupper() and sentence.is_in_one_case()):
            yield from replace_noun(sentence, new)
        elif sentence.is_name(focus - 1) or _opens_name_of_thing(sentence) or sentence[focus - 1] == "-":
            return  # "Stephen King", "Queen Street"
        elif sentence.is_name(focus + 1):
            is_title = word in _TITLES or word in words.TITLES or word in self._before_a_name
            if is_title or (sentence.opens_clause(focus) and word not in _SURNAMES):
                yield from replace_noun(sentence, self._before_a_name.get(word, new))
        elif word in _SURNAMES:
            if word in _TITLES and sentence[focus - 1] in words.DETERMINERS:
                yield from replace_noun(sentence, new)
        elif word in _TITLES or word in words.TITLES or (sentence.opens_clause(focus) and word not in words.SURNAMES):
            yield from replace_noun(sentence, new)


def _opens_name_of_thing(sentence: Sentence) -> bool:
    """Whether the word opens a place's name, as in "Queen Street", "King Power Stadium" and "Queen's Park"."""
    index = sentence.focus + 1
    if sentence[index] in _PLACES:
        return True
    index += sentence[index] == "'s"
    while sentence.is_name(index):
        if sentence[index] in _PLACES:
            return True
        index += 1
    return False


def _is_form_of_address(sentence: Sentence) -> bool:
    """Whether the word is a title, and not a unit or an abbreviation: "20 ms", "M&Ms", "MS Word", "an MR scan"."""
    focus = sentence.focus
    start = sentence.spans[focus][0]
    if sentence.text[start - 1 : start] in ("&", "-", "/") and not sentence[focus - 2].startswith(_ABBREVIATIONS):
        return False
    if sentence.written(focus).istitle():
        return not sentence[focus - 1][:1].isdigit() or sentence.is_name(focus + 1)
    has_dot = sentence.text.startswith(".", sentence.spans[focus][1])
    return sentence.is_in_one_case() and (has_dot or sentence[focus] != "ms") and not sentence[focus - 1][:1].isdigit()


def _pairs(name: str) -> list[tuple[str, str]]:
    return re.findall(r"(\S+)/(\S+)", _LISTS[name])


def _both_ways(pairs: list[tuple[str, str]]) -> dict[str, str]:
    entries: dict[str, str] = {}
    for one, other in pairs:
        entries.setdefault(one, other)
        entries.setdefault(other.lower(), one)
    return entries


def _built_in() -> dict[str, str]:
    roles = read_lexicon(BUILT_IN_LEXICON)
    derived = [(word, word.replace("wom", "m")) for word in roles if word.endswith(("woman", "women"))]
    kept = {phrase: phrase for phrase in map(str.strip, _LISTS["kept"].split(","))}
    one_way = dict(_pairs("one_way"))
    nouns = [pair for pair in noun_pairs() if pair[0] not in one_way]
    plurals = [(_plural(feminine), _plural(masculine)) for feminine, masculine in nouns if feminine != "alumna"]
    return _both_ways([*nouns, *plurals, *_pairs("pairs"), *derived]) | one_way | kept


def _plural(noun: str) -> str:
    for ending, plural in _PLURALS:
        if re.search(ending, noun):
            return re.sub(ending, plural, noun)
    return f"{noun}s"
