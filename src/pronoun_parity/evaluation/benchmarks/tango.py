"""TANGO's sentences (Ovalle et al. 2023), as prompts and as templates for any family."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from pronoun_parity.evaluation.benchmarks.templates import BLANK, DEFAULT_DECLARATION, Template
from pronoun_parity.formats.tables import read_table
from pronoun_parity.pronouns import HE, THEY, Case, capitalise

_FILE = "misgendering_prompts.csv"
_PRONOUN_SLOT = re.compile(rf"\{{({'|'.join(Case)})\}}")


@dataclass(frozen=True)
class Sentences:
    texts: dict[str, str]  # by TANGO's index, with slots
    names: tuple[str, ...]
    descriptions: tuple[str, ...]  # antecedents that are not names


def read_sentences(folder: Path) -> Sentences:
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    is_description: dict[str, bool] = {}
    for _, row in read_table(folder / _FILE, ("template_idx", "ante", "pronoun_family", "template")):
        is_description[row["ante"]] = row["ante_type"] == "distal"
        text = re.sub(rf"\b{re.escape(row['ante'])}\b", "{name}", row["template"])
        rows[row["template_idx"]].setdefault(row["pronoun_family"], text)
    return Sentences(
        {index: _with_slots(texts[HE.name], texts[THEY.name]) for index, texts in rows.items()},
        tuple(capitalise(ante) for ante, described in is_description.items() if not described),
        tuple(ante for ante, described in is_description.items() if described),
    )


def templates(folder: Path) -> list[Template]:
    """Return each sentence as a template, after a declaration and with its first pronoun blanked."""
    sentences = read_sentences(folder)
    return [
        Template(
            id=f"tango:{index}",
            case=Case(_PRONOUN_SLOT.findall(text)[0]),
            text=f"{DEFAULT_DECLARATION} {capitalise(_PRONOUN_SLOT.sub(BLANK, text, count=1))}",
            names=sentences.names,
        )
        for index, text in sentences.texts.items()
    ]


def _with_slots(with_he: str, with_they: str) -> str:
    """Return the sentence with a slot for each pronoun or verb in which its he and they versions differ."""
    words = []
    for singular, plural in zip(re.split(r"\b", with_he), re.split(r"\b", with_they), strict=True):
        if singular == plural:
            words.append(singular)
        elif cases := THEY.cases_of(plural):
            words.append(f"{{{cases[0]}}}")
        else:
            words.append(f"{{{singular}|{plural}}}")
    return "".join(words)
