"""The rewriter against published references and gold parses, with its shortcuts and always parsing.

PARITY_DATA=... python benchmarks/rewrite_accuracy.py
"""

import gzip
import os
from collections import Counter
from pathlib import Path

from pronoun_parity import Rewriter
from pronoun_parity.pronouns import Case
from pronoun_parity.rewriting.rewriter import edit_texts
from pronoun_parity.text.edits import apply_edits
from pronoun_parity.text.grammar.mentions import find_mentions


def word_error_rate(outputs, references):
    errors = 0
    for output, reference in zip(outputs, references, strict=True):
        distances = list(range(len(reference.split()) + 1))
        for row, word in enumerate(output.split(), start=1):
            above, distances = distances, [row]
            for column, wanted in enumerate(reference.split()):
                distances.append(min(above[column] + (word != wanted), above[column + 1] + 1, distances[-1] + 1))
        errors += distances[-1]
    return errors / sum(len(reference.split()) for reference in references)


def lines(path):
    return path.read_text(encoding="utf-8").splitlines()


def rewritten(texts, always_parse):
    return list(map(apply_edits, texts, edit_texts(Rewriter("they"), texts, always_parse=always_parse)))


def treebank(folder):
    """Each sentence's text and words."""
    for path in sorted(folder.glob("*.conllu.gz")):
        for block in gzip.decompress(path.read_bytes()).decode().strip().split("\n\n"):
            rows = block.split("\n")
            text = next(row.removeprefix("# text = ") for row in rows if row.startswith("# text = "))
            words, position = [], 0
            for number, form, _, _, tag, _, head, relation, enhanced, _ in (r.split("\t") for r in rows if r[0] != "#"):
                if number.isdigit():
                    start = text.find(form, position)
                    position = start + len(form) if start >= 0 else position
                    words.append(
                        {"id": number, "form": form.lower(), "tag": tag, "start": start}
                        | {"head": head, "relation": relation, "enhanced": enhanced.split("|")}
                    )
            yield text, words


def gold_verbs(subject, words):
    """Where the subject's singular verbs start. Enhanced dependencies carry a subject into coordinations."""
    heads = {edge.split(":")[0] for edge in subject["enhanced"] if edge.partition(":")[2] in ("nsubj", "nsubj:pass")}
    # In "the point is that he left", the treebank hangs the outer copula on the inner verb.
    nested = {word["head"] for word in words if word["relation"].endswith(":outer")}
    return {
        word["start"]
        for word in words
        if word["id"] in heads or (word["head"] in heads and word["relation"].startswith(("aux", "cop")))
        if word["tag"] == "VBZ" or word["form"] == "was"
        if not (word["relation"] == "cop" and word["head"] in nested and word["start"] < subject["start"])
    }


def against_treebank(folder, always_parse):
    """Counts by (kind, whether right). A subject is right when all of its verbs are found, and no other."""
    sentences, counts = list(treebank(folder)), Counter()
    found = find_mentions([text for text, _ in sentences], agreement=True, always_parse=always_parse)
    for (_, words), mentions in zip(sentences, found, strict=True):
        for word in words:
            mention = next((m for m in mentions if m.start <= word["start"] < m.end), None)
            if word["form"] in ("her", "his"):
                counts["roles", bool(mention) and (mention.case == Case.DEPENDENT) == (word["tag"] == "PRP$")] += 1
            elif word["form"] in ("he", "she") and word["tag"] == "PRP":
                counts["verbs", bool(mention) and {v.start for v in mention.verbs} == gold_verbs(word, words)] += 1
    return counts


def main():
    data = Path(os.environ["PARITY_DATA"])
    gendered = data / "they-them-theirs/gendered"
    source, target = lines(gendered / "source.txt"), lines(gendered / "target.txt")
    print(f"unchanged text: word error rate {word_error_rate(source, target):.2%}")
    print(
        f"published rules: word error rate {word_error_rate(lines(gendered / 'published-rule-system.txt'), target):.2%}"
    )
    for label, always_parse in (("ours", False), ("ours, always parsing", True)):
        counts = against_treebank(data / "ud-ewt", always_parse)
        shares = [f"{k} {counts[k, True]}/{counts[k, True] + counts[k, False]}" for k in ("roles", "verbs")]
        print(f"{label}: word error rate {word_error_rate(rewritten(source, always_parse), target):.2%},", *shares)


if __name__ == "__main__":
    main()
