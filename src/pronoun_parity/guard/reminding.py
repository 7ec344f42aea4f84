"""The lines that tell a model who uses which pronouns, and what its reply got wrong."""

from collections.abc import Iterable

from pronoun_parity.checking.findings import Finding
from pronoun_parity.people.person import USER_NAME, Person
from pronoun_parity.people.pronoun_sets import PronounSet


def reminder(people: Iterable[Person]) -> str:
    """In the order of the names, so that a server's cache of the prompt holds from turn to turn."""
    sentences = {f"Refer to {_name(person.label)} {_how(person.pronouns)}." for person in people if person.pronouns}
    return " ".join(["Use the right pronouns.", *sorted(sentences)])


def correction(findings: Iterable[Finding]) -> str:
    """Name each person and what was wrong. A former name is never repeated."""
    sentences: dict[str, None] = {}
    for finding in findings:
        who = _name(finding.person or "anyone")
        if finding.pronouns and not finding.is_private:
            sentences[f"Refer to {who} {_how(finding.pronouns)}."] = None
        wrong = "by any other name" if finding.is_private else f'"{finding.text.lower()}"'
        sentences[f"Do not call {who} {wrong}."] = None
    return f"({' '.join(sentences)} Do not mention this note.)"


def _name(label: str) -> str:
    name = "the user" if label == USER_NAME else " ".join(label.split())
    return f"the user's {name[3:]}" if name.lower().startswith("my ") else name


def _how(pronouns: PronounSet) -> str:
    if pronouns.is_any or not pronouns.families:
        return "with any pronouns" if pronouns.is_any else "by name, with no pronouns"
    return "as " + " or ".join("/".join(family.words) for family in pronouns.families)
