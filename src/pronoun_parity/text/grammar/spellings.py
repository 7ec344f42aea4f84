"""Finds the pronouns of families other than he and she, by their spellings."""

import re
from collections.abc import Iterator
from functools import lru_cache

from pronoun_parity.pronouns import FAMILIES, Case, Family
from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.declarations import declared_until
from pronoun_parity.text.grammar.foreign import is_foreign
from pronoun_parity.text.grammar.homographs import cases_in_place, is_homograph
from pronoun_parity.text.grammar.names import is_in_title
from pronoun_parity.text.grammar.scanning import WORD_END, WORD_START, Candidate, is_only_mentioned, is_part_of_word
from pronoun_parity.text.grammar.sentence import Sentence, sentence_around

_NAMED_AFTER = re.compile(r"[\"”’']? pronouns?\b", re.IGNORECASE)
_LISTED_AFTER, _LISTED_BEFORE = re.compile(r"[/|\\]\w"), re.compile(r"\w[/|\\]\Z")
_ARTICLE_BEFORE = re.compile(r"(?<![\w'’-])(?:an?|[Tt]he|[Ss]ingular) \Z")
_STYLE_AFTER = re.compile(r" (?:Royal |Imperial |Serene )?(?:Majest|Highness|Holiness|Excellenc|Eminence)")
_STAND_INS = ("she", "him", "his", "hers", "herself")
_REACH = (60, 100)


def cases_of(word: str, family: Family) -> tuple[Case, ...]:
    """Return the cases that a word has in a family. "themselves" counts as a spelling of one person's "themself"."""
    return family.cases_of(word) or ((Case.REFLEXIVE,) if word in _other_reflexives(family) else ())


def _other_reflexives(family: Family) -> tuple[str, ...]:
    return ("themself", "themselves", "theirself", "theirselves") if family[Case.NOMINATIVE] == "they" else ()


def _contracted(family: Family) -> tuple[str, ...]:
    """Return the spellings of the subject and its verb with no apostrophe: "theyre", "xes"."""
    subject = family[Case.NOMINATIVE]
    if is_homograph(subject) or is_homograph(f"{subject}s"):
        return ()
    return tuple(subject + verb for verb in (("re", "ve") if family.takes_plural_verbs else ("s",)))


@lru_cache(maxsize=64)
def _pattern(families: tuple[Family, ...]) -> re.Pattern[str]:
    spellings = {word for family in families for word in (*family.words, *_other_reflexives(family))}
    spellings |= {word for family in families for word in _contracted(family)}
    either = "|".join(re.escape(word) for word in sorted(spellings, key=lambda word: (-len(word), word)))
    return re.compile(rf"{WORD_START}(?i:{either}){WORD_END}")


def scan_families(text: str, families: tuple[Family, ...]) -> Iterator[Candidate]:
    """Yield the families' pronouns in use. A shared spelling counts for the first that has it in that case."""
    for match in _pattern(families).finditer(text):
        (start, end), word = match.span(), match[0].lower()
        if _is_not_in_use(text, start, end):
            continue
        owners = tuple(family for family in families if cases_of(word, family))
        cases = tuple(case for case in Case if any(case in cases_of(word, family) for family in owners))
        if not owners and (owners := tuple(family for family in families if word in _contracted(family))):
            cases, end = (Case.NOMINATIVE,), start + len(owners[0][Case.NOMINATIVE])
        is_sure = True
        if owners and (is_homograph(word) or (len(cases) > 1 and Case.NOMINATIVE in cases)):
            cases, is_sure = cases_in_place(sentence_around(text, start, end, *_REACH), cases)
        if cases:
            owner = next((family for family in owners if cases[0] in cases_of(word, family)), owners[0])
            yield Candidate(start, end, (owner,), cases, uncertain=not is_sure)


def _is_not_in_use(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 12) : start]
    if _LISTED_AFTER.match(text, end) or _LISTED_BEFORE.search(before) or declared_until(text, start, end):
        return True
    if _NAMED_AFTER.match(text, end) or _ARTICLE_BEFORE.search(before) or is_part_of_word(text, start, end):
        return True
    if is_only_mentioned(text, start, end) or (end - start <= 3 and is_foreign(text, start, end)):
        return True
    return text[start:end].istitle() and bool(_STYLE_AFTER.match(text, end) or is_in_title(text, start, end))


def with_stand_ins(sentence: Sentence, family: Family) -> Sentence:
    """Put familiar pronouns in place of the sentence's neopronouns, which our lists and the parser do not know."""
    stand_ins = _stand_ins(family)
    sentence.words = [stand_ins.get(word, word) for word in sentence.words]
    return sentence


@lru_cache(maxsize=64)
def _stand_ins(family: Family) -> dict[str, str]:
    stand_ins = {}
    for other in (*FAMILIES.values(), family):
        for word in other.words if other.is_neopronoun else ():
            if other is family or not is_homograph(word):
                cases = other.cases_of(word)
                is_like_her = Case.ACCUSATIVE in cases and Case.DEPENDENT in cases
                stand_ins[word] = "her" if is_like_her else _STAND_INS[list(Case).index(cases[0])]
    return {word: stand_in for word, stand_in in stand_ins.items() if word not in words.FUNCTION_WORDS}
