"""Ways to train. To add one, write `NAME.py` here with a subclass of `Regime`, and `conf/regime/NAME.yaml`."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pronoun_parity.errors import unknown
from pronoun_parity.storage import shipped_file

if TYPE_CHECKING:
    from pronoun_parity.training.regimes._base import Regime


def names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]


def find(name: str) -> "type[Regime]":
    if name not in names():
        raise unknown("regime", name, names())
    return import_module(f"{__name__}.{name}").REGIME


def recipe(name: str) -> dict[str, Any]:
    """The shipped YAML of a regime that `adapt` runs, as flat settings."""
    import yaml

    config = yaml.safe_load(shipped_file(f"conf/regime/{name}.yaml").read_text(encoding="utf-8"))
    return {"regime": config["regime"].pop("name"), "max_tokens": config["max_tokens"], **config["regime"]}
