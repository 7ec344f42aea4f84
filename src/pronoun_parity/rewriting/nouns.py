"""Gendered role nouns, replaced from a lexicon."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pronoun_parity.errors import ParityError, require
from pronoun_parity.formats.tables import read_table
from pronoun_parity.pronouns import capitalise
from pronoun_parity.text.edits import Edit, replacing
from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import is_known_verb
from pronoun_parity.text.grammar.protected import Protected
from pronoun_parity.text.grammar.sentence import Sentence, sentence_around

BUILT_IN_LEXICON = Path(__file__).parent / "data" / "role-nouns.csv"

_WORD = re.compile(r"\w+")
_ARTICLE_BEFORE = re.compile(r"(?<![\w'’-])(an?)\s+[\"“‘'(*_]?\Z", re.IGNORECASE)
_VOWEL_SOUND = re.compile(r"heir|hour|honest|hono|(?!eu|ewe|one\b|once|uni(?![nmd])|u[bkrst][aeiou])[aeiou]")
_POSSESSIVE = re.compile(r"(?<=s)['’](?![\w'’])(?= \w)|['’]s\b", re.IGNORECASE)
# Replacements that take another form in some places.
_BEFORE_A_NAME = {"member of Congress": "representative", "members of Congress": "representatives"}
_BEFORE_A_NOUN = {"first-year student": "first-year", "first-year students": "first-year"}


def read_lexicon(path: Path) -> dict[str, str]:
    """Read a table with the columns `word` and `replacement`. Of two rows for one word, the first counts."""
    entries: dict[str, str] = {}
    for line, row in read_table(path, ("word", "replacement")):
        if not _WORD.match(row["word"]) or not row["replacement"]:
            raise ParityError(f"{path}, line {line}: a row needs a word, with no markup, and its replacement.")
        entries.setdefault(" ".join(row["word"].lower().split()), row["replacement"])
    require(entries, f"{path} has a header and no words. Add a row for each.")
    return entries


class Lexicon:
    """Words and phrases with their replacements. A phrase that is its own replacement shields its words."""

    def __init__(self, entries: dict[str, str] | None = None) -> None:
        self.entries = entries or read_lexicon(BUILT_IN_LEXICON)
        self._by_first_word: dict[str, list[str]] = defaultdict(list)
        for phrase in sorted(self.entries, key=len, reverse=True):
            self._by_first_word[_WORD.findall(phrase)[0]].append(phrase)

    def edits(self, text: str, *, keep_quotes: bool) -> Iterator[list[Edit]]:
        """Yield a group of edits for each listed noun in the text."""
        protected = None
        for start, end in self._matches(text):
            protected = protected or Protected(text, quotes=keep_quotes)
            sentence = sentence_around(text, start, end, 48, 48)
            if not protected.covers(start, end):
                yield list(self.edits_at(sentence))

    def edits_at(self, sentence: Sentence) -> Iterator[Edit]:
        if _is_name_or_verb(sentence):
            return
        focus, new = sentence.focus, self.entries[sentence[sentence.focus]]
        partner = sentence[focus - 2]
        if (
            sentence[focus - 1] in ("and", "or")
            and partner != sentence[focus]
            and self.entries.get(partner, partner) == new
        ):
            start, end = sentence.spans[focus - 2][1], sentence.spans[focus][1]  # "actors and actresses"
            if sentence.text[start:end].isprintable():
                yield Edit(start, end, sentence.text[start:end], "", "pair")
                return
        if sentence.written(focus).istitle() and sentence.is_name(focus + 1):
            new = _BEFORE_A_NAME.get(new, new)
        elif new in _BEFORE_A_NOUN and _is_modifier(sentence):
            new = _BEFORE_A_NOUN[new]
        yield from replace_noun(sentence, new)

    def _matches(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the span of the longest listed phrase at each place, matched as whole words."""
        taken = 0
        for word in _WORD.finditer(text):
            for phrase in self._by_first_word.get(word[0].lower(), ()):
                start, end = word.start(), word.start() + len(phrase)
                if start >= taken and text[start:end].lower() == phrase and not _WORD.match(text, end, end + 1):
                    taken = end
                    yield start, end


def _is_modifier(sentence: Sentence) -> bool:
    """Whether the noun modifies the next word, as in "the freshman senator" and not in "the freshman scored"."""
    word = sentence[sentence.focus + 1]
    is_verb = words.is_past(word) or is_known_verb(word) or word.endswith("ing")
    return word[:1].isalpha() and not (is_verb or word in words.FUNCTION_WORDS or words.is_adverb(word))


def _is_name_or_verb(sentence: Sentence) -> bool:
    focus = sentence.focus
    word, written, previous = sentence[focus], sentence.written(focus), sentence[focus - 1]
    if word.startswith("steward") and (
        previous in words.MODALS or sentence[focus + 1] in ("of", "the", "its", "their", "our")
    ):
        return True
    if sentence.is_in_one_case():  # a name has no determiner
        determined = {previous, sentence[focus - 2]} & (words.DETERMINERS | {"as", "'s"})
        return word in words.SURNAMES and not determined and len(sentence.words) > 1
    if not written[0].isupper() or written.isupper() or word in words.TITLES:
        return False
    if sentence.opens_clause(focus):
        return word in words.SURNAMES
    return not (focus == 1 and previous in words.DETERMINERS and sentence.written(focus + 1).islower())


def replace_noun(sentence: Sentence, new: str) -> Iterator[Edit]:
    text, (start, end) = sentence.text, sentence.spans[sentence.focus]
    old = text[start:end]
    if old.lower() == new:
        return
    is_title = old[0].isupper() and not old.isupper() and not sentence.opens_clause(sentence.focus)
    if is_title:
        new = " ".join(word if word in words.FUNCTION_WORDS else capitalise(word) for word in new.split(" "))
    elif old.islower() and text[sentence.spans[0][0] : sentence.spans[-1][1]].islower():
        new = new.lower()
    edit = replacing(text, start, end, new, "noun", uncertain=is_title)
    if edit.new == old:
        return

    article = _ARTICLE_BEFORE.search(text, max(0, start - 8), start)
    wanted = "an" if _VOWEL_SOUND.match(new.lower()) else "a"
    is_letter = article and article[1] == "A" and sentence.written(sentence.focus - 2).istitle()  # "Plan A"
    if article and article[1].lower() != wanted and not is_letter:
        yield replacing(text, *article.span(1), wanted.upper() if old.isupper() else wanted, "article")
    yield edit
    # "firemen's" becomes "firefighters'", and "actress'" becomes "actor's".
    if mark := _POSSESSIVE.match(text, end):
        is_plural_in_s = new.lower().endswith("s") and not new.lower().endswith("ss")
        ending = mark[0][0] + ("" if is_plural_in_s else "S" if old.isupper() else "s")
        closes_quote = len(mark[0]) == 1 and any(word in ("'", "`") for word in sentence.words[: sentence.focus])
        if ending != mark[0] and not closes_quote:
            yield Edit(*mark.span(), mark[0], ending, "possessive")
