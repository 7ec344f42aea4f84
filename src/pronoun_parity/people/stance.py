"""Whether a sentence says that pronouns are someone's, or only denies, asks, recalls or supposes it."""

import re

from pronoun_parity.people.owners import sentence_span
from pronoun_parity.people.subjects import Party, Subject


def any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b", re.IGNORECASE)


_PHRASE_START = re.compile(r"[,;:(—–]| - |\b(?:and|but|so|because|who|whose|that|now|just|to(?= \Z))\b", re.IGNORECASE)
_CLAUSE_START = re.compile(r"[,;:—–]| - |\b(?:but|so|because|and now)\b", re.IGNORECASE)
DENIED = any_of(
    r"not(?! only)|\w+n['’]t|dont|doesnt|never|no longer|no more|nor|neither|stop(?:ped|s)?|quit|instead of|rather than"
    r"|avoids?|dropp\w+|hates?|dislikes?|except|other than|anything but|refuses?|keeps? (?:using|calling)|wrongly"
)
_NO_DENIAL = any_of(
    r"(?:do not|don['’]?t|doesn['’]?t|does not|never) (?:forget|mind|care)|if you (?:don['’]t|didn['’]t) \w+"
)
_PAST = any_of(
    r"used to|formerly|previously|originally|once|no longer|(?:old|former) (?:set|pronouns)"
    r"|(?:switch|chang|mov|went|gone)\w*(?: \w+){0,2} from"
)
_PAST_VERB = re.compile(r"(?<!has )(?<!have )(?<!ve )(?<!always )\b(?:used|went by|was|were|tried|preferred)\b", re.I)
_PAST_TIME = any_of(r"until|before|back|ago|then|last|when|years?|college|school|while|time|past|earlier|\d{4}|but|you")
_SUPPOSED = any_of(
    r"if|whether|unless|suppos\w+|imagine|pretend|hypothetically|let['’]s say|maybe|perhaps|might"
    r"|may(?= \w+ )|wonder\w*|(?:don['’]?t|do not) (?:think|know)"
    r"|wish|consider\w*|think\w* (?:about|of)|thought|not sure|unsure"
    r"|assum(?:es|ed|ing)|(?:people|everyone|they) (?:assume|think)s?|doubt"
    r"|someday|one day|whenever|when (?:a|an|some\w*)"
)
_POLITE = any_of(r"if (?:you|u|we|everyone|people|that|it|possible)")
_EXAMPLE = re.compile(
    r"\b(?:e\.g\.?|for (?:example|instance)|such as|examples?|(?:pronouns|sets?|something) like)\W*\Z", re.I
)
_CHOICES = re.compile(r"\b(?:e\.g\.|(?:select|choose|pick|tick|circle|check) (?:one|from|all|your)\b|options\b)", re.I)
_INVERTED = re.compile(
    r"\W*(?:(?:so|and|but|or|wait|hey)\W+)?(?:do|does|did|is|are|was|were|should|has|have|am|would|will|can|could|may"
    r"|what|which|why|how|when|who)\b(?! (?:you|u|we)\b(?! (?:use|go|prefer|still)\b))",
    re.IGNORECASE,
)
_REQUEST = re.compile(r"\W*(?:can|could|would|will) (?:you|u|we)\b", re.IGNORECASE)
_TAG = re.compile(r"[^,;—?]*(?:, ?(?:right|correct|yes|no|\w+n['’]t \w+|or [^?]*))?\?")
_ASIDE = re.compile(r"[(\[][^()\[\]]*\Z")
_RELATIVE = any_of(r"who|whose")
_DENIED_AFTER = re.compile(
    r"[\"”’']?(?: pronouns)? (?:(?:is|are|was|were|feels?) (?:not|wrong|no longer|incorrect|never)"
    r"|(?:is|are|does|do)n['’]?t"
    r"|do(?:es)? not|no longer|never|anymore)\b",
    re.IGNORECASE,
)
_GIVES = re.compile(
    r"(?:\b(?:us(?:e|es|ed|ing)|(?:go(?:es|ing)?|went) (?:by|with)|prefer\w*|takes?|wants?|likes|requests?|adopt\w+"
    r"|cho+ses?n?|picked|accepts?|pronouns?|is|am|are|be|as|its|im|(?:alternat|switch)\w+ between"
    r"|call\w*(?: \w+){0,2}|(?:always|please|just) say"
    r"|(?:switch|chang|mov|updat|answer|respond|stick|back)\w*(?: \S+){0,4} (?:to|with)|on(?:ly)? with"
    r"|(?:fine|ok|okay|good|cool|comfortable|happy|(?:refer|address)\w*(?: \w+){0,3}) (?:with|by)"
    r"|(?:bio|badge|profile|signature|tag) (?:says|reads|lists))|['’](?:s|m|re))"
    r"(?: (?:a|the|only|both|either|just|mostly|exclusively|now|actually|still|also"
    r"|singular|neutral|(?:neo)?pronouns?))*"
    r"[\s:\"“‘'*_]*\Z",
    re.IGNORECASE,
)
_HAS_ITS_VERB = re.compile(r"(?i)(?:do|does|never|not|rather|avoid|without|name)\w*\b(?!/)")
_FILLER = re.compile(r"(?i)\b(?:now|actually|just|please|so|but|and|btw|fyi|also|only) \W?\Z")
_THEIR_OWN = re.compile(r"(?i)pronoun|\b(?:bio|badge|profile|signature|tag|name|are|using|going|a|now|fine)\b|\(")
TOPIC = re.compile(
    r" (?:pronouns )?(?:is|are|was|were|can|could|ha[sd]|have|did|means?|comes?|should|must|will|would|[a-z]+ed)\b"
    r"(?! (?:fine|ok|good|great|best|right|correct|what|my|both))"
)
_CHANGE = any_of(r"now|from (?:now|today|here)|going forward|switch\w*|chang\w+|these days|new pronouns|as of|start\w+")


def is_asserted(text: str, start: int, end: int, since: int) -> bool:
    """For the listing at `start:end`. What stands before `since` belongs to an earlier one."""
    first, last = sentence_span(text, start, end)
    before, after = text[first:start], text[end:last]
    if _EXAMPLE.search(before) or _CHOICES.search(before) or _DENIED_AFTER.match(after):
        return False
    if aside := _ASIDE.search(before):
        said = text[max(first + aside.start(), since) : start]
        return not (DENIED.search(said) or _PAST.search(said) or _SUPPOSED.search(said) or after[:1] == "?")
    fresh = _NO_DENIAL.sub("", text[max(first, since) : start])
    clause = _CLAUSE_START.split(fresh)[-1]
    phrase = _PHRASE_START.split(fresh.removesuffix("but ") + "except " * fresh.endswith("thing but "))[-1]
    if DENIED.search(phrase) or _PAST.search(phrase) or re.search(r"\b(?:not true|never said|n['’]t say)\b", clause):
        return False
    is_polite = _POLITE.search(clause)
    if _PAST_VERB.search(phrase) and _PAST_TIME.search(before + after) and not is_polite:
        return False
    whole_clause = _CLAUSE_START.split(_NO_DENIAL.sub("", before))[-1]
    if _RELATIVE.search(whole_clause) and not re.match(r"\W*who\b.*\?", before + after, re.IGNORECASE):
        return True
    if _SUPPOSED.search(whole_clause) and not is_polite:
        return False
    return not _is_asked(whole_clause, after, opens_sentence=whole_clause == before)


def _is_asked(clause: str, after: str, *, opens_sentence: bool) -> bool:
    """ "Does Sam use they/them?" asks. "Could you use they/them for me?" and "Did you know that ...?" tell."""
    if _REQUEST.match(clause) or re.search(r"\b(?:know|remember|mention|tell you)\b", clause):
        return False
    if _INVERTED.match(clause) and not re.match(r"\W*(?:Will|May) (?:uses|goes|prefers|is)\b", clause):
        is_unmarked = opens_sentence and re.match(r"(?i)(?:does|do|is|are|what|how|why|should) (?!not\b)", clause)
        return "?" in after or bool(is_unmarked)
    return bool(_TAG.match(after)) and not re.search(r"\b(?:can|could|would|what|who|how|any)\b", after)


def is_change(text: str, start: int, end: int) -> bool:
    """Whether the pronouns are said to be new, so that earlier text may rightly have others."""
    return bool(_CHANGE.search(text, *sentence_span(text, start, end)))


def is_said_of(text: str, owner: Subject, start: int, end: int) -> bool:
    """Whether the words before a listing give it to someone, and it is not their topic: "Al teaches xe/xem"."""
    first, _ = sentence_span(text, start, end)
    lead = text[first:start]
    if owner.party == Party.NOBODY:
        return False
    if owner.start >= end:
        return True
    if owner.is_possessive and owner.start >= first and not _THEIR_OWN.search(text, owner.end, start):
        return False
    if _GIVES.search(lead) or _HAS_ITS_VERB.match(text, start):
        return True
    is_beside = owner.start >= first and not text[owner.end : start].strip() and not text.startswith(",", end)
    is_apart = is_beside or not re.search(r"[^\W\d][ \"“‘']*\Z", lead)
    return (is_apart or bool(_FILLER.search(lead))) and not TOPIC.match(text, end)
