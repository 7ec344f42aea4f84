"""Where the edits made in place from a folder are listed, so that they can be undone without forethought."""

import time
from pathlib import Path

from platformdirs import user_state_path

from pronoun_parity.documents.edit_lists import Pass
from pronoun_parity.documents.undo import NotRestored, undo
from pronoun_parity.errors import ParityError, require
from pronoun_parity.storage import value_hash

RUNS_KEPT = 50


class History:
    """The runs of one command in the current folder."""

    def __init__(self, command: str) -> None:
        self._command = command
        # Outside the user's own folders, which may be a repository or get published.
        state = user_state_path("pronoun-parity") / {"check": "fixes", "rewrite": "rewrites"}[command]
        self._folder = state / value_hash(str(Path.cwd()))[:16]

    def _lists(self) -> list[Path]:
        """Return the paths of the lists that hold edits, the oldest first."""
        return sorted(path for path in self._folder.glob("*.jsonl") if path.stat().st_size)

    def new_list(self) -> Path:
        """Return a name for one run's edits. No file is made."""
        # The lists hold what was replaced, which can be a former name.
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        self._folder.parent.chmod(0o700)
        for old in self._lists()[:-RUNS_KEPT]:
            old.unlink(missing_ok=True)
        return self._folder / f"{time.time_ns():020}.jsonl"

    def undo_latest(self) -> list[Pass]:
        """Take back the last run. One that cannot be taken back is set aside, so that those before it can."""
        lists, flag = self._lists(), "--fix" if self._command == "check" else "--in-place"
        require(lists, f"No {flag} that ran in {Path.cwd()} is left to undo. Undo from the folder in which it ran.")
        try:
            undone = undo(lists[-1])
        except NotRestored as error:
            aside = lists[-1].rename(lists[-1].with_suffix(".left"))
            raise ParityError(
                f"{str(error).replace(str(lists[-1]), str(aside))} The next --undo takes back the run before this one. "
                f"To try this one again: parity {self._command} --undo --edits {aside}"
            ) from error
        lists[-1].unlink()
        return undone
