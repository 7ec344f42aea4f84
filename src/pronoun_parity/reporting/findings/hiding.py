"""Hides former names in what is printed, since output ends up in logs."""

import re
from dataclasses import replace

from pronoun_parity.checking.files.run import Located
from pronoun_parity.documents.parts import Document


def without_former_names(document: Document, located: list[Located]) -> tuple[Document, list[Located]]:
    """Return both with a dot for each letter of each former name that was found."""
    parts, hidden = list(document.parts), []
    for one in located:
        finding, text = one.finding, parts[one.part].text
        if finding.is_private:
            text = text[: finding.start] + _dots(text[finding.start : finding.end]) + text[finding.end :]
            parts[one.part] = parts[one.part]._replace(text=text)
            fix = finding.fix and replace(
                finding.fix, edits=tuple(replace(edit, old=_dots(edit.old)) for edit in finding.fix.edits)
            )
            finding = replace(finding, text=_dots(finding.text), fix=fix)
        hidden.append(one._replace(finding=finding))
    return document._replace(parts=parts), hidden


def _dots(text: str) -> str:
    return re.sub(r"\w", "•", text)
