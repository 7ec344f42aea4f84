"""Neutral wording only where no one in particular is meant: generic he and she, and role nouns."""

import re
from collections.abc import Sequence
from statistics import fmean

from pronoun_parity.people.resolver.interface import Excerpt, Kind, Resolver
from pronoun_parity.pronouns import BINARY, THEY
from pronoun_parity.rewriting.groups import in_order
from pronoun_parity.rewriting.nouns import Lexicon
from pronoun_parity.rewriting.replacing import pronoun_edits
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.mentions import Mention, add_verbs, find_mentions
from pronoun_parity.text.sentences import sentences

_BEFORE, _AFTER = 200, 60  # characters that the resolver reads around a pronoun
_LEAST_CHANCE = 0.5
# The resolver is slow for a corpus, so it is asked only after such a phrase as "each new student" or "anyone".
_ANY_PERSON = re.compile(
    rf"\b(?:(?:an?|each|every|any|no|the|your) (?:\w+ )?(?:{'|'.join(sorted(words.ROLES))})"
    r"|(?:any|every|some|no) ?(?:one|body)|whoever)\b",
    re.IGNORECASE,
)


def generic_edits(texts: Sequence[str], resolver: Resolver) -> list[list[Edit]]:
    """Return each text's edits, which turn its generic pronouns to they and replace its role nouns."""
    lexicon, found = Lexicon(), []
    for text, mentions in zip(texts, find_mentions(texts, agreement=False), strict=True):
        generic = generic_mentions(text, mentions, resolver)
        add_verbs(text, generic)
        found.append(in_order([*pronoun_edits(text, generic, THEY), *lexicon.edits(text, keep_quotes=False)]))
    return found


def generic_mentions(text: str, mentions: Sequence[Mention], resolver: Resolver) -> list[Mention]:
    """Return the pairs such as "he or she", and the pronouns that the resolver gives to nobody in particular.

    One family's pronouns in a sentence are judged together, since half of them changed would read as two people.
    """
    generic = [one for one in mentions if len(one.families) > 1]
    asked = [one for one in mentions if len(one.families) == 1 and _follows_any_person(text, one)]
    for start, end in sentences(text) if asked else ():
        for family in BINARY:
            run = [one for one in asked if start <= one.start < end and one.families == (family,)]
            if run and fmean(_chance_of_nobody(text, one, resolver) for one in run) >= _LEAST_CHANCE:
                generic += run
    return sorted(generic, key=lambda one: one.start)


def _follows_any_person(text: str, mention: Mention) -> bool:
    return bool(_ANY_PERSON.search(text, max(0, mention.start - _BEFORE), mention.start))


def _chance_of_nobody(text: str, mention: Mention, resolver: Resolver) -> float:
    start = max(0, mention.start - _BEFORE)
    at = mention.start - start
    excerpt = Excerpt(text[start : mention.end + _AFTER], ((at, mention.end - start, mention.case),))
    link = resolver.link([excerpt])[0].get(at)
    return link.kinds[Kind.NOBODY] if link else 0.0
