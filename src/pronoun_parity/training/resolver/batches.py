"""Batches of windows, drawn afresh for every update. An update's batch depends only on the seed and its number."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch

from pronoun_parity.people.outline import ROOM
from pronoun_parity.training.resolver.examples import Example, examples_of
from pronoun_parity.training.resolver.labelled import Labelled
from pronoun_parity.training.resolver.planting import Planter, joined, turn_labels
from pronoun_parity.training.resolver.renaming import NameStock

_PADDING = 1
_JOINED, _AS_A_TURN, _IN_LOWER_CASE = 0.08, 0.4, 0.02
_SHORT = 300  # characters


class Group(NamedTuple):
    """Examples as padded tensors. The last five have an entry for each link."""

    ids: torch.Tensor
    partners: torch.Tensor
    cues: torch.Tensor
    mask: torch.Tensor
    is_target: torch.Tensor
    kinds: torch.Tensor
    kind_weights: torch.Tensor
    own: torch.Tensor
    own_weights: torch.Tensor
    rows: torch.Tensor
    tokens: torch.Tensor
    right: torch.Tensor
    best: torch.Tensor
    link_weights: torch.Tensor


@dataclass
class Batches(torch.utils.data.Dataset):
    """`shares` says how many of the tokens come from each source of the `corpus`."""

    corpus: Mapping[str, list[Labelled]]
    shares: Mapping[str, float]
    tokenizer: Any
    batch_tokens: int
    updates: int
    seed: int
    asks: bool
    padding: int  # the most tokens that a group may waste

    def __post_init__(self) -> None:
        self._stock = NameStock.of(text for texts in self.corpus.values() for text in texts)
        # A long text gives only a part of itself each time.
        self._weights = {
            name: np.cumsum([1 + len(one.text) // ROOM for one in texts]) for name, texts in self.corpus.items()
        }
        lengths = {name: np.mean([min(len(one.text), ROOM) + 30 for one in own]) for name, own in self.corpus.items()}
        self._rates = {name: share / lengths[name] for name, share in self.shares.items() if self.corpus[name]}

    def __len__(self) -> int:
        return self.updates

    def __getitem__(self, update: int) -> list[Group]:
        chance, examples = random.Random(f"{self.seed}:{update}"), list[Example]()
        while sum(len(example.tokens.ids) for example in examples) < self.batch_tokens:
            source = chance.choices(list(self._rates), list(self._rates.values()))[0]
            variant = Planter(self._text(source, chance), self._stock, chance).variant()
            labelled = variant.labelled
            if chance.random() < _IN_LOWER_CASE and labelled.text.isascii() and not turn_labels(labelled.text):
                variant = replace(variant, labelled=replace(labelled, text=labelled.text.lower()))
            examples += examples_of(variant, self.tokenizer, chance, asks=self.asks)
        groups: list[list[Example]] = [[]]
        for example in sorted(examples, key=lambda example: len(example.tokens.ids)):
            if sum(len(example.tokens.ids) - len(other.tokens.ids) for other in groups[-1]) > self.padding:
                groups.append([])
            groups[-1].append(example)
        return list(map(_group, groups))

    def _text(self, source: str, chance: random.Random) -> Labelled:
        def draw() -> Labelled:
            return chance.choices(self.corpus[source], cum_weights=self._weights[source])[0]  # type: ignore[arg-type]

        text = draw()
        if turn_labels(text.text) or not text.has_all_pronouns:
            return text
        if len(text.text) < _SHORT:
            return _as_a_turn(text) if chance.random() < _AS_A_TURN else text
        others = [one for one in (draw(), draw(), draw()) if not turn_labels(one.text)]
        return joined([text, *others], chance) if others and chance.random() < _JOINED else text


def _as_a_turn(labelled: Labelled, label: str = "User: ") -> Labelled:
    shift = len(label)
    marks = [replace(mark, start=mark.start + shift, end=mark.end + shift) for mark in labelled.marks]
    return replace(
        labelled, text=label + labelled.text, marks=marks, mentions=[one.moved(shift) for one in labelled.mentions]
    )


def _group(examples: list[Example]) -> Group:
    length = len(examples[-1].tokens.ids)

    def padded(rows: list[np.ndarray], filler: int = 0) -> torch.Tensor:
        table = np.full((len(rows), length, *rows[0].shape[1:]), filler, dtype=rows[0].dtype)
        for padded_row, row in zip(table, rows, strict=True):
            padded_row[: len(row)] = row
        return torch.from_numpy(table)

    links = [(row, *link) for row, example in enumerate(examples) for link in example.links]
    right, best = np.zeros((2, len(links), length), dtype=bool)
    for index, (_, _, right_tokens, best_tokens, _) in enumerate(links):
        right[index, right_tokens] = best[index, best_tokens] = True
    tokens = [example.tokens for example in examples]
    return Group(
        padded([one.ids for one in tokens], _PADDING),
        padded([one.partners for one in tokens], _PADDING),
        padded([one.cues for one in tokens]),
        padded([np.ones_like(one.ids) for one in tokens]),
        padded([one.is_target for one in tokens]),
        padded([one.kinds for one in examples]),
        padded([one.kind_weights for one in examples]),
        padded([one.own for one in examples]),
        padded([one.own_weights for one in examples]),
        torch.tensor([link[0] for link in links], dtype=torch.long),
        torch.tensor([link[1] for link in links], dtype=torch.long),
        torch.from_numpy(right),
        torch.from_numpy(best),
        torch.tensor([link[-1] for link in links]),
    )
