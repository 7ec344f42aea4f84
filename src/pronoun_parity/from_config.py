"""Settings from plain values."""

from typing import Any, TypeVar, get_type_hints

from pronoun_parity.errors import ParityError, unknown

Settings = TypeVar("Settings")


def build(kind: type[Settings], **values: Any) -> Settings:
    """Build settings from plain values, and check their types, since YAML does not."""
    types = get_type_hints(kind)
    for name, value in values.items():
        if name not in types:
            raise unknown("setting", name, types)
        if types[name] is Any:
            continue
        if isinstance(value, float) and value.is_integer() and isinstance(1, types[name]):
            values[name] = int(value)  # 1e6
        elif type(value) is int and isinstance("", types[name]):
            values[name] = str(value)
        elif not isinstance(value, types[name]) and not (type(value) is int and isinstance(1.0, types[name])):
            raise ParityError(
                f"`{name}` is {value!r}, and must be of the type {getattr(types[name], '__name__', types[name])}."
            )
    return kind(**values)
