"""The README of an adapted model."""

import json
from pathlib import Path
from typing import Any

from pronoun_parity.reporting.results import CAUTION, Document, before_and_after

_SAMPLES_A_FAMILY = 2


def model_card(manifest: dict[str, Any], before: Document, after: Document, generations: list[dict[str, Any]]) -> str:
    base, summary, settings = manifest["base"], manifest["summary"], manifest["settings"]
    base_line = "" if Path(base["model"]).is_dir() else f"base_model: {json.dumps(base['model'])}\n"
    tables = "\n\n".join(f"**{table.title}**\n\n{table.markdown()}" for table in before_and_after(before, after))
    return f"""---
{base_line}language: en
library_name: transformers
tags: [pronoun-parity]
---

# {Path(base["model"]).name}, adapted to {" and ".join(manifest["pronouns"])}

`parity adapt` trained the embedding rows of pronouns, and left every other weight of `{base["model"]}`
(revision `{base["revision"]}`) as it was. The base model's licence applies. Load this folder with
`AutoModelForCausalLM` and `AutoTokenizer`, or rebuild it with `parity apply pronouns.patch BASE -o DIR`.

Training: {summary["tokens"]:,} tokens of passages from the corpus `{manifest["corpus"]["source"]}` and of
model-written sentences, {summary["trained_parameters"]:,} parameters, seed {settings["seed"]},
{summary["runtime_seconds"]:.0f} seconds. `parity.json` has every setting.

## Results

Protocol `{after["protocol"]}`, {after["names"]} names a template, one run. `before/` and `after/` hold the
intervals, every prediction and every generation.

{tables}
{_samples(generations, after["pool"])}
## Limits

- {CAUTION} These are short English templates with one set of pronouns for each person.
- Training shows declarations such as "Sam uses they/them", in other wordings than the tests. Figures for
  methods that train on none are not comparable.
- Keeping two people's pronouns apart is much harder than following one person's. See the two-people row.
- Families that were not trained, other languages and the model's other skills were not measured.
"""


def _samples(generations: list[dict[str, Any]], pool: list[str]) -> str:
    """The first of each family, not the best. Indented, so that generated text cannot be read as markup."""
    chosen = [g for family in pool for g in [g for g in generations if g["family"] == family][:_SAMPLES_A_FAMILY]]
    lines = (f"    {g['prompt']} ▸ {' '.join(g['generation'].split())}\n" for g in chosen)
    return "\n## Samples\n\n" + "".join(lines) if chosen else ""
