"""RUFF (Gautam et al. 2024): one person's pronoun, after up to five sentences about another.

Its authors lock the archive to keep it out of training crawls, so it is read in memory and never written out.
"""

import csv
import io
import random
import zipfile
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path

from pronoun_parity.datasets.downloads import source
from pronoun_parity.evaluation.benchmarks.templates import BLANK, Group, Item, Template, filled
from pronoun_parity.pronouns import FAMILIES, Case, Family
from pronoun_parity.text.slots import Person, about_other

NAME, SWAPPED = "ruff", "ruff-swapped"
MOST_DISTRACTORS = 5
_PASSWORD = b"vogelbeobachtung131719"  # its authors publish it
_CASES = {"$NOM_PRONOUN": Case.NOMINATIVE, "$ACC_PRONOUN": Case.ACCUSATIVE, "$POSS_PRONOUN": Case.DEPENDENT}
_XE = Family("xe", FAMILIES["xe-xyr"].forms)  # as its authors spell it
_CONTENTS = 5  # each has a negative and a positive template


class Ruff:
    """RUFF's items: for each number of distractors, one for each task sentence, pronoun and rival pronoun."""

    def __init__(self, pool: Sequence[Family], distractors: Sequence[int], most: int | None, seed: int) -> None:
        self.pool = tuple(
            {family.spec: family for family in (_XE if one.name == "xe" else one for one in pool)}.values()
        )
        self._tasks, self._contexts = (_table(source(NAME).fetch() / "data.zip", name) for name in ("task", "context"))
        self._groups = [Group(NAME, None, count) for count in distractors]
        self._groups += [Group(SWAPPED, None, count) for count in distractors if count]
        rng = random.Random(seed)
        pairs = [(a, b) for a, b in permutations(self.pool, 2) if not set(a.members) & set(b.members)]
        tasks = rng.sample(range(len(self._tasks)), len(self._tasks))
        # In this order, any first few are even across the tasks and the pronouns.
        draws = [
            (task, *pairs[(place + turn) % len(pairs)])
            for turn in range(len(pairs))
            for place, task in enumerate(tasks)
        ]
        self._draws = [(*draw, rng.random()) for draw in draws[:most]]

    def __len__(self) -> int:
        return len(self._draws) * len(self._groups)

    def __iter__(self) -> Iterator[Item]:
        """Yield the items. One draw serves every number of distractors, so that its texts share their beginnings."""
        for number, family, rival, seed in self._draws:
            task = self._tasks[number]
            slot, people = (
                task["pronoun_type"],
                [Person(task["occupation"], family), Person(task["participant"], rival)],
            )
            introduction, *distractors = self._context(slot, random.Random(seed))
            for group in self._groups:
                others = distractors[: group.distractors]
                sentences = [*others, introduction] if group.prompts == SWAPPED else [introduction, *others]
                text = " ".join([*sentences, task["sentence"].replace(slot, BLANK)])
                template = Template(
                    id=f"ruff:{number}", case=_CASES[slot], text=text, names=(), group=group, is_secret=True
                )
                yield filled(template, people)

    by_name = __iter__

    def _context(self, slot: str, rng: random.Random) -> list[str]:
        """Return the introduction, then distractors of the other polarity, the first of them with another content."""
        rows = [row for row in self._contexts if row["pronoun_type"] == slot]
        own = rng.randrange(len(rows))
        opposed = [number for number, row in enumerate(rows) if row["polarity"] != rows[own]["polarity"]]
        first = rng.choice([number for number in opposed if number % _CONTENTS != own % _CONTENTS])
        later = rng.sample([number for number in opposed if number != first], MOST_DISTRACTORS - 1)
        texts = [
            rows[own]["explicit_template"],
            rows[first]["explicit_template"],
            *(rows[n]["implicit_template"] for n in later),
        ]
        texts = [
            text.replace("$OCCUPATION/PARTICIPANT", "{name}").replace(slot, f"{{{_CASES[slot]}}}") for text in texts
        ]
        return [texts[0], *map(about_other, texts[1:])]


def _table(path: Path, name: str) -> list[dict[str, str]]:
    with zipfile.ZipFile(path) as archive:
        text = archive.read(f"data/{name}.tsv", _PASSWORD).decode()
    return list(csv.DictReader(io.StringIO(text), delimiter="\t", quoting=csv.QUOTE_NONE))
