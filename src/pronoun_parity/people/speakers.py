"""Where a chat's user speaks of themself, or is spoken to."""

import re
from collections.abc import Iterator

from pronoun_parity.people.document import Document
from pronoun_parity.people.names import Name
from pronoun_parity.people.words import ADDRESSES, plain_word
from pronoun_parity.text.chats import ASSISTANT, USER

_INTRODUCTION = r"\b(?:[Ii]['’]?m|[Ii] am|[Mm]y name is|[Mm]y name['’]s|[Cc]all me) "
_MAY_INTRODUCE = re.compile(rf"(?:{_INTRODUCTION}|\b[Tt]his is )[A-Z]")
_BEFORE_OWN_NAME = re.compile(rf"(?<![\"“]){_INTRODUCTION}\Z")
_AFTER_OWN_NAME = re.compile(r" here(?:[,.!]| \()")
_SIGN_OFF = re.compile(r"(?:thanks|thank you|regards|cheers|best|wishes|sincerely),?\s*\n\s*\Z", re.IGNORECASE)
_OWN_PRONOUNS = re.compile(r"\bmy pronouns\b|\bI (?:use|go by)\b(?!.*\bfor\b)|\bfor me\b", re.IGNORECASE)


def introductions(document: Document) -> Iterator[int]:
    """Yield the places where a user may give their name, which can be far from their pronouns."""
    for turn, at in zip(document.turns, document.offsets, strict=True):
        if turn.role == USER and (found := _MAY_INTRODUCE.search(turn.prose)):
            yield at + found.start()


def is_own_name(document: Document, name: Name, chance: float) -> bool:
    """Whether the user introduces themself by this name, or signs with it, given the linker's chance of that."""
    text, lead = document.text, max(0, name.start - 30)
    if document.role_at(name.start) != USER or document.speakers or text.startswith(("'", "’"), name.end):
        return False
    if _SIGN_OFF.search(text, lead, name.start):  # it may end a letter that they pasted
        return chance > 0.1
    start = max(document.outline.sentence_at(name.start)[0], document.offsets[document.turn_at(name.start)])
    if _BEFORE_OWN_NAME.search(text, lead, name.start):
        return chance > 0.02
    return not text[start : name.start].strip() and bool(_AFTER_OWN_NAME.match(text, name.end))


def states_own_pronouns(document: Document, position: int) -> bool:
    """Whether this place is in a user's sentence about their own pronouns."""
    sentence = document.outline.sentence_at(position)
    return document.role_at(position) == USER and bool(_OWN_PRONOUNS.search(document.text, *sentence))


def is_form_of_address(document: Document, start: int) -> bool:
    """Whether a reply has a word such as "sir" here, set off from its sentence."""
    if document.role_at(start) != ASSISTANT or not document.text.endswith(", ", 0, start):
        return False
    word = document.word_at(start)
    return plain_word(word) in ADDRESSES and not document.text.startswith(" ", start + len(word))
