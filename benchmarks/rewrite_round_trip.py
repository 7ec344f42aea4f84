"""Real sentences rewritten to another family and back, which should give the same bytes.

PARITY_DATA=... python benchmarks/rewrite_round_trip.py [--sentences 5000] [--part dev] [--show]

The rules were written on the development part: the biographies with an even number.
"""

import argparse
import gzip
import json
import os
import random
import re
from pathlib import Path

from pronoun_parity import Rewriter
from pronoun_parity.pronouns import SHE, THEY, parse_family, word_pattern
from pronoun_parity.rewriting.replacing import mention_edits
from pronoun_parity.text.edits import apply_edits
from pronoun_parity.text.grammar.mentions import find_mentions

FAMILIES = ("xe", "ze", "fae", "ey", "e", "co", "vi", "per/per/per/pers/perself")
_SENTENCE_END = re.compile(r"(?<=[a-z]{2}[.?!])\s+(?=[A-Z])|\n+")
_SHE, _SUBJECT = word_pattern([SHE]), re.compile(r"\b[Ss]he\b")


def sentences_with_she(folder, part, count):
    with gzip.open(folder / "featured.jsonl.gz", "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines][part == "test" :: 2]
    found = [sentence for text in texts for sentence in _SENTENCE_END.split(text) if _SHE.search(sentence)]
    return random.Random(0).sample(found, min(count, len(found)))


def through_family(sentences, family):
    """(sentence, what came back), for those that the first rewrite changed."""
    there = Rewriter(family, sources="she").rewrite_many(sentences)
    back = Rewriter("she", sources=family).rewrite_many(there)
    return [(first, last) for first, middle, last in zip(sentences, there, back, strict=True) if middle != first]


def through_they(sentences):
    """The same for sentences with a subject she and no they of their own, so that every they is to turn singular."""
    their_own = re.compile(r"(?i)\bthe(?:y|m|irs?|msel\w+)\b")
    sentences = [sentence for sentence in sentences if _SUBJECT.search(sentence) and not their_own.search(sentence)]
    there = Rewriter("they", sources="she").rewrite_many(sentences)
    pairs = []
    for first, text, mentions in zip(
        sentences, there, find_mentions(there, families=[THEY], agreement=True), strict=True
    ):
        edits = {edit.start: edit for mention in mentions for edit in mention_edits(text, mention, SHE)}
        if text != first:
            pairs.append((first, apply_edits(text, [edits[start] for start in sorted(edits)])))
    return pairs


def share_same(pairs):
    return sum(first == last for first, last in pairs) / len(pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=5000)
    parser.add_argument("--part", choices=("dev", "test"), default="test")
    parser.add_argument("--through", nargs="+", default=[*FAMILIES, "they"])
    parser.add_argument("--show", action="store_true", help="print where each sentence came back different")
    options = parser.parse_args()
    sentences = sentences_with_she(Path(os.environ["PARITY_DATA"], "biographies"), options.part, options.sentences)
    for family in options.through:
        pairs = through_they(sentences) if family == "they" else through_family(sentences, family)
        print(f"she → {parse_family(family).forms[0]} → she: {share_same(pairs):.2%} of {len(pairs):,} sentences")
        for first, last in pairs if options.show else ():
            if first != last:
                at = next((i for i, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), 0)
                print(f"    {last[max(0, at - 90) : at]}|{last[at : at + 40]}")


if __name__ == "__main__":
    main()
