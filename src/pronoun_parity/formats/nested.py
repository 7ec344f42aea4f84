"""The texts of a nested record, as JSON and Parquet hold them: objects, lists and chats."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pronoun_parity.errors import ParityError
from pronoun_parity.formats.records import DEFAULT_FIELD, SPEAKER_KEYS, no_such_field

_KEYS_TO_SUGGEST = 50

INSIDE = "\0inside"  # the step into a string that holds JSON

Steps = tuple[str | int, ...]


class Found(NamedTuple):
    field: str
    steps: Steps  # the keys and indices that lead to it
    text: str
    speaker: str | None
    turn: int | None  # the index of its message in a chat
    name: str | None = None  # of its message's speaker
    thread: int | None = None  # in a log, which of the record's conversations it is in


class NotText(ParityError):
    """A field holds an object where text was expected. The reader adds the place to the message."""


class FieldSearch:
    """A search for fields in one record after another, which remembers those that it never found."""

    def __init__(self, fields: Sequence[str]) -> None:
        self._named = list(dict.fromkeys(fields))
        self.met: set[str] = set()
        self._keys: dict[str, None] = {}

    def fields_among(self, keys: Sequence[str]) -> list[str]:
        """Return the fields to look for in records that have these keys."""
        return self._named or [DEFAULT_FIELD]

    def find(self, record: dict[str, Any]) -> Iterator[Found]:
        return self.walk(record, self._named or [DEFAULT_FIELD])

    def texts(self, record: dict[str, Any]) -> list[Found]:
        found = list(self.find(record))
        if self.missing() and len(self._keys) < _KEYS_TO_SUGGEST:
            self._keys |= dict.fromkeys(_keys_of(record))
        return found

    def missing(self) -> list[str]:
        return [name for name in self._named if name not in self.met] if self._named or self.met else [DEFAULT_FIELD]

    def check(self, place: str) -> None:
        if missing := self.missing():
            raise no_such_field(place, missing[0], list(self._keys))

    def walk(
        self,
        value: Any,
        fields: Sequence[str],
        path: str = "",
        steps: Steps = (),
        speaker: str | None = None,
        turn: int | None = None,
    ) -> Iterator[Found]:
        """Yield the fields' texts in a value. A dot in a name goes into an object, and all of a list is read."""
        if isinstance(value, list):
            for index, item in enumerate(value):
                yield from self.walk(item, fields, path, (*steps, index), speaker, turn)
        elif path in fields:
            self.met.add(path)
            if isinstance(value, dict):
                # A message's content can be a list of parts, of which some are text and others images or calls.
                is_part = isinstance(steps[-1], int) and ("type" in value or DEFAULT_FIELD in value)
                if not is_part:
                    inner = next((key for key in ("content", "value", *value) if key in value), DEFAULT_FIELD)
                    raise NotText(f"{path!r} is an object. Name a field inside it, such as {path}.{inner}")
                speaker = _speaker(value) or speaker
                value, steps = value.get(DEFAULT_FIELD), (*steps, DEFAULT_FIELD)
            if isinstance(value, str):
                yield Found(path, steps, value, speaker, turn)
        elif isinstance(value, dict):
            if named := _speaker(value):
                speaker, turn = named, steps[-1] if steps and isinstance(steps[-1], int) else turn
            for key, item in value.items():
                inner = f"{path}.{key}" if path else key
                if any(leads_to(inner, name) for name in fields):
                    yield from self.walk(item, fields, inner, (*steps, key), speaker, turn)


def leads_to(path: str, field: str) -> bool:
    return field == path or field.startswith(f"{path}.")


def _speaker(value: dict[str, Any]) -> str | None:
    return next((value[key] for key in SPEAKER_KEYS if isinstance(value.get(key), str)), None)


def _keys_of(record: dict[str, Any]) -> Iterator[str]:
    for key, value in record.items():
        first = value[0] if value and isinstance(value, list) else value
        yield from [f"{key}.{inner}" for inner in first] if first and isinstance(first, dict) else [key]
