"""What a rewrite counts, and how it says so. Any other key of the counts that is one word is a rule."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pronoun_parity.documents.tally import RECORDS, describe_reading

UNCERTAIN, CHANGED, FINISHED = "uncertain", "records changed", "files already finished"


def describe(counts: Counter[str], files: int, passed_files: dict[str, list[Path]]) -> Iterator[str]:
    rules = Counter({key: count for key, count in counts.items() if " " not in key and key not in (UNCERTAIN, RECORDS)})
    by_rule = "".join(f"{rule} {count:,}, " for rule, count in rules.most_common())
    yield (
        f"Changed {counts[CHANGED]:,} of {counts[RECORDS]:,} records with {rules.total():,} edits "
        f"({by_rule}uncertain {counts[UNCERTAIN]:,})."
    )
    if counts[FINISHED]:
        yield f"{counts[FINISHED]:,} of {files:,} files were already finished."
    yield from describe_reading(counts, passed_files)
