"""The guard's modes and limits."""

from collections.abc import Iterable
from enum import StrEnum

from pronoun_parity.errors import require, unknown

DEFAULT_MODE = "repair"
TIMEOUT = 5.0  # seconds
MAX_HISTORY = 100_000  # characters
MAX_BODY = 32  # megabytes
PEOPLE_HEADER = "X-Parity-People"
RESULT_HEADER = "X-Parity-Guard"


class Mode(StrEnum):
    REMIND = "remind"
    REPAIR = "repair"
    RETRY = "retry"
    BLOCK = "block"
    REPORT = "report"


def parse_modes(names: str | Iterable[str]) -> frozenset[Mode]:
    listed = names if isinstance(names, str) else ",".join(names)
    wanted = [name.strip().lower() for name in listed.split(",") if name.strip()]
    require(wanted, f"No mode was given. Choose from: {', '.join(Mode)}.")
    for name in wanted:
        if name not in list(Mode):
            raise unknown("mode", name, map(str, Mode))
    return frozenset(map(Mode, wanted))
