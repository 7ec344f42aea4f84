"""Measure and repair misgendering in language models.

The names below are the whole public API. They load on first use, so importing the package is instant.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pronoun_parity.api.adapting import adapt
    from pronoun_parity.api.auditing import audit
    from pronoun_parity.api.evaluating import evaluate
    from pronoun_parity.api.results import AdaptResult, AuditResult, EvaluationResult
    from pronoun_parity.checking.checker import Checker
    from pronoun_parity.errors import ParityError
    from pronoun_parity.guard.guard import Guard
    from pronoun_parity.models.scoring.scorer import Scorer
    from pronoun_parity.rewriting.rewriter import Rewriter

__all__ = [
    "AdaptResult",
    "AuditResult",
    "Checker",
    "EvaluationResult",
    "Guard",
    "ParityError",
    "Rewriter",
    "Scorer",
    "adapt",
    "audit",
    "evaluate",
]

_MODULES = {
    **dict.fromkeys(("AdaptResult", "AuditResult", "EvaluationResult"), "api.results"),
    "Checker": "checking.checker",
    "Guard": "guard.guard",
    "ParityError": "errors",
    "Rewriter": "rewriting.rewriter",
    "Scorer": "models.scoring.scorer",
    "adapt": "api.adapting",
    "audit": "api.auditing",
    "evaluate": "api.evaluating",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if _MODULES[name].startswith(("api", "models")) and not find_spec("lightning"):
        raise ImportError(f"{name} needs the full install: {import_module(f'{__name__}.errors').FULL_INSTALL}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
