"""What a run counts, and how it says so. Any other key of the counts is a rule."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pronoun_parity.formats.records import DEFAULT_FIELD

UNCERTAIN, RECORDS, CHANGED, FINISHED = "uncertain", "records", "records changed", "files already finished"
FIELD = "field: "
_PASSED_OVER = "passed over: "


def passed_over(reason: str) -> str:
    return _PASSED_OVER + reason


def bad(cause: str) -> str:
    """The kind of fault, without its details and advice."""
    return f"bad record(s), copied unchanged ({re.split(r'[.(]', cause)[0].strip()})"


def describe(counts: Counter[str], files: int, passed_files: dict[str, list[Path]]) -> Iterator[str]:
    rules = Counter({key: count for key, count in counts.items() if " " not in key and key not in (UNCERTAIN, RECORDS)})
    by_rule = "".join(f"{rule} {count:,}, " for rule, count in rules.most_common())
    yield (
        f"Changed {counts[CHANGED]:,} of {counts[RECORDS]:,} records with {rules.total():,} edits "
        f"({by_rule}uncertain {counts[UNCERTAIN]:,})."
    )
    fields = sorted(key.removeprefix(FIELD) for key in counts if key.startswith(FIELD))
    if set(fields) - {DEFAULT_FIELD}:
        yield f"Read the field(s) {', '.join(fields)}. --field names others."
    if counts[FINISHED]:
        yield f"{counts[FINISHED]:,} of {files:,} files were already finished."
    for reason, paths in passed_files.items():
        yield f"Passed over {len(paths):,} path(s), {reason}, such as {paths[0]}."
    for key, count in counts.items():
        if key.startswith(_PASSED_OVER):
            yield f"Passed over {count:,} {key.removeprefix(_PASSED_OVER)}."
