"""Short labels for runs: each names the settings in which its run differs, and marks one that did harm."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from pronoun_parity.reporting.harms import harms
from pronoun_parity.reporting.page.runs import ModelRun, base_of

# These follow from others, are in every label, or change no score.
_NEVER_NAMED = ("hash.", "model.", "corpus.", "tokenizer", "evaluation.measures")
_NAMED_FIRST = ("split", "corpus", "pronouns", "max_tokens", "regime.batch_size", "regime.learning_rate")
_MOST_SETTINGS = 4


def labelled(runs: Sequence[ModelRun]) -> list[ModelRun]:
    has_several_models = len({run.axes[0] for run in runs}) > 1
    found = []
    for run in runs:
        parts = {"model": run.axes[0]} if has_several_models else {}
        parts["method"] = "base" if run.is_base else " ".join(run.axes[2:])
        peers = [other for other in runs if (other.axes[0], other.axes[3]) == (run.axes[0], run.axes[3])]
        parts |= {key: _setting(key, run.parameters[key]) for key in _differences(peers) if key in run.parameters}
        if len({peer.parameters.get("seed") for peer in peers}) > 1:
            parts["seed"] = f"seed {run.parameters.get('seed')}"
        base = base_of(run, runs)
        worse = [harm.description for harm in harms(base.document, run.document)] if base else []
        found.append(replace(run, label_parts=parts, harms=worse))
    return [_told_apart(run, found) for run in found]


def _told_apart(run: ModelRun, runs: Sequence[ModelRun]) -> ModelRun:
    """Add an id to the run's label if another has the same label. A method's seeds share the id of the first."""
    if not run.results:  # it has only some of its settings, and belongs to no method
        is_unique = sum(other.label_parts == run.label_parts for other in runs) == 1
        return run if is_unique else replace(run, label_parts=run.label_parts | {"id": run.id[:6]})
    unseeded = run.label_parts | {"seed": ""}
    namesakes = [other for other in runs if other.results and other.label_parts | {"seed": ""} == unseeded]
    if len({other.settings for other in namesakes}) == 1:
        return run
    first = next(other for other in namesakes if other.settings == run.settings)
    return replace(run, label_parts=run.label_parts | {"id": first.id[:6]})


def _differences(runs: Sequence[ModelRun]) -> list[str]:
    """Return the settings that differ, except those that only follow an earlier one, as a rate follows the batch."""
    keys = [*_NAMED_FIRST, *sorted({key for run in runs for key in run.parameters} - {*_NAMED_FIRST, "model", "seed"})]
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
