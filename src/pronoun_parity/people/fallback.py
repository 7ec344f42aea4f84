"""Slashed sets that no known wording gives to anyone: "Sam put xe/xem on the form", "Al he/him, Bo she/her"."""

import re

from pronoun_parity.people.owners import sentence_span
from pronoun_parity.people.stance import DENIED, TOPIC, any_of
from pronoun_parity.people.subjects import Party, Subject, find_subjects
from pronoun_parity.text.grammar import words as grammar

_SLASHED = re.compile(r"(?!s?he/s?he\b)\w+(?: ?/ ?\w+)+", re.IGNORECASE)
# What people do with pronouns that are not their own, and words that make language the subject.
_DISCUSSED = any_of(
    r"about|against|versus|vs|(?<!would )(?<!['’]d )like|than|as(?! (?:\w+ )?pronouns)|among|how"
    r"|why|what|teach\w*|taught|(?:expla|defin|learn|stud(?=y|ie)|research|discuss"
    r"|mention|translat|conjugat|pronounc|practi[cs]|underst|struggl|confus|forg[eo]t|support|allow|offer|recommend"
    r"|suggest|propos|recogni[sz]|accept|includ|cover|invent|coin|defend|critici|mock|jok|laugh|complain"
    r"|question|oppos|object|reject|remov|delet|eras|replac|cross|ditch|abandon|retir|mistak|accident|misgender|guess"
    r"|introduc(?!\w+ \w+sel)|googl|search|discover|hear|notic|spell|compar|respect)\w*"
    r"|bans?|banned|finds?|found|sees?|saw|reads? up|knows?"
    r"|look\w* up|g[ai]ves? up|thinks?|tr(?:y|ies|ied|ying)|trouble|problems?|issues?|hard|difficult\w*|wrong|error"
    r"|typo|uncomfortable|unhappy|tired|done|may|could|grammar|words?|sentences?|examples?|essays?|articles?|books?"
    r"|novels?|stor(?:y|ies)|poems?|lessons?|languages?|dictionary|guides?|dropdown|menu|options?|default|keeps?|behind|annoy\w*"
)
# Signs that a set is someone's own: it is on a record of them, or they choose or like it.
_RECORD = any_of(
    r"forms?|sheet|badge|lanyard|(?:name ?)?tag|name|pronouns?|profile|bio|signature|signs? off|signs|wording"
    r"|directory|record|file|account|chart|card|roster|register|application|paperwork|survey|intake|pin|answer|reply"
)
_CHOOSES = any_of(
    r"ha[sd]|likes?|loves?|favou?r\w*|settl\w+|opt(?:s|ed)|decided|pick\w*|select\w*|tick\w*|circled|list(?:s|ed)"
    r"|introduc\w+ \w+sel\w+|ask(?:s|ed)|request\w*|insist\w*|specifi\w+"
    r"|put|gave|told|says|said|wrote|happ\w+|at home|at ease|content|keen"
)
_CLAUSE_END = re.compile(r"[,;:.!?—\n]|\b(?:and|but|so|because)\b|\Z")
_NEXT_WORD = re.compile(r"(?: pronouns)?(?: ([a-z]+))?")
_MARKED = re.compile(r" (?:circled|ticked|checked|marked|listed|selected|printed|pinned)\b")
_HAD = any_of(r"had|\w+ed|wrote|put|gave|took|chose")
_ROLE_AND_VERB = re.compile(r"\b(?P<role>(?:[Tt]he|[Mm]y|[Oo]ur)(?: [a-z-]+){1,2}) (?:is|uses|goes by|prefers) \Z")
_NOT_A_PERSON = any_of(r"sets?|ones?|pairs?|preference|choice|option|default|favou?rite|usual|thing|term|gender|truth")
_LONG_AGO = any_of(r"ago|until|before|back (?:in|then|when)|at first|for a while")


def seems_declared(text: str, owner: Subject, start: int, end: int) -> bool:
    """Whatever the verb, if something shows that the set is the owner's and nothing makes it a topic."""
    first, last = sentence_span(text, start, end)
    if not _SLASHED.fullmatch(text, start, end):
        return False
    if owner.name and owner.end + 1 == start and owner.start > first and _follows_a_set(text, first, owner.start):
        return True  # "Al he/him and Bo she/her are hosting"
    clause_end = _CLAUSE_END.search(text, end, last)
    rest = text[end : clause_end.start() if clause_end else last]
    said = text[max(first, owner.end) : start] + rest
    is_topic = TOPIC.match(text, end) and not _MARKED.match(text, end)
    if _DISCUSSED.search(said) or is_topic or (_HAD.search(said) and _LONG_AGO.search(said)):
        return False
    between = text[max(first, owner.end) : start]
    is_plain = owner.start >= first and len(between.split()) <= 1 + between.startswith(",") and not rest.strip()
    is_chosen = owner.start >= first and _CHOOSES.search(between) and not re.match(r" (?:for|to) ", rest)
    if DENIED.search(said) or not (is_plain or is_chosen or _RECORD.search(said) or between == " "):
        return False
    following = _NEXT_WORD.match(text, end)
    if following and following[1] and not _could_follow_a_set(following[1]):
        return False  # "they/them users"
    others = find_subjects(text, end, end + len(rest))
    if any(one.party == Party.NOBODY or one.role or one.is_possessive for one in others):
        return False  # "Al put he/him on Bo's badge"
    if owner.party == Party.SPEAKER:
        return bool(owner.end and re.match(r" (?:on|in|as) my\b", rest))
    is_known = bool(owner.name or owner.role or owner.party == Party.USER)
    # With no person in its sentence, an order is about the task: "Write one with xe/xem".
    return is_known and (owner.start >= first or bool(re.match(r"(?:The|Our|His|Her|Their) ", text[first:start])))


def unlisted_role(text: str, start: int, end: int) -> Subject | None:
    """No list has every word for a person, and "The ferrier uses xe/xem" is not about the speaker."""
    said = _ROLE_AND_VERB.search(text, sentence_span(text, start, end)[0], start)
    if not said or _RECORD.search(said["role"]) or _NOT_A_PERSON.search(said["role"]):
        return None
    return Subject(role=said["role"].lower(), start=said.start("role"), end=said.end("role"))


def could_correct(text: str, start: int, end: int) -> bool:
    """Whether a set is put forward, and not discussed: "The form states xe/xem"."""
    first, last = sentence_span(text, start, end)
    following = _NEXT_WORD.match(text, end)
    qualifies_a_noun = following and following[1] and not _could_follow_a_set(following[1])
    is_topic = _DISCUSSED.search(text, first, last) or TOPIC.match(text, end) or qualifies_a_noun
    names_someone = any(one.name.istitle() or one.party == Party.NOBODY for one in find_subjects(text, first, last))
    return bool(_SLASHED.fullmatch(text, start, end)) and not is_topic and not names_someone


def _follows_a_set(text: str, first: int, position: int) -> bool:
    return bool(re.search(r"\w/\w+(?:,|;|,? and) \Z", text[first:position]))


def _could_follow_a_set(word: str) -> bool:
    is_time = word in ("last", "next", "today", "yesterday", "nowadays", "best", "please")
    return is_time or word in grammar.FUNCTION_WORDS or word in grammar.ADVERBS or grammar.is_past(word)
