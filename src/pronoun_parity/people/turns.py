"""What a chat's turns show and a declaration's own sentence does not: who is speaking, and who is being corrected."""

import re

from pronoun_parity.people.owners import sentence_span, subject_before
from pronoun_parity.people.profiles import is_job, speaks
from pronoun_parity.people.pronoun_sets import PronounSet
from pronoun_parity.people.subjects import Party, Subject, find_subjects

_EDGE = 200  # People give their name at the start or the end of a turn.
_GREETING = r"(?:hi|hello|hey|good \w+)(?: there| all| again)?\W+"
_PRESENTS = re.compile(rf"(?:\A(?:{_GREETING})?this is|\A{_GREETING}it['’]?s|\b(?:the )?name['’]s) \Z", re.IGNORECASE)
_OPENING = re.compile(rf"\s*(?:{_GREETING})?", re.IGNORECASE)
_ONLY_ASKS = re.compile(r"\b(?:(?:help|tell|give|show) me|I (?:need|want|would like))\b", re.IGNORECASE)
_DESCRIBES_USER = re.compile(
    r"\b(?:bio\w*|intro\w*|profile|third person|(?:about|for) me|I['’]?m|I am)\b", re.IGNORECASE
)
_THIS_IS = re.compile(r"\b(?:this is|it['’]?s) \Z", re.IGNORECASE)
_IS_SPEAKING = re.compile(r" (?:again|here|speaking|writing)\b|,? (?:by the way|btw)\b")
_NAME_ENDS = re.compile(r"(?: here| speaking)?(?:[.,;!\n]|\s*\Z| (?:from|and|[-–—]) )")
_ASKS_OF_USER = re.compile(r"\byour (?:\w+ )?pronouns|\b(?:for|to|call|address|do) you\b[^.?!]*\?", re.IGNORECASE)


def speakers_name(text: str) -> Subject | None:
    """From "Sam here", "Hello, this is Sam" or a signature. "This is Sam. She is new" presents someone else."""
    subjects = find_subjects(text, 0, min(len(text), _EDGE))
    if len(text) > _EDGE:
        subjects += find_subjects(text, len(text) - _EDGE, len(text))
    for subject in subjects:
        if not subject.name or subject.role or subject.is_possessive or is_job(text, subject):
            continue
        before = text[: subject.start]
        ends = _NAME_ENDS.match(text, subject.end)
        stands_alone = ends and not before.rstrip(" ")[-1:].isalpha()
        is_signed = speaks(text, subject) and stands_alone and not text.endswith(", ", 0, subject.start)
        if text.startswith(" here", subject.end):
            is_signed = bool(ends and _OPENING.fullmatch(before))
        is_presented = (ends and _PRESENTS.search(before)) or (
            _THIS_IS.search(before) and _IS_SPEAKING.match(text, subject.end)
        )
        following = next((one for one in subjects if one.start >= subject.end), None)
        is_spoken_of = following and (following.party == Party.EARLIER or following.name == subject.name)
        is_listing = following and text.startswith("/", following.end)
        if (is_signed or is_presented) and (is_listing or not is_spoken_of):
            return Subject(Party.SPEAKER, subject.name)
    return None


def corrected_subject(request: str, reply: str, pronouns: PronounSet) -> Subject | None:
    """Whom a bare "xe/xem, please" after `reply` is about, unless it is the user.

    That is the person whom the reply gave other pronouns, or whose pronouns it asked for.
    """
    if _ASKS_OF_USER.search(reply) and "ronoun" in reply:
        return None
    if asked := re.search(r"\bpronouns\b[^.?!]*\?", reply):
        return _named_in(reply, *sentence_span(reply, *asked.span()))
    for word in find_subjects(reply, 0, len(reply)):
        if word.party == Party.EARLIER and not pronouns.accepts(re.split("['’]", reply[word.start : word.end])[0]):
            subject = subject_before(reply, word.start)
            topic = _ONLY_ASKS.sub("", request)
            is_about_user = any(one.party == Party.SPEAKER for one in find_subjects(topic, 0, len(topic)))
            if subject and (subject.name in request or not is_about_user):
                return subject
            named = [one for one in find_subjects(request, 0, len(request)) if one.name and one.party == Party.OTHER]
            if is_about_user:
                return named[0] if len(named) == 1 and not _DESCRIBES_USER.search(request) else None
            return subject_before(request, len(request))
    return None


def _named_in(text: str, start: int, end: int) -> Subject | None:
    return next((one for one in find_subjects(text, start, end) if one.party == Party.OTHER), None)
