"""Our model-written, model-labelled chats and documents. `data/README.md` has their format."""

import re
from importlib.resources import files

from pronoun_parity.people.resolver.interface import Kind
from pronoun_parity.pronouns import FAMILIES, word_pattern
from pronoun_parity.training.resolver.labelled import ANY_PRONOUN, FIRST_PERSON, Form, Labelled, Mark

_MARK = re.compile(r"\[([^\[\]|]+)\|(x|[=~*0!]?[pugtn]\d*(?:,[pu]\d*)*[\^_]?)\]")
_TURN = re.compile(r"^@(user|assistant|system|tool)(?::[pu]\d*)?\s", re.MULTILINE)
_NEOPRONOUN = word_pattern(family for family in FAMILIES.values() if family.is_neopronoun)
_KINDS = {"p": Kind.PERSON, "u": Kind.PERSON, "g": Kind.GROUP, "t": Kind.THING, "n": Kind.NOBODY}
_STATEMENTS = {"=": Kind.DECLARED, "~": Kind.PASTED, "*": Kind.ANY, "0": Kind.NONE, "!": Kind.REFUSED}
_THOROUGH = "thorough"


def read_written(folder: str, pattern: str = "") -> list[Labelled]:
    """Read the files of a folder of `data/` whose names match the pattern."""
    paths = sorted(files(__package__).joinpath("data", folder).iterdir(), key=lambda path: path.name)
    return [
        parse_written(f"{path.name}-{number}", source.strip(), is_thorough=folder == _THOROUGH)
        for path in paths
        if re.match(pattern, path.name)
        for number, source in enumerate(re.split(r"(?m)^===\n", path.read_text(encoding="utf-8"))[1:])
    ]


def parse_written(name: str, source: str, *, is_thorough: bool = True) -> Labelled:
    text, *rest = _MARK.split(_TURN.sub(lambda turn: f"{turn[1].capitalize()}: ", source))
    marks = []
    for words, label, following in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        marks.append(_mark(len(text), words, label))
        text += words + following
    return Labelled(name, text, marks, has_all_words=is_thorough, has_all_names=is_thorough)


def _mark(start: int, words: str, label: str) -> Mark:
    end = start + len(words)
    if label == "x":
        return Mark(start, end, Form.STATEMENT, None, (Kind.MENTIONED,))
    if kind := _STATEMENTS.get(label[0]):
        entity, *others = label[1:].split(",")
        kind = Kind.SHARED if others and kind is Kind.DECLARED else kind
        return Mark(start, end, Form.STATEMENT, entity, (kind,), others=tuple(others))
    entity, looks_like_name = (
        label.rstrip("^_"),
        (words[0].isupper() or words[0] == "@") and words.lower() not in FIRST_PERSON,
    )
    if label[0] in "pu" and label.endswith("^"):
        form = Form.NAME
    elif ANY_PRONOUN.fullmatch(words) or _NEOPRONOUN.fullmatch(words) or _is_pair(words):
        form = Form.PRONOUN
    else:
        form = Form.NAME if label[0] in "pu" and looks_like_name and not label.endswith("_") else Form.NOUN
    return Mark(start, end, form, entity, (_KINDS[label[0]],))


def _is_pair(words: str) -> bool:
    return bool(re.fullmatch(r"(?i)s/he|h\w+(?:/| or )s?h\w+", words))
