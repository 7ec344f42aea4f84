"""The command itself. Subcommands import what they need when they run, so that `--help` is instant."""

import io
import os
import sys
import traceback
import warnings
from importlib.util import find_spec
from typing import Annotated

import typer

from pronoun_parity.cli import (
    adapt,
    apply,
    audit,
    check,
    embed,
    episodes,
    evaluate,
    fetch,
    guard,
    harness,
    init,
    report,
    rewrite,
    stage,
    tokens,
    train,
    train_resolver,
    tune,
    ui,
)
from pronoun_parity.errors import FULL_INSTALL, explain, reworded, without_password
from pronoun_parity.machine import use_huge_pages
from pronoun_parity.version import VERSION

# 1 is a finding or a failed gate, and 2 a mistake that the user can mend.
OUR_FAULT = 3
_OF_THE_SMALL_INSTALL = ("check", "rewrite", "guard", "fetch")

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for tool in (check.check, rewrite.rewrite, guard.guard, evaluate.evaluate, adapt.adapt, apply.apply, tokens.tokens):
    app.command()(tool)
for other_tool in (audit.audit, episodes.episodes, fetch.fetch, harness.harness):
    app.command()(other_tool)
for experiment in (train.train, embed.embed, train_resolver.train_resolver, tune.tune, report.report, ui.ui, init.init):
    app.command()(experiment)
app.command(hidden=True)(stage.stage)


def _print_version(asked: bool) -> None:
    if asked:
        print(VERSION)
        raise typer.Exit


@app.callback()
def parity(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Find and mend misgendering in documents, chat logs and language models, and audit word vectors."""
    if context.invoked_subcommand not in _OF_THE_SMALL_INSTALL and not find_spec("lightning"):
        print(f"Error: `parity {context.invoked_subcommand}` needs the full install: {FULL_INSTALL}", file=sys.stderr)
        raise typer.Exit(2)


def _quieten_libraries() -> None:
    """Their warnings would bury our messages. PYTHONWARNINGS=default brings them back."""
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
        os.environ["PYTHONWARNINGS"] = "ignore"  # for the processes that we start
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")


def _spellings(command: str) -> dict[str, str]:
    """The flag or config key for each argument that this command has."""
    if command in ("train", "tune", "embed", "train-resolver", "stage"):
        from pronoun_parity.experiments.config import EMBED, RESOLVER, TRAIN, keys_by_argument

        return keys_by_argument({"embed": EMBED, "train-resolver": RESOLVER}.get(command, TRAIN))
    parameters = typer.main.get_command(app).commands[command].params  # type: ignore[attr-defined]
    return {one.name: one.opts[0] if one.opts[0].startswith("-") else one.opts[0].upper() for one in parameters}


def main() -> None:
    _quieten_libraries()
    use_huge_pages()
    if isinstance(sys.stdout, io.TextIOWrapper):  # JSON is UTF-8 in any locale, and tables have arrows
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="parity")
    except BrokenPipeError:  # as in `parity rewrite ... | head`
        os._exit(0)
    except Exception as error:
        if not (message := explain(error)):
            traceback.print_exc()
            sys.exit(OUR_FAULT)
        print(f"Error: {reworded(without_password(message), _spellings(sys.argv[1]))}", file=sys.stderr)
        sys.exit(2)
