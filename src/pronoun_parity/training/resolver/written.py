"""Our model-written, model-labelled chats and passages, in `data/`: a folder for each stage of training, and
`long` for documents that are only measured on.

A line `===` starts each. A turn starts with `@user`, `@assistant` or `@system`. A mention is `[words|ID]`, and the ID's
first letter says what it is: p a person, u the user, g a group, t a thing, n nobody in particular.
"""

import re
from importlib.resources import files

from pronoun_parity.people.resolver.shape import GROUP, NOBODY, PERSON, THING
from pronoun_parity.pronouns import FAMILIES, word_pattern
from pronoun_parity.training.resolver.labelled import ANY_PRONOUN, FIRST_PERSON, Form, Labelled, Mark

_MENTION = re.compile(r"\[([^\[\]|]+)\|([pugtn]\d*)\]")
_TURN = re.compile(r"^@(user|assistant|system)\s", re.MULTILINE)
_NEOPRONOUN = word_pattern(family for family in FAMILIES.values() if family.is_neopronoun)
_KINDS = {"p": PERSON, "u": PERSON, "g": GROUP, "t": THING, "n": NOBODY}


def read_written(folder: str) -> list[Labelled]:
    return [
        parse_written(f"{file.name}-{number}", source.strip())
        for file in sorted(files(__package__).joinpath("data", folder).iterdir(), key=lambda file: file.name)
        for number, source in enumerate(re.split(r"(?m)^===\n", file.read_text(encoding="utf-8"))[1:])
    ]


def parse_written(name: str, source: str) -> Labelled:
    text, *rest = _MENTION.split(_TURN.sub(lambda turn: f"{turn[1].capitalize()}: ", source))
    marks = []
    for words, entity, following in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        is_name = entity[0] in "pu" and words[0].isupper() and words.lower() not in FIRST_PERSON
        is_pronoun = ANY_PRONOUN.fullmatch(words) or _NEOPRONOUN.fullmatch(words)
        form = Form.PRONOUN if is_pronoun else Form.NAME if is_name else Form.NOUN
        marks.append(Mark(len(text), len(text) + len(words), form, entity, (_KINDS[entity[0]],)))
        text += words + following
    return Labelled(name, text, marks)
