"""Which sections a report has."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from pronoun_parity.reporting.page import comparisons, costs, learning, mistakes, people, pieces, scores, vectors
from pronoun_parity.reporting.page.answer import answer
from pronoun_parity.reporting.page.blocks import Block, Section
from pronoun_parity.reporting.page.methods import methods_of
from pronoun_parity.reporting.page.opening import opening
from pronoun_parity.reporting.page.runs import ModelRun, by_model, comparable_groups
from pronoun_parity.reporting.results import Document
from pronoun_parity.reporting.table import Table


def sections(
    runs: Sequence[ModelRun],
    tokenizers: Sequence[Document | str],
    studies: Sequence[Document],
    asked: comparisons.Pair | None = None,
) -> Iterator[Section]:
    """Yield the sections that have something to show. `tokenizers` holds each one's document, or why it has none."""
    for title, blocks in _all_sections(runs, tokenizers, studies, asked):
        if shown := list(blocks):
            yield Section(title, shown)


def _all_sections(
    runs: Sequence[ModelRun],
    tokenizers: Sequence[Document | str],
    studies: Sequence[Document],
    asked: comparisons.Pair | None,
) -> Iterator[tuple[str, Iterable[Block]]]:
    finished, unfinished = [run for run in runs if run.results], [run for run in runs if not run.results]
    groups = comparable_groups(finished)
    if asked:
        yield "The comparison that you asked for", [comparisons.paired_tests([asked])]
    yield "In short", opening(finished)
    for number, group in enumerate(groups, start=1):
        which = f" ({number}: {group[0].focus} on {_test_name(group[0])})" if len(groups) > 1 else ""
        methods = methods_of(group)
        yield f"Pronouns{which}", [*scores.main_results(methods), *scores.across_the_grid(methods, unfinished)]
        yield f"By case{which}", scores.by_case(group)
        yield f"Side effects{which}", scores.side_effects(group)
        yield f"Learning{which}", learning.learning_curves(group)
        yield f"Several people{which}", people.several_people(group)
        verdicts = [paragraph for own in by_model(group).values() for paragraph in answer(own)]
        tests = [comparisons.paired_tests(pairs)] if (pairs := comparisons.default_pairs(methods)) else []
        yield f"Comparisons{which}", [*verdicts, *tests, *comparisons.correlations(methods)]
        yield f"Mistakes and samples{which}", [*mistakes.wrong_choices(group), *mistakes.generations(group)]
    yield (
        "Tokens",
        chain.from_iterable([one] if isinstance(one, str) else pieces.token_pieces(one) for one in tokenizers),
    )
    yield "Cost", costs.costs(finished)
    for number, study in enumerate(studies, start=1):
        which = f" ({number}: {study['corpus']})" if len(studies) > 1 else ""
        yield f"Word vectors{which}", vectors.vector_study(study)
    yield "Runs", [_listing(runs)] if runs else []


def _test_name(run: ModelRun) -> str:
    protocol = run.document["protocol"]
    return run.document["benchmark"] + ("" if protocol == "default" else f", protocol {protocol}")


def _listing(runs: Sequence[ModelRun]) -> Table:
    settings = ("corpus", "max_tokens", "benchmark")
    body = [
        [run.label, run.name, *(run.parameters.get(key, "") for key in settings), run.id, run.state] for run in runs
    ]
    return Table("The runs of language models", ["run", "MLflow name", *settings, "MLflow id", "state"], body)
