"""The resolver: for each pronoun of a document or a chat, whom it means."""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pronoun_parity.people.resolver.answers import Answer, KnownPerson, Passage, Span
from pronoun_parity.people.resolver.cast import Cast
from pronoun_parity.people.resolver.encoders import Encode, best_encoder
from pronoun_parity.people.resolver.links import Linker
from pronoun_parity.people.resolver.script import Script, asked_of
from pronoun_parity.people.resolver.settings import Weighing
from pronoun_parity.people.resolver.shape import find_encoder, load_tokenizer
from pronoun_parity.people.resolver.weighing import weigh
from pronoun_parity.people.resolver.weights import Weights, read_weights

_loading = threading.Lock()


@dataclass(frozen=True)
class Resolver:
    """It keeps nothing between calls, so threads can share it."""

    linker: Linker
    weighing: Weighing

    def resolve(self, passages: Sequence[Passage], known: Sequence[KnownPerson] = ()) -> list[dict[Span, Answer]]:
        """For each passage, the answer for each span that was asked."""
        script = Script(passages)
        cast = Cast(script, known)
        links = self.linker.link(script, cast.is_name, (family for person in known for family in person.pronouns))
        chances = weigh(script, cast, links, known, self.weighing)
        return [
            {span: Answer(chances.get(span[0] + offset) or cast.at(span[0] + offset)) for span in asked_of(passage)}
            for passage, offset in zip(passages, script.offsets, strict=True)
        ]


def build_resolver(encoder: Path, weights: Weights, encode: Encode | None = None) -> Resolver:
    linker = Linker(load_tokenizer(encoder), encode or best_encoder(encoder, weights), weights.tensors)
    return Resolver(linker, weights.weighing)


def load_resolver(encoder: str | os.PathLike[str] | None = None) -> Resolver:
    """Once for each process. `encoder` is a folder to use in place of the hub's copy."""
    with _loading:
        return _load(os.fspath(encoder) if encoder else None)


@cache
def _load(encoder: str | None) -> Resolver:
    return build_resolver(find_encoder(encoder), read_weights())
