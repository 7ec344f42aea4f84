"""Where the fixes made from a folder are listed, so that they can be undone without forethought."""

import time
from pathlib import Path

from platformdirs import user_state_path

from pronoun_parity.documents.edit_lists import Pass
from pronoun_parity.documents.undo import undo
from pronoun_parity.errors import require
from pronoun_parity.storage import value_hash

RUNS_KEPT = 50


def _folder() -> Path:
    """Outside the user's own folders, which may be a repository or get published."""
    return user_state_path("pronoun-parity") / "fixes" / value_hash(str(Path.cwd()))[:16]


def _lists() -> list[Path]:
    """The oldest first."""
    return sorted(path for path in _folder().glob("*.jsonl") if path.stat().st_size)


def new_list() -> Path:
    """A name for one run's edits. No file is made."""
    for old in _lists()[:-RUNS_KEPT]:
        old.unlink(missing_ok=True)
    return _folder() / f"{time.time_ns():020}.jsonl"


def undo_latest() -> list[Pass]:
    lists = _lists()
    require(lists, f"No --fix that ran in {Path.cwd()} is left to undo. Undo from the folder in which it ran.")
    undone = undo(lists[-1])
    lists[-1].unlink()
    return undone
