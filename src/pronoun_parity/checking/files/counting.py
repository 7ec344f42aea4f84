"""Counts a corpus's pronouns by their spellings, with neither the resolver nor the parser."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from pronoun_parity.checking.exemptions import is_mentioned
from pronoun_parity.checking.files.settings import CheckSettings
from pronoun_parity.documents.batches import Batch
from pronoun_parity.documents.parts import Document, documents_of
from pronoun_parity.documents.running import run_shards
from pronoun_parity.documents.shards import Shard
from pronoun_parity.people.files import read_people
from pronoun_parity.pronouns import FAMILIES, Case, Family, distinct
from pronoun_parity.text.grammar.protected import Protected
from pronoun_parity.text.grammar.scanning import scan
from pronoun_parity.text.grammar.spellings import scan_families
from pronoun_parity.text.markup.reading import read_prose

_Counts = tuple[Counter[tuple[str | None, str]], Counter[str | None]]

PAIR = "he or she"
# The table's other families are ordinary words too (it, e, co, vi), and count only where a listed person uses them.
_ALWAYS_COUNTED = tuple(FAMILIES[name] for name in ("they", "xe", "xe-xyr", "ze", "ze-hir", "ey", "fae", "thon", "ae"))


@dataclass
class Statistics:
    """A role is None in a text that is no chat."""

    pronouns: Counter[tuple[str, str | None, str]] = field(default_factory=Counter)  # by file, role and family
    words: Counter[tuple[str, str | None]] = field(default_factory=Counter)  # by file and role
    reading: Counter[str] = field(default_factory=Counter)


def count_pronouns(shards: Sequence[Shard], settings: CheckSettings, *, workers: int = 1) -> Statistics:
    files = dict.fromkeys(file for shard in shards for file in settings.people_files_for(shard))
    people = [*settings.people, *(person for file in files for person in read_people(file))]
    listed = (family for person in people if person.pronouns for family in person.pronouns.accepted)
    others = tuple(family for family in distinct([*_ALWAYS_COUNTED, *listed]) if family.name not in ("he", "she"))
    options = replace(settings.reading, whole_text=False)
    statistics, count = Statistics(), partial(_count, others)

    def add(shard: Shard, results: Iterator[tuple[Batch, _Counts]]) -> None:
        for batch, (pronouns, words) in results:
            statistics.pronouns.update({(shard.name, *key): count for key, count in pronouns.items()})
            statistics.words.update({(shard.name, role): count for role, count in words.items()})
            statistics.reading += batch.counts

    run_shards(shards, options, lambda shard: count, add, send=documents_of, workers=workers)
    return statistics


def _count(others: tuple[Family, ...], documents: list[Document]) -> _Counts:
    pronouns, words = Counter[tuple[str | None, str]](), Counter[str | None]()
    for document in documents:
        for part in document.parts:
            if not part.is_context:
                prose, _ = read_prose(part.text, document.markup)
                words[part.role] += len(prose.split())
                pronouns.update((part.role, family) for family in _families_used(prose, others))
    return pronouns, words


def _families_used(prose: str, others: tuple[Family, ...]) -> Iterator[str]:
    """One for each pronoun, named by its first form, so that the spellings of xe are one."""
    found = {one.start: one for one in (*scan_families(prose, others), *scan(prose, join_and=False))}
    spelled = {prose[one.start : one.end].lower() for one in found.values()}
    protected = Protected(prose) if found else None
    for one in found.values():
        if not protected or protected.covers(one.start, one.end) or is_mentioned(prose, one.start, one.end):
            continue
        # With no other form of ey beside it, "em" is slang or a unit.
        if prose[one.start : one.end].lower() != "em" or spelled & {"ey", "eir", "eirs", "emself"}:
            yield PAIR if len(one.families) > 1 else one.families[0][Case.NOMINATIVE]
