"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class ParityError(Exception):
    """A problem that the user can mend. The message names the cause and the next step."""


def unknown(kind: str, name: object, known: Iterable[str], advice: str = "") -> ParityError:
    """The error for a name that is not among the known ones, with the nearest of them."""
    choices = list(known)
    nearest = get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return ParityError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}. {advice}".strip())


def require(condition: object, message: str) -> None:
    if not condition:
        raise ParityError(message)


def first_line(error: BaseException) -> str:
    """Enough of another library's error to quote in ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
