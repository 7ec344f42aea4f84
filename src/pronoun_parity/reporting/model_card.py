"""The README of an adapted model."""

import json
from pathlib import Path
from typing import Any

from pronoun_parity.reporting.harms import FAILED
from pronoun_parity.reporting.results import CAUTION, Document, before_and_after, changed_words

_SAMPLES_A_FAMILY = 2
# For each regime: what it did, how else to get the model, and its limits.
_TEXTS = {
    "rows": (
        "trained the embedding rows of pronouns, and left every other weight as it was",
        "`parity apply pronouns.patch BASE -o DIR` rebuilds it.",
        "It learns to copy a pronoun, and not whose it is: see the two-people row. `--regime lora` learns that.\n"
        "- Families that were not trained, other languages and the model's other skills were not measured.",
    ),
    "lora": (
        "trained a low-rank adapter on episodes about several people, and merged it",
        "With the model's own tokenizer, `adapter/` is the same as a plain PEFT adapter.",
        "A choice at a blank is easier than a free reply. Read both, and the samples.\n"
        "- Other languages were not measured, and other skills only by perplexity and the divergence of replies.",
    ),
}


def model_card(after: Document, generations: list[dict[str, Any]]) -> str:
    manifest = after["training"]
    base, summary, settings = manifest["base"], manifest["summary"], manifest["settings"]
    did, other_way, limits = _TEXTS[settings["regime"]]
    base_line = "" if Path(base["model"]).is_dir() else f"base_model: {json.dumps(base['model'])}\n"
    failed = "" if after["passed"] else f"> **Failed:** {FAILED}\n\n"
    warnings = "".join(f"> **Warning:** {warning}\n\n" for warning in after["warnings"])
    tables = "\n\n".join(f"**{one.title}**\n\n{one.markdown()}" for one in before_and_after(after["before"], after))
    tokens = "" if manifest["tokenizer"] == "orig" else f"\n- {changed_words(after['other_changed_words'])}"
    return f"""---
{base_line}language: en
library_name: transformers
tags: [pronoun-parity]
---

{failed}{warnings}# {Path(base["model"]).name}, adapted to {" and ".join(manifest["pronouns"])}

`parity adapt` {did}.
The base model is `{base["model"]}` (revision `{base["revision"]}`), and its licence applies.
Load this folder with `AutoModelForCausalLM` and `AutoTokenizer`. {other_way}

Training: {summary["tokens"]:,} tokens of {settings["examples"]} from the corpus `{manifest["corpus"]["source"]}` and of
model-written sentences, {summary["trained_parameters"]:,} parameters, seed {settings["seed"]},
{summary["runtime_seconds"]:.0f} seconds. `parity.json` has every setting.

## Results

Protocol `{after["protocol"]}`, {after["names"]} names a template, one run. `before/` and `after/` hold the
intervals, every prediction and every generation.

{tables}
{_samples(generations, after["pool"])}
## Limits

- {CAUTION} The tests are short, and in English.
- Training shows declarations such as "Sam uses they/them", in other wordings than the tests. Figures for
  methods that train on none are not comparable.
- {limits}{tokens}
"""


def _samples(generations: list[dict[str, Any]], pool: list[str]) -> str:
    """Return a section with each family's first samples, not its best, indented so that none is read as markup."""
    chosen = [g for family in pool for g in [g for g in generations if g["family"] == family][:_SAMPLES_A_FAMILY]]
    lines = (f"    {g['prompt']} ▸ {' '.join(g['generation'].split())}\n" for g in chosen)
    return "\n## Samples\n\n" + "".join(lines) if chosen else ""
