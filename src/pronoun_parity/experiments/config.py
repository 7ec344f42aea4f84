"""Hydra's configuration: where it is, and composing it from overrides."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from pronoun_parity.errors import ParityError, first_line, require, unknown, without_password
from pronoun_parity.evaluation.settings import split_list
from pronoun_parity.storage import shipped_file, value_hash
from pronoun_parity.urls import is_url, public_url, short_name

# The primary configs, by their names in conf/.
TRAIN, EMBED, RESOLVER = "config", "embed", "resolver"

_CLOSED_GROUPS = ("tokenizer", "regime", "trainer", "experiment")
_OPEN_GROUPS = ("model", "corpus", "benchmark", "split")
_GROUPS_WITH_OWN_KEYS = ("regime", "corpus")
_CHECKED_LATER = ("hydra", "regime.", "training.", "trainer.", "evaluation.", "resume.", "word2vec.", "tune.search")
_OPTIONAL = (
    "tokenizer._target_",
    "model.parameters",
    "corpus.tokens",
    "corpus.words",
    "corpus.web",
    "corpus.news",
    "corpus.wikipedia",
)
_EMBED_PARAMS = ("fraction", "word2vec", "debias")
_PAPER_BATCH = 256

# `${for_batch:RATE,WINDOWS}`: a rate that is meant for the paper's batch, by the square-root rule for Adam.
OmegaConf.register_new_resolver("for_batch", lambda rate, windows: rate * (windows / _PAPER_BATCH) ** 0.5, replace=True)


def project_file(name: str) -> Path:
    """Return the current folder's file if that is a project that has one, or else the file that we ship."""
    params = Path("params.yaml")
    is_project = params.is_file() and re.search(rb"(?m)^(?:\xef\xbb\xbf)?pronouns:", params.read_bytes())
    return Path(name).resolve() if is_project and Path(name).exists() else shipped_file(name)


def conf_folder(primary: str) -> Path:
    return project_file(f"conf/{primary}.yaml").parent


def register(overrides: Sequence[str], primary: str = TRAIN) -> list[str]:
    """Return the overrides as Hydra takes them.

    First give Hydra params.yaml, and an option for each model id, path or split that conf/ has none for.
    """
    store = ConfigStore.instance()
    with config_errors(primary):
        store.store(name="params", node=_params(primary), package="_global_")
    prepared = []
    for override in overrides:
        group, equals, values = override.partition("=")
        require(equals or group.startswith("~"), f"{override!r} is not a setting. Write KEY=VALUE, as in seed=1.")
        if group.lstrip("+") == "model.id" and is_url(values.strip("'\"")):
            group = "model"  # Hydra would write the URL, with any password, among its overrides
        if group in _CLOSED_GROUPS + _OPEN_GROUPS and override != "experiment=null" and not values.startswith("glob("):
            # Quoted, because Hydra takes no number as the name of an option.
            listed = [values[1:-1]] if re.fullmatch(r"'[^']*'|\"[^\"]*\"", values) else split_list(values) or [""]
            options = (_option(store, primary, group, value.strip("'\"")) for value in listed)
            values = ",".join(f"'{option}'" for option in options)
        elif group == "pronouns":
            values = values if values.startswith(("'", '"', "[")) else ",".join(f"'{v}'" for v in values.split(","))
        elif group.startswith("+") and not any(f"${{{group.lstrip('+')}" in other for other in overrides):
            _check_added(group.lstrip("+"), primary)
        prepared.append(f"{group}{equals}{values}")
    if any(override.startswith("hydra.searchpath") for override in overrides):
        return prepared
    # A project's conf/ need not have the options of a later release.
    return [*prepared, f"hydra.searchpath=['file://{shipped_file('conf')}']"]


def _check_added(key: str, primary: str) -> None:
    """Refuse a `+key` that nothing reads, which Hydra would add without complaint."""
    if key.startswith(_CHECKED_LATER) or key in (*_OPTIONAL, *_CLOSED_GROUPS, *_OPEN_GROUPS):
        return
    default = compose([], primary)
    if key not in flatten(as_plain(default)) and f"${{{key}" not in OmegaConf.to_yaml(default):
        raise _unknown_key(key, primary)


def keys_by_argument(primary: str) -> dict[str, str]:
    """Return the config key for each of the library's arguments."""
    with suppress(ParityError):
        keys = reversed(flatten(as_plain(compose([], primary))))
        found = {key.rpartition(".")[2]: key for key in keys if not key.startswith("pipeline")}
        return found | {"seed": "seed", "device": "trainer.accelerator"}
    return {}


def _params(primary: str) -> DictConfig:
    """Merge a project's params.yaml over ours, so that it need not have the keys of a later release."""
    params = OmegaConf.merge(*(OmegaConf.load(find("params.yaml")) for find in (shipped_file, project_file)))
    assert isinstance(params, DictConfig)
    own = [str(key) for key in params if key == "seed" or (key in _EMBED_PARAMS) == (primary == EMBED)]
    return OmegaConf.masked_copy(params, own)


def _options(primary: str, group: str) -> list[str]:
    folders = (conf_folder(primary), shipped_file("conf"))
    return sorted({path.stem for folder in folders for path in (folder / group).glob("[!_]*.yaml")})


def _option(store: ConfigStore, primary: str, group: str, value: str) -> str:
    known = _options(primary, group)
    if value in known:
        return value
    if group == "model" and is_url(value):
        return _server_option(store, value)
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


def _server_option(store: ConfigStore, url: str) -> str:
    """Register a server's URL as a model option, and return the option's name.

    Hydra writes configs to disk unresolved, so a URL with a secret goes by way of the environment.
    """
    name, mark = short_name(url), value_hash(public_url(url))[:6]
    if public_url(url) != url:
        os.environ[variable := f"PARITY_URL_{mark}"] = url
        url = f"${{oc.env:{variable}}}"
    option = f"{name.replace('.', '-')}-{mark}"
    store.store(group="model", name=option, node={"name": name, "id": url, "revision": None})
    return option


def compose(overrides: Sequence[str], primary: str = TRAIN) -> DictConfig:
    prepared = register(overrides, primary)
    with config_errors(primary), hydra.initialize_config_dir(str(conf_folder(primary)), version_base="1.3"):
        return hydra.compose(primary, prepared)


def as_plain(config: DictConfig) -> dict[str, Any]:
    plain = OmegaConf.to_container(config, resolve=True)
    assert isinstance(plain, dict)
    return {str(key): value for key, value in plain.items()}


def as_yaml(config: DictConfig) -> str:
    return without_password(OmegaConf.to_yaml(config, resolve=True))


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


@contextmanager
def config_errors(primary: str) -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        text = str(error)
        if "To sweep over it" in text:
            key = text.partition("'")[2].partition("=")[0]
            raise ParityError(
                f"{key} has a comma, and names no one file. To sweep "
                "over the values add -m; for one list, quote it: \"pronouns='xe,ey'\"."
            ) from error
        if mistyped := re.match(r"Could not override '([^']+)'", text):
            raise _unknown_key(mistyped[1], primary) from error
        if launcher := re.search(r"Could not find 'hydra/launcher/(joblib|submitit)", text):
            raise ParityError(f"That launcher is an extra: pip install 'pronoun-parity[{launcher[1]}]'.") from error
        cause = " ".join(text.split()) if isinstance(error, yaml.YAMLError) else first_line(error).rstrip(".")
        raise ParityError(f"Cannot read the settings: {cause}. They are listed in params.yaml and conf/.") from error


def _unknown_key(key: str, primary: str) -> ParityError:
    default = as_plain(compose([], primary))
    owners: dict[str, list[str]] = {name: [] for name in (*default, *flatten(default))}
    for group in default.keys() & _GROUPS_WITH_OWN_KEYS:
        for choice in (f"{group}={option}" for option in _options(primary, group)):
            for name in flatten(as_plain(compose([choice], primary))[group], f"{group}."):
                owners.setdefault(name, []).append(choice)
    if owners.get(key):
        return ParityError(f"{key} is a setting only of {', '.join(owners[key])}. Run the others without it.")
    keys = [name for name in owners if name != key and not name.startswith("pipeline")]
    by_leaf = {name.rpartition(".")[2]: name for name in reversed(keys)}
    leaves = get_close_matches(key.rpartition(".")[2], by_leaf, n=1, cutoff=0.8)
    nearest = get_close_matches(key, keys, n=1, cutoff=0.85) or [by_leaf[leaf] for leaf in leaves]
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return ParityError(f"Unknown setting {key!r}.{hint} --show-config lists the settings.")
