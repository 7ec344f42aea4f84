"""GUM (Zeldes 2017): coreference in biographies, news, interviews and more, as CoNLL-U."""

import gzip
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pronoun_parity.training.resolver.labelled import (
    ANY_PRONOUN,
    BINARY_PRONOUN,
    FIRST_PERSON,
    Form,
    Labelled,
    Mark,
    possible_kinds,
)

# "(12-person-..." opens a mention, and "12)" or a bare ")" after an opening closes one.
_BRACKET = re.compile(r"\((?P<opened>\d+)-(?P<category>\w+)[^()]*(?P<is_whole>\))?|(?P<closed>\d+)\)")


def read_gum(path: Path) -> Labelled:
    import conllu

    source = path.read_bytes()
    text, humans = "", set()
    by_entity: dict[str, list[Mark]] = defaultdict(list)
    for sentence in conllu.parse((gzip.decompress(source) if path.suffix == ".gz" else source).decode()):
        text += ("\n" if "newpar" in sentence.metadata else " ") * bool(text)
        position, text = len(text), text + sentence.metadata["text"]
        tokens = [token for token in sentence if isinstance(token["id"], int)]
        for token in tokens:
            token["start"] = text.index(token["form"], position)
            position = token["end"] = token["start"] + len(token["form"])
        for entity, category, own in _mentions(tokens):
            if mark := _mark(own, entity, is_human=category == "person"):
                by_entity[entity].append(mark)
            if category == "person":
                humans.add(entity)
    marks = []
    for entity, own_marks in by_entity.items():
        is_named = any(mark.form is Form.NAME for mark in own_marks)
        is_singular = any(BINARY_PRONOUN.fullmatch(text, mark.start, mark.end) for mark in own_marks)
        kinds = possible_kinds(is_human=entity in humans, is_singular=is_singular or is_named, is_named=is_named)
        if entity in humans or any(mark.form is Form.PRONOUN for mark in own_marks):
            marks += [replace(mark, kinds=kinds) for mark in own_marks]
    return Labelled(path.name.partition(".")[0], text, sorted(marks, key=lambda mark: mark.start), has_all_names=True)


def _mentions(tokens: list[Any]) -> Iterator[tuple[str, str, list[Any]]]:
    """Each mention's entity, category and tokens."""
    opened: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for index, token in enumerate(tokens):
        for bracket in _BRACKET.finditer((token["misc"] or {}).get("Entity") or ""):
            entity = bracket["opened"] or bracket["closed"]
            if bracket["opened"]:
                opened[entity].append((bracket["category"], index))
            if (bracket["is_whole"] or bracket["closed"]) and opened[entity]:
                category, first = opened[entity].pop()
                yield entity, category, tokens[first : index + 1]


def _mark(tokens: list[Any], entity: str, *, is_human: bool) -> Mark | None:
    inside = {token["id"] for token in tokens}
    head = next(token for token in tokens if token["head"] not in inside)
    if ANY_PRONOUN.fullmatch(head["form"]) and len(tokens) == 1:
        return Mark(head["start"], head["end"], Form.PRONOUN, entity)
    if head["xpos"] in ("PRP", "PRP$") and head["form"].lower() not in FIRST_PERSON:
        return None
    joined = {token["id"] for token in tokens if token["head"] == head["id"] and token["deprel"] == "conj"}
    joiner = next((token for token in tokens if token["deprel"] == "cc" and token["head"] in joined), None)
    if is_human and head["xpos"] == "NNP" and not joiner:
        parts = [token for token in tokens if token["head"] == head["id"] and token["deprel"] == "flat"]
        return Mark(head["start"], [head, *parts][-1]["end"], Form.NAME, entity)
    return Mark((joiner or head)["start"], (joiner or head)["end"], Form.NOUN, entity)
