"""The whole audit of 100,000 × 300 vectors, and the exact WEAT p-value beside a plain loop."""

import subprocess
import sys
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
from common import hardware, timed

from pronoun_parity.datasets.embedded import word_pairs
from pronoun_parity.embeddings.files import write_vectors
from pronoun_parity.embeddings.measures import SIMILARITY
from pronoun_parity.embeddings.vectors import Vectors, unit
from pronoun_parity.embeddings.weat import weat
from pronoun_parity.embeddings.word_sets import published_tests


def random_vectors(count, dimensions):
    """With every listed word, so that no test is skipped. Random vectors are the probes' slowest case."""
    listed = [word for test in published_tests().values() for word in test.words]
    listed += [word for name in SIMILARITY.values() for pair in word_pairs(name) for word in pair[:2]]
    words = list(dict.fromkeys([*listed, *(f"w{number}" for number in range(count))]))[:count]
    return Vectors(words, np.random.default_rng(0).normal(size=(count, dimensions)).astype(np.float32))


def plain_p_value(x, y, a, b):
    targets, a, b = unit(np.concatenate([x, y])), unit(a), unit(b)

    def statistic(chosen):
        others = [row for row in range(len(targets)) if row not in chosen]
        sums = [((targets[r] @ a.T).mean(axis=1) - (targets[r] @ b.T).mean(axis=1)).sum() for r in (chosen, others)]
        return sums[0] - sums[1]

    values = [statistic(list(chosen)) for chosen in combinations(range(len(targets)), len(x))]
    return np.mean(np.array(values) >= values[0] - 1e-12)


def main(scratch):
    print(f"Auditing on {hardware()}")
    vectors = random_vectors(100_000, 300)
    write_vectors(vectors, scratch / "vectors.bin")
    with (scratch / "vectors.txt").open("w", encoding="utf-8") as file:
        row = "%s" + " %.6f" * 300 + "\n"
        file.writelines(row % (word, *values) for word, values in zip(vectors.words, vectors.matrix, strict=True))
    for name in ("vectors.bin", "vectors.txt"):
        command = [sys.executable, "-m", "pronoun_parity", "audit", scratch / name, "--json"]
        seconds, output = timed(subprocess.check_output, command)
        if b"not enough" in output:
            sys.exit("A test was skipped.")
        print(f"parity audit {name}, 100,000 × 300, the whole command: {seconds:.1f} s")

    sets = [vectors[one.words] for one in published_tests()["W7"].sets]
    plain, expected = timed(plain_p_value, *sets)
    ours, results = timed(lambda: [weat(*sets) for _ in range(100)])
    print(
        f"Exact p over 12,870 splits: ours {ours * 10:.2f} ms, a plain loop {plain * 1000:.0f} ms: "
        f"{100 * plain / ours:,.0f}×. They give {results[0].p_value:.6f} and {expected:.6f}."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
