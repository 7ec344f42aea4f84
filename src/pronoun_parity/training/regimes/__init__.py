"""Ways to train. Each has `conf/regime/NAME.yaml`, and here `NAME.py` or `NAME/regime.py` with its `REGIME`."""

import pkgutil
from importlib import import_module
from typing import Any

from pronoun_parity.errors import unknown
from pronoun_parity.plugins import TARGET, find_class
from pronoun_parity.storage import shipped_file
from pronoun_parity.training.regimes._base import Regime
from pronoun_parity.training.settings import TrainingSettings

__all__ = ["Regime", "recipe", "settings_for"]

_OF_THE_PAPER = {"full": "paper.full", "lexical": "paper.lexical"}


def settings_for(regime: str, **values: Any) -> TrainingSettings:
    """Build a regime's settings from the flat values of a config or manifest, ignoring other regimes' options."""
    modules = _modules()
    if values.get(TARGET):
        regime_class = find_class(values[TARGET], Regime)
    elif regime in modules:
        regime_class = import_module(f"{__name__}.{modules[regime]}").REGIME
    else:
        raise unknown("regime", regime, sorted(modules), f"A regime of your own needs a {TARGET}.")
    relevant = {key: value for key, value in values.items() if key == regime or key not in modules}
    return TrainingSettings.of(regime_class, regime=regime, **relevant)


def recipe(name: str) -> dict[str, Any]:
    """Return the shipped YAML of a regime that `adapt` runs, as flat settings."""
    import yaml

    config = yaml.safe_load(shipped_file(f"conf/regime/{name}.yaml").read_text(encoding="utf-8"))
    return {"regime": config["regime"].pop("name"), "max_tokens": config["max_tokens"], **config["regime"]}


def _modules() -> dict[str, str]:
    return _OF_THE_PAPER | {
        module.name: f"{module.name}.regime" if module.ispkg else module.name
        for module in pkgutil.iter_modules(__path__)
        if not module.name.startswith("_") and module.name != "paper"
    }
