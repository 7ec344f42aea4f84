from pronoun_parity.cli import options
from pronoun_parity.progress import note
from pronoun_parity.reporting.table import MISSING, Table


def tune(overrides: options.Overrides = None) -> None:
    """Search for settings with Optuna.

    Maximises the worst family's consistency under a perplexity limit, on the development half of builtin.
    The same command resumes its study.

    \b
    Example:
      parity tune model=pythia-70m tokenizer=ptp-b regime=rows tune.trials=10
    """
    from pronoun_parity.experiments import tuning
    from pronoun_parity.experiments.cell import Cell
    from pronoun_parity.experiments.config import as_plain, compose

    trials = tuning.tune(Cell(as_plain(compose(overrides or []))))
    rows = [
        [
            str(trial.number),
            "best" if trial.best else trial.state,
            MISSING if trial.worst_consistency is None else f"{trial.worst_consistency:.3f}",
            MISSING if trial.perplexity_rise is None else f"{trial.perplexity_rise:+.1%}",
            " ".join(f"{key}={value:.3g}" for key, value in trial.settings.items()),
        ]
        for trial in trials
    ]
    Table("Trials", ["trial", "state", "worst consistency", "perplexity", "settings"], rows).print()
    if not any(trial.best for trial in trials):
        note("No trial kept to the perplexity limit. Raise tune.trials or tune.perplexity_limit.")
