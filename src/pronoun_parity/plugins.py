"""Classes that a user's own conf/ names by `_target_`."""

import inspect
import pkgutil
import sys
from pathlib import Path
from typing import TypeVar

from pronoun_parity.errors import ParityError, first_line, require

Base = TypeVar("Base")

TARGET = "_target_"


def find_class(target: str, base: type[Base]) -> type[Base]:
    """Import a subclass of `base` by its dotted path. Its module may be installed, or in the current folder."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        found = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise ParityError(
            f"Cannot import the {TARGET} {target!r}: {first_line(error)}. Write MODULE.CLASS, for a module that is "
            "installed or in the current folder."
        ) from error
    is_subclass = isinstance(found, type) and issubclass(found, base)
    require(is_subclass, f"The {TARGET} {target!r} must be a subclass of {base.__module__}.{base.__name__}.")
    return found


def foreign_files(*classes: type) -> list[Path]:
    """Return the files that define these classes and their bases, where those are a user's own."""
    ours = tuple(f"{name}." for name in (__package__, "torch", "builtins"))
    bases = (base for one in classes for base in one.__mro__ if not f"{base.__module__}.".startswith(ours))
    return sorted({Path(inspect.getfile(base)) for base in bases})
