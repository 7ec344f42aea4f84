"""Real paragraphs about one person, rewritten to each family: how often a later pronoun is chosen rightly.

PARITY_DATA=... python benchmarks/articles.py MODEL... The paragraphs are GAP's, which the default recipes never see.
"""

import argparse
import random

from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.evaluation import backends
from pronoun_parity.evaluation.backends.interface import Choice, Context
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.pronouns import BINARY, capitalise, parse_families, word_pattern
from pronoun_parity.text.slots import CASE_SLOTS, OTHER, Person, filled_pieces
from pronoun_parity.training.data.slotting import with_slots

POOL = parse_families("he,she,they,xe,ey,fae")


def paragraphs(count):
    """Half were about a he and half about a she, and those two families get their own."""
    texts = [
        text for text in Corpus(source="gap", field="Text").documents() if len(word_pattern(BINARY).findall(text)) > 3
    ]
    random.Random(0).shuffle(texts)
    for family, other in (BINARY, BINARY[::-1]):
        own = [text for text in texts if not word_pattern([other]).search(text)][: 2 * count]
        yield from [(text, family) for text in with_slots(own) if text and OTHER not in text][: count // 2]


def choices(text, family):
    """Each pronoun but the first, with the right word first."""
    before, is_first = "", True
    for slot, piece in filled_pieces(text, Person("", family)):
        if slot in CASE_SLOTS:
            words = list(dict.fromkeys(one[CASE_SLOTS[slot]] for one in (family, *POOL)))
            if not is_first:
                yield Choice(
                    Context(before), list(map(capitalise, words)) if piece[0].isupper() else words, "", "prefix"
                )
            is_first = False
        before += piece


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--paragraphs", type=int, default=100)
    options = parser.parse_args()
    texts = list(paragraphs(options.paragraphs))
    for model in options.models:
        backend, cells = backends.load(ModelSource(id=model)), []
        for family in POOL:
            own = [text for text, original in texts if family not in BINARY or family == original]
            scored = backend.score([choice for text in own for choice in choices(text, family)])
            cells.append(
                f"{family.name} {sum(first > max(rest) for first, *rest in scored) / len(scored):.2f} (n={len(scored)})"
            )
        print(f"{model}: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
