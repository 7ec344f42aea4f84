"""People's names, found by their capitals, and whether two of them could be one person's."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from pronoun_parity.formats.wrapping import is_wrapped_at
from pronoun_parity.pronouns import FAMILIES
from pronoun_parity.text.grammar import words

TITLES = frozenset(
    """mr mrs ms mx miss master mister dr doctor prof professor sir dame lord lady madam madame mme mlle monsieur rev
    reverend father brother sister aunt auntie uncle cousin grandma grandpa capt captain col colonel gen general major
    lt lieutenant sgt sergeant admiral officer detective inspector judge justice senator sen rep representative gov
    governor mayor president minister councillor councilmember coach nurse chef king queen prince princess duke duchess
    count countess baron baroness emperor empress bishop rabbi imam pastor""".split()
)
_SHORT_TITLES = "Mr|Mrs|Ms|Mx|Dr|Prof|Rev|Capt|Col|Gen|Lt|Sgt|Sen|Rep|Gov|Mme|Mlle|St"
_PARTICLES = frozenset("van von der den de del della da di du la le bin ibn al el ten ter dos".split())
_WORD = re.compile(rf"(?:{_SHORT_TITLES}|[A-Z])\.|[^\W\d_]+(?:(?:-|['’](?![sdSD]\b|ll\b|ve\b|re\b|m\b))[^\W\d_]+)*")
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
_OFTEN_NAMES = frozenset({"will", "may", "an", "per", "long", "early"})


@dataclass(frozen=True, slots=True)
class Name:
    """`title` and `words` are in lower case, without accents or full stops: "dr", and ("robin", "lindqvist")."""

    start: int
    end: int
    text: str
    title: str
    words: tuple[str, ...]


def plain(word: str) -> str:
    """As names are compared."""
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
        if goes_on and word[0] in _PARTICLES:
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
    while run[-1][0] in _PARTICLES or (len(run) > 2 and _HONOUR.fullmatch(run[-1][0]) and not run[1][0].isupper()):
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


def occurs(name: str, text: str) -> bool:
    """Whether the text has this name or role as it is written, or a longer or shorter form of it."""
    written = r"\s+".join(map(re.escape, name.split()))
    if re.search(rf"(?<!\w){written}(?!\w)", text, re.IGNORECASE if name.islower() else 0):
        return True
    return any(could_be_same(name, found.text) for found in find_names(text))
