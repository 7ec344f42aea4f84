"""What a rewrite counts, and how it says so. The counts are stored with each finished file.

Any other key that is one word is a rule.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pronoun_parity.documents.locations import Locator
from pronoun_parity.documents.tally import RECORDS, describe_reading, passed_over
from pronoun_parity.formats.records import Record
from pronoun_parity.rewriting.files.outcomes import Place
from pronoun_parity.rewriting.files.work import Done
from pronoun_parity.text.edits import Edit

UNCERTAIN, CHANGED, FINISHED = "uncertain", "records changed", "files already finished"
_LEFT_WHOLE, _CONTRADICTED, _DISAGREEING = "left whole", "declarations contradicted", "turns disagree"
_TITLE, _ANCHOR, _DOUBTFUL = "title at ", "anchor at ", "doubtful edits left"

_NOTICES = {
    _DOUBTFUL: "Left {count:,} word(s) that are quoted or may not be this person's, such as at {place}. "
    "--interactive asks about each.",
    _LEFT_WHOLE: "Left {count:,} chat(s) or document(s) whole, since the rewrite would contradict a declaration of "
    "pronouns, such as at {place}. `--declarations rewrite` changes the declaration too, where --role lets it.",
    _CONTRADICTED: "Warning: in {count:,} document(s), the rewrite may contradict a declaration of pronouns that "
    "stays, such as at {place}. That would be misgendering. See --declarations and --person.",
    _DISAGREEING: "Warning: --role makes the turns of {count:,} chat(s) disagree: another speaker keeps the old "
    "pronouns, such as at {place}. A model that is trained on them learns to misgender. Leave out --role.",
}


def count_edits(counts: Counter[str], changed: list[tuple[Record, list[list[Edit]]]]) -> None:
    every_edit = [edit for _, by_cell in changed for cell_edits in by_cell for edit in cell_edits]
    counts.update([edit.rule for edit in every_edit])
    counts.update({CHANGED: len(changed), UNCERTAIN: sum([edit.uncertain for edit in every_edit])})


def count_outcomes(counts: Counter[str], done: Done, locator: Locator) -> None:
    def where(record: int, place: Place) -> str:
        return "{}:{}:{}".format(*locator.locate(record, *place))

    def notice(kind: str, record: int, place: Place) -> None:
        if not counts[kind]:
            counts[f"{kind} at {where(record, place)}"] = 1
        counts[kind] += 1

    if done.outside_fraction:
        counts[passed_over("document(s) outside the --fraction")] += done.outside_fraction
    for record, outcome in done.outcomes.items():
        if outcome.contradicted:
            notice(_LEFT_WHOLE if outcome.is_left_whole else _CONTRADICTED, record, outcome.contradicted)
        if outcome.disagreeing:
            notice(_DISAGREEING, record, outcome.disagreeing)
        for part, changes in enumerate(outcome.changes):
            made = {edit.start for edit in outcome.edits[part]}
            for change in (one for one in changes if one.chance >= 0.5 and not one.is_made):
                if change.edits[0].start not in made:
                    notice(_DOUBTFUL, record, Place(part, change.edits[0].start))
        for part, titles in enumerate(outcome.titles):
            counts.update(f"{_TITLE}{where(record, Place(part, title.start))}: {title.word}" for title in titles)


def count_anchors(counts: Counter[str], name: str, moved: dict[str, str]) -> None:
    counts.update(f"{_ANCHOR}{name}#{anchor}" for anchor in moved.values())


def describe(counts: Counter[str], files: int, passed_files: dict[str, list[Path]]) -> Iterator[str]:
    rules = Counter({key: count for key, count in counts.items() if " " not in key and key not in (UNCERTAIN, RECORDS)})
    by_rule = "".join(f"{rule} {count:,}, " for rule, count in rules.most_common())
    yield (
        f"Changed {counts[CHANGED]:,} of {counts[RECORDS]:,} records with {rules.total():,} edits "
        f"({by_rule}uncertain {counts[UNCERTAIN]:,})."
    )
    if counts[FINISHED]:
        yield f"{counts[FINISHED]:,} of {files:,} files were already finished."
    yield from describe_reading(counts, passed_files)
    for kind, sentence in _NOTICES.items():
        if counts[kind] and (counts[CHANGED] or kind in (_LEFT_WHOLE, _DOUBTFUL)):
            yield sentence.format(count=counts[kind], place=_after(f"{kind} at ", counts)[0])
    if anchors := _after(_ANCHOR, counts):
        yield f"Headings changed, so links to them from other pages need their new anchors: {', '.join(anchors)}"
    if titles := _after(_TITLE, counts):
        yield "Pronouns do not settle these words, so they are left for you to decide:"
        yield from (f"  {title}" for title in titles)


def _after(prefix: str, counts: Counter[str]) -> list[str]:
    return [key.removeprefix(prefix) for key in counts if key.startswith(prefix)]
