"""Episodes in packs: rows of a prefix tree, in which what several questions share stands once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch

from pronoun_parity.models.scoring.prefix_tree import Request, pack_requests
from pronoun_parity.training.data.episodes.lessons import Lesson, Taught

_NO_LIMIT = 1 << 30


@dataclass(frozen=True)
class Tree:
    rows: torch.Tensor  # tokens, positions and ends
    nodes: list[list[int]]  # for each path, the node before each token but its first

    @classmethod
    def of(cls, paths: Sequence[Taught]) -> "Tree":
        (pack,) = pack_requests([Request(path.tokens, 1) for path in paths], _NO_LIMIT)
        nodes: list[list[int]] = [[] for _ in paths]
        for owner, node in zip(pack.owners, pack.nodes, strict=True):
            nodes[owner].append(node)
        return cls(torch.tensor([pack.tokens, pack.positions, pack.ends]), nodes)

    def __len__(self) -> int:
        return self.rows.shape[1]


class TeacherPack(NamedTuple):
    """Scripts with he and she for everyone. The base model reads it once, for all the casts that they get."""

    key: str
    rows: torch.Tensor


class TaughtNodes(NamedTuple):
    """The nodes at which the teacher teaches. Each tensor has an entry for each of them."""

    nodes: torch.Tensor
    teacher_nodes: torch.Tensor
    sets: torch.Tensor  # rows of the pack's `in_play`
    after_pronoun: torch.Tensor


class EpisodePack(NamedTuple):
    rows: torch.Tensor
    teacher: TeacherPack
    pronouns: torch.Tensor  # the first tokens of all pronouns that are known or in this pack
    taught: TaughtNodes
    in_play: torch.Tensor  # sets × pronouns; the first set is empty
    choices: torch.Tensor  # nodes
    right: torch.Tensor  # choices × pronouns
    is_unstated: torch.Tensor  # choices
    exact_nodes: torch.Tensor  # where the next token itself is the target
    exact_tokens: torch.Tensor

    @property
    def is_ordinary_text(self) -> torch.Tensor:
        """Whether no pronoun is in play, for each taught node."""
        return self.taught.sets == 0


class Reading(NamedTuple):
    """A path as the teacher reads it, and its nodes in the teacher's tree."""

    path: Taught
    nodes: list[int]


def episode_pack(
    paths: Sequence[Taught],
    readings: Sequence[Reading],
    teacher: TeacherPack,
    known: frozenset[int],
) -> EpisodePack:
    tree = Tree.of(paths)
    taught: dict[int, tuple[int, Lesson]] = {}
    choices: dict[tuple[int, int], Lesson] = {}
    exact = set()
    for path, nodes, (theirs, their_nodes) in zip(paths, tree.nodes, readings, strict=True):
        teacher_at = {lesson.place: node for node, lesson in zip(their_nodes, theirs.lessons[1:], strict=True)}
        for node, token, lesson in zip(nodes, path.tokens[1:], path.lessons[1:], strict=True):
            if lesson.place and lesson.place in teacher_at:
                taught[node] = (teacher_at[lesson.place], lesson)
            if lesson.right:
                choices[node, token] = lesson
            if lesson.is_exact:
                exact.add((node, token))
    sets = list(dict.fromkeys([frozenset(), *(lesson.in_play for _, lesson in taught.values())]))
    pronouns = sorted(known.union(*sets, *(one.right for one in choices.values())))

    def table(groups: Sequence[frozenset[int] | tuple[int, ...]]) -> torch.Tensor:
        marks = [[token in group for token in pronouns] for group in groups]
        return torch.tensor(marks, dtype=torch.bool).view(-1, len(pronouns))

    lessons = [(node, at, sets.index(one.in_play), one.after_pronoun) for node, (at, one) in taught.items()]
    nodes_taught, teacher_nodes, set_numbers, follows_pronoun = torch.tensor(lessons, dtype=torch.long).view(-1, 4).T
    exact_nodes, exact_tokens = torch.tensor(sorted(exact), dtype=torch.long).view(-1, 2).T
    return EpisodePack(
        rows=tree.rows,
        teacher=teacher,
        pronouns=torch.tensor(pronouns),
        taught=TaughtNodes(nodes_taught, teacher_nodes, set_numbers, follows_pronoun.bool()),
        in_play=table(sets),
        choices=torch.tensor([node for node, _ in choices], dtype=torch.long),
        right=table([lesson.right for lesson in choices.values()]),
        is_unstated=torch.tensor([lesson.is_unstated for lesson in choices.values()], dtype=torch.bool),
        exact_nodes=exact_nodes,
        exact_tokens=exact_tokens,
    )


class EpisodeBatch(NamedTuple):
    """A batch of packs, with the share of a whole update that one choice and one taught node each have."""

    packs: list[EpisodePack]
    choice_weight: float
    taught_weight: float
    progress: float  # the share of the run that is over


class EpisodePacks:
    def __init__(self, packs: Sequence[EpisodePack]) -> None:
        self.packs, self.lengths = packs, torch.tensor([pack.rows.shape[1] for pack in packs])
        # Means, so that a pronoun counts the same in a pack that has few.
        self._choices = max(1, sum(len(pack.choices) for pack in packs)) / len(packs)
        self._taught = max(1, sum(len(pack.taught.nodes) for pack in packs)) / len(packs)

    def __len__(self) -> int:
        return len(self.packs)

    def updates(self, count: int, size: int, seed: int) -> torch.Tensor:
        """Return a row of pack indices for each update, in the given order, which has the drills first."""
        return (torch.arange(count * size) % len(self)).view(count, size)

    def text(self, example: int) -> torch.Tensor:
        return self.packs[example].rows[0]

    def batch(self, update: torch.Tensor, rows: torch.Tensor, counts: bool) -> EpisodeBatch:
        share = counts / len(update)
        packs, progress = [self.packs[n] for n in update[rows].tolist()], int(update.max()) / len(self)
        return EpisodeBatch(packs, share / self._choices, share / self._taught, progress)
