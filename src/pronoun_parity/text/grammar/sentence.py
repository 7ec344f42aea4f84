"""The words around a place in a text, read the same from ordinary and from tokenised text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pronoun_parity.formats.wrapping import is_wrapped_at

_APOSTROPHE = "(?:['’ʼ´]|&(?:[#]39|[#]x27|[#]8217|apos|rsquo);)"
_TOKEN = re.compile(
    rf"""(?=\S|[\r\n])(?:(?P<plain>(?-i:[A-Za-z]++)(?=[ ,])|,)
    | -[lr][rsc]b-
    | (?:mrs?|ms|dr|st|jr|sr|prof|gen|sen|rep|gov|lt|col|sgt|capt|rev|mt|inc|corp|ltd|vs)\.
    | (?:etc|approx|incl|esp|cf)\.(?=,|\)|[ ](?-i:(?!s?he\b|they\b)[a-z\d(]))
    | (?:[a-z]\.){{2,}} | (?-i:[A-HJ-Z])\.
    | \d+(?:[.,:]\d+)+ | (?<![\w.])\.\d+
    | [^\W_]+?(?=n{_APOSTROPHE}t\b) | n{_APOSTROPHE}t\b | {_APOSTROPHE}(?:s|d|ll|II|re|ve|m)\b
    | [^\W_ʼ]+(?:-[^\W_ʼ]+)*
    | </?(?:b|i|u|em|strong)> | \r\n | [\r\n] | `` | '' | -{{2,}} | \.{{2,}} | \S)""",
    re.IGNORECASE | re.VERBOSE,
)
_PLAIN = {"“": "``", "”": "''", "‘": "`", "—": "--", "–": "--", "---": "--", "…": "...", "[": "(", "]": ")"}
_PLAIN |= {f"-{side}{kind}b-": bracket for side, bracket in ("l(", "r)") for kind in "rsc"}
_APOSTROPHES = re.compile(_APOSTROPHE)
_BEFORE_CLAUSE = ("", '"', "``", "''", "`", "'", "(", ":", "--", "-")
_ENDS = frozenset(".!?")
_GOES_ON_AFTER_QUOTE = re.compile(r" ?(?:[\"”’')]|'') ?(?:,|and\b|but\b|or\b|then\b)")
_GOES_ON_AFTER_BRACKET = re.compile(r"[^()\n]{0,120}\)(?:,| and\b| but\b| or\b)")
# Markup puts this before a link's text, which shows that "see [her talk]" is not "see her talk".
PHRASE_START = "\u200b"
# Emphasis marks stand between words that belong together: "he *is*".
_IGNORED = frozenset("*_\u200b\ufeff")


@dataclass(slots=True)
class Sentence:
    """As much of a sentence as lies within reach of its focus."""

    text: str
    words: list[str]  # lower case, with plain punctuation
    spans: list[tuple[int, int]]
    focus: int

    def __getitem__(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def written(self, index: int) -> str:
        return self.text[slice(*self.spans[index])] if self[index] else ""

    def touches_next(self, index: int) -> bool:
        return bool(self[index] and self[index + 1]) and self.spans[index][1] == self.spans[index + 1][0]

    def opens_clause(self, index: int) -> bool:
        is_hyphen = self[index - 1] == "-" and self.touches_next(index - 2) and self.touches_next(index - 1)
        return self[index - 1] in _BEFORE_CLAUSE and not is_hyphen

    def is_name(self, index: int) -> bool:
        """Whether the word has a capital that its place does not explain."""
        written = self.written(index)
        return written[:1].isupper() and written != "I" and not self.opens_clause(index)

    def is_in_one_case(self) -> bool:
        """Whether the sentence is all in lower case or all in capitals, so that capitals tell nothing."""
        nearby = self.text[self.spans[0][0] : self.spans[-1][1]]
        return nearby.islower() or nearby.isupper()


def sentence_around(text: str, start: int, end: int, before: int, after: int) -> Sentence:
    """Return the sentence around `text[start:end]`, which counts as one word. The reach is in characters."""
    words: list[str] = []
    spans: list[tuple[int, int]] = []
    first, last = max(0, start - before), end + after
    tokens = _TOKEN.finditer(text, first, start)
    if first and not text[first].isspace():
        next(tokens, None)  # it may be cut off
    while _read_sentence(tokens, text, words, spans):
        words.clear()
        spans.clear()
    focus = len(words)
    words.append(text[start:end].lower())
    spans.append((start, end))
    _read_sentence(_TOKEN.finditer(text, end, last), text, words, spans)
    if spans[-1][1] == last < len(text):
        del words[-1], spans[-1]
    return Sentence(text, words, spans, focus)


def has_sentence_end(text: str, start: int, end: int) -> bool:
    return _read_sentence(_TOKEN.finditer(text, start, end), text, [], [])


def merged(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Widen overlapping views of one sentence, each to the words of all. A focus stays one word."""
    focuses = [sentence.spans[sentence.focus] for sentence in sentences]
    by_span: dict[tuple[int, int], str] = {}
    for sentence in sentences:
        by_span.update(zip(sentence.spans, sentence.words, strict=True))
    in_focus = {offset for start, end in focuses for offset in range(start, end)}
    spans: list[tuple[int, int]] = []
    for span in sorted({*focuses, *(span for span in by_span if in_focus.isdisjoint(range(*span)))}):
        if not spans or span[0] >= spans[-1][1]:
            spans.append(span)
    words = [by_span[span] for span in spans]
    return [Sentence(sentences[0].text, words, spans, spans.index(focus)) for focus in focuses]


def _read_sentence(tokens: Iterator[re.Match[str]], text: str, words: list[str], spans: list[tuple[int, int]]) -> bool:
    """Add tokens to `words` and `spans` until the sentence ends, and return whether it did."""
    for token in tokens:
        word = token[0].lower()
        if not token.lastgroup:
            if word[0] in "\r\n":
                if is_wrapped_at(text, *token.span()):
                    continue
                return True
            if word in _IGNORED or (word[0] == "<" and len(word) > 1):
                continue
            word = _PLAIN.get(word) or _APOSTROPHES.sub("'", word)
        words.append(word)
        spans.append(token.span())
        if word in _ENDS and not _GOES_ON_AFTER_QUOTE.match(text, token.end()) and not _is_in_aside(text, token, words):
            return True
    return False


def _is_in_aside(text: str, end: re.Match[str], words: list[str]) -> bool:
    """Whether a sentence ends inside brackets after which the outer sentence goes on."""
    return bool(_GOES_ON_AFTER_BRACKET.match(text, end.end())) and words.count("(") > words.count(")")
