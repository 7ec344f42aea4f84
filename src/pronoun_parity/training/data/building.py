"""The examples of each source that `settings.SOURCES` describes."""

from collections.abc import Callable
from typing import Any

from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.data import passages, windows
from pronoun_parity.training.data.episodes import building as episodes

_BUILDERS: dict[str, Callable[[TrainingContext, str], Any]] = {
    "windows": windows.build,
    "passages": passages.build,
    "episodes": episodes.build,
}


def build_examples(context: TrainingContext, part: str) -> Any:
    return _BUILDERS[context.settings.data.examples](context, part)
