"""Time and peak memory of `parity check` on logs and on a novel, each at one and at ten times its size.

    python benchmarks/check_scale.py

Linear time makes the ratio of the seconds at most 10, and flat memory makes that of the peaks 1. Needs Linux.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from common import hardware

from pronoun_parity.datasets import embedded
from pronoun_parity.documents.batches import MOST_WHOLE_CHARACTERS

CHATS, NOVEL_WORDS = 10_000, 100_000
ONE_CHAT_IN = 100  # is about someone whose pronouns are known, in the mixed logs
CHATS_ABOUT_PEOPLE = Path(__file__).parents[1] / "tests/checking/chats-dev.jsonl"
GENDERED = re.compile(r"\b(s?he|him|his|hers?|himself|herself)\b", re.IGNORECASE)
# The kernel counts a child's peak memory from its parent's, so the child reads its own.
COMMAND = """
import atexit, re, sys
from pronoun_parity.cli.app import main

@atexit.register
def report():
    peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
    print(peak, "onnxruntime" in sys.modules, file=sys.stderr)

main()
"""


def write_logs(path, count, times, *, with_people):
    """Chats of four turns and about 150 words, drawn from news that has no he or she."""
    sentences = [one for text in embedded.news() for one in re.split(r"(?<=\.) ", text) if not GENDERED.search(one)]
    about_people = [json.loads(line)["messages"] for line in CHATS_ABOUT_PEOPLE.read_text().splitlines()]
    draw = random.Random(0)
    with path.open("w") as file:
        for number in range(count * times):
            turns = [("user", 1), ("assistant", 3), ("user", 1), ("assistant", 2)]
            messages = [{"role": role, "content": " ".join(draw.sample(sentences, size))} for role, size in turns]
            if with_people and number % ONE_CHAT_IN == 0:
                messages = about_people[number // ONE_CHAT_IN % len(about_people)]
            file.write(json.dumps({"messages": messages}) + "\n")


def novel_lines(novel):
    """By default the openings of LitBank's 100 novels, one after another, with their punctuation closed up."""
    if novel:
        return novel.read_text(encoding="utf-8").splitlines()
    openings = sorted(Path(os.environ.get("PARITY_DATA", "."), "litbank").glob("*.txt"))
    if not openings:
        sys.exit("Give --novel FILE, or set PARITY_DATA to a folder that holds litbank/.")
    text = "\n".join(path.read_text(encoding="utf-8") for path in openings)
    return re.sub(r" (?=[,.;:!?”)]|['’]s\b|n['’]t\b)|(?<=[“(]) ", "", text).splitlines()


def write_novel(path, lines, words, times):
    taken = []
    for line in lines:
        if words > 0:
            taken.append(line)
            words -= len(line.split())
    path.write_text(("\n".join(taken) + "\n\n") * times, encoding="utf-8")


def check(path, *options):
    """The seconds, the peak in MB, whether the resolver was loaded, and the finished process."""
    started = time.perf_counter()
    command = [sys.executable, "-c", COMMAND, "check", path.name, "--json", *options]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    peak, has_model = done.stderr.split()[-2:]
    return seconds, int(peak) / 1000, has_model == "True", done


def compare(name, size, unit, path, write, *options):
    measured = []
    for times in (1, 10):
        write(times)
        seconds, peak, has_model, done = check(path, *options)
        if done.returncode not in (0, 1) or not done.stdout:
            sys.exit(done.stderr)
        found = f"{len(json.loads(done.stdout)['findings']):,} findings, {'with' if has_model else 'no'} resolver"
        print(f"{name}, {size * times:,} {unit}: {seconds:.1f} s, {peak:,.0f} MB, {found}", flush=True)
        measured.append((seconds, peak))
    time_ratio, memory_ratio = (large / small for small, large in zip(*measured, strict=True))
    print(f"  ten times the size: {time_ratio:.1f} times the time, {memory_ratio:.2f} times the memory")


def refuse(path):
    line = "Robin went home, and he slept.\n"
    path.write_text(line * (10 * MOST_WHOLE_CHARACTERS // len(line)))
    seconds, peak, _, done = check(path, "--person", "Robin=they")
    if done.returncode != 2:
        sys.exit("A document over the limit was not refused.")
    print(f"ten times the limit: refused in {seconds:.1f} s, {peak:,.0f} MB. {done.stderr.splitlines()[0]}")


def main():
    cases = ["plain-logs", "mixed-logs", "novel", "limit"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=cases, default=cases)
    parser.add_argument("--chats", type=int, default=CHATS)
    parser.add_argument("--words", type=int, default=NOVEL_WORDS, help="of the novel")
    parser.add_argument("--novel", type=Path, help="a text file")
    parser.add_argument("--person", default="Sir Walter Elliot=he", help="someone in the novel")
    parser.add_argument("--select", default="misgendered,address,slip,form", help="the rules for the novel")
    options = parser.parse_args()
    is_reduced = options.chats < CHATS or options.words < NOVEL_WORDS
    print(hardware() + "; REDUCED sizes" * is_reduced)
    with tempfile.TemporaryDirectory() as folder:
        logs, novel = Path(folder, "logs.jsonl"), Path(folder, "novel.txt")
        for name in options.only:
            if name == "limit":
                refuse(novel)
            elif name == "novel":
                write = partial(write_novel, novel, novel_lines(options.novel), options.words)
                compare(
                    name, options.words, "words", novel, write, "--person", options.person, "--select", options.select
                )
            else:
                write = partial(write_logs, logs, options.chats, with_people=name == "mixed-logs")
                compare(name, options.chats, "chats", logs, write)


if __name__ == "__main__":
    main()
