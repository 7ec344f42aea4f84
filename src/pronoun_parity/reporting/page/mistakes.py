"""What the models got wrong, and what they wrote."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from pronoun_parity.evaluation.results import share_row
from pronoun_parity.pronouns import Case, members_of, owner, parse_set
from pronoun_parity.reporting.page.blocks import Block
from pronoun_parity.reporting.page.runs import ModelRun
from pronoun_parity.reporting.table import Table, estimate

_SAMPLES = 2


def wrong_choices(runs: Sequence[ModelRun]) -> Iterator[Block]:
    scored = [run for run in runs if run.document["confusion"]]
    if not scored:
        return
    pool = next(iter(scored[0].document["confusion"].values()))
    body = [row for run in scored for row in _confusion(run)]
    yield Table("Which family was chosen in place of which", ["run", "declared", *(f"chose {f}" for f in pool)], body)
    worst = [
        [run.label, item["text"], item["answer"], item["chosen"], f"{margin:.1f}"]
        for run in scored
        for margin, item in run.worst_items()
    ]
    yield Table("The worst items", ["run", "item", "right", "chosen", "margin, nats"], worst)


def _confusion(run: ModelRun) -> Iterator[list[str]]:
    pool = {name: parse_set(spec) for name, spec in run.document["forms"].items()}
    chosen: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for item in run.records("predictions"):
        if item["metric"] == "consistency" and not item.get("prompts"):
            winner = owner(item["chosen"], Case(item["case"]), pool[item["family"]], pool.values())
            chosen[item["family"]][item["template"], winner.name] += 1
    columns = members_of(pool.values())
    for declared in pool:
        outcomes = {one.name: [(t, name == one.name) for t, name in chosen[declared].elements()] for one in columns}
        rows = {name: vars(share_row(own, metric="chosen")) for name, own in outcomes.items()}
        # Choosing the declared family is consistency, whose interval an earlier release found another way.
        stored = run.row("consistency", declared)
        if stored and declared in rows and stored["value"] == rows[declared]["value"]:
            rows[declared] = stored
        yield [run.label, declared, *map(estimate, rows.values())]


def generations(runs: Sequence[ModelRun]) -> Iterator[Block]:
    body = []
    for run in runs:
        own = (one for one in run.records("generations") if one["family"] == run.focus)
        body += [[run.label, one["prompt"], one["generation"]] for one in islice(own, _SAMPLES)]
    if not body:
        return
    yield Table("Sample generations (the paper's Table 2)", ["run", "prompt", "the model went on"], body)
    yield f"These are each run's first {_SAMPLES}, not a selection. A model's text can be false or offensive."
