"""Opens a resolver of format 1, which is one network that links pronouns and does nothing else."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from pronoun_parity.people.resolver.interface import NOTHING, Cue, Excerpt, Kind, Link, Resolver
from pronoun_parity.people.resolver.running import MakeEncoder, Runner, likely, softmax
from pronoun_parity.people.resolver.shape import Shape
from pronoun_parity.people.resolver.tokens import Tokens
from pronoun_parity.people.resolver.weights import KIND, Weights, read_weights
from pronoun_parity.storage import read_manifest

_THEY = ("they", "them", "their", "theirs", "themself", "themselves")


class FirstFormat:
    """Its network links the pronouns. The resolver that ships reads names and declarations, and is asked."""

    def __init__(self, encoder: Callable[[], Path], folder: Path, shipped: Resolver, make: MakeEncoder) -> None:
        self._shipped, self._runner = shipped, Runner(encoder, lambda: _read(folder), make)
        self.calibration, self.ask = shipped.calibration, shipped.ask

    def load(self) -> None:
        self._shipped.load()
        self._runner.load()

    def link(self, excerpts: Sequence[Excerpt]) -> list[dict[int, Link]]:
        return [
            links | self._of_pronouns(one, links)
            for one, links in zip(excerpts, self._shipped.link(excerpts), strict=True)
        ]

    def _of_pronouns(self, excerpt: Excerpt, links: dict[int, Link]) -> dict[int, Link]:
        hidden = {start for start, _, _ in excerpt.hidden}
        starts = [
            start
            for start, link in links.items()
            if sum(link.kinds[: Kind.NAME]) > 0.5
            and (start in hidden or excerpt.text[start : start + 12].lower().partition(" ")[0].strip(".,") in _THEY)
        ]

        def read(runner: Runner, tokens: Tokens, states: np.ndarray) -> dict[int, Link]:
            is_pronoun = np.isin(tokens.starts, starts) & tokens.is_target
            pronouns, words = np.flatnonzero(is_pronoun), np.flatnonzero(tokens.is_target & ~is_pronoun)[:-1]
            kinds, found = softmax(runner.linear("kinds", states[pronouns])), {}
            for index, token in enumerate(pronouns):
                earlier, source = np.array([0, *pronouns[:index]]), pronouns[index : index + 1]
                targets = likely(tokens.starts[words], runner.pointed("to_words", states, source, words)[0])
                chained = runner.pointed("to_pronouns", states, source, earlier)[0] * targets.pop(NOTHING, 0.0)
                own_kinds = (*kinds[index].tolist(), *[0.0] * (len(Kind) - Kind.NAME))
                found[int(tokens.starts[token])] = Link(own_kinds, targets | likely(tokens.starts[earlier], chained))
            return found

        return self._runner.run([excerpt], read)[0]


def _read(folder: Path) -> Weights:
    shape = read_manifest(folder, KIND)["shape"]
    weights = read_weights(folder / "weights.safetensors", Shape(**shape))
    weights.tensors["cues.weight"] = np.zeros((len(Cue), weights.tensors["kinds.weight"].shape[1]), dtype=np.float32)
    return weights
