"""The rewriter's speed on one core, as a ratio to spaCy's tagger and parser, and how it scales.

PARITY_DATA=... python benchmarks/rewrite_speed.py
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import timed

from pronoun_parity.datasets import small_heap
from pronoun_parity.formats.encodings import open_lines
from pronoun_parity.rewriting.files.run import rewrite_shards
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.rewriting.files.shards import Shard
from pronoun_parity.rewriting.grammar.spacy_model import load_pipeline


def read(path):
    with open_lines(path) as lines:
        return "".join(lines)


def rewrite(path, family):
    rewrite_shards([Shard(source=path, target=path.with_suffix(".out"))], RewriteSettings(to=family))


def command(path):
    """Seconds and peak gigabytes of the whole command, start-up included."""
    started = time.perf_counter()
    arguments = [
        sys.executable,
        "-m",
        "pronoun_parity",
        "rewrite",
        path,
        "--to",
        "they",
        "-o",
        path.with_suffix(".out"),
    ]
    _, status, usage = os.wait4(subprocess.Popen(arguments, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit("parity rewrite failed")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def main(scratch):
    files = small_heap.files()[:100:50]
    text = "".join(read(path) for path in files)
    words, small, large, line = len(text.split()), scratch / "1.txt", scratch / "10.txt", scratch / "line.txt"
    small.write_text(text, encoding="utf-8")
    line.write_text(text.replace("\n", " "), encoding="utf-8")
    with large.open("w", encoding="utf-8") as file:
        file.writelines([text] * 10)
    # First, because a child's peak memory starts from its parent's.
    for label, path, count in (("lines", small, words), ("lines", large, 10 * words), ("one line", line, words)):
        seconds, gigabytes = command(path)
        print(f"whole command, {count:,} words as {label}: {seconds:.1f} s, {gigabytes:.2f} GB")

    pipeline, sample = load_pipeline(), text.splitlines()[::10]
    sample_words = sum(len(line.split()) for line in sample)
    peer = sample_words / timed(lambda: [None for _ in pipeline.pipe(sample, batch_size=128)])[0]
    print(f"spaCy on every 10th line ({sample_words:,} words): {peer:,.0f} words/s")
    for family in ("they", "xe"):
        speed = words / timed(rewrite, small, family)[0]
        print(f"--to {family}, file to file ({words:,} words): {speed:,.0f} words/s, {speed / peer:.0f}× spaCy")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
