"""What reading counts, and how a summary says so. The keys are stored with each finished file."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pronoun_parity.formats.records import DEFAULT_FIELD

RECORDS = "records"
FIELD = "field: "
_PASSED_OVER = "passed over: "


def passed_over(reason: str) -> str:
    return _PASSED_OVER + reason


def bad(cause: str) -> str:
    """Return the reason under which a bad record is counted: its kind of fault, without details or advice."""
    return f"bad record(s), copied unchanged ({re.split(r'[.(]', cause)[0].strip()})"


def describe_reading(counts: Counter[str], passed_files: dict[str, list[Path]]) -> Iterator[str]:
    """Yield sentences on the fields that were read, and on all that was passed over."""
    fields = sorted(key.removeprefix(FIELD) for key in counts if key.startswith(FIELD))
    if set(fields) - {DEFAULT_FIELD}:
        yield f"Read the field(s) {', '.join(fields)}. --field names others."
    for reason, paths in passed_files.items():
        yield f"Passed over {len(paths):,} path(s), {reason}, such as {paths[0]}."
    for key, count in counts.items():
        if key.startswith(_PASSED_OVER):
            yield f"Passed over {count:,} {key.removeprefix(_PASSED_OVER)}."
