"""How files are read."""

from dataclasses import dataclass

from pronoun_parity.documents.kinds import FORMATS
from pronoun_parity.errors import unknown


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    fields: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()  # the turns of other speakers are only context
    format: str | None = None
    markup: str | None = None  # what the fields are written in
    encoding: str | None = None
    skip_bad_records: bool = False
    whole_text: bool = False  # for following a person: a plain-text file is one document, and not one on each line

    def __post_init__(self) -> None:
        if self.format and self.format not in FORMATS:
            raise unknown("format", self.format, FORMATS)
