"""The rewriter: text to edits to text."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from pronoun_parity.errors import require
from pronoun_parity.pronouns import BINARY, parse_families, parse_family
from pronoun_parity.rewriting.edits import Edit, apply_edits, replacing, within_lines
from pronoun_parity.rewriting.grammar.mentions import Mention, find_mentions
from pronoun_parity.rewriting.grammar.nouns import Lexicon


class Rewriter:
    """Rewrites he and she to another family, and changes nothing else.

    `to` is a family's name or its five forms. `sources` limits which of he and she are rewritten. `nouns`
    replaces gendered role nouns, from `lexicon` if one is given. `keep_quotes` leaves quotations alone.
    """

    def __init__(
        self,
        to: str = "they",
        *,
        sources: str | Iterable[str] | None = None,
        nouns: bool = False,
        lexicon: str | PathLike[str] | None = None,
        keep_quotes: bool = False,
    ) -> None:
        self._target = parse_family(to)
        chosen = set(BINARY if sources is None else parse_families(sources))
        require(chosen <= set(BINARY), "Only he and she can be rewritten. Give one or both as the source.")
        self._sources = chosen
        self._lexicon = Lexicon(Path(lexicon)) if lexicon else Lexicon() if nouns else None
        self._keep_quotes = keep_quotes

    def rewrite(self, text: str) -> str:
        return apply_edits(text, self.edits(text))

    def edits(self, text: str) -> list[Edit]:
        """What `rewrite` would change, in order: each has start, end, old, new, rule and uncertain."""
        return edit_texts(self, [text])[0]

    def rewrite_many(self, texts: Iterable[str]) -> list[str]:
        """Faster than one at a time, because sentences that need a parse get it in batches."""
        batch = list(texts)
        return list(map(apply_edits, batch, edit_texts(self, batch)))

    def _pronoun_edits(self, text: str, mention: Mention) -> Iterator[Edit]:
        if not self._sources.issuperset(mention.families):
            return
        rule = "pair" if len(mention.families) > 1 else "pronoun"
        edit = replacing(text, mention.start, mention.end, self._target[mention.case], rule, mention.uncertain)
        if mention.families != (self._target,):
            yield from within_lines(edit, text)
        for verb in mention.verbs:
            rule = "verb" if verb.end - verb.start > 1 and text[verb.start].isalpha() else "contraction"
            yield replacing(text, verb.start, verb.end, verb.plural, rule, verb.uncertain)


def edit_texts(rewriter: Rewriter, texts: list[str], *, always_parse: bool = False) -> list[list[Edit]]:
    """Each text's edits, for callers in this package."""
    all_mentions = find_mentions(
        texts,
        agreement=rewriter._target.takes_plural_verbs,
        keep_quotes=rewriter._keep_quotes,
        join_and=len(rewriter._sources) > 1,
        always_parse=always_parse,
    )
    results = []
    for text, mentions in zip(texts, all_mentions, strict=True):
        edits = [edit for mention in mentions for edit in rewriter._pronoun_edits(text, mention)]
        if rewriter._lexicon:
            edits += rewriter._lexicon.edits(text, keep_quotes=rewriter._keep_quotes)
        results.append(_in_order(edits))
    return results


def _in_order(edits: list[Edit]) -> list[Edit]:
    """Two subjects can claim one verb. The first claim stands."""
    kept: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: edit.start):
        if not kept or edit.start >= kept[-1].end:
            kept.append(edit)
    return kept
