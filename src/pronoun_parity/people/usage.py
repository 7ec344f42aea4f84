"""What a chat's user calls people by, where nobody has declared their pronouns."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pronoun_parity.people.cast import Member
from pronoun_parity.people.document import Document
from pronoun_parity.people.reading import Reading
from pronoun_parity.pronouns import Family, distinct
from pronoun_parity.text.chats import ASSISTANT
from pronoun_parity.text.grammar.mentions import Mention

_RECENT = 6000  # characters of the chat before a reply
# The linker's chances from which a pronoun may be someone's, and from which it shows what they are called.
_POSSIBLE, _LIKELY = 0.2, 0.6


class Usage(NamedTuple):
    """`latest` are the uses in the last turn that has any, and `families` all that may have been used for them."""

    latest: list[Mention]
    families: tuple[Family, ...]


def is_plain(mention: Mention) -> bool:
    """Whether a pronoun shows a family: "he or she" does not, "it" is mostly a thing, and "em" mostly "them"."""
    family = mention.families[0]
    return len(mention.families) == 1 and family.name != "it" and family[mention.case] != "em"


def recent_turns(document: Document, reply: int) -> list[int]:
    """Return the turns of the user, the system prompt and tools that lead up to a turn."""
    first = document.turn_at(document.offsets[reply] - _RECENT)
    return [turn for turn in range(first, reply) if document.turns[turn].role != ASSISTANT]


def uses_before(reading: Reading, reply: int) -> Iterator[Mention]:
    """Yield the pronouns that lead up to a turn. What the user quotes may be someone else's mistake."""
    document = reading.document
    since = document.offsets[reply] - _RECENT
    mentions = (mention for turn in recent_turns(document, reply) for mention in document.mentions(turn))
    plain = (mention for mention in mentions if is_plain(mention) and mention.start >= since)
    return (mention for mention in plain if not reading.quotations.covers(mention.start, mention.end))


def usages(reading: Reading, reply: int) -> dict[Member, Usage]:
    """Return what each person was called before a turn. The reading must have read `uses_before`."""
    uses: dict[Member, list[tuple[Mention, float]]] = defaultdict(list)
    for mention in uses_before(reading, reply):
        for member, chance in reading.cast.whose(mention.start).items():
            if chance >= _POSSIBLE and member.spans:
                uses[member].append((mention, chance))
    found = {}
    for member, own in uses.items():
        if likely := [mention for mention, chance in own if chance >= _LIKELY]:
            start, _ = reading.document.span_of(reading.document.turn_at(likely[-1].start))
            families = distinct(mention.families[0] for mention, _ in own)
            found[member] = Usage([mention for mention in likely if mention.start >= start], families)
    return found


def is_anyone_called(reading: Reading) -> bool:
    """Whether the turns before the last use a pronoun for someone in particular."""
    reply = len(reading.document.turns) - 1
    reading.read([mention.start for mention in uses_before(reading, reply)])
    return bool(usages(reading, reply))
