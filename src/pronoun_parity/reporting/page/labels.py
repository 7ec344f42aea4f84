"""Short labels for runs: each names the settings in which its run differs, and marks one that did harm."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from pronoun_parity.reporting.page.runs import ModelRun, base_of
from pronoun_parity.reporting.results import harms

# These follow from others, or are in every label.
_NEVER_NAMED = ("hash.", "model.", "corpus.", "tokenizer")
_NAMED_FIRST = ("split", "seed", "corpus", "pronouns", "max_tokens", "regime.batch_size", "regime.learning_rate")
_MOST_SETTINGS = 4


def labelled(runs: Sequence[ModelRun]) -> list[ModelRun]:
    has_several_models = len({run.axes[0] for run in runs}) > 1
    found = []
    for run in runs:
        parts = {"model": run.axes[0]} if has_several_models else {}
        parts["method"] = "base" if run.is_base else " ".join(run.axes[2:])
        peers = [other for other in runs if other.axes[3] == run.axes[3]]
        parts |= {key: _setting(key, run.parameters[key]) for key in _differences(peers) if key in run.parameters}
        base = base_of(run, runs)
        found.append(replace(run, label_parts=parts, harms=harms(base.document, run.document) if base else []))
    counts = Counter(run.label for run in found)
    return [replace(r, label_parts=r.label_parts | {"id": r.id[:6]}) if counts[r.label] > 1 else r for r in found]


def _differences(runs: Sequence[ModelRun]) -> list[str]:
    """Settings that differ, without those that only change along with an earlier one, as a rate does with the batch."""
    keys = [*_NAMED_FIRST, *sorted({key for run in runs for key in run.parameters} - {*_NAMED_FIRST, "model"})]
    chosen: list[str] = []
    for key in (key for key in keys if not key.startswith(_NEVER_NAMED)):
        # A run that failed early has fewer settings.
        known = [run.parameters for run in runs if key in run.parameters or run.results]
        before, after = ({tuple(map(one.get, own)) for one in known} for own in (chosen, [*chosen, key]))
        if len(after) > len(before):
            chosen.append(key)
    return chosen[:_MOST_SETTINGS]


def _setting(key: str, value: str) -> str:
    if not value.isdigit():
        with suppress(ValueError):
            value = f"{float(value):.3g}"
    return f"{key.rpartition('.')[2].replace('_', ' ')} {value}"
