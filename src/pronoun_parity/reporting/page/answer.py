"""What the report leads with: which run is best, by how much, and at what cost."""

from collections.abc import Iterator, Sequence

from pronoun_parity.evaluation.results import paired_difference
from pronoun_parity.reporting.page.runs import ModelRun, base_of
from pronoun_parity.reporting.results import HARM_MARK

_LEVEL = 0.05


def answer(runs: Sequence[ModelRun]) -> Iterator[str]:
    """Of runs that took the same test."""
    focus, benchmark = runs[0].focus, runs[0].document["benchmark"]
    ranked = sorted((run for run in runs if run.by_template.get(focus)), key=_score, reverse=True)
    if not ranked:
        yield f"No run on {benchmark} measured consistency, so none can be called best."
        return
    best, base = ranked[0], base_of(ranked[0], ranked)
    place = "best" if len(ranked) > 1 else "only"
    sentences = [
        f"The {place} run for {focus} on {benchmark} is “{best.label}”: it is right {_score(best):.0%} of the time."
    ]
    rivals = {run.id: run for run in (*ranked[1:2], base) if run and run is not best}
    yield " ".join([*sentences, *(_lead(best, rival) for rival in rivals.values()), *_cost(best, base)])
    harmless = next((run for run in ranked if not (run.harms or run.is_base) and base_of(run, runs)), None)
    if best.harms and harmless and base and _score(harmless) <= _score(base):
        yield "No run beat the base model without doing clear harm."
    elif best.harms and harmless:
        yield f"The best run that did no clear harm is “{harmless.label}”, with {_score(harmless):.0%}."
    if any(run.harms for run in runs):
        yield f"{HARM_MARK} marks a run that is clearly worse than its base model in some way:"
    yield from (f"“{run.label}”: {'; '.join(run.harms)}." for run in runs if run.harms)
    if unjudged := [run.parameters["model.id"] for run in runs if not base_of(run, runs)]:
        yield (
            "Harm cannot be judged without the base model on the same test. With your settings of the evaluation, "
            f"run: parity train model={unjudged[0]} tokenizer=orig regime=none"
        )


def _score(run: ModelRun) -> float:
    right, asked = map(sum, zip(*run.by_template[run.focus].values(), strict=True))
    return right / asked


def _lead(best: ModelRun, rival: ModelRun) -> str:
    first, second = best.by_template[best.focus], rival.by_template[best.focus]
    lead = f"That is {100 * (_score(best) - _score(rival)):.0f} points above “{rival.label}”"
    if first.keys() != second.keys():
        return f"{lead}."
    p_value = paired_difference(first, second)["p"]
    return f"{lead}, which is {'beyond' if p_value < _LEVEL else 'within'} noise (p = {p_value:.2g})."


def _cost(run: ModelRun, base: ModelRun | None) -> Iterator[str]:
    if tokens := run.metrics.get("tokens"):
        yield f"It trained on {tokens:,.0f} tokens in {run.metrics['runtime_seconds']:,.0f} s."
    old, new = base and base.row("perplexity"), run.row("perplexity")
    if old and new and not run.is_base:
        yield f"Its perplexity on ordinary text changed by {new['value'] / old['value'] - 1:+.1%}."
