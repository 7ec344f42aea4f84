"""`parity train-resolver`: the resolver's training as one MLflow run."""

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
    network = _trained_network(config)
    manifest, encoder = read_manifest(network, "network"), find_encoder(config["encoder"])
    shape, tensors = Shape(**manifest["shape"]), load_file(network / FILE)
    tracker = Tracker(config["tracking"]["experiment"])
    with tracker.run("resolver", resume=manifest["run"]) as run, atomic_folder(output, KIND) as temporary:
        save_file(tensors | input_ranges(encoder, shape, tensors), temporary / FILE)
        about = {"encoder": ENCODER, "revision": REVISION, "shape": manifest["shape"], "training": manifest["training"]}
        write_manifest(temporary, KIND, **about, weighing=asdict(Weighing()))
        sources = [name for name, tokens in manifest["training"]["tokens"].items() if tokens]
        linker = build_resolver(encoder, read_weights(temporary)).linker
        weighing, loss = fit_weighing(loss_function(linker, development_trials(sources)))
        write_manifest(temporary, KIND, **about, weighing=asdict(weighing))
        run.log_metrics(0, {"development_loss": loss} | flatten({"weighing": asdict(weighing)}))
        run.log_folder(temporary, "resolver")


def _trained_network(config: dict[str, Any]) -> Path:
    """The folder with the trained network. One that is finished is not trained again."""
    shape, settings = build(Shape, **config["shape"]), build(FitSettings, **config["training"])
    identity = {"shape": asdict(shape), "training": asdict(settings)}
    data = Path(config["paths"]["data"])
    data.mkdir(parents=True, exist_ok=True)

    def train(folder: Path) -> None:
        tracker, state = Tracker(config["tracking"]["experiment"]), folder.with_name(f".{folder.name}.ckpt")
        earlier = tracker.find("resolver", value_hash(identity)) if state.exists() else None
        with tracker.run("resolver", resume=earlier and earlier.id, tags={"resolver": value_hash(identity)}) as run:
            run.log_parameters(flatten(identity))
            run.log_config(config)
            with atomic_folder(folder, "network") as temporary:
                fit(
                    find_encoder(config["encoder"]),
                    shape,
                    settings,
                    temporary / FILE,
                    state,
                    run.log_metrics,
                )
                write_manifest(temporary, "network", **identity, run=run.id)
        state.unlink(missing_ok=True)

    return build_once(data / "resolver", identity, train)
