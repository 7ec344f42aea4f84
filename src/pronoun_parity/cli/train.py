from typing import Annotated

from typer import Option

from pronoun_parity.cli import options
from pronoun_parity.errors import ParityError
from pronoun_parity.progress import note


def train(
    overrides: options.Overrides = None,
    multirun: Annotated[bool, Option("--multirun", "-m", help="Sweep over comma-separated values.")] = False,
    show_config: Annotated[bool, Option("--show-config", help="Print the settings and stop.")] = False,
) -> None:
    """Fine-tune and evaluate, tracked in MLflow.

    \b
    Example:
      parity train -m model=pythia-70m tokenizer=orig,ptp regime=full,lexical split=10
    """
    from pronoun_parity.experiments.config import as_yaml, compose

    if show_config:
        print(as_yaml(compose(overrides or [])), end="")
        return

    from pronoun_parity.experiments import sweep
    from pronoun_parity.reporting.results import comparison

    outcomes = sweep.run(overrides or [], multirun=multirun)
    finished = [outcome for outcome in outcomes if "document" in outcome]
    repeats = len({outcome["name"] for outcome in finished}) < len(finished)
    documents = {f"{o['name']} {o['overrides']}" if repeats else o["name"]: o["document"] for o in finished}
    for table in comparison(documents):
        table.print()
    for outcome in finished:
        note(f"{outcome['name']}: {outcome['folder']}")
    if failures := [f"{outcome['name']}: {outcome['error']}" for outcome in outcomes if "error" in outcome]:
        raise ParityError("\n".join([f"{len(failures)} of {len(outcomes)} cells failed.", *failures]))
