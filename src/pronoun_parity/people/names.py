"""People's names, found by their capitals, and whether two of them could be one person's."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from pronoun_parity.formats.wrapping import is_wrapped_at
from pronoun_parity.people.words import TITLES
from pronoun_parity.pronouns import FAMILIES
from pronoun_parity.text.grammar import words

_SHORT_TITLES = "Mr|Mrs|Ms|Mx|Dr|Prof|Rev|Capt|Col|Gen|Lt|Sgt|Sen|Rep|Gov|Mme|Mlle|St"
PARTICLES = frozenset("van von der den de del della da di du la le bin ibn al el ten ter dos".split())
_LETTERS = r"[^\W\d_][\w\u0300-\u036f]*(?<!_)"  # a handle has digits, and an accent may be a character of its own
_WORD = re.compile(rf"(?:{_SHORT_TITLES}|[A-Z])\.|{_LETTERS}(?:(?:-|['’](?![sdSD]\b|ll\b|ve\b|re\b|m\b)){_LETTERS})*")
# A space, the end of a wrapped line, or the quotes around a nickname.
_WITHIN_NAME = re.compile(r"[\"”]?(?:[ \xa0]| ?(?P<line_end>\r?\n) ?)[\"“]?|(?<=\.)")
_HONOUR = re.compile(r"PhD|Esq|(?![IVX]+$)[A-Z]{2,5}")  # after a name: OBE, MD
_NEVER_NAMES = frozenset(
    {"i", "dear", "hi", "hello", "hey", "thanks", "thank", "meet", "oh", "yes", "no", "please", "sorry", "congrats"}
    | {form for family in FAMILIES.values() if not family.is_neopronoun for form in family.forms}
    | set("monday tuesday wednesday thursday friday saturday sunday".split())
    | set("january february march july september october november december".split())
)
# An article's title has more than the name: "Sam Reid (actor)", "George I of Hanover".
_OF_A_TITLE = re.compile(r"(?<=\w)(?: \([^()]*\)| I(?: of .*)?|(?<=[IVX]) of .*)\Z")
_OWNERS = ("my", "our", "your", "the")
_OFTEN_NAMES = frozenset({"will", "may", "an", "per", "long", "early"})


@dataclass(frozen=True, slots=True)
class Name:
    """`title` and `words` are in lower case, without accents or full stops: "dr", and ("robin", "lindqvist")."""

    start: int
    end: int
    text: str
    title: str
    words: tuple[str, ...]

    def is_title(self, position: int) -> bool:
        """Whether the word at this place is its title, and not a part of it such as the "King" of "Ana King"."""
        return bool(self.title) and position == self.start

    @property
    def ends(self) -> tuple[str, ...]:
        """The words that can stand for it alone: its first and its last, and each half of a double one."""
        ends = (self.words[0], self.words[-1])
        return (*ends, *(half for end in ends if "-" in end for half in end.split("-")))


def plain(word: str) -> str:
    """Return the word as names are compared: in lower case, without accents, however they are encoded."""
    word = word.rstrip(".").lower()
    if word.isascii():
        return word
    letters = unicodedata.normalize("NFKD", word.replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def find_names(text: str) -> list[Name]:
    """Every run of capitalised words, so places and the first words of some sentences too."""
    runs: list[list[re.Match[str]]] = [[]]
    for word in _WORD.finditer(text):
        run = runs[-1]
        goes_on = bool(run) and _is_within_name(text, run[-1].end(), word.start())
        if goes_on and word[0] in PARTICLES:
            run.append(word)
        elif word[0][0].isupper() and _could_be_name(word[0]):
            if goes_on:
                run.append(word)
            else:
                runs.append([word])
    return [_name(text, run) for run in runs if run]


def _is_within_name(text: str, start: int, end: int) -> bool:
    gap = _WITHIN_NAME.fullmatch(text, start, end)
    return gap is not None and (not gap["line_end"] or is_wrapped_at(text, *gap.span("line_end")))


def _could_be_name(word: str) -> bool:
    lower = word.lower()
    return lower in _OFTEN_NAMES or not (
        lower in _NEVER_NAMES or lower in words.FUNCTION_WORDS or lower in words.ADVERBS
    )


def _name(text: str, run: list[re.Match[str]]) -> Name:
    while run[-1][0] in PARTICLES or (len(run) > 2 and _HONOUR.fullmatch(run[-1][0]) and not run[1][0].isupper()):
        run.pop()
    # What comes before a title describes the person: "Former Irish President Mary Robinson".
    titles = [index for index, word in enumerate(run[:-1]) if plain(word[0]) in TITLES]
    run = run[titles[-1] :] if titles else run
    start, end = run[0].start(), run[-1].end()
    return _parsed(start, end, text[start:end], [word[0] for word in run])


def _parsed(start: int, end: int, text: str, written: list[str]) -> Name:
    parts, title = list(map(plain, written)), ""
    while len(parts) > 1 and parts[0] in TITLES:
        title = parts.pop(0)
    return Name(start, end, " ".join(text.split()), title, tuple(parts))


@lru_cache(maxsize=4096)
def parse_name(text: str) -> Name:
    """A name that a user gave, in any letter case."""
    return _parsed(0, len(text), text, _WORD.findall(_OF_A_TITLE.sub("", text)) or [text])


def name_words(text: str, start: int = 0, end: int | None = None) -> list[re.Match[str]]:
    """Return the words of the name at this place as they are written, without its titles."""
    found = list(_WORD.finditer(text, start, len(text) if end is None else end))
    while len(found) > 1 and plain(found[0][0]) in TITLES:
        found.pop(0)
    return found


def is_part_of(short: tuple[str, ...], full: tuple[str, ...]) -> bool:
    """Whether the words of one name are among another's, in order. An initial stands for its word."""
    remaining = iter(full)
    has_whole_word = any(len(word) > 1 and word in full for word in short)
    return has_whole_word and all(
        any(word == other or word == other[0] or other == word[0] for other in remaining) for word in short
    )


def could_be_same(one: str, other: str) -> bool:
    """True of "Dr. Lindqvist" and "Robin Lindqvist", and not of "Ana Lindqvist" and "Robin Lindqvist"."""
    first, second = parse_name(one).words, parse_name(other).words
    return first == second or is_part_of(first, second) or is_part_of(second, first)


def is_role(name: str) -> bool:
    """Whether a given name is a description, such as "my sister" or "Sam's partner"."""
    first, *rest = name.split() or [""]
    return bool(rest) and (first.lower() in _OWNERS or first.endswith(("'s", "’s"))) and rest[-1].islower()


def occurs(names: Iterable[str], text: str, names_in: Callable[[str], list[Name]] = find_names) -> bool:
    """Whether the text has one of these names or roles, or a form of it that is not short for someone else's."""
    names = list(names)
    for name in names:
        words = name.split()[-1:] if is_role(name) and name.split()[0].lower() in _OWNERS else name.split()
        written = re.compile(r"(?<!\w)" + r"\s+".join(map(re.escape, words)) + r"(?!\w)", re.IGNORECASE)
        could_be_a_word = len(words) == 1 and name.lower() in _OFTEN_NAMES  # "Will" is not "will"
        if any(not (could_be_a_word and match[0].islower()) for match in written.finditer(text)):
            return True
    found = {(name.title, name.words): name for name in names_in(text)}.values()
    own = [name for name in found if any(could_be_same(name.text, given) for given in names if not is_role(given))]
    others = set(found).difference(own)
    return any(name.title or not any(is_part_of(name.words, other.words) for other in others) for name in own)
