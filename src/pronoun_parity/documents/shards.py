"""An input with its output, and whether that output is already up to date."""

import json
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from pronoun_parity.storage import FORMAT_VERSION, file_hash, write_json

STATE_FOLDER = ".parity"


@dataclass(frozen=True, kw_only=True)
class Shard:
    """One input with its output. A path of None is standard input or output."""

    source: Path | None
    target: Path | None
    state: Path | None = None  # the record that lets a later run skip this shard
    format: str | None = None  # None: the content must tell
    is_beside_records: bool = False  # then --field is meant for those, if this has none
    is_followed: bool = False  # by another shard on standard output
    copy: Path | None = None  # of a pipe that must be read twice

    @property
    def is_in_place(self) -> bool:
        return self.source is not None and self.source == self.target

    @property
    def name(self) -> str:
        return str(self.source or "<stdin>")

    @property
    def stored_edits(self) -> Path | None:
        return self.state and self.state.with_suffix(".edits")

    def finished_counts(self, identity: dict[str, str], *, needs_edits: bool) -> Counter[str] | None:
        """Return the counts of an earlier run, if it had this input and these settings and its output is intact."""
        if not (self.state and self.target):
            return None
        try:
            record = json.loads(self.state.read_text(encoding="utf-8"))
            is_current = record["identity"] == identity and record["output"] == file_hash(self.target)
            has_edits = record["edits"] and self.stored_edits and self.stored_edits.exists()
        except (OSError, ValueError, KeyError):
            return None
        return Counter(record["counts"]) if is_current and (has_edits or not needs_edits) else None

    def mark_finished(self, identity: dict[str, str], counts: Counter[str], *, has_edits: bool) -> None:
        if self.state and self.target:
            record = {"identity": identity, "output": file_hash(self.target), "edits": has_edits, "counts": counts}
            write_json(self.state, {"format_version": FORMAT_VERSION, **record})


@contextmanager
def rereadable(shards: Sequence[Shard]) -> Iterator[list[Shard]]:
    """Yield the shards with standard input and other pipes copied to temporary files, to be read more than once."""
    with tempfile.TemporaryDirectory() as folder:
        result = list(shards)
        for index, shard in enumerate(shards):
            if not (shard.source and shard.source.is_file()):
                result[index] = replace(shard, copy=(copy := Path(folder, str(index))))
                with (
                    shard.source.open("rb") if shard.source else nullcontext(sys.stdin.buffer) as pipe,
                    copy.open("wb") as file,
                ):
                    shutil.copyfileobj(pipe, file)
        yield result
