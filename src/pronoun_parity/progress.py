"""Progress and notes, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_SECONDS_BETWEEN_LINES = 30
_SECONDS_OF_HISTORY = 600  # one update of a large model can take minutes


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts work done, shown as a bar in a terminal and an occasional line in a log.

    `total` may be a guess.
    """
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        console = Console(stderr=True)
        with Progress(
            console=console, transient=True, redirect_stdout=False, speed_estimate_period=_SECONDS_OF_HISTORY
        ) as bar:
            task = bar.add_task(escape(label), total=total)
            yield lambda amount: bar.advance(task, amount)
        return

    done = 0
    start = last_line = time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, last_line
        done += amount
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            if total and 0 < done < total:
                left = timedelta(seconds=round((last_line - start) * (total - done) / done))
                note(f"{label}: {done / total:.0%}, about {left} to go")
            else:
                note(f"{label}: nearly done" if total and done else f"{label}: {done:,}")

    yield advance
