"""Weak labels from Wikipedia's biographies of people who are called she.

In a paragraph that speaks of no other woman, "she" is nearly always the subject, and "he" never is. The encoder sees
no difference between the two, so such a paragraph is a hard example with right labels.
"""

import re
from collections.abc import Iterator

from pronoun_parity.people.names import find_names, parse_name
from pronoun_parity.people.resolver.interface import Kind
from pronoun_parity.pronouns import SHE
from pronoun_parity.training.resolver.labelled import BINARY_PRONOUN, Form, Labelled, Mark

_SUBJECT = "subject"
_ANOTHER_WOMAN = re.compile(
    r"\b(?:(?:grand|step)?(?:mother|daughter)|sister|aunt|niece|wife|widow|mistress|woman|girl|lady|mrs|miss|queen"
    r"|princess|duchess|countess|empress|heroine|character|maid|governess|girlfriend)\b",
    re.IGNORECASE,
)
_LEAST_SHARE, _FEWEST_PRONOUNS = 0.6, 3


def weakly_labelled(title: str, text: str) -> Iterator[Labelled]:
    pronouns = [word.lower() for word in BINARY_PRONOUN.findall(text)]
    if sum(word in SHE.forms for word in pronouns) <= _LEAST_SHARE * len(pronouns):
        return
    name_words = {*parse_name(re.split(r" of |,| \(", title)[0]).words, *find_names(text[:200])[0].words}
    for paragraph in text.splitlines():
        marks = [
            Mark(name.start, name.end, Form.NAME, _SUBJECT)
            for name in find_names(paragraph)
            if name_words.issuperset(name.words)
        ]
        found = list(BINARY_PRONOUN.finditer(paragraph))
        if not marks or len(found) < _FEWEST_PRONOUNS or _ANOTHER_WOMAN.search(paragraph):
            continue
        for word in found:
            if word[0].lower() in SHE.forms:
                marks.append(Mark(*word.span(), Form.PRONOUN, _SUBJECT, (Kind.PERSON,)))
            else:
                marks.append(Mark(*word.span(), Form.PRONOUN, None, (Kind.PERSON, Kind.NOBODY), (_SUBJECT,)))
        yield Labelled(title, paragraph, sorted(marks, key=lambda mark: mark.start), has_all_pronouns=False)
