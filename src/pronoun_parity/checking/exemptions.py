"""What raises nothing: text under an ignore comment and, where no model reads it, a word that is only mentioned."""

import re

from pronoun_parity.text.sentences import Span, Spans

_OPENING, _CLOSING = "\"“'‘«", "\"”'’»"
_QUOTED_ALONE = re.compile(rf"(?:\.?[,.!?]?[{_CLOSING}])(?!\w)")
_SPOKEN_OF = re.compile(
    r"\b(?:the (?:word|term|title|honorific|pronoun)s?|(?:said|wrote|written|typed|saying|writing|using|used?|with))"
    r" [*_]{1,2}\Z|\bthe (?:word|term|title|honorific|pronoun)s? \Z",
    re.IGNORECASE,
)
_SYMBOLS = re.compile(
    r"\b[HX]e(?:,| and| or) [A-Z][a-z]?\b(?<! I)[,. ]|\b[A-Z][a-z]?, [HX]e[,.]"
)  # of chemical elements
_CALLED = re.compile(
    r"\b(?:call(?:ed|ing)?|address(?:ed|ing)?|refer(?:red|ring)? to) (?:\w+ ){1,2}?(?:as )?(?:an? )?\Z"
    r"|\b(?:say|saying|said|writing|wrote|use|used|using|instead of|rather than|not|no more) \Z",
    re.IGNORECASE,
)
_PHRASE_ENDS = re.compile(
    r"\s*(?:[,.;:!?)—–]|$)| (?:instead|earlier|again|anymore|before|by mistake|for|when|or|and)\b"
)
_SUBJECTS_AND_ADDRESSES = frozenset("he she they xe ze ey fae sir ma'am ma’am madam miss mister mr ms mrs".split())
_COMMENT = re.compile(
    r"(?:<!--|\{/\*)\s*parity[:-] ?(?P<order>ignore-file|ignore|off|on)\b[\s:=\[]*"
    r"(?P<rules>[\w, -]*?)\]?\s*(?:-->|\*/\})"
)
_NEXT_BLOCK = re.compile(r"\s*\S.*?(?=\n[ \t\r]*\n|</(?:p|li|div|td|h\d|blockquote)>|\Z)", re.DOTALL)


def is_mentioned(text: str, start: int, end: int) -> bool:
    """As in 'please stop writing "he"' and "sorry for calling you sir"."""
    before = text[max(0, start - 48) : start]
    if before[-1:] in tuple(_OPENING) and _QUOTED_ALONE.match(text, end):
        # "Him?" is speech, and "Mr." is not.
        return text[end] not in "!?"
    if _SPOKEN_OF.search(before) or _SYMBOLS.search(text, max(0, start - 4), end + 8):
        return True
    is_bare = text[start:end].lower() in _SUBJECTS_AND_ADDRESSES and _PHRASE_ENDS.match(text, end)
    is_title = text[end : end + 2] == ". " and text[start:end].lower() in ("mr", "ms", "mrs")
    called = _CALLED.search(before)
    return bool(is_bare and called and (not is_title or not called[0].lower().startswith(("say", "said", "wrote"))))


def ignored(source: str, rule: str) -> Spans:
    """Where comments turn the rule off. `ignore` covers its line or, on a line of its own, the next paragraph."""
    spans: list[Span] = []
    off: int | None = None
    for comment in _COMMENT.finditer(source):
        rules, order = comment["rules"].replace(",", " ").split(), comment["order"]
        if rules and rule not in rules:
            continue
        if order == "ignore":
            spans.append(_ignored_near(source, comment))
        elif order == "ignore-file":
            spans.append((0, len(source)))
        elif order == "off" and off is None:
            off = comment.end()
        elif order == "on" and off is not None:
            spans.append((off, comment.start()))
            off = None
    return Spans(spans if off is None else [*spans, (off, len(source))])


def _ignored_near(source: str, comment: re.Match[str]) -> Span:
    start, end = source.rfind("\n", 0, comment.start()) + 1, source.find("\n", comment.end())
    end = len(source) if end < 0 else end
    is_alone = not source[start : comment.start()].strip() and not source[comment.end() : end].strip()
    block = _NEXT_BLOCK.match(source, end) if is_alone else None
    return block.span() if block else (start, end)
