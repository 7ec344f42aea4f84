"""What the guard remembers of conversations that the Responses API keeps on its server."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from cachetools import LRUCache

from pronoun_parity.guard.history import shortened
from pronoun_parity.people.person import Person
from pronoun_parity.people.turns import Turn

_RECENT = 8000  # characters of each, beside its declarations
_MOST_CHARACTERS = 20_000_000


class Stored(NamedTuple):
    history: list[Turn]
    given: Sequence[Person]
    is_whole: bool  # not if it went on from a response that the guard did not know


class StoredConversations:
    """They are in memory only, and each is known only to the key that made it. The least recently used go first."""

    def __init__(self) -> None:
        self._known: LRUCache[bytes, Stored] = LRUCache(_MOST_CHARACTERS, _size)

    def find(self, caller: str, name: str) -> Stored | None:
        stored = self._known.get(_key(caller, name))
        return stored and stored._replace(history=_unanalysed(stored.history))

    def keep(self, caller: str, name: str, stored: Stored) -> None:
        stored = stored._replace(history=_unanalysed(shortened(stored.history, _RECENT)))
        if _size(stored) <= _MOST_CHARACTERS:
            self._known[_key(caller, name)] = stored


def conversation_id(request: dict[str, Any]) -> str | None:
    named = request.get("conversation")
    return named.get("id") if isinstance(named, dict) else named


def _unanalysed(turns: list[Turn]) -> list[Turn]:
    """A turn's analysis is many times the size of its text."""
    return [Turn(turn.role, turn.source, turn.markup, turn.name) for turn in turns]


def _size(stored: Stored) -> int:
    return 1000 + sum(len(turn.source) + 200 for turn in stored.history)


def _key(caller: str, name: str) -> bytes:
    return hashlib.sha256(f"{caller}\0{name}".encode(errors="replace")).digest()
