"""The rewriter: text to edits to text."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from pronoun_parity.documents.parts import Part
from pronoun_parity.errors import require, unknown
from pronoun_parity.pronouns import BINARY, Case, Family, parse_families
from pronoun_parity.rewriting.changes import Change, PersonEdits, Title, never_named, split_names
from pronoun_parity.rewriting.groups import in_certain_sentences, in_order, in_source
from pronoun_parity.rewriting.nouns import Lexicon, read_lexicon
from pronoun_parity.rewriting.replacing import pronoun_edits
from pronoun_parity.rewriting.swapping import Swaps
from pronoun_parity.text.chats import usual_role
from pronoun_parity.text.edits import Edit, apply_edits
from pronoun_parity.text.grammar.mentions import Mention, find_mentions
from pronoun_parity.text.markup.prose import Prose
from pronoun_parity.text.markup.reading import MARKUPS, read_prose

if TYPE_CHECKING:
    from pronoun_parity.people.resolver.interface import Resolver
    from pronoun_parity.rewriting.person import PersonRewriter


def is_swap(to: str) -> bool:
    return to.strip().lower() == "swap"


class Rewriter:
    """A rewriter that turns pronouns to another family, and changes nothing else.

    `to` is a family's name or its five forms, or "swap" to exchange he and she. Of several families ("xe,they"), each
    text gets one, drawn from `seed` and the text itself. `sources` are the families to rewrite: he and she by default.

    With `person`, a name and any others after commas, only that person's pronouns change, of whatever family unless
    `sources` limits them. `encoder` is then a folder with the resolver's encoder, in place of the download, and
    `resolver` stands in for the trained one.

    `nouns` replaces gendered nouns, from `lexicon` if one is given. `keep_quotes` leaves quotations alone, as is
    the default for a person, and `certain_only` any sentence with a doubtful edit. `markup` is
    "markdown", "mdx", "html", "srt" or "vtt".
    """

    def __init__(
        self,
        to: str = "they",
        *,
        sources: str | Iterable[str] | None = None,
        person: str | None = None,
        nouns: bool = False,
        lexicon: str | PathLike[str] | None = None,
        keep_quotes: bool | None = None,
        certain_only: bool = False,
        markup: str | None = None,
        seed: int = 0,
        encoder: str | PathLike[str] | None = None,
        resolver: "Resolver | None" = None,
    ) -> None:
        swaps = is_swap(to)
        self._targets: Sequence[Family | None] = [None] if swaps else parse_families(to)
        given = None if sources is None else parse_families(sources)
        _check_sources(given or BINARY, person, swaps)
        if markup and markup not in MARKUPS:
            raise unknown("markup", markup, MARKUPS)
        entries = read_lexicon(Path(lexicon)) if lexicon else None
        self._lexicon = (Swaps if swaps else Lexicon)(entries) if nouns or entries else None
        keep_quotes = bool(person) if keep_quotes is None else keep_quotes
        self._keep_quotes, self._certain_only, self._markup, self._seed = keep_quotes, certain_only, markup, seed
        self.person = person
        self.sources = given if person else given or BINARY
        self._for_person: PersonRewriter | None = None
        if person:
            from pronoun_parity.rewriting import person as one_person

            folder = os.fspath(encoder) if encoder else None
            self._for_person = one_person.PersonRewriter(
                split_names(person), given, self._lexicon, keep_quotes, certain_only, resolver or folder
            )

    def rewrite(self, text: str) -> str:
        return apply_edits(text, self.edits(text))

    def edits(self, text: str) -> list[Edit]:
        """Return what `rewrite` would change, in order: each edit has start, end, old, new, rule and uncertain."""
        return self._edit_many([text])[0]

    def rewrite_many(self, texts: Iterable[str]) -> list[str]:
        """Rewrite several texts. This is faster than one at a time, because sentences are parsed in batches."""
        batch = list(texts)
        return list(map(apply_edits, batch, self._edit_many(batch)))

    def rewrite_turns(self, texts: Iterable[str], roles: Iterable[str] = ()) -> list[str]:
        """Rewrite the turns of one chat to one target. A person who is named in one turn is followed through all."""
        turns, speakers = list(texts), list(roles)
        require(len(speakers) in (0, len(turns)), f"There are {len(turns)} turns and {len(speakers)} roles.")
        key = "\n".join(turns)
        if self.person:
            parts = [Part(text, role=role and usual_role(role)) for text, role in zip_longest(turns, speakers)]
            all_edits = self._named([edit_person(self, parts, key=key)])[0].edits()
        else:
            all_edits = edit_texts(self, turns, keys=[key] * len(turns))
        return list(map(apply_edits, turns, all_edits))

    def titles(self, text: str) -> list[Title]:
        """Return the words for `person` left to you, such as "Ms." and "actress": each has start, end and word."""
        require(self.person, "Titles are listed for one person. Give person=.")
        return self._named([edit_person(self, [Part(text)], key=text)])[0].titles[0]

    def target_for(self, key: str) -> Family | None:
        """Return the family that a document with this key gets, or None for a swap."""
        if len(self._targets) == 1:
            return self._targets[0]
        digest = hashlib.sha256(f"target:{self._seed}:{key}".encode(errors="replace")).digest()
        return self._targets[int.from_bytes(digest) % len(self._targets)]

    def _edit_many(self, texts: list[str]) -> list[list[Edit]]:
        if not self.person:
            return edit_texts(self, texts)
        return [
            result.edits()[0] for result in self._named([edit_person(self, [Part(text)], key=text) for text in texts])
        ]

    def _named(self, results: list[PersonEdits]) -> list[PersonEdits]:
        if self.person and results and not any(result.is_named for result in results):
            raise never_named(self.person, (name for result in results for name in result.similar_names))
        return results

    def _groups(
        self, prose: str, layers: list[Prose], mentions: list[Mention], target: Family | None
    ) -> list[list[Edit]]:
        for mention in mentions:
            mention.uncertain |= mention.families[0].name == "it"  # it may mean a thing
        groups = list(pronoun_edits(prose, mentions, target)) if mentions else []
        if self._lexicon:
            groups += self._lexicon.edits(prose, keep_quotes=self._keep_quotes)
        if self._certain_only:
            groups = in_certain_sentences(prose, groups)
        return [in_source(group, prose, layers) for group in groups]


def _check_sources(sources: Sequence[Family], person: str | None, swaps: bool) -> None:
    if person is not None:
        require(isinstance(person, str) and split_names(person), 'The person needs a name, as in "Robin Lindqvist".')
        require(not swaps, "A swap is for everyone in a text. For one person, give the family that they use as target.")
        return
    require(
        all(family[Case.NOMINATIVE] != "they" for family in sources),
        "Most uses of they are plural, so it can be rewritten only for one person. Name them with --person.",
    )
    require(
        not swaps or set(sources) == set(BINARY),
        "A swap changes both he and she, and no other family. For one, give he or she as target.",
    )


def edit_person(
    rewriter: Rewriter,
    parts: Sequence[Part],
    *,
    markup: str | None = None,
    key: str = "",
) -> PersonEdits:
    """Return the person's edits in one document. A missing name is no error, since another document may have it."""
    target = rewriter.target_for(key)
    assert rewriter._for_person and target
    return rewriter._for_person.edit(parts, markup or rewriter._markup, target)


def edit_texts(
    rewriter: Rewriter,
    texts: list[str],
    *,
    markup: str | None = None,
    keys: Sequence[str] = (),
    always_parse: bool = False,
) -> list[list[Edit]]:
    """Return each text's edits, for callers in this package. Texts with the same key get the same target."""
    if rewriter.person:
        documents = zip(texts, keys or texts, strict=True)
        return [edit_person(rewriter, [Part(text)], markup=markup, key=key).edits()[0] for text, key in documents]
    return [in_order(groups) if groups else [] for groups in _edit_groups(rewriter, texts, markup, keys, always_parse)]


def edit_changes(
    rewriter: Rewriter, texts: list[str], *, markup: str | None = None, keys: Sequence[str] = ()
) -> list[list[Change]]:
    """Return each text's edits grouped as changes, for a rewriter with no person."""
    return [
        [Change(tuple(group), 1.0) for group in sorted(filter(None, groups), key=lambda group: group[0].start)]
        for groups in _edit_groups(rewriter, texts, markup, keys, False)
    ]


def _edit_groups(
    rewriter: Rewriter, texts: list[str], markup: str | None, keys: Sequence[str], always_parse: bool
) -> Iterator[Sequence[list[Edit]]]:
    sources = rewriter.sources or BINARY
    views = [read_prose(text, markup or rewriter._markup) for text in texts]
    targets = list(map(rewriter.target_for, keys or texts))
    has_plural_source = any(family.takes_plural_verbs for family in sources)
    plural_names = {target.name for target in rewriter._targets if target and target.takes_plural_verbs}
    are_plural = [target is not None and target.name in plural_names for target in targets]
    results: dict[int, list[list[Edit]]] = {}
    for to_plural in set(are_plural):
        indices = [index for index, is_plural in enumerate(are_plural) if is_plural == to_plural]
        all_mentions = find_mentions(
            [views[index][0] for index in indices],
            families=sources,
            agreement=to_plural or has_plural_source,
            keep_quotes=rewriter._keep_quotes,
            join_and=to_plural and set(BINARY) <= set(sources),
            always_parse=always_parse,
        )
        for index, mentions in zip(indices, all_mentions, strict=True):
            if mentions or rewriter._lexicon:
                results[index] = rewriter._groups(*views[index], mentions, targets[index])
    return (results.get(index, ()) for index in range(len(texts)))
