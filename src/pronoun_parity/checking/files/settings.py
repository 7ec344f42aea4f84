"""What a check of files was asked to do."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from pronoun_parity.checking.checker import Checker
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.shards import Shard
from pronoun_parity.errors import require
from pronoun_parity.people.files import find_people_file, gather_people
from pronoun_parity.people.former_names import FormerNames, former_names_of
from pronoun_parity.people.person import Person


@dataclass(frozen=True, kw_only=True)
class CheckSettings:
    reading: ReadOptions
    people: tuple[Person, ...] = ()  # those of --person
    people_files: tuple[Path, ...] = ()
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    min_confidence: float = 0.5
    encoder: Path | None = None

    def __post_init__(self) -> None:
        # The encoder is loaded at the first pronoun in question, which may come late in a run.
        require(not self.encoder or self.encoder.is_dir(), f"--encoder needs a folder, and {self.encoder} is none.")

    def people_files_for(self, shard: Shard) -> tuple[Path, ...]:
        """Those that were named, or the nearest above the file, or else the nearest above the current folder."""
        if self.people_files:
            return self.people_files
        found = (shard.source and find_people_file(shard.source.parent)) or find_people_file(Path.cwd())
        return (found,) if found else ()

    def former_names(self, shards: Iterable[Shard]) -> list[FormerNames]:
        """Return the former names of everyone who is listed for any of the shards."""
        listed = (gather_people(files) for files in dict.fromkeys(map(self.people_files_for, shards)))
        return [former_names_of(person) for person in dict.fromkeys(chain(self.people, *listed)) if person.former_names]

    def checker(self, people_files: tuple[Path, ...]) -> Checker:
        return Checker(
            [*gather_people(people_files), *self.people],
            select=self.select,
            ignore=self.ignore,
            min_confidence=self.min_confidence,
            roles=self.reading.roles,
            encoder=self.encoder,
        )
