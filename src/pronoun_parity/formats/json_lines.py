"""JSON Lines as records."""

import json
import re
from collections.abc import Iterator, Sequence

from pronoun_parity.formats.encodings import BOM, Lines
from pronoun_parity.formats.records import FieldText, Record, no_such_field

_JSON = json.JSONDecoder(strict=False)
_SPACE = re.compile(rf"[ \t\r\n{BOM}]*")


def json_records(lines: Lines, fields: Sequence[str]) -> Iterator[Record]:
    number, missing, seen = 0, set(fields), dict[str, None]()
    for line in lines:
        start = _skip(line, 0)
        if start == len(line):
            yield Record(line, lines.number)
            continue
        try:
            value = _JSON.decode(line[start:])
        except (ValueError, RecursionError) as error:
            cause = f"not valid JSON ({getattr(error, 'msg', 'nested too deeply')})"
            raise lines.error(f"{cause}. JSON Lines needs one whole object on each line") from error
        if not isinstance(value, dict):
            raise lines.error('not a JSON object. Each line must look like {"text": "..."}')
        number += 1
        cells = []
        for path, at in _json_leaves(line, start, "", fields):
            missing.discard(path)
            text = _JSON.raw_decode(line, at)[0]
            if isinstance(text, str):
                cells.append(FieldText(path, text, at + 1, "json"))
            elif isinstance(text, dict):
                raise lines.error(
                    f"{path!r} is an object. Name a field inside it, such as {path}.{next(iter(text), 'text')}"
                )
        if missing and len(seen) < 50:
            seen |= dict.fromkeys(value)
        yield Record(line, lines.number, number, cells)
    if number and missing:
        raise no_such_field(f"{lines.name}, lines 1 to {lines.number}", min(missing), list(seen))


def _skip(line: str, position: int) -> int:
    match = _SPACE.match(line, position)
    return match.end() if match else position


def _json_leaves(line: str, at: int, path: str, fields: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Where the fields' values start in valid JSON. Dots go into objects, and every item of a list counts."""
    opener = line[at]
    if opener != "[" and path in fields:
        yield path, at
        return
    if opener not in "[{":
        return
    at = _skip(line, at + 1)
    while line[at] not in "]}":
        inner = path
        if opener == "{":
            key, at = _JSON.raw_decode(line, at)
            inner, at = f"{path}.{key}" if path else key, _skip(line, _skip(line, at) + 1)
        if any(name == inner or name.startswith(f"{inner}.") for name in fields):
            yield from _json_leaves(line, at, inner, fields)
        at = _skip(line, _JSON.raw_decode(line, at)[1])
        at = _skip(line, at + (line[at] == ","))
