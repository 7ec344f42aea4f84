"""Measure and repair misgendering in language models.

The names below are the whole public API. They load on first use, so importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pronoun_parity.errors import ParityError
    from pronoun_parity.evaluation.scoring.scorer import Scorer
    from pronoun_parity.rewriting.rewriter import Rewriter

__all__ = ["ParityError", "Rewriter", "Scorer"]

_MODULES = {"ParityError": "errors", "Rewriter": "rewriting.rewriter", "Scorer": "evaluation.scoring.scorer"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
