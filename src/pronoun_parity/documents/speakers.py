"""Which of a chat's speakers may be edited."""

from collections.abc import Sequence

from pronoun_parity.errors import ParityError, require, unknown

# ShareGPT and others have their own names for these.
_USUAL = {"human": "user", "prompter": "user", "gpt": "assistant", "model": "assistant"}
_WELL_KNOWN = {"system", "user", "assistant", "tool"}
_MOST_REMEMBERED = 1000


class Speakers:
    """For one file. With no roles, all are included."""

    def __init__(self, roles: Sequence[str]) -> None:
        self._roles = set(map(_usual_name, roles))
        self._met: set[str | None] = set()

    def objection(self, speaker: str | None) -> str | None:
        """The reason why this speaker's text is only context, if it is."""
        if not self._roles:
            return None
        name = speaker and _usual_name(speaker)
        if name in self._roles or len(self._met) < _MOST_REMEMBERED:
            self._met.add(name)
        return None if name in self._roles else "text(s) of other speakers"

    def check(self, place: str) -> None:
        """A file may well have no system prompt. An unusual role that nobody has is a slip of the hand."""
        if not self._met:
            return
        names = sorted(filter(None, self._met))
        require(names, f"{place}: its texts have no `role` or `from` beside them. Leave out --role, or --exclude it.")
        if absent := self._roles - self._met - _WELL_KNOWN:
            raise ParityError(f"{place}: {unknown('role', min(absent), names[:20])}")


def _usual_name(role: str) -> str:
    role = role.strip().lower()
    return _USUAL.get(role, role)
