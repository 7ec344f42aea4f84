"""The whole command's CPU time on one core, as a ratio to spaCy's tagger and parser, and how it scales.

PARITY_DATA=... python benchmarks/rewrite_speed.py
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import hardware

from pronoun_parity.datasets import small_heap
from pronoun_parity.formats.encodings import open_lines
from pronoun_parity.text.grammar.spacy_model import load_pipeline

DENSE = {"he, he, ...": "he, ", "quotes and pronouns": 'He said, "she likes her, and gave her help" and '}


def command(path, family):
    """CPU seconds and peak gigabytes, start-up included."""
    arguments = [sys.executable, "-m", "pronoun_parity", "rewrite", path, "--to", family, "-o", f"{path}.out"]
    _, status, usage = os.wait4(subprocess.Popen(arguments, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit("parity rewrite failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def write_corpus(path):
    """Every fourth file of each part. Returns the number of words, and every hundredth line."""
    words, sample = 0, []
    with path.open("w", encoding="utf-8") as file:
        for source in (
            source for part in small_heap.PARTS for source in small_heap.RELEASES["small-heap"].files(part)[::4]
        ):
            with open_lines(source) as lines:
                own = list(lines)
            file.writelines(own)
            words, sample = words + sum(len(line.split()) for line in own), sample + own[::100]
    return words, sample


def main(path):
    print(hardware())
    words, sample = write_corpus(path)
    # First, because a child's peak memory starts from its parent's.
    ours = {family: command(path, family) for family in ("they", "xe")}
    for label, phrase in DENSE.items():
        for kilobytes in (14, 56):
            path.write_text(phrase * (kilobytes * 1000 // len(phrase)), encoding="utf-8")
            print(f"{label}, {kilobytes} KB: {command(path, 'they')[0]:.1f} s")

    pipeline, sample_words = load_pipeline(), sum(len(line.split()) for line in sample)
    started = time.process_time()
    for _ in pipeline.pipe(sample, batch_size=128):
        pass
    peer = sample_words / (time.process_time() - started)
    print(f"spaCy, already loaded, on every 100th line ({sample_words:,} words): {peer:,.0f} words/s")
    for family, (seconds, gigabytes) in ours.items():
        speed = f"{words / seconds:,.0f} words/s, {words / seconds / peer:.0f}× spaCy"
        print(f"--to {family}, {words:,} words: {seconds:.1f} s, {gigabytes:.2f} GB, {speed}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "corpus.txt"))
