"""What training took, and what the cheaper regimes save."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from pronoun_parity.reporting.page import paper
from pronoun_parity.reporting.page.blocks import Block
from pronoun_parity.reporting.page.runs import ModelRun
from pronoun_parity.reporting.table import UNPUBLISHED, Table, estimate, number
from pronoun_parity.stats import mean_interval


def costs(runs: Sequence[ModelRun]) -> Iterator[Block]:
    groups: dict[tuple[str, str], dict[str, list[ModelRun]]] = defaultdict(lambda: defaultdict(list))
    # A cell that was scored in two ways has two runs, which repeat one training's figures.
    trainings = {(run.axes, run.parameters.get("seed"), run.metrics.get("runtime_seconds")): run for run in runs}
    for run in trainings.values():
        if run.metrics.get("tokens"):
            ranks = int(run.parameters.get("trainer.devices", 1)) * int(run.parameters.get("trainer.nodes", 1))
            machine = f"{ranks} × {'GPU' if run.metrics['gpu_hours'] else 'CPU'}"
            groups[run.axes[0], machine][run.axes[3]].append(run)
    if not groups:
        return
    times, savings = [], []
    for (model, machine), by_regime in groups.items():
        hours, saved = paper.COSTS.get(model, (None, None))
        for regime, own in sorted(by_regime.items()):
            measured = [
                _mean(own, "runtime_seconds", 1),
                _mean(own, "gpu_hours", 3),
                _mean(own, "tokens_per_second", 0),
            ]
            times.append([model, machine, regime, str(len(own)), *measured, _or_absent(regime == "full" and hours)])
            if regime != "full" and "full" in by_regime:
                shares = [_saving(own, by_regime["full"], per_token=per_token) for per_token in (False, True)]
                savings.append([model, machine, regime, *shares, _or_absent(regime == "lexical" and saved)])
    header = ["model", "devices", "regime", "runs", "seconds", "GPU-hours", "tokens a second", "paper: hours"]
    yield Table("Runtime and GPU-hours (the paper's Table 3)", header, times)
    header = ["model", "devices", "regime", "share of time saved", "the same, for a token", "paper"]
    if savings:
        yield Table("Saving against full fine-tuning (the paper's Table 4)", header, savings)
    yield (
        "Intervals are across runs, so one run has none, and a saving takes the mean of the full runs as given. "
        "Runs with other budgets compare only for a token, and runs on other or busy machines not at all."
    )


def _mean(runs: Sequence[ModelRun], metric: str, digits: int) -> str:
    return estimate(mean_interval([run.metrics[metric] for run in runs]), digits=digits)


def _saving(runs: Sequence[ModelRun], full: Sequence[ModelRun], *, per_token: bool) -> str:
    def cost(run: ModelRun) -> float:
        return run.metrics["runtime_seconds"] / (run.metrics["tokens"] if per_token else 1)

    return estimate(mean_interval([1 - cost(run) / fmean(map(cost, full)) for run in runs]))


def _or_absent(published: float | None) -> str:
    return number(published or None, UNPUBLISHED, style="g")
