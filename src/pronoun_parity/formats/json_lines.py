"""JSON Lines as records."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from pronoun_parity.formats.encodings import BOM, Lines
from pronoun_parity.formats.nested import INSIDE, FieldSearch, Found, NotText, Steps
from pronoun_parity.formats.records import FieldText, Record, bad_record, raw_offset

JSON = json.JSONDecoder(strict=False)
_ONE_ON_EACH_LINE = "JSON Lines needs one whole object on each line (`parity rewrite --format json` reads an array)"
_ESCAPED_ASCII = re.compile(r"\\u00[3-7]")
_SPACE = re.compile(rf"[ \t\r\n{BOM}]*")


def json_records(lines: Lines, search: FieldSearch) -> Iterator[Record]:
    number = 0
    for line in lines:
        start = past_space(line, 0)
        if start == len(line):
            yield Record(line, lines.number)
            continue
        number += 1
        record = Record(line, lines.number, number)
        try:
            value = JSON.decode(line[start:])
        except (ValueError, RecursionError) as error:
            yield bad_record(lines, record, f"{not_json(error)}. {_ONE_ON_EACH_LINE}")
        else:
            yield with_cells(record, value, search, lines)
    if number:
        search.check(f"{lines.name}, lines 1 to {lines.number}")


def not_json(error: Exception) -> str:
    return f"not valid JSON ({getattr(error, 'msg', 'too deep, or too long a number')})"


def with_cells(record: Record, value: Any, search: FieldSearch, lines: Lines) -> Record:
    """Return the record with a cell for each text that the search finds in `value`, its decoded JSON."""
    if not isinstance(value, dict):
        return bad_record(lines, record, 'not a JSON object. Each record must look like {"text": "..."}')
    if isinstance(value.get("custom_id"), str):
        record.request_id = value["custom_id"]
    try:
        texts = search.texts(value)
        if cells := _cells_by_key(record.raw, texts):
            record.cells = cells
            return record
        found = {one.steps: one for one in texts}
        on_the_way = {steps[:length] for steps in found for length in range(1, len(steps) + 1)}
        places = list(_starts(record.raw, past_space(record.raw, 0), (), on_the_way))
    except NotText as error:  # the field's name is at fault, so no record is skipped for it
        raise lines.error(str(error), record.line) from error
    except RecursionError as error:
        return bad_record(lines, record, not_json(error))
    for steps, at, text in places:
        if one := found.get(steps):
            record.cells.append(_cell(one, text, at))
    return record


def _cell(found: Found, text: str, start: int) -> FieldText:
    quoting = "json in json" if INSIDE in found.steps else "json"
    return FieldText(
        found.field, text, start, quoting, "", found.speaker, found.turn, name=found.name, thread=found.thread
    )


def _cells_by_key(raw: str, texts: list[Found]) -> list[FieldText]:
    """Return the cells quickly if the texts share a key that no other string has, as is usual, or else nothing."""
    if not texts or not isinstance(key := texts[0].steps[-1], str):
        return []
    starts = [match.end() for match in _before_string(key).finditer(raw)]
    # In any other spelling, the key would have an escape for a letter.
    if len(starts) != len(texts) or _ESCAPED_ASCII.search(raw):
        return []
    cells = []
    for start, one in zip(starts, texts, strict=True):
        if one.steps[-1] != key or JSON.raw_decode(raw, start - 1)[0] != one.text:
            return []
        cells.append(_cell(one, one.text, start))
    return cells


@cache
def _before_string(key: str) -> re.Pattern[str]:
    return re.compile(rf'"{key}"\s*:\s*"' if key.isascii() and key.isidentifier() else "(?!)")


def past_space(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    return match.end() if match else position


def _starts(raw: str, at: int, steps: Steps, wanted: set[Steps]) -> Iterator[tuple[Steps, int, str]]:
    """Yield where each wanted string's text starts in valid JSON, and that text, since an object can repeat a key."""
    opener = raw[at]
    if opener == '"':
        text = JSON.raw_decode(raw, at)[0]
        yield steps, at + 1, text
        if (*steps, INSIDE) in wanted:
            outer, holder = Record(raw, 0), FieldText(None, text, at + 1, "json")
            inner = _starts(text, past_space(text, 0), (*steps, INSIDE), wanted)
            yield from ((own, raw_offset(outer, holder, start), said) for own, start, said in inner)
    if opener not in "[{":
        return
    at, index = past_space(raw, at + 1), 0
    while raw[at] not in "]}":
        step: str | int = index
        if opener == "{":
            step, at = JSON.raw_decode(raw, at)
            at = past_space(raw, past_space(raw, at) + 1)
        if (*steps, step) in wanted:
            yield from _starts(raw, at, (*steps, step), wanted)
        at = past_space(raw, JSON.raw_decode(raw, at)[1])
        at, index = past_space(raw, at + (raw[at] == ",")), index + 1
