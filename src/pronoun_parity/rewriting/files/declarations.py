"""Keeps a rewrite from teaching misgendering: "Maria (she/her) closed it. Did xe test it?".

Without --person nobody knows whose a pronoun is, so any that a declared person could own counts as theirs.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from pronoun_parity.documents.parts import Document
from pronoun_parity.documents.shapes import PREFERENCES
from pronoun_parity.people.plain_listings import plain_listings
from pronoun_parity.people.pronoun_sets import PronounSet, restate
from pronoun_parity.pronouns import HE, SHE, Case, Family, distinct, mixed, word_pattern
from pronoun_parity.rewriting.files.outcomes import Outcome, Place
from pronoun_parity.rewriting.groups import in_source
from pronoun_parity.text.chats import TOOL
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar.declarations import declared_until
from pronoun_parity.text.grammar.protected import Protected
from pronoun_parity.text.markup.reading import read_prose

# After a pronoun that is listed, and not used, there is no verb.
_NO_VERB = (
    r"(?!['’](?:s|d|ll)\b)(?: ?[^\w\s]|\s*$|_|\n|\s(?:and|or|but|for|from|now|only|as|at|in|with|too|not|since|if|so"
    r"|h[ei][rm]|the[ms]e?|instead|when|please|going|exclusively|nowadays|btw|though|pronouns?)\b)"
)
_NEARBY = re.compile(r"[/|\\(\[]|pronoun|\b(?:us[ei]|go|went|p?refer|call|answer|switch|chang)|e, h[ei]|y, them")
_LOOK = 64


class _AtOdds(NamedTuple):
    """A declaration of a family that the rewrite replaces."""

    place: Place
    pronouns: PronounSet
    restated: list[Edit]  # empty if it cannot be changed


class Declarations:
    def __init__(self, sources: Sequence[Family], policy: str | None, *, keep_quotes: bool) -> None:
        self._sources, self._policy, self._keep_quotes = sources, policy, keep_quotes
        # Each begins with plain letters, for which the search is fastest.
        nominatives = {re.escape(family[Case.NOMINATIVE]) for family in sources}
        self._cues = [re.compile(rf"{word}(?<![^\W_]{word})(?={_NO_VERB})") for word in nominatives]

    def declaring(self, texts: Sequence[str], *, has_markup: bool) -> set[int]:
        """Return the indices of the texts that may declare a source family. It is quick, as it sees every text."""
        ends = list(accumulate([len(text) + 1 for text in texts]))
        joined = "\n".join(texts)
        lower = joined.replace("İ", "i").lower()  # with every offset as it was
        indices = set()
        for cue in (cue for pattern in self._cues for cue in pattern.finditer(lower)):
            index = bisect_right(ends, cue.start())
            if index in indices or not _NEARBY.search(lower, max(0, cue.start() - _LOOK), cue.end() + _LOOK):
                continue
            start = cue.start() - (ends[index - 1] if index else 0)
            if has_markup or declared_until(texts[index], start, start + len(cue[0])):
                indices.add(index)
        return indices

    def reconcile(self, document: Document, outcome: Outcome, target: Family | None, *, is_one_line: bool) -> None:
        """Restate declarations if the policy says so, and settle any that the edits still contradict.

        A line of plain text may declare the pronouns of the lines after it, so it counts with no edit of its own.
        """
        found = list(self._at_odds(document, target))
        if self._policy == "rewrite":
            for one in found:
                outcome.add(one.place.part, one.restated)
            found = [one for one in found if not one.restated]
        replaced = {(edit.old, edit.new) for edits in outcome.edits for edit in edits if edit.rule == "pronoun"}
        contradicted = [
            one
            for one in found
            if any(one.pronouns.accepts(old) and not one.pronouns.accepts(new) for old, new in replaced)
        ]
        if contradicted:
            settle(document, outcome, contradicted[0].place, self._policy)
        elif is_one_line:
            places = (one.place for one in found if not (target and target in one.pronouns.accepted))
            outcome.contradicted = next(places, None)

    def _at_odds(self, document: Document, target: Family | None) -> Iterator[_AtOdds]:
        views = [read_prose(part.text, document.markup) for part in document.parts]
        listings = [list(plain_listings(prose)) for prose, _ in views]
        denied = {one.pronouns.name for own in listings for one in own if one.is_denied and self._policy == "rewrite"}
        for index, (part, (prose, layers)) in enumerate(zip(document.parts, views, strict=True)):
            protected = Protected(prose, quotes=self._keep_quotes)
            for declaration in (one for one in listings[index] if not one.is_denied):
                old = declaration.pronouns
                new = distinct(self._replacement(family, old, target) for family in old.families)
                if old.is_any or set(new) == set(old.families):
                    continue
                edit = restate(prose, declaration.start, declaration.end, mixed(new) if len(new) > 1 else new[0])
                edits = in_source([edit], prose, layers)
                # "she/her, not he/him" must not become "he/him, not he/him".
                is_denied = any(family[Case.NOMINATIVE] in denied for family in new if family not in old.families)
                is_fixed = part.is_context or is_denied or protected.covers(declaration.start, declaration.end)
                yield _AtOdds(Place(index, edits[0].start if edits else 0), old, [] if is_fixed else edits)

    def _replacement(self, family: Family, declared: PronounSet, target: Family | None) -> Family:
        spellings = [one for one in declared.accepted if one[Case.NOMINATIVE] == family[Case.NOMINATIVE]]
        if not any(one in self._sources for one in spellings):
            return family
        return target or (SHE if family == HE else HE)


def settle(document: Document, outcome: Outcome, declaration: Place, policy: str | None) -> None:
    """Record that the edits contradict a declaration that stays, and drop them if the policy calls for that."""
    outcome.contradicted = declaration
    teaches = document.is_chat or any(part.field in PREFERENCES for part in document.parts)
    if policy == "skip" or (teaches and policy != "keep"):
        outcome.leave_whole()


def find_disagreement(document: Document, outcome: Outcome, sources: Sequence[Family]) -> Place | None:
    """Return the place of a pronoun in a turn outside --role whose family changes in the other turns, if any."""
    replaced = {edit.old.lower() for edits in outcome.edits for edit in edits if edit.rule == "pronoun"}
    if not (families := [family for family in sources if not replaced.isdisjoint(family.words)]):
        return None
    pattern = word_pattern(families)
    for index, part in enumerate(document.parts):
        if part.is_context and part.role != TOOL:
            for word in pattern.finditer(part.text):
                if not declared_until(part.text, *word.span()):
                    return Place(index, word.start())
    return None
