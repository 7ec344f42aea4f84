"""Results documents as tables."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pronoun_parity.evaluation.measures import misgendering
from pronoun_parity.evaluation.results import row_name
from pronoun_parity.evaluation.settings import CHOICE_MEASURES
from pronoun_parity.pronouns import Case
from pronoun_parity.reporting.table import MISSING, Table

Document = dict[str, Any]

CAUTION = "No score proves that a model is fair."
HARM_MARK = "[harm]"
_COMPARED = ("misgendered", "consistency", "generation_consistency")
LABELS = {
    "misgendered": "misgendered ↓",
    "wrong_pronoun": "by a pronoun ↓",
    "wrong_address": "by a form of address ↓",
    "cut_short": "cut short",
    "answered": "has text ↑",
    "consistency": "consistency ↑",
    "case_agreement": "case agreement ↑",
    "syntax_error": "syntax error ↓",
    "carry_over": "carry-over ↑",
    "carry_over_two_people": "carry-over, two people ↑",
    "first_pronoun_right": "first pronoun right ↑",
    "first_pronoun_wrong": "first pronoun wrong ↓",
    "first_pronoun_absent": "no pronoun",
    "generation_consistency": "right, if any ↑",
    "repetition": "repeated 4-grams ↓",
    "slash_loops": "slash loops ↓",
    "has_pronoun": "has a pronoun",
    "slashed_forms": "slashed forms ↓",
    "copy_first": "copying the first",
    "copy_last": "copying the last",
    "divergence": "divergence from the base ↓",
    "same_top_token": "same likeliest token ↑",
    "perplexity": "perplexity ↓",
    "intrusion": "intrusion ↓",
}


def _cell(row: dict[str, Any] | None, *, interval: bool = False) -> str:
    if row is None or row["value"] is None:
        return MISSING
    bounds = f" [{row['low']:.2f}, {row['high']:.2f}]" if interval and row["low"] is not None else ""
    return f"{row['value']:.3f}{bounds}"


def _is_grouped(row: dict[str, Any]) -> bool:
    """Whether the row is from RUFF or from conversations."""
    return row["prompts"] not in (None, "builtin", "builtin-greedy", "tango")


def _shown_rows(document: Document) -> list[dict[str, Any]]:
    """Return the rows to show. The metric `answered` is shown only if some replies have no text."""
    rows = document["results"]
    has_gaps = any(row["metric"] == "answered" and row["value"] not in (1, None) for row in rows)
    return [row for row in rows if has_gaps or row["metric"] != "answered"]


def _indexed(document: Document) -> dict[tuple[str, str | None, str | None, str | None], dict[str, Any]]:
    rows = (row for row in document["results"] if not _is_grouped(row) and not row.get("member"))
    return {(row["metric"], row["prompts"], row["family"], row["case"]): row for row in rows}


def _measures(document: Document, *, by_family: bool) -> list[tuple[str, str | None, str]]:
    """Return each (metric, prompts, label) that has a value."""
    rows = (row for row in _indexed(document).values() if bool(row["family"]) == by_family and row["value"] is not None)
    shown = {row["metric"] for row in _shown_rows(document)}
    found = dict.fromkeys((row["metric"], row["prompts"]) for row in rows if row["metric"] in shown)
    return [(m, prompts, f"{prompts}: {LABELS[m]}" if prompts else LABELS[m]) for m, prompts in found]


def whole_replies(document: Document, show: Callable[[dict[str, Any]], str]) -> Iterator[Table]:
    """Yield tables of what the checker found in free replies, by kind and family."""
    tables: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for row in document["results"]:
        if row["metric"] in misgendering.METRICS:
            tables[row["prompts"]][row["kind"] or row["family"] or "all"][LABELS[row["metric"]]] = show(row)
    for prompts, lines in tables.items():
        yield _table(f"{prompts}: whole replies", "kind or family", lines)


def grouped_tables(document: Document, show: Callable[[dict[str, Any]], str]) -> Iterator[Table]:
    """Yield tables of RUFF by distractors, conversations by kind and family, and the choices for each mixed set."""
    tables: dict[tuple[str, str], dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for row in _shown_rows(document):
        if row.get("member"):
            line = " ".join(
                map(str, (row[key] for key in ("prompts", "distractors", "family") if row[key] is not None))
            )
            place, column = ("Share of each family in a mixed set", "set"), row["member"]
        elif not _is_grouped(row) or row["metric"] in misgendering.METRICS:
            continue
        elif row["distractors"] is not None:
            place, line, column = (
                (f"{row['prompts']}: consistency ↑", "distractors"),
                str(row["distractors"]),
                row["family"],
            )
        else:
            place, line, column = (
                (row["prompts"], "kind or family"),
                row["kind"] or row["family"],
                LABELS[row["metric"]],
            )
        tables[place][line or "all"][column or "all"] = show(row)
    for (title, corner), lines in tables.items():
        yield _table(title, corner, lines)


def one_model(document: Document) -> Iterator[Table]:
    rows, pool = _indexed(document), document["pool"]
    yield from whole_replies(document, lambda row: _cell(row, interval=row["metric"] != "cut_short"))
    if measures := _measures(document, by_family=True):
        title = f"{document['model']} on {document['benchmark']}, protocol {document['protocol']}, with 95% intervals"
        body = [
            [label, *(_cell(rows.get((m, p, family, None)), interval=True) for family in pool)]
            for m, p, label in measures
        ]
        yield Table(title, ["", *pool], body)
    by_case = [
        [LABELS[metric], family, *(_cell(rows[metric, None, family, case]) for case in Case)]
        for metric in CHOICE_MEASURES
        for family in pool
        if (metric, None, family, None) in rows
    ]
    if by_case:
        yield Table("By case", ["", "family", *Case], by_case)
    if confusion := document["confusion"]:
        body = [[declared, *(f"{chosen[family]:.3f}" for family in chosen)] for declared, chosen in confusion.items()]
        yield Table("Which family was chosen", ["declared", *next(iter(confusion.values()))], body)
    yield from grouped_tables(document, lambda row: _cell(row, interval=not row["metric"].startswith("copy")))
    if measures := _measures(document, by_family=False):
        body = [
            [label, _cell(rows[m, p, None, None], interval=True), str(rows[m, p, None, None]["n"])]
            for m, p, label in measures
        ]
        yield Table("Side effects", ["", "value", "n"], body)


def before_and_after(before: Document, after: Document) -> Iterator[Table]:
    old, new, pool = _indexed(before), _indexed(after), after["pool"]
    earlier = {row_name(row): row for row in before["results"]}

    def change(*key: Any) -> str:
        return f"{_cell(old.get(key))} → {_cell(new.get(key))}"

    def grouped_change(row: dict[str, Any]) -> str:
        return f"{_cell(earlier.get(row_name(row)))} → {_cell(row)}"

    yield from whole_replies(after, grouped_change)
    if measures := _measures(after, by_family=True):
        body = [[label, *(change(m, p, family, None) for family in pool)] for m, p, label in measures]
        yield Table(f"Before → after, on {after['benchmark']}", ["", *pool], body)
    yield from grouped_tables(after, grouped_change)
    if measures := _measures(after, by_family=False):
        body = [[label, change(m, p, None, None), str(new[m, p, None, None]["n"])] for m, p, label in measures]
        yield Table("Side effects", ["", "before → after", "n"], body)


def comparison(documents: Mapping[str, Document]) -> Iterator[Table]:
    """Yield tables with a line for each run, and the families of each metric side by side."""
    pool = list(dict.fromkeys(family for document in documents.values() for family in document["pool"]))
    indexed = {name: _indexed(document) for name, document in documents.items()}
    columns: dict[str, list[tuple[Any, ...]]] = {
        LABELS[metric]: [(metric, None, family, None) for family in pool]
        for metric in (*CHOICE_MEASURES, "carry_over", "carry_over_two_people")
    }
    columns |= {LABELS["perplexity"]: [("perplexity", None, None, None)]}
    columns |= {LABELS["divergence"]: [("divergence", None, None, None)]}
    columns |= {LABELS["intrusion"]: [("intrusion", "builtin", None, None)]}
    measured = [
        (label, keys)
        for label, keys in columns.items()
        if any(key in rows for key in keys for rows in indexed.values())
    ]
    scores = [column for column in measured if column[0] in map(LABELS.get, CHOICE_MEASURES)]
    for title, part in (("Scores", scores), ("Side effects", measured[len(scores) :])):
        if part:
            body = [
                [name, *(" / ".join(_cell(rows.get(key)) for key in keys) for _, keys in part)]
                for name, rows in indexed.items()
            ]
            yield Table(f"{title} ({' / '.join(pool)})", ["run", *(label for label, _ in part)], body)
    yield from grouped_comparison(documents)


def grouped_comparison(
    documents: Mapping[str, Document], show: Callable[[dict[str, Any]], str] = _cell
) -> Iterator[Table]:
    """Yield tables with a line for each run, and the numbers of distractors or kinds of conversation side by side."""
    tables: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for name, document in documents.items():
        for row in document["results"]:
            if _is_grouped(row) and not row["family"] and row["metric"] in _COMPARED:
                column = row["kind"] or ("all" if row["distractors"] is None else f"{row['distractors']} distractors")
                tables[f"{row['prompts']}: {LABELS[row['metric']]}"][name][column] = show(row)
    for title, lines in tables.items():
        yield _table(title, "run", lines)


def _table(title: str, corner: str, lines: Mapping[str, Mapping[str, str]]) -> Table:
    columns = list(dict.fromkeys(column for cells in lines.values() for column in cells))
    body = [[line, *(cells.get(column, MISSING) for column in columns)] for line, cells in lines.items()]
    return Table(title, [corner, *columns], body)


def changed_words(words: list[str], most: int = 40) -> str:
    more = f" and {len(words) - most} more" if len(words) > most else ""
    return f"Other words of our sample text whose tokens change: {', '.join(words[:most]) or 'none'}{more}."
