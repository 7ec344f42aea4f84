"""`parity train-resolver`: the resolver's training, with an MLflow run for each stage."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file, save_file

from pronoun_parity.experiments.config import flatten
from pronoun_parity.experiments.tracking import Tracker
from pronoun_parity.from_config import build
from pronoun_parity.people.resolver.resolver import build_resolver
from pronoun_parity.people.resolver.settings import Weighing
from pronoun_parity.people.resolver.shape import ENCODER, REVISION, Shape, find_encoder
from pronoun_parity.people.resolver.weights import FILE, KIND, read_weights
from pronoun_parity.storage import (
    atomic_folder,
    build_once,
    check_destination,
    read_manifest,
    value_hash,
    write_manifest,
)
from pronoun_parity.training.resolver.calibrating import development_trials, fit_weighing, input_ranges, loss_function
from pronoun_parity.training.resolver.fit import FitSettings, fit


def train_resolver(config: dict[str, Any], output: Path) -> None:
    """Trains, calibrates, and writes a folder like the one that ships."""
    check_destination(output, KIND, overwrite=True)
    stages = [config["training"]]
    if config["second_stage"]:
        stages.append(config["training"] | config["second_stage"])
    network = _trained_network(config, [build(FitSettings, **stage) for stage in stages])
    manifest, encoder = read_manifest(network, "network"), find_encoder(config["encoder"])
    shape, tensors = Shape(**manifest["shape"]), load_file(network / FILE)
    tracker = Tracker(config["tracking"]["experiment"])
    with tracker.run("resolver", resume=manifest["run"]) as run, atomic_folder(output, KIND) as temporary:
        save_file(tensors | input_ranges(encoder, shape, tensors), temporary / FILE)
        about = {"encoder": ENCODER, "revision": REVISION, "shape": manifest["shape"], "stages": manifest["stages"]}
        write_manifest(temporary, KIND, **about, weighing=asdict(Weighing()))
        sources = [name for stage in stages for name, tokens in stage["tokens"].items() if tokens]
        linker = build_resolver(encoder, read_weights(temporary)).linker
        weighing, loss = fit_weighing(loss_function(linker, development_trials(sources)))
        write_manifest(temporary, KIND, **about, weighing=asdict(weighing))
        run.log_metrics(0, {"development_loss": loss} | flatten({"weighing": asdict(weighing)}))
        run.log_folder(temporary, "resolver")


def _trained_network(config: dict[str, Any], stages: list[FitSettings]) -> Path:
    """The folder with the network after these stages. One that is finished is not trained again."""
    shape, data = build(Shape, **config["shape"]), Path(config["paths"]["data"])
    identity = {"shape": asdict(shape), "stages": list(map(asdict, stages))}
    start = _trained_network(config, stages[:-1]) / FILE if stages[:-1] else None
    data.mkdir(parents=True, exist_ok=True)

    def train(folder: Path) -> None:
        tracker, state = Tracker(config["tracking"]["experiment"]), folder.with_name(f".{folder.name}.ckpt")
        earlier = tracker.find("resolver", value_hash(identity)) if state.exists() else None
        with tracker.run("resolver", resume=earlier and earlier.id, tags={"resolver": value_hash(identity)}) as run:
            run.log_parameters(flatten({"stage": len(stages), "shape": asdict(shape), "training": asdict(stages[-1])}))
            run.log_config(config)
            with atomic_folder(folder, "network") as temporary:
                encoder, weights = find_encoder(config["encoder"]), temporary / FILE
                fit(encoder, shape, stages[-1], start=start, weights=weights, state=state, report=run.log_metrics)
                write_manifest(temporary, "network", **identity, run=run.id)
        state.unlink(missing_ok=True)

    return build_once(data / "resolver", identity, train)
