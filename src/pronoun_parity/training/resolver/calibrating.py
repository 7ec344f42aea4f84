"""After training: the ranges that 8 bits need, and the weighing that makes the confidences true."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from pronoun_parity.people.resolver.cast import Cast
from pronoun_parity.people.resolver.encoders import Encode
from pronoun_parity.people.resolver.links import Linker
from pronoun_parity.people.resolver.script import Script
from pronoun_parity.people.resolver.settings import Weighing
from pronoun_parity.people.resolver.shape import Shape, load_tokenizer
from pronoun_parity.people.resolver.tokens import Tokens, tokenize
from pronoun_parity.people.resolver.weighing import weigh
from pronoun_parity.people.resolver.weights import RANGES
from pronoun_parity.progress import progress
from pronoun_parity.pronouns import THEY
from pronoun_parity.training.resolver import parts
from pronoun_parity.training.resolver.trials import Trial, gap_trials, subjects

_RANGE_TEXTS, _RANGE_TOKENS = 8, 200
_FACTOR = 1.6  # by which each setting is tried higher and lower
# The trials cannot show these: how much is planted in them is our choice, and none of their other people uses they.
_NOT_FITTED = ("misgendering", "stated", "they")
_LIMITS = {"chain": 0.9, "consistency": 4.0}
_LEAST_GAIN = 0.0005
_LEAST_CHANCE = 0.002  # labels have mistakes too


def input_ranges(encoder: Path, shape: Shape, trained: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    import torch

    from pronoun_parity.people.resolver.network import Network

    network, tokenizer = Network(encoder, shape).eval(), load_tokenizer(encoder)
    network.load_state_dict({name: torch.from_numpy(one) for name, one in trained.items()}, strict=False)
    ranges: dict[str, np.ndarray] = {}

    def record(name: str, _layer: Any, inputs: Any) -> None:
        ranges[name] = np.maximum(ranges.get(name, 0), inputs[0][0].abs().amax(dim=0).numpy()).astype(np.float16)

    for name, layer in network.encoder.named_modules():
        if name.endswith(("query", "dense")):
            layer.register_forward_pre_hook(partial(record, RANGES + name))
    written = parts.written("dev")
    with torch.inference_mode():
        for labelled in written[:: max(1, len(written) // _RANGE_TEXTS)]:
            ids = torch.tensor([tokenize(tokenizer, labelled.text, {}).window(0, _RANGE_TOKENS, tokenizer).ids])
            network.states(ids, ids)
    return ranges


def development_trials(sources: Sequence[str]) -> list[Trial]:
    """Each main person as written, as someone who uses they, and misgendered, mostly with their pronouns given."""
    trials = gap_trials(parts.gap_items("dev")) if "gap" in sources else []
    for name in {"litbank", "gum", "written"}.intersection(sources):
        for number, subject in enumerate(subjects(parts.SOURCES[name]("dev"), fewest_pronouns=2)):
            trials += (subject.trial(is_declared=number % 2 > 0), subject.trial(is_declared=number % 4 > 0, planting=0))
            trials.append(subject.trial(THEY, is_declared=name == "written", planting=0 if name == "written" else None))
    return sorted(trials, key=lambda trial: trial.labelled.name)


def remembering(encode: Encode) -> Encode:
    """Texts that differ only in their singular pronouns are the same to the encoder."""
    by_ids = cache(lambda ids, partners: encode(Tokens(list(ids), list(partners), [], [])))
    return lambda tokens: by_ids(tuple(tokens.ids), tuple(tokens.partners))


def loss_function(linker: Linker, trials: Sequence[Trial]) -> Callable[[Weighing], float]:
    """The mean log loss of the answers. The encoder runs once, now."""
    linker, linked = replace(linker, encode=remembering(linker.encode)), []
    with progress("Reading the development texts", len(trials)) as advance:
        for trial in trials:
            script = Script([trial.passage])
            cast = Cast(script, trial.known)
            linked.append((trial, script, cast, linker.link(script, cast.is_name, [trial.family])))
            advance(1)

    def loss(weighing: Weighing) -> float:
        losses = []
        for trial, script, cast, links in linked:
            answers = weigh(script, cast, links, trial.known, weighing)
            for (start, _), mark in trial.pronouns.items():
                right = sum(chance for one, chance in answers[start].items() if trial.is_right(one, mark))
                losses.append((-math.log(max(right, _LEAST_CHANCE)), mark.weight))
        return float(np.average([value for value, _ in losses], weights=[weight for _, weight in losses]))

    return loss


def fit_weighing(loss: Callable[[Weighing], float]) -> tuple[Weighing, float]:
    """One setting at a time, for as long as the loss falls. Each try is a pass over all of the trials."""
    best, known_loss = Weighing(), cache(loss)
    names = [name for name in asdict(best) if name not in _NOT_FITTED]
    with progress("Fitting the weighing", len(names)) as advance:
        for name in names:
            step = _FACTOR**0.25 if name == "sharpness" else _FACTOR
            for factor in (step, 1 / step):
                while known_loss(tried := _scaled(best, name, factor)) < known_loss(best) - _LEAST_GAIN:
                    best = tried
            advance(1)
    return best, known_loss(best)


def _scaled(weighing: Weighing, name: str, factor: float) -> Weighing:
    value = float(f"{getattr(weighing, name) * factor:.3g}")
    return replace(weighing, **{name: min(value, _LIMITS.get(name, math.inf))})
