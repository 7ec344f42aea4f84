from pathlib import Path
from typing import Annotated

from typer import Option

from pronoun_parity.cli import options
from pronoun_parity.progress import note


def train_resolver(
    overrides: options.Overrides = None,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER")] = Path("models/resolver"),
    show_config: options.ShowConfig = False,
) -> None:
    """Train the resolver that says whose a pronoun is, tracked in MLflow.

    Trained weights ship with the package, so this is only for changing them. A killed run goes on where it stopped.

    \b
    Example:
      parity train-resolver training.seed=1 -o models/resolver
    """
    from pronoun_parity.experiments.config import RESOLVER, as_plain, as_yaml, compose

    config = compose(overrides or [], RESOLVER)
    if show_config:
        print(as_yaml(config), end="")
        return

    from pronoun_parity.experiments.resolver import train_resolver

    train_resolver(as_plain(config), output)
    note(f"Wrote {output}. To use it in place of the weights that ship, set PARITY_RESOLVER={output}")
