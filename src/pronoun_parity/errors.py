"""The one error that users are meant to see."""

import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches

# Python, PyTorch, safetensors and SQLite each report these with an error of their own.
_NO_SPACE = re.compile(r"No space left|Disk quota exceeded|File too large|disk is full|disk I/O error")
_NO_MEMORY = re.compile(r"out of memory|(?:can't|cannot|unable to) allocate|bad_alloc", re.IGNORECASE)
MEMORY_REMEDY = (
    "To train in smaller steps, set `micro_batch_size=1`. To trade time for memory, set `gradient_checkpointing=True`. "
    "To measure in half the memory, set `dtype='bfloat16'`. To read fewer vectors, set `limit=100000`. "
    "A smaller model, or fewer jobs at once, needs less."
)
FULL_INSTALL = "run `pip install .` in a clone of pronoun-parity."
_ARGUMENT = re.compile(r"`([a-z_]+)(?:=([^`]+))?`")
_PASSWORD = re.compile(r"(://[^/\s:@]*:)\S+@|(://)[^/\s:@]+@")  # a name with no password is a token
_KEY_IN_QUERY = re.compile(r"([?&][\w.-]*(?:key|token|secret|password|sig|code|auth)[\w.-]*=)[^&\s'\"]+", re.IGNORECASE)


class ParityError(Exception):
    """A problem that the user can mend. The message names the cause and the next step.

    It names an argument as Python would, in backticks, and `reworded` fits that to the caller.
    """


def unknown(kind: str, name: object, known: Iterable[str], advice: str = "") -> ParityError:
    """Return the error for a name that is not among the known ones, which suggests the nearest of them."""
    choices = list(known)
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(str(name).lower(), by_lower, n=1)
    hint = f" Did you mean {by_lower[nearest[0]]!r}?" if nearest else ""
    return ParityError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}. {advice}".strip())


def require(condition: object, message: str) -> None:
    if not condition:
        raise ParityError(message)


def explain(error: BaseException) -> str | None:
    """Return the message for an error that a user can mend, or None for a fault of ours."""
    for cause in _causes(error):
        if _NO_SPACE.search(str(cause)):
            return (
                f"There is no room left on the disk ({first_line(cause)[:200]}). Free some space, or write to another "
                "disk, and run the same command again. What was finished is kept."
            )
        if isinstance(cause, MemoryError) or _NO_MEMORY.search(str(cause)):
            return f"Out of memory. {MEMORY_REMEDY} What was finished is kept."
    if isinstance(error, ModuleNotFoundError) and (error.name or "").partition(".")[0] == "pyarrow":
        return "Parquet and Arrow files need PyArrow: run `pip install pyarrow`."
    return str(error) if isinstance(error, ParityError | OSError) else None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield the error and its causes, except our own errors, which can quote a user's text."""
    while error:
        if not isinstance(error, ParityError):
            yield error
        error = error.__cause__ or error.__context__


def first_line(error: BaseException) -> str:
    """Return the first line of another library's error, or else its type's name, to quote in ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def reworded(message: str, spellings: Mapping[str, str]) -> str:
    """Return the message with each argument as the caller spells it: `name`, --flag or config.key.

    Advice about an argument that the caller does not have is dropped.
    """

    def spell(match: re.Match[str]) -> str:
        spelling, value = spellings.get(match[1], "`"), (match[2] or "").strip("'")
        if spelling.startswith("`"):
            return match[0]
        if spelling.startswith("-"):
            return spelling if value in ("", "True") else f"{spelling} {value}"
        return f"{spelling}={value.replace('True', 'true')}" if value else spelling

    first, *rest = re.split(r"(?<=\.)(?= [A-Z])", message)
    fitting = [one for one in rest if all(name in spellings for name, value in _ARGUMENT.findall(one) if value)]
    return _ARGUMENT.sub(spell, "".join([first, *fitting]))


def without_password(text: str) -> str:
    return _KEY_IN_QUERY.sub(r"\1***", _PASSWORD.sub(r"\1\2***@", text))
