"""The rewriter: text to edits to text."""

import hashlib
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from pronoun_parity.errors import require, unknown
from pronoun_parity.pronouns import BINARY, FAMILIES, Case, Family, parse_families
from pronoun_parity.rewriting.nouns import Lexicon, read_lexicon
from pronoun_parity.rewriting.replacing import pronoun_edits
from pronoun_parity.rewriting.swapping import Swaps
from pronoun_parity.text.edits import Edit, apply_edits, within_lines
from pronoun_parity.text.grammar.mentions import Mention, find_mentions
from pronoun_parity.text.grammar.sentence import has_sentence_end
from pronoun_parity.text.markup.prose import Prose
from pronoun_parity.text.markup.reading import MARKUPS, read_prose

_IT = FAMILIES["it"]


def is_swap(to: str) -> bool:
    return to.strip().lower() == "swap"


class Rewriter:
    """Rewrites he and she to another family, and changes nothing else.

    `to` is a family's name or its five forms, or "swap" to exchange he and she. Of several families ("xe,they"), each
    text gets one, drawn from `seed` and the text itself. `sources` limits which of he and she are rewritten. `nouns`
    replaces gendered nouns, from `lexicon` if one is given. `keep_quotes` leaves quotations alone, and `certain_only`
    any sentence with an uncertain edit. `markup` is "markdown", "html", "srt" or "vtt".
    """

    def __init__(
        self,
        to: str = "they",
        *,
        sources: str | Iterable[str] | None = None,
        nouns: bool = False,
        lexicon: str | PathLike[str] | None = None,
        keep_quotes: bool = False,
        certain_only: bool = False,
        markup: str | None = None,
        seed: int = 0,
    ) -> None:
        swaps = is_swap(to)
        self._targets: Sequence[Family | None] = [None] if swaps else parse_families(to)
        self._sources = BINARY if sources is None else parse_families(sources)
        require(
            all(family[Case.NOMINATIVE] != "they" for family in self._sources),
            "Most uses of they are plural, so it can be rewritten only for one person. Name them with --person.",
        )
        require(
            not swaps or set(self._sources) == set(BINARY),
            "A swap changes both he and she, and no other family. Leave out the source, or give a family as target.",
        )
        if markup and markup not in MARKUPS:
            raise unknown("markup", markup, MARKUPS)
        entries = read_lexicon(Path(lexicon)) if lexicon else None
        self._lexicon = (Swaps if swaps else Lexicon)(entries) if nouns or entries else None
        self._keep_quotes, self._certain_only, self._markup, self._seed = keep_quotes, certain_only, markup, seed

    def rewrite(self, text: str) -> str:
        return apply_edits(text, self.edits(text))

    def edits(self, text: str) -> list[Edit]:
        """What `rewrite` would change, in order: each has start, end, old, new, rule and uncertain."""
        return edit_texts(self, [text])[0]

    def rewrite_many(self, texts: Iterable[str]) -> list[str]:
        """Faster than one at a time, because sentences that need a parse get it in batches."""
        batch = list(texts)
        return list(map(apply_edits, batch, edit_texts(self, batch)))

    def _draw_target(self, key: str) -> Family | None:
        if len(self._targets) == 1:
            return self._targets[0]
        digest = hashlib.sha256(f"target:{self._seed}:{key}".encode(errors="replace")).digest()
        return self._targets[int.from_bytes(digest) % len(self._targets)]

    def _edits(self, prose: str, layers: list[Prose], mentions: list[Mention], target: Family | None) -> list[Edit]:
        for mention in mentions if _IT in self._sources else ():
            mention.uncertain |= mention.families == (_IT,)  # it may mean a thing
        groups = list(pronoun_edits(prose, mentions, target)) if mentions else []
        if self._lexicon:
            groups += self._lexicon.edits(prose, keep_quotes=self._keep_quotes)
        if not groups:
            return []
        if self._certain_only:
            groups = _in_certain_sentences(prose, groups)
        groups = [[part for edit in group for part in within_lines(edit, prose)] for group in groups]
        for layer in layers:
            groups = list(map(layer.in_source, groups))
        return _in_order([edit for group in groups for edit in group])


def edit_texts(
    rewriter: Rewriter,
    texts: list[str],
    *,
    markup: str | None = None,
    keys: Sequence[str] = (),
    always_parse: bool = False,
) -> list[list[Edit]]:
    """Each text's edits, for callers in this package. Texts with the same key get the same target."""
    views = [read_prose(text, markup or rewriter._markup) for text in texts]
    targets = list(map(rewriter._draw_target, keys or texts))
    needs_agreement = [bool(target and target.takes_plural_verbs) for target in targets]
    results: list[list[Edit]] = [[] for _ in texts]
    for agreement in set(needs_agreement):
        indices = [index for index, needs in enumerate(needs_agreement) if needs == agreement]
        all_mentions = find_mentions(
            [views[index][0] for index in indices],
            families=rewriter._sources,
            agreement=agreement,
            keep_quotes=rewriter._keep_quotes,
            join_and=set(BINARY) <= set(rewriter._sources),
            always_parse=always_parse,
        )
        for index, mentions in zip(indices, all_mentions, strict=True):
            if mentions or rewriter._lexicon:
                results[index] = rewriter._edits(*views[index], mentions, targets[index])
    return results


def _in_certain_sentences(text: str, groups: list[list[Edit]]) -> list[list[Edit]]:
    sentences: list[list[list[Edit]]] = []
    position = 0
    for group in sorted(filter(None, groups), key=lambda group: group[0].start):
        if not sentences or has_sentence_end(text, position, group[0].start):
            sentences.append([])
        sentences[-1].append(group)
        position = group[0].end
    certain = (own for own in sentences if not any(edit.uncertain for group in own for edit in group))
    return [group for own in certain for group in own]


def _in_order(edits: list[Edit]) -> list[Edit]:
    """Two subjects can claim one verb. The first claim stands."""
    kept: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: edit.start):
        if not kept or edit.start >= kept[-1].end:
            kept.append(edit)
    return kept
