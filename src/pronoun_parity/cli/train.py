from typing import Annotated

from typer import Option

from pronoun_parity.cli import options
from pronoun_parity.machine import torchrun
from pronoun_parity.progress import note
from pronoun_parity.reporting.table import Table, duration


def train(
    overrides: options.Overrides = None,
    multirun: options.Multirun = False,
    show_config: options.ShowConfig = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List the cells, with their costs, and stop.")] = False,
    rerun: Annotated[bool, Option("--rerun", help="Start every cell afresh, finished or not.")] = False,
) -> None:
    """Fine-tune and evaluate, tracked in MLflow.

    The same command again skips the finished cells, and resumes a killed one.

    \b
    Examples:
      parity train -m model=pythia-70m tokenizer=orig,ptp regime=full,lexical split=10
      parity train -m experiment=paper --dry-run
    """
    overrides = overrides or []
    if show_config:
        from pronoun_parity.experiments.config import as_yaml, compose

        print(as_yaml(compose(overrides)), end="")
    elif dry_run:
        _list_cells(overrides, multirun)
    elif rank := torchrun():
        from pronoun_parity.training.launching import follow, leading

        if rank.number:
            follow()
            return
        with leading():
            _run([*overrides, f"++trainer.devices={rank.devices}", f"++trainer.nodes={rank.nodes}"], multirun, rerun)
    else:
        _run(overrides, multirun, rerun)


def _run(overrides: list[str], multirun: bool, rerun: bool) -> None:
    from pronoun_parity.experiments.model_study import as_runs, study
    from pronoun_parity.experiments.sweep import raise_failures
    from pronoun_parity.reporting.page.seeds import sweep_summary
    from pronoun_parity.reporting.results import comparison

    outcomes = study(rerun=rerun).run(overrides, multirun=multirun)
    finished = [outcome for outcome in outcomes if "document" in outcome]
    repeats = len({outcome["name"] for outcome in finished}) < len(finished)
    documents = {f"{o['name']} {o['overrides']}" if repeats else o["name"]: o["document"] for o in finished}
    for table in (*comparison(documents), *sweep_summary(as_runs(finished))):
        table.print()
    for outcome in finished:
        is_beside = outcome["checkpoint"].startswith(outcome["folder"])
        note(f"{outcome['name']}: {outcome['folder']}" + ("" if is_beside else f", of {outcome['checkpoint']}"))
    raise_failures(outcomes)


def _list_cells(overrides: list[str], multirun: bool) -> None:
    from pronoun_parity.experiments.dry_run import PREPARING, Planned, plan

    steps, notes = plan(overrides, multirun=multirun)
    tokens, seconds, disk = (sum(getattr(step, key) for step in steps) for key in ("tokens", "seconds", "bytes"))
    total = Planned("total", tokens, seconds, disk, max(step.memory for step in steps))
    rows = [
        [
            one.name,
            f"{one.tokens:,}",
            duration(one.seconds),
            *(f"{n / 1e9:.1f} GB" for n in (one.bytes, one.memory)),
            one.hardware,
        ]
        for one in (*steps, total)
    ]
    cells = sum(not step.name.startswith(f"{PREPARING} ") for step in steps)
    Table(f"{cells} cell(s), estimated", ["cell", "training tokens", "time", "disk", "memory", ""], rows).print()
    note("\n".join(notes))
