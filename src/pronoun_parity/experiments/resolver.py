"""`parity train-resolver`: trains the resolver's two networks and calibrates them, with an MLflow run for each step."""

import shutil
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from pronoun_parity.experiments.config import flatten
from pronoun_parity.experiments.tracking import Tracker
from pronoun_parity.from_config import build
from pronoun_parity.people.resolver.calibration import UNFITTED
from pronoun_parity.people.resolver.resolver import build_resolver
from pronoun_parity.people.resolver.shape import ASKER, ENCODER, NETWORKS, REVISION, Shape, find_encoder
from pronoun_parity.people.resolver.weights import KIND, weights_file
from pronoun_parity.storage import (
    RESOLVER_VERSION,
    atomic_folder,
    build_once,
    check_destination,
    value_hash,
    write_manifest,
)
from pronoun_parity.training.resolver.calibrating import calibrate
from pronoun_parity.training.resolver.fit import Corpus, FitSettings, fit
from pronoun_parity.training.resolver.parts import Part, read_corpus


def train_resolver(config: dict[str, Any], output: Path) -> None:
    """Train, calibrate, and write a folder like the one that ships."""
    check_destination(output, KIND, overwrite=True)
    shapes = {name: build(Shape, **config["shape"] | config[name]["shape"]) for name in NETWORKS}
    settings = {name: _settings(config["training"], config[name]["share_of_tokens"]) for name in NETWORKS}
    sources = [name for name, tokens in config["training"]["tokens"].items() if tokens]
    corpus, encoder = cache(lambda part: read_corpus(sources, part)), find_encoder(config["encoder"])
    trained = {name: _trained(config, name, shapes[name], settings[name], corpus) for name in NETWORKS}
    about = {"format_version": RESOLVER_VERSION, "encoder": ENCODER, "revision": REVISION}
    about |= {"shapes": {name: asdict(one) for name, one in shapes.items()}}
    about |= {"training": {name: asdict(one) for name, one in settings.items()}}
    with Tracker(config["tracking"]["experiment"]).run("calibration") as run, atomic_folder(output, KIND) as temporary:
        for name, path in trained.items():
            shutil.copyfile(path, weights_file(temporary, name))
        write_manifest(temporary, KIND, **about, calibration=asdict(UNFITTED))
        found = calibrate(build_resolver(lambda: encoder, temporary), corpus("dev"), **config["calibration"])
        write_manifest(temporary, KIND, **about, calibration=asdict(found.calibration), calibrated_on=found.counts)
        run.log_metrics(0, found.counts | {"applied_from": found.calibration.applied_from})
        run.log_folder(temporary, "resolver")


def _settings(training: dict[str, Any], shares: dict[str, float]) -> FitSettings:
    tokens = {name: round(count * shares.get(name, 1)) for name, count in training["tokens"].items()}
    return build(FitSettings, **training | {"tokens": tokens})


def _trained(
    config: dict[str, Any], name: str, shape: Shape, settings: FitSettings, corpus: Callable[[Part], Corpus]
) -> Path:
    """Return the file with a network's weights. One that is finished is not trained again."""
    identity, data = (
        {"network": name, "shape": asdict(shape), "training": asdict(settings)},
        Path(config["paths"]["data"]),
    )
    corpora = corpus("train"), corpus("dev")
    texts = value_hash([text.text for own in corpora[0].values() for text in own])
    key = value_hash([identity, texts, config["encoder"]])
    data.mkdir(parents=True, exist_ok=True)

    def train(folder: Path) -> None:
        tracker, state = Tracker(config["tracking"]["experiment"]), folder.with_name(f".{folder.name}.ckpt")
        with tracker.run(name, ("resolver", key), resumes=lambda _: state.exists()) as run:
            run.log_parameters(flatten(identity))
            run.log_config(config)
            with atomic_folder(folder, "network") as temporary:
                places = {"weights": weights_file(temporary, name), "state": state}
                fit(
                    find_encoder(config["encoder"]),
                    shape,
                    settings,
                    corpora,
                    asks=name == ASKER,
                    report=run.log_metrics,
                    **places,
                )
                write_manifest(temporary, "network", **identity, run=run.id)
        state.unlink(missing_ok=True)

    return weights_file(build_once(data / name, key, train), name)
