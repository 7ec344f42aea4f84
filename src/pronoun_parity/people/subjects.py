"""The words by which a sentence speaks of someone: a name, a role, "I" or a pronoun. No model is used."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from pronoun_parity.people import words
from pronoun_parity.text.grammar import words as grammar
from pronoun_parity.text.grammar.declarations import FORMS


class Party(StrEnum):
    SPEAKER = "speaker"  # "I"
    ADDRESSEE = "addressee"  # "you"
    USER = "user"  # "the user", as a system prompt says
    OTHER = "other"
    EARLIER = "earlier"  # a pronoun: whoever was spoken of before
    NOBODY = "nobody"  # "someone", "people"


@dataclass(frozen=True)
class Subject:
    """Someone as a text speaks of them. "My coworker Alex" has a role and a name, and "I'm Sam" a party and a name."""

    party: Party = Party.OTHER
    name: str = ""
    role: str = ""
    start: int = 0
    end: int = 0
    is_possessive: bool = False
    is_assumed: bool = False  # the speaker, only because the text names nobody


_TOKEN = re.compile(r"@?[^\W\d_][\w]*(?:[-'’][^\W\d_]+)*|\d\w*|[^\w\s]|\n")
_CLITIC = re.compile(r"['’](?:s|m|d|ll|re|ve)$", re.IGNORECASE)
_PARTIES = {
    **dict.fromkeys("i me my myself mine im ive".split(), Party.SPEAKER),
    **dict.fromkeys("you your yours".split(), Party.ADDRESSEE),
    **dict.fromkeys(FORMS - {"it", "its", "e", "co", "cos", "es", "em", "vi"}, Party.EARLIER),
    **dict.fromkeys("someone somebody anyone anybody everyone nobody people folks many others".split(), Party.NOBODY),
}
DETERMINERS = frozenset("my our your his her their the this that a an".split())
_PARTICLES = frozenset("van von de der den del della di da dos la le al el bin ibn".split())
_ALSO_NAMES = frozenset("will may an do so per hope mark sue bob pat rob drew grant chase wren rose".split())
_BETWEEN_ROLE_AND_NAME = re.compile(r"[ ,:(]*(?:(?:is |who is )?(?:named|called) |['’]s name is |is )?", re.IGNORECASE)
_BETWEEN_NAME_AND_ROLE = re.compile(r"(?: \([^()]*\))?(?:,? (?:who )?is |, | \()", re.IGNORECASE)
_INTRODUCES = re.compile(
    r"(?:,| am| name(?: is|['’]s|:)| names| go by|['’]m called| am called| are)? ?[\"“]?", re.IGNORECASE
)
_SAYS_NAME = re.compile(r"(?:name(?: is|['’]s)|named|called|i['’]?m|i am) \Z", re.IGNORECASE)
_AFTER_LOWER_NAME = re.compile(r"['’]s pronouns| ?\(| (?:uses|goes by|prefers|here)\b|,? \w+/\w+| and (?:i|my) ")
_SET_NEXT = re.compile(r" \w+/\w")
_AFTER_ROLE = re.compile(r" (?:uses?|go(?:es)? by|prefers?|who)\b| \(\w+/| [A-Z][a-z]+ (?:uses|goes|\()")
_CALL = re.compile(r"(?:call|address|refer to) \Z", re.IGNORECASE)
_AFTER_PLAIN_WORD = (" for ", " about ", " on ", " pronoun.", " pronouns.")  # "Blurb for Nyx", "Bad pronoun."
_LONGEST_ROLE = 4  # words after the determiner


def find_subjects(text: str, start: int, end: int) -> list[Subject]:
    """Those of `text[start:end]`, in order, with a role and the name beside it as one."""
    joined: list[Subject] = []
    for subject in _single_subjects(text, list(_TOKEN.finditer(text, start, end))):
        if joined and (both := _joined(text, joined[-1], subject)):
            joined[-1] = both
        else:
            joined.append(subject)
    return joined


def _bare(token: re.Match[str]) -> str:
    return _CLITIC.sub("", token[0])


def _single_subjects(text: str, tokens: list[re.Match[str]]) -> Iterator[Subject]:
    index = 0
    while index < len(tokens):
        word, start = _bare(tokens[index]).lower(), tokens[index].start()
        if (last := _role_end(tokens, index)) is not None or (last := _unlisted_role_end(text, tokens, index)):
            role = text[start : tokens[last].start()] + _bare(tokens[last])
            is_user = (role.lower().endswith(" user") and word in ("the", "this", "your")) or role.lower() == "user"
            subject = (
                Subject(Party.USER)
                if is_user
                else Subject(role=role if _CLITIC.search(tokens[index][0]) else role[0].lower() + role[1:])
            )
        elif (last := _name_end(text, tokens, index)) is not None:
            subject = Subject(name=(text[start : tokens[last].start()] + _bare(tokens[last])).lstrip("@"))
        elif word in _PARTIES:
            last, subject = index, Subject(_PARTIES[word])
        else:
            index += 1
            continue
        is_possessive = tokens[last][0].lower().endswith(("'s", "’s")) and subject.party != Party.EARLIER
        yield replace(subject, start=start, end=tokens[last].end(), is_possessive=is_possessive)
        index = last + 1


def _role_end(tokens: list[re.Match[str]], first: int) -> int | None:
    """The last token of "my little sister", or of a bare "Patient"."""
    opener = _bare(tokens[first]).lower()
    if opener not in DETERMINERS:
        is_title = opener in words.TITLES and tokens[first + 1 : first + 2] and tokens[first + 1][0][0].isupper()
        opens = first == 0 or not tokens[first - 1][0][0].isalpha()
        return first if opener in words.ROLES and tokens[first][0][0].isupper() and opens and not is_title else None
    found = None
    for index in range(first + 1, min(len(tokens), first + 1 + _LONGEST_ROLE)):
        word = _bare(tokens[index]).lower()
        if word in words.ROLES:
            found = index
        elif (
            (found is not None and not (tokens[found][0].endswith(("'s", "’s")) and word.isalpha()))
            or word in grammar.FUNCTION_WORDS
            or word in ("pronouns", "name")
            or not (word[0].isalnum() or word == "-")
        ):
            break
    return found


def _unlisted_role_end(text: str, tokens: list[re.Match[str]], first: int) -> int | None:
    """In "my cat uses" and "Sam's luthier (he/him)", what follows shows a role."""
    opener = tokens[first][0].lower()
    is_name = tokens[first][0][0].isupper() and opener.endswith(("'s", "’s")) and _could_be_name(text, tokens, first)
    for index in range(first + 1, min(len(tokens), first + 4)) if is_name or opener in ("my", "our") else ():
        word = tokens[index][0].lower()
        if not word.replace("-", "").isalnum() and word != "-":
            break
        if word in words.NOT_NAMES or word in grammar.FUNCTION_WORDS or word.endswith("ing"):
            break
        is_aside = first > 1 and tokens[first - 1][0] == "," and tokens[first - 2][0].istitle()
        if is_aside and text.startswith(",", tokens[index].end()) and _could_be_name(text, tokens, first - 2):
            return index  # "Sam, my luthier, "
        if _AFTER_ROLE.match(text, tokens[index].end()) or (is_name and word in words.ROLES):
            return index
    return None


def _name_end(text: str, tokens: list[re.Match[str]], first: int) -> int | None:
    if not _could_be_name(text, tokens, first):
        return None
    last = index = first
    while (index := index + 1) < len(tokens) and _bare(tokens[last]) == tokens[last][0]:
        word, previous = tokens[index][0], tokens[index - 1][0]
        if word == "." and (len(previous) == 1 or previous.lower() in words.TITLES):
            continue
        if word[0].isupper() and _could_be_name(text, tokens, index):
            last = index
        elif word not in _PARTICLES:
            break
    return None if last == first and tokens[first][0].lower() in words.TITLES else last


def _could_be_name(text: str, tokens: list[re.Match[str]], index: int) -> bool:
    token, written = tokens[index], _bare(tokens[index])
    word = written.lower()
    if written[0] == "@" or (word in _ALSO_NAMES - {"an", "do", "so", "per"} and written.istitle()):
        return word not in ("will", "may") or not re.match(
            r" (?:you|i|we|the)\b", text[token.end() : token.end() + 5], re.I
        )
    is_common = word in grammar.FUNCTION_WORDS or word in grammar.ADVERBS or word in words.NOT_NAMES or word in _PARTIES
    if is_common or not word[0].isalpha() or word.endswith(("n't", "n’t")) or text.startswith("/", token.end()):
        return False
    opens_sentence = index == 0 or tokens[index - 1][0] in ".!?\n"
    if written[0].isupper():
        is_plain_word = word in grammar.VERBS or (word.endswith(("ally", "tly", "sly", "ely", "ing")) and len(word) > 6)
        is_plain_word = is_plain_word or text.startswith(_AFTER_PLAIN_WORD, token.end())
        return not (opens_sentence and is_plain_word) or bool(_AFTER_LOWER_NAME.match(text, token.start() + len(word)))
    # Without a capital, only its place shows a name: "my friend alex uses", "im sam (they/them)".
    if word in grammar.VERBS or word in words.ROLES or grammar.is_past(word) or word.endswith(("ing", "ly", "binary")):
        return False
    previous = tokens[index - 1][0].lower() if index else ""
    is_placed = (
        opens_sentence or previous in words.ROLES or previous in (",", "btw", "fyi", "but", "so", "that", "actually")
    )
    if _SET_NEXT.match(text, token.end()) and (word.endswith("s") or previous == ","):
        is_placed = False  # a verb: "Sam, my boss, takes they/them"
    is_placed = is_placed or bool(_SAYS_NAME.search(text, max(0, token.start() - 10), token.start()))
    is_identity = word in ("trans", "enby", "nb", "agender", "genderfluid", "genderqueer", "queer", "uses", "prefers")
    return is_placed and not is_identity and bool(_AFTER_LOWER_NAME.match(text, token.start() + len(word)))


def _joined(text: str, first: Subject, second: Subject) -> Subject | None:
    """The two as one person, if they are: "my son Ben", "Ben, my son", "I'm Sam", "I'm a nurse", "Ann's son"."""
    between = text[first.end : second.start]
    both = replace(first, end=second.end, is_possessive=second.is_possessive)
    is_am = between == " am " or (between == " " and text[first.start : first.end].lower()[-1] == "m")
    if first.party == Party.SPEAKER and second.party == Party.NOBODY and is_am:
        return both  # "I'm someone who"
    if second.name and not first.name:
        if first.is_possessive and between.lower() != " name is ":
            return None
        if (first.role or first.party == Party.USER) and (
            _BETWEEN_ROLE_AND_NAME.fullmatch(between) or between.lower() in (" name is ", " profile: ", " name: ")
        ):
            return replace(both, name=second.name)
        written = text[first.start : first.end].lower()
        has_verb = between.strip() or written in ("i'm", "i’m", "im", "you're", "you’re")
        if first.party in (Party.SPEAKER, Party.ADDRESSEE) and has_verb and _INTRODUCES.fullmatch(between):
            is_list = between.startswith(",") and written != "i"
            return None if is_list or second.is_possessive else replace(both, name=second.name)
        if written == "me" and between in (" ", " as ") and _CALL.search(text, max(0, first.start - 10), first.start):
            return replace(both, name=second.name)
    if first.role and _CLITIC.search(second.role.partition(" ")[0]) and between == " ":
        return replace(second, start=first.start)  # "my friend Sam's partner"
    if second.role and not second.is_possessive:
        is_indefinite = second.role.startswith(("a ", "an "))
        if first.party in (Party.OTHER, Party.USER) and _BETWEEN_NAME_AND_ROLE.fullmatch(between):
            if is_indefinite:
                return both
            if not first.role:
                return replace(both, role=second.role)
        if (
            first.party == Party.SPEAKER
            and (is_am or between == ", ")
            and second.role.startswith(("a ", "an ", "the "))
        ):
            return both
    return None
