"""Ways to tokenise pronouns. Each has `conf/tokenizer/NAME.yaml`, and here `NAME.py` with its `VARIANT`."""

import pkgutil
from importlib import import_module

from pronoun_parity.errors import unknown
from pronoun_parity.plugins import find_class
from pronoun_parity.tokenization.variants._base import TokenizerVariant

__all__ = ["TokenizerVariant", "names", "variant"]


def names() -> list[str]:
    modules = (module.name for module in pkgutil.iter_modules(__path__))
    return [name.replace("_", "-") for name in modules if not name.startswith("_")]


def variant(name: str) -> TokenizerVariant:
    """Return one of our variants by its name, or a user's own by the dotted path of its class."""
    if "." in name:
        return find_class(name, TokenizerVariant)()
    if name not in names():
        raise unknown("tokenizer", name, names())
    return import_module(f"{__name__}.{name.replace('-', '_')}").VARIANT()
