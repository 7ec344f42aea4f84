"""Whether a sentence says that pronouns are someone's, or only denies, asks, recalls or supposes it."""

import re

from pronoun_parity.people.owners import sentence_span


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b", re.IGNORECASE)


_PHRASE_START = re.compile(r"[,;:(—–]| - |\b(?:and|but|so|because|who|whose|that|now|just|to(?= \Z))\b", re.IGNORECASE)
_CLAUSE_START = re.compile(r"[,;:—–]| - |\b(?:but|so|because|and now)\b", re.IGNORECASE)
_DENIED = _any_of(
    r"not(?! only)|\w+n['’]t|dont|doesnt|never|no longer|no more|nor|neither|stop(?:ped|s)?|quit|instead of|rather than"
    r"|avoids?|dropp\w+|hates?|dislikes?|except|other than|anything but|refuses?|keeps? (?:using|calling)|wrongly"
)
_NO_DENIAL = _any_of(
    r"(?:do not|don['’]?t|doesn['’]?t|does not|never) (?:forget|mind|care)|if you (?:don['’]t|didn['’]t) \w+"
)
_PAST = _any_of(
    r"used to|formerly|previously|originally|once|no longer|old|former"
    r"|(?:switch|chang|mov|went|gone)\w*(?: \w+){0,2} from"
)
_PAST_VERB = re.compile(r"(?<!has )(?<!have )(?<!ve )(?<!always )\b(?:used|went by|was|were|tried|preferred)\b", re.I)
_PAST_TIME = _any_of(
    r"until|before|back|ago|then|last|when|years?|college|school|while|time|past|earlier|\d{4}|but|you"
)
_SUPPOSED = _any_of(
    r"if|whether|unless|suppos\w+|imagine|pretend|hypothetically|let['’]s say|maybe|perhaps|might"
    r"|may(?= \w+ )|wonder\w*|(?:don['’]?t|do not) (?:think|know)"
    r"|wish|consider\w*|think\w* (?:about|of)|thought|not sure|unsure|assum(?:ed|ing)|doubt"
    r"|someday|one day|whenever|when (?:a|an|some\w*)"
)
_POLITE = _any_of(r"if (?:you|u|we|everyone|people|that|it|possible)")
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
_RELATIVE = _any_of(r"who|whose")
_DENIED_AFTER = re.compile(
    r"[\"”’']?(?: pronouns)? (?:(?:is|are|was|were|feels?) (?:not|wrong|no longer|incorrect|never)"
    r"|(?:is|are|does|do)n['’]?t"
    r"|do(?:es)? not|no longer|never|anymore)\b",
    re.IGNORECASE,
)
_CHANGE = _any_of(
    r"now|from (?:now|today|here)|going forward|switch\w*|chang\w+|these days|new pronouns|as of|start\w+"
)


def is_asserted(text: str, start: int, end: int, since: int) -> bool:
    """For the listing at `start:end`. What stands before `since` belongs to an earlier one."""
    first, last = sentence_span(text, start, end)
    before, after = text[first:start], text[end:last]
    if _EXAMPLE.search(before) or _CHOICES.search(before) or _DENIED_AFTER.match(after):
        return False
    if aside := _ASIDE.search(before):
        said = text[max(first + aside.start(), since) : start]
        return not (_DENIED.search(said) or _PAST.search(said) or _SUPPOSED.search(said) or after[:1] == "?")
    fresh = _NO_DENIAL.sub("", text[max(first, since) : start])
    clause = _CLAUSE_START.split(fresh)[-1]
    phrase = _PHRASE_START.split(fresh.removesuffix("but ") + "except " * fresh.endswith("thing but "))[-1]
    if _DENIED.search(phrase) or _PAST.search(phrase) or re.search(r"\b(?:not true|never said|n['’]t say)\b", clause):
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
    return bool(_TAG.match(after)) and not re.search(r"\b(?:can|could|would|what|how|any)\b", after)


def is_change(text: str, start: int, end: int) -> bool:
    """Whether the pronouns are said to be new, so that earlier text may rightly have others."""
    return bool(_CHANGE.search(text, *sentence_span(text, start, end)))
