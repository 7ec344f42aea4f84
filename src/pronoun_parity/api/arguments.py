"""What the API's functions share."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from os import PathLike, fspath
from typing import ParamSpec, TypeVar

from pronoun_parity.errors import ParityError, reworded

Place = str | PathLike[str]
Listed = Place | Iterable[Place]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def as_list(values: Listed) -> list[str]:
    return [fspath(values)] if isinstance(values, str | PathLike) else [fspath(value) for value in values]


def joined(values: Listed) -> str:
    """Return the values joined by commas, as a command takes them."""
    return ",".join(as_list(values))


def naming_arguments(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Wrap a function so that its errors advise only arguments that it has."""
    spellings = {name: f"`{name}`" for name in inspect.signature(function).parameters}

    @wraps(function)
    def call(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **named)
        except ParityError as error:
            error.args = (reworded(str(error), spellings),)
            raise

    return call
