"""Whose a list of pronouns is, from the words around it."""

import re
from dataclasses import replace

from pronoun_parity.people.profiles import HERE, OF_THE_USER, heading_above, is_job, record_owner, speaks
from pronoun_parity.people.subjects import Party, Subject, find_subjects
from pronoun_parity.text.grammar import words as grammar

_REACH = 300
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?i:dr|mr|ms|mx|st|jr))(?<!\b(?i:mrs|e\.g|i\.e))(?<!\b(?i:prof))[.!?]+[\"”’)]*(?:\s+|\Z)|\n\s*"
)
_FIELD = re.compile(r"(?:pronouns?)[\"'*_]{0,2}\s*[:=>][\s\"'*_\[]*\Z", re.IGNORECASE)
_OWNER_AFTER = re.compile(
    r"[\"”’']?(?: pronouns)?,?(?: only| please| instead)? (?:for|with|about"
    r"|(?:when(?:ever)?|if|while) (?:you(?:['’]re)? )?(?:\w+ ){1,2}(?:to|about)|to (?:refer to|describe|address)"
    r"|when (?:mentioning|describing|addressing|introducing)"
    r"|(?:is|are)(?: what| the pronouns| how you refer to)?"
    r"|(?:is |are )?(?:fine|good|ok|okay|works?|great|best) (?:for|with|by)"
    r"|works?(?: \w+)? for|suits?) ",
    re.IGNORECASE,
)
_SO_DOES = re.compile(r"(?: pronouns)?,? (?:and so|as) do(?:es)? ")
# The verb shares its subject with an earlier one: "Jo works with Mark and uses", "Jo, who met Mark, uses".
_SHARED_SUBJECT = re.compile(
    r"(?:\band|\bbut|[,)])(?: \w+){0,2}? (?:us|go|prefer|ha[sv]|is|ask|want|would|switch)", re.I
)
_IMPERATIVE = re.compile(
    r"(?:[,:;—]|\bplease|\bso)(?: (?:please|always|just|only|be sure to))* (?:use|stick|say) ", re.I
)
_PREPOSITION_BEFORE = re.compile(rf"\b(?:{'|'.join(grammar.PREPOSITIONS - {'as', 'since', 'like'})}) (?:the )?\Z", re.I)
_NEW_CLAUSE = re.compile(r"[;:—]|\b(?:that|because|since|so|but)\b| - ")
_AND = re.compile(r"(?: \([^()]*\))?(?:,? and |, | & )")
_SEPARATOR = re.compile(r"[,|•·–—]| [-/] ")
# The "I" and "you" of these are not whose the pronouns are.
_REMINDER = re.compile(r"\bI(?: \w+){0,2} (?:said|meant|told you)[,:]? \Z", re.IGNORECASE)
_REQUEST = re.compile(r"\b(?:can|could|would) you (?:please )?use \S+(?: pronouns)? instead\b", re.IGNORECASE)
_ASKED = re.compile(r" (?:asked|checked with) ")
_TOLD = re.compile(r" (?:told|gave|sent|emailed|texted) \Z")
_OF_ONESELF = re.compile(r"pronouns\W*[:=]|\b(?:btw|by the way|fyi)\b", re.IGNORECASE)


def sentence_span(text: str, start: int, end: int) -> tuple[int, int]:
    """Of the sentence or line around `start:end`, as far as it is within reach."""
    first = max(0, start - _REACH)
    for boundary in _SENTENCE_END.finditer(text, first, start):
        first = boundary.end()
    following = _SENTENCE_END.search(text, end, end + _REACH)
    return first, following.end() if following else min(len(text), end + _REACH)


def find_owners(text: str, start: int, end: int) -> list[Subject]:
    """Of the pronouns listed at `start:end`. Several people can share them: "Sam and Lee both use they/them"."""
    first, last = sentence_span(text, start, end)
    subjects = find_subjects(text, first, start)
    if owner := _owner_after(text, end, last):
        return [followed_back(text, owner, subjects, first)]
    is_owned = subjects and re.fullmatch(r" (?:\w+ )?pronouns?\W*", text[subjects[-1].end : start], re.IGNORECASE)
    if _FIELD.search(text, first, start) and not is_owned and (owner := record_owner(text, start, end)):
        return [owner]
    if _REMINDER.search(text, first, start) or _REQUEST.search(text, first, last):
        subjects = [one for one in subjects if one.name or one.party not in (Party.SPEAKER, Party.ADDRESSEE)]
    if not subjects:
        return [_owner_elsewhere(text, first, start, end)]
    if subjects[-1].party == Party.SPEAKER and (quoted := _quoted_speaker(text, subjects, first, start, end, last)):
        return [quoted]
    index = _chosen(text, subjects, first, start)
    owner = followed_back(text, subjects[index], subjects[:index], first)
    if owner.party == Party.OTHER and owner.name and speaks(text, owner):
        owner = replace(owner, party=Party.SPEAKER)
    if owner.party == Party.OTHER and OF_THE_USER.search(text, first, owner.start) and subjects[:index][1:] == []:
        owner = replace(owner, party=Party.USER)
    if owner.party == Party.SPEAKER and _ASKED.match(text, owner.end) and subjects[-1].party == Party.OTHER:
        owner = subjects[-1]  # "I asked Jo and it is they/them"
    if owner.party == Party.SPEAKER and not owner.name:
        owner = replace(owner, name=next((one.name for one in subjects if one.party == Party.SPEAKER and one.name), ""))
    if text[first : owner.start].lower() == "as " and (following := find_subjects(text, end, last)):
        owner = following[0]  # "As someone who uses they/them, I"
    owners = [owner]
    if (echo := _SO_DOES.match(text, end, last)) and (following := find_subjects(text, echo.end(), last)):
        owners.append(following[0])
    is_plural = re.match(r"(?:,? who)? (?:both |all |each )?(?:use|go|prefer|are)\b", text[subjects[index].end : start])
    if subjects[index].party in (Party.SPEAKER, Party.EARLIER) and is_plural and len(is_plural[0].split()) == 1:
        return owners  # "I'm Sam and I use", "I live with Lee and I use"
    while is_plural and index and _AND.fullmatch(text, subjects[index - 1].end, subjects[index].start):
        index -= 1
        owners.insert(0, subjects[index])
        if text[subjects[index].end : subjects[index + 1].start] == ", " and len(owners) == 2:
            return [owner]  # "Hi Sam, I use they/them"
    return owners


def subject_before(text: str, position: int) -> Subject | None:
    """Whom the sentences before `position` are about, other than the speaker."""
    for _ in range(3):
        end = len(text[:position].rstrip()) if position < _REACH else position - 1
        if end <= 0:
            break
        position, _ = sentence_span(text, end - 1, end - 1)
        if found := _main_subject(text, find_subjects(text, position, end)):
            return found
    return None


def _main_subject(text: str, subjects: list[Subject]) -> Subject | None:
    named = [one for one in subjects if one.party in (Party.OTHER, Party.USER)]
    return next((one for one in named if not _follows_preposition(text, one)), named[0] if named else None)


def _follows_preposition(text: str, subject: Subject) -> bool:
    return bool(_PREPOSITION_BEFORE.search(text, max(0, subject.start - 16), subject.start))


def followed_back(text: str, owner: Subject, earlier: list[Subject], first: int) -> Subject:
    points_back = owner.role.startswith("this ") and not owner.name  # "this guest"
    if owner.party != Party.EARLIER and not points_back:
        return owner
    return _main_subject(text, earlier) or subject_before(text, first) or owner


def _owner_after(text: str, end: int, last: int) -> Subject | None:
    """ "Use they/them for Jo", "they/them here"."""
    if link := _OWNER_AFTER.match(text, end, last):
        following = find_subjects(text, link.end(), last)
        if following and following[0].start == link.end():
            is_thing = following[0].is_possessive or text[link.end() : following[0].end].lower() in ("my", "your")
            is_audience = link[0].endswith(" with ") and following[0].party != Party.SPEAKER
            names_pronouns = text[following[0].end : last].startswith(" pronouns")
            return following[0] if names_pronouns or not (is_thing or is_audience) else None
    return None


def _chosen(text: str, subjects: list[Subject], first: int, start: int) -> int:
    """The nearest subject, unless the sentence has moved on from it."""
    nearest = len(subjects) - 1
    if _IMPERATIVE.search(text, subjects[nearest].end, start):
        return max((i for i, one in enumerate(subjects) if one.party != Party.ADDRESSEE), default=nearest)
    between = text[subjects[nearest].end : start]
    if nearest and not between.strip() and _TOLD.search(text, first, subjects[nearest].start):
        return nearest - (subjects[nearest].party == Party.SPEAKER)  # "Jo told me they/them"
    if _SHARED_SUBJECT.search(between) and not re.match(r",? who\b", between):
        clause = max((mark.end() for mark in _NEW_CLAUSE.finditer(text, first, subjects[nearest].start)), default=first)
        free = [i for i, one in enumerate(subjects) if one.start >= clause and not _follows_preposition(text, one)]
        free = [i for i in free if not subjects[i].is_possessive] or free
        is_greeted = len(free) > 1 and text[subjects[free[0]].end : subjects[free[1]].start] == ", "
        return free[is_greeted] if free else nearest
    while nearest and subjects[nearest].party == Party.OTHER:
        gap = text[subjects[nearest - 1].end : subjects[nearest].start]
        is_place = gap in (" from ", " in ", " at ", " of ", " on ") and subjects[nearest - 1].party != Party.EARLIER
        is_named = bool(subjects[nearest - 1].name)
        if not (is_place or (is_named and is_job(text, subjects[nearest]) and _SEPARATOR.search(gap) and len(gap) < 4)):
            break
        nearest -= 1
    return nearest


def _quoted_speaker(text: str, subjects: list[Subject], first: int, start: int, end: int, last: int) -> Subject | None:
    """ "I" is Kai in '"I use they/them," said Kai'."""
    opening = max(text.rfind(mark, first, subjects[-1].start) for mark in '"“')
    closing = re.compile('["”]').search(text, end, last)
    if opening < 0 or not closing or (text[opening : opening + 1] == '"' and text.count('"', first, start) % 2 == 0):
        return None
    outside = [one for one in subjects if one.end <= opening] + find_subjects(text, closing.end(), last)
    return _main_subject(text, outside) or next((one for one in outside if one.party == Party.EARLIER), None)


def _owner_elsewhere(text: str, first: int, start: int, end: int) -> Subject:
    """The sentence names nobody. It is a line of a signature, or goes on from the last, or is the speaker's own."""
    if OF_THE_USER.search(text, max(0, start - _REACH), start + 1):
        return Subject(Party.USER)
    if HERE.match(text, end):
        return Subject(Party.SPEAKER)
    if heading := heading_above(text, first):
        return heading
    if first and (earlier := _owner_in_last_sentence(text, first, is_bare=first == start)):
        return earlier
    is_correction = re.search(r"\b(?:actually|it['’]?s|no|should be)\b", text[first:start], re.IGNORECASE)
    has_verb = re.match(r"\W*(?:uses|goes|prefers)\b", text[first:start], re.IGNORECASE)
    if is_correction or has_verb:
        return Subject(Party.EARLIER)
    return Subject(Party.SPEAKER, is_assumed=not _OF_ONESELF.search(text, *sentence_span(text, start, end)))


def _owner_in_last_sentence(text: str, first: int, *, is_bare: bool) -> Subject | None:
    previous, _ = sentence_span(text, max(0, first - 2), max(0, first - 2))
    earlier = find_subjects(text, previous, first)
    speakers = [one for one in earlier if one.party == Party.SPEAKER]
    if named := next((one for one in speakers if one.name), None):
        return named
    main = _main_subject(text, earlier)
    # "Cat parent. Fae/they." is the speaker's own profile.
    is_fragment = main and is_bare and main.start == previous and re.fullmatch(r" [a-z]+\W+", text[main.end : first])
    return main if main and not is_fragment else Subject(Party.SPEAKER) if speakers else None
