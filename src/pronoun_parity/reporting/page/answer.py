"""Which of one model's methods is best, by how much, and at what cost."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from pronoun_parity.reporting.page.methods import Method, methods_of, ranked
from pronoun_parity.reporting.page.runs import ModelRun, base_of
from pronoun_parity.reporting.results import HARM_MARK
from pronoun_parity.reporting.table import p_value
from pronoun_parity.stats import LEVEL


def answer(runs: Sequence[ModelRun]) -> Iterator[str]:
    """Yield paragraphs on which method is best, among runs of one model that took the same test."""
    focus, benchmark, methods = runs[0].focus, runs[0].document["benchmark"], ranked(methods_of(runs))
    if not methods:
        yield f"No run on {benchmark} measured consistency, so none can be called best."
        return
    best, noun = methods[0], "method" if any(len(method.runs) > 1 for method in methods) else "run"
    base = best.base_among(methods)
    rivals = [method for method in methods[1:] if method is methods[1] or method is base]
    place = "best" if len(methods) > 1 else "only"
    headline = f"The {place} {noun} for {focus} on {benchmark} is “{best.label}”: it is right {_how_often(best)}."
    leads = (_lead(best, rival) for rival in rivals)
    yield " ".join([headline, *leads, *_one_seed(best, rivals), *_cost(best, base)])
    harmless = next((m for m in methods if not (m.did_harm or m.first.is_base) and base_of(m.first, runs)), None)
    if best.did_harm and harmless and base and _score(harmless) <= _score(base):
        yield f"No {noun} beat the base model without doing clear harm."
    elif best.did_harm and harmless:
        yield f"The best {noun} that did no clear harm is “{harmless.label}”, with {_score(harmless):.0%}."
    if any(run.harms for run in runs):
        seeds = ", and a method that has such a seed" if noun == "method" else ""
        yield f"{HARM_MARK} marks a run that is clearly worse than its base model in some way{seeds}:"
    yield from (f"“{run.label}”: {'; '.join(run.harms)}." for run in runs if run.harms)
    if unjudged := [run.parameters["model.id"] for run in runs if not base_of(run, runs)]:
        yield (
            "Harm cannot be judged without the base model on the same test. With your settings of the evaluation, "
            f"run: parity train model={unjudged[0]} tokenizer=orig regime=none"
        )


def _score(method: Method, which: str = "value") -> float:
    share = method.share(method.first.focus)
    assert share
    return share[which]


def _how_often(method: Method) -> str:
    spread = f", in the mean of {len(method.runs)} seeds ({_score(method, 'lowest'):.0%} to "
    spread += f"{_score(method, 'highest'):.0%})"
    return f"{_score(method):.0%} of the time{spread if len(method.runs) > 1 else ''}"


def _lead(best: Method, rival: Method) -> str:
    if _score(best) == _score(rival):
        return f"That is a tie with “{rival.label}”."
    lead = f"That is {100 * (_score(best) - _score(rival)):.0f} points above “{rival.label}”"
    if not (test := best.lead_over(rival, best.first.focus)):
        return f"{lead}."
    return f"{lead}, which is {'beyond' if test['p'] < LEVEL else 'within'} noise ({p_value(test['p'])})."


def _one_seed(best: Method, rivals: Sequence[Method]) -> Iterator[str]:
    single = [method for method in (best, *rivals) if len(method.runs) == 1 and not method.first.is_base]
    if rivals and single:
        names = " and ".join(f"“{method.label}”" for method in single)
        yield f"{names} {'has' if len(single) == 1 else 'have'} one seed, and another could give another result."


def _cost(method: Method, base: Method | None) -> Iterator[str]:
    runs = method.runs
    if all(run.metrics.get("tokens") for run in runs):
        tokens, seconds = (fmean(run.metrics[key] for run in runs) for key in ("tokens", "runtime_seconds"))
        yield f"It trained on {tokens:,.0f} tokens in {seconds:,.0f} s{' for each seed' if len(runs) > 1 else ''}."
    if base and not method.first.is_base and (rise := method.perplexity_rise(base)) is not None:
        yield f"Its perplexity on ordinary text changed by {rise:+.1%}."
