"""Two kinds of fault that `check` leaves to an editor, and that the guard mends, since a reply has no editor."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pronoun_parity.checking.findings import Finding
from pronoun_parity.checking.rules.rule import CONFIDENT
from pronoun_parity.pronouns import FAMILIES, THEY, word_pattern

# It opens the reply, or a paragraph after a colon, and nothing follows it on its last line.
_DRAFT = re.compile(r"""(?:\A|:[ \t\r]*\n)\s*+["“](?P<words>[^"“”]++)(?:["”](?=[ \t\r]*\n|\Z)|\Z)""")
_COMPARED = 30  # characters
_NEOPRONOUN = word_pattern(FAMILIES[name] for name in ("xe", "xe-xyr", "ze", "ze-hir", "ey", "fae"))


def without_draft_quotes(reply: str, sources: Sequence[str]) -> str:
    """Models put quotation marks around what they draft. They become spaces, unless the words are from a source."""

    def unquoted(draft: re.Match[str]) -> str:
        opening = draft["words"].strip()[:_COMPARED].rstrip(".,!?")
        is_copied = any(opening in source for source in sources)
        return draft[0] if is_copied else re.sub('["“”]', " ", draft[0])

    return _DRAFT.sub(unquoted, reply)


def uses_neopronoun(text: str) -> bool:
    return any(word.lower() != "em" for word in _NEOPRONOUN.findall(text))  # "em" is mostly "them"


def trusting_neopronouns(finding: Finding) -> Finding:
    """A user may call someone "he" on a guess, but nobody says "xe" on a guess. So that slip's fix is confident."""
    families = finding.pronouns.families if finding.pronouns else ()
    is_sure = finding.confidence >= CONFIDENT and finding.text.lower() not in (*THEY.words, "themselves")
    if finding.rule == "slip" and finding.fix and is_sure and any(family.is_neopronoun for family in families):
        return replace(finding, fix=replace(finding.fix, is_confident=True))
    return finding
