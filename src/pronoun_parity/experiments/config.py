"""Hydra's configuration: where it is, and composing it from overrides."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from pronoun_parity.errors import ParityError, first_line, require, unknown
from pronoun_parity.storage import value_hash

_PACKAGE = Path(__file__).parents[1]
_CLOSED_GROUPS = ("tokenizer", "regime", "trainer", "experiment")
_OPEN_GROUPS = ("model", "corpus", "benchmark", "split")


def project_file(name: str) -> Path:
    """From the current folder if it is a project, else from the checkout, else the copy in the wheel."""
    roots = (Path.cwd(), _PACKAGE.parents[1], _PACKAGE / "_project")
    return next(root / name for root in roots if _is_project(root) and (root / name).exists())


def _is_project(folder: Path) -> bool:
    params = folder / "params.yaml"
    return params.is_file() and bool(re.search(r"^pronouns:", params.read_text(encoding="utf-8"), re.MULTILINE))


def register(overrides: Sequence[str]) -> list[str]:
    """Gives Hydra params.yaml, and an option for each model id, path or split that conf/ has none for."""
    store = ConfigStore.instance()
    with config_errors():
        store.store(name="params", node=OmegaConf.load(project_file("params.yaml")), package="_global_")
    prepared = []
    for override in overrides:
        group, equals, values = override.partition("=")
        require(equals or group.startswith("~"), f"{override!r} is not a setting. Write KEY=VALUE, as in regime=rows.")
        if group in _CLOSED_GROUPS + _OPEN_GROUPS and override != "experiment=null" and not values.startswith("glob("):
            # Quoted, because Hydra takes no number as the name of an option.
            options = (_option(store, group, value.strip("'\"")) for value in values.split(","))
            values = ",".join(f"'{option}'" for option in options)
        elif group == "pronouns":
            values = values if values.startswith(("'", '"', "[")) else ",".join(f"'{v}'" for v in values.split(","))
        prepared.append(f"{group}{equals}{values}")
    return prepared


def _option(store: ConfigStore, group: str, value: str) -> str:
    known = sorted(path.stem for path in (project_file("conf") / group).glob("[!_]*.yaml"))
    if value in known:
        return value
    is_mistyped_size = group == "model" and value.startswith("pythia") and not Path(value).exists()
    if group in _CLOSED_GROUPS or is_mistyped_size or (group == "split" and not value.isdigit()):
        raise unknown(group, value, known)
    name = Path(value).name or value
    node = {
        "model": {"name": name, "id": value, "revision": None},
        "corpus": {"name": name, "source": value, "field": "text"},
        "benchmark": {"name": name, "sources": value.replace("+", ",")},
        "split": {"percent": int(value) if value.isdigit() else None},
    }[group]
    option = f"{re.sub(r'[^A-Za-z0-9]+', '-', name)}-{value_hash(value)[:6]}".lstrip("-")
    store.store(group=group, name=option, node=node)
    return option


def compose(overrides: Sequence[str]) -> DictConfig:
    prepared = register(overrides)
    with config_errors(), hydra.initialize_config_dir(str(project_file("conf")), version_base="1.3"):
        return hydra.compose("config", prepared)


def as_plain(config: DictConfig) -> dict[str, Any]:
    plain = OmegaConf.to_container(config, resolve=True)
    assert isinstance(plain, dict)
    return {str(key): value for key, value in plain.items()}


def as_yaml(config: DictConfig) -> str:
    return OmegaConf.to_yaml(config, resolve=True)


@contextmanager
def config_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        text = str(error)
        if "To sweep over it" in text:
            raise ParityError(
                f"{first_line(error)}. To sweep over the values add -m; for one list, quote it: \"pronouns='xe,ey'\"."
            ) from error
        cause = " ".join(text.split()) if isinstance(error, yaml.YAMLError) else first_line(error).rstrip(".")
        raise ParityError(f"Cannot read the settings: {cause}. They are listed in params.yaml and conf/.") from error
