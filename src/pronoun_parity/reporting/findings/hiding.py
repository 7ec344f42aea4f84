"""Hides former names in what is printed, since output ends up in logs."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pronoun_parity.checking.files.run import Located
from pronoun_parity.documents.parts import Document
from pronoun_parity.people.former_names import FormerNames


def without_former_names(
    document: Document, located: list[Located], former: Sequence[FormerNames]
) -> tuple[Document, list[Located]]:
    """Return both with a dot for each letter of each former name, and of its words wherever else they stand."""
    parts, hidden = [], []
    for number, part in enumerate(document.parts):
        spans = [
            (one.finding.start, one.finding.end) for one in located if one.part == number and one.finding.is_private
        ]
        spans += [span for own in former for span in (*own.words_in(part.text), *own.spellings_in(part.text))]
        characters = list(part.text)
        for start, end in spans:
            characters[start:end] = _dots(part.text[start:end])
        parts.append(part._replace(text="".join(characters)))
    for one in located:
        if (finding := one.finding).is_private:
            fix = finding.fix and replace(
                finding.fix, edits=tuple(replace(edit, old=_dots(edit.old)) for edit in finding.fix.edits)
            )
            finding = replace(finding, text=_dots(finding.text), fix=fix)
        hidden.append(one._replace(finding=finding))
    return document._replace(parts=parts), hidden


def _dots(text: str) -> str:
    return re.sub(r"\w", "•", text)
