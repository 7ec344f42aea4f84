"""`parity train-resolver`: the resolver's training as one MLflow run."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pronoun_parity.experiments.config import flatten
from pronoun_parity.experiments.tracking import Tracker
from pronoun_parity.from_config import build
from pronoun_parity.people.resolver.shape import Shape, find_encoder
from pronoun_parity.storage import atomic_folder, build_once, value_hash, write_manifest
from pronoun_parity.training.resolver.fit import FitSettings, fit


def train_network(config: dict[str, Any]) -> Path:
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
                    temporary / "weights.safetensors",
                    state,
                    run.log_metrics,
                )
                write_manifest(temporary, "network", **identity, run=run.id)
        state.unlink(missing_ok=True)

    return build_once(data / "resolver", identity, train)
