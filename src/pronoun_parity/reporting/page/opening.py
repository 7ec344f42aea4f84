"""What the report opens with: for each base model, one plain sentence and a small table."""

from collections.abc import Iterator, Sequence

from pronoun_parity.reporting.page.blocks import Block
from pronoun_parity.reporting.page.comparisons import families
from pronoun_parity.reporting.page.methods import Method, methods_of, ranked
from pronoun_parity.reporting.page.runs import ModelRun, by_model, comparable_groups
from pronoun_parity.reporting.table import Numbers, Table
from pronoun_parity.stats import LEVEL

_MOST_METHODS = 8
_NOTE = (
    "Each share is how often the model chooses the right pronoun for someone whose pronouns it was told. ▲ and ▼ mark "
    "a change from the base model that is beyond noise. Perplexity is the model's surprise at ordinary text, so a rise "
    "is a cost. [harm] marks a training that made some measure clearly worse: Comparisons says which."
)


def opening(runs: Sequence[ModelRun]) -> Iterator[Block]:
    """Yield what training did to each base model, on the test that most of its runs took."""
    for model, own in by_model(runs).items():
        group = comparable_groups(own)[0]
        if not (methods := ranked(methods_of(group))):
            continue
        base = methods[0].base_among(methods)
        trained = [method for method in methods if not method.first.is_base]
        yield _sentence(model, base, trained[0] if trained else None)
        if base and trained:
            yield _before_and_after(model, base, trained[:_MOST_METHODS])


def _sentence(model: str, base: Method | None, best: Method | None) -> str:
    either = best or base
    assert either
    focus = either.first.focus
    share = _share(base or either, focus)
    start = f"For someone who uses {focus}, {model} chooses the right pronoun {share:.0%} of the time"
    if not best:
        return f"{start}."
    name = f"“{best.settings_label('model')}”"
    if not base:
        return f"{start} after its best training, {name}."
    verdict = {"▲": "a real gain", "▼": "a real loss", "": "a change that could be noise"}[_mark(best, base, focus)]
    harm = ", and that training makes it clearly worse in other ways" if best.did_harm else ""
    return f"{start} as it comes, and {_share(best, focus):.0%} after its best training, {name}: {verdict}{harm}."


def _before_and_after(model: str, base: Method, trained: Sequence[Method]) -> Table:
    pool, old = [one for one in families(trained[0]) if base.share(one)], base.first.row("perplexity")
    body = []
    for method in (base, *trained):
        shares = {family: _share(method, family) for family in pool}
        cells = [Numbers(f"{share:.0%} {_mark(method, base, f)}".strip(), {"": share}) for f, share in shares.items()]
        rise = method.perplexity_rise(base)
        cost = [Numbers("" if rise is None else f"{rise:+.1%}", {"": rise})] if old else []
        body.append([method.label_without("model"), *cells, *cost])
    return Table(f"{model}, before and after training", ["training", *pool, *["perplexity"] * bool(old)], body, _NOTE)


def _share(method: Method, family: str) -> float:
    share = method.share(family)
    assert share
    return share["value"]


def _mark(method: Method, base: Method, family: str) -> str:
    test = None if method is base else method.lead_over(base, family)
    if not test or test["p"] >= LEVEL:
        return ""
    return "▲" if test["value"] > 0 else "▼"
