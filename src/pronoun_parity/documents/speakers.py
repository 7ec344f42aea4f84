"""Which of a chat's speakers may be edited. The others are only context."""

from collections.abc import Sequence

from pronoun_parity.errors import ParityError, require, unknown
from pronoun_parity.text.chats import ROLES, TOOL, usual_role

_MOST_REMEMBERED = 1000


class Speakers:
    """The speakers whose text may be edited in one file. With no roles, that is all but tools."""

    def __init__(self, roles: Sequence[str]) -> None:
        self._roles = set(map(usual_role, roles))
        self._met: set[str | None] = set()

    def objection(self, speaker: str | None) -> str | None:
        """Return the reason why this speaker's text is only context, or None if it may be edited."""
        name = speaker and usual_role(speaker)
        if not self._roles:
            return "tool call(s) or result(s)" if name == TOOL else None
        if name in self._roles or len(self._met) < _MOST_REMEMBERED:
            self._met.add(name)
        return None if name in self._roles else "text(s) of other speakers"

    def check(self, place: str) -> None:
        """Fail if no text has a role, or if nobody has a requested role that is unusual, and so likely mistyped."""
        if not self._met:
            return
        names = sorted(filter(None, self._met))
        require(names, f"{place}: its texts have no `role` or `from` beside them. Leave out --role, or --exclude it.")
        if absent := self._roles - self._met - set(ROLES):
            raise ParityError(f"{place}: {unknown('role', min(absent), names[:20])}")
