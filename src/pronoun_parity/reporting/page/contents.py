"""Which sections a report has."""

from collections.abc import Iterator, Sequence

from pronoun_parity.reporting.page import comparisons, costs, learning, mistakes, people, pieces, scores, vectors
from pronoun_parity.reporting.page.answer import answer
from pronoun_parity.reporting.page.blocks import Block, Section
from pronoun_parity.reporting.page.methods import methods_of
from pronoun_parity.reporting.page.runs import ModelRun, comparable_groups
from pronoun_parity.reporting.results import Document
from pronoun_parity.reporting.table import Table

_NO_PAIRS = "Paired tests: missing. They need two methods with consistency on the same items."


def sections(
    runs: Sequence[ModelRun],
    tokenizers: Sequence[Document | str],
    studies: Sequence[Document],
    asked: comparisons.Pair | None = None,
) -> Iterator[Section]:
    """Yield the report's sections. `tokenizers` holds each tokenizer's document, or why there is none."""
    finished, unfinished = [run for run in runs if run.results], [run for run in runs if not run.results]
    groups = comparable_groups(finished)
    if asked:
        yield Section("The comparison that you asked for", [comparisons.paired_tests([asked])])
    if groups:
        yield Section("In short", [sentences for group in groups for sentences in answer(group)])
    for number, group in enumerate(groups, start=1):
        which = f" ({number}: {group[0].focus} on {group[0].document['benchmark']})" if len(groups) > 1 else ""
        methods = methods_of(group)
        yield Section(f"Pronouns{which}", [*scores.main_results(methods), *scores.across_the_grid(methods, unfinished)])
        if cases := list(scores.by_case(group)):
            yield Section(f"By case{which}", cases)
        if effects := list(scores.side_effects(group)):
            yield Section(f"Side effects{which}", effects)
        yield Section(f"Learning{which}", list(learning.learning_curves(group)))
        if several := list(people.several_people(group)):
            yield Section(f"Several people{which}", several)
        pairs = comparisons.default_pairs(methods)
        tests: Block = comparisons.paired_tests(pairs) if pairs else _NO_PAIRS
        yield Section(f"Comparisons{which}", [tests, *comparisons.correlations(methods)])
        yield Section(f"Mistakes and samples{which}", [*mistakes.wrong_choices(group), *mistakes.generations(group)])
    if finished:
        blocks: list[Block] = []
        for document in tokenizers:
            blocks += [document] if isinstance(document, str) else pieces.token_pieces(document)
        yield Section("Tokens", blocks)
        yield Section("Cost", list(costs.costs(finished)))
    else:
        yield Section("Pronouns", ["Missing: no language model has results. Run parity train."])
    for number, study in enumerate(studies, start=1):
        which = f" ({number}: {study['corpus']})" if len(studies) > 1 else ""
        yield Section(f"Word vectors{which}", list(vectors.vector_study(study)))
    if not studies:
        yield Section("Word vectors", ["Missing: no vectors have been compared. Run parity embed."])
    if runs:
        yield Section("Runs", [_listing(runs)])


def _listing(runs: Sequence[ModelRun]) -> Table:
    settings = ("corpus", "max_tokens", "benchmark")
    body = [
        [run.label, run.name, *(run.parameters.get(key, "") for key in settings), run.id, run.state] for run in runs
    ]
    return Table("The runs of language models", ["run", "MLflow name", *settings, "MLflow id", "state"], body)
