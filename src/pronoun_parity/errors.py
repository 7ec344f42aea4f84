"""The one error that users are meant to see."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

# Python, PyTorch, safetensors and SQLite each report these with an error of their own.
_NO_SPACE = re.compile(r"No space left|Disk quota exceeded|File too large|disk is full|disk I/O error")
_NO_MEMORY = re.compile(r"out of memory|(?:can't|cannot|unable to) allocate|bad_alloc", re.IGNORECASE)
MEMORY_REMEDY = (
    "To train, lower regime.micro_batch_size or set trainer.gradient_checkpointing=true, for the failed cells alone. "
    "To evaluate, pass --dtype bfloat16. To audit, pass --limit. Or use a smaller model, or fewer jobs at once."
)


class ParityError(Exception):
    """A problem that the user can mend. The message names the cause and the next step."""


def unknown(kind: str, name: object, known: Iterable[str], advice: str = "") -> ParityError:
    """The error for a name that is not among the known ones, with the nearest of them."""
    choices = list(known)
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(str(name).lower(), by_lower, n=1)
    hint = f" Did you mean {by_lower[nearest[0]]!r}?" if nearest else ""
    return ParityError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}. {advice}".strip())


def require(condition: object, message: str) -> None:
    if not condition:
        raise ParityError(message)


def explain(error: BaseException) -> str | None:
    """The message for an error that a user can mend, or None for a fault of ours."""
    for cause in _causes(error):
        if _NO_SPACE.search(str(cause)):
            return (
                f"There is no room left on the disk ({first_line(cause)[:200]}). Free some space, or write to another "
                "disk, and run the same command again. What was finished is kept."
            )
        if isinstance(cause, MemoryError) or _NO_MEMORY.search(str(cause)):
            return f"Out of memory. {MEMORY_REMEDY} What was finished is kept."
    return str(error) if isinstance(error, ParityError | OSError) else None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """Ours are left out: they can quote a user's text."""
    while error:
        if not isinstance(error, ParityError):
            yield error
        error = error.__cause__ or error.__context__


def first_line(error: BaseException) -> str:
    """Enough of another library's error to quote in ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
