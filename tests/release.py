"""Run by test_promises.py as a script, with a released commit's `src` first on the path."""

import inspect
import json
import os
import signal
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path


def commands():
    """Each command's flags, with what they take, and its arguments in order."""
    import typer.main

    from pronoun_parity.cli.app import app

    root = typer.main.get_command(app)
    return {
        name: {
            spelling if one.param_type_name == "option" else f"argument {place}": {
                "required": one.required,
                "values": 0 if getattr(one, "is_flag", False) else one.nargs,
                "repeats": one.multiple,
            }
            for place, one in enumerate(command.params)
            for spelling in one.opts
        }
        for name, command in {"": root, **root.commands}.items()
    }


def exports():
    """The parameters of each exported name, and of its public methods."""
    found = {}
    for module in map(import_module, ("pronoun_parity", "pronoun_parity.datatrove")):
        for name in module.__all__:
            exported = getattr(module, name)
            parts = vars(exported) if inspect.isclass(exported) else {"": exported}
            found[f"{module.__name__}.{name}"] = {}
            for part, function in parts.items():
                if inspect.isfunction(function) and (part == "__init__" or not part.startswith("_")):
                    found[f"{module.__name__}.{name}.{part}"] = {
                        one.name: [one.kind.name, None if one.default is one.empty else repr(one.default)]
                        for one in inspect.signature(function).parameters.values()
                    }
    return found


def config_keys(conf):
    """For each option of each group, an override for every key that it has."""
    from pronoun_parity.experiments.config import as_plain, compose, flatten

    choices = [("config", f"{path.parent.name}={path.stem}") for path in sorted(conf.glob("*/[!_]*.yaml"))]
    return [
        {"primary": primary, "choice": choice, "values": flatten(as_plain(compose([choice], primary)))}
        for primary, choice in [*choices, ("embed", "corpus=embedded"), ("embed", "corpus=mix")]
    ]


def parity(name, *arguments, status=0):
    from pronoun_parity.cli.app import main

    sys.argv = ["parity", *arguments]
    with Path(f"{name}.out").open("w", encoding="utf-8") as file, redirect_stdout(file):
        try:
            main()
        except SystemExit as stop:
            assert stop.code == status, arguments


def killed(arguments):
    """Runs a command in the folder `killed`, in a process that is killed as soon as it has saved its first update."""
    import mlflow  # noqa: F401 (imported once for all the forks)

    from pronoun_parity.training.state import SavedState

    if child := os.fork():
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL, arguments
        return
    save = SavedState._save

    def save_and_die(*values):
        save(*values)
        os.kill(os.getpid(), signal.SIGKILL)

    SavedState._is_due, SavedState._save = lambda _, __, module: module.update == 1, save_and_die
    try:
        os.chdir("killed")
        parity("killed", *arguments)
    finally:
        os._exit(1)


if __name__ == "__main__":
    import pronoun_parity

    root, plan, to_kill = Path(sys.argv[1]), *map(json.loads, sys.argv[2:])
    assert Path(pronoun_parity.__file__).is_relative_to(root)
    surface = {"commands": commands(), "exports": exports(), "config": config_keys(root / "conf")}
    Path("surface.json").write_text(json.dumps(surface))
    for name in to_kill:  # first, while there are no threads to fork
        killed(plan[name])
    for name, arguments in plan.items():
        parity(name, *arguments, status=2 if name == "rewrite" else 0)
