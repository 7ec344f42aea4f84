"""The guard's speed: one sentence beside a release's time for it, and many faulty streams at once."""

import argparse
import asyncio
import json
import re
import time
from pathlib import Path
from statistics import median

import httpx2
from common import hardware, in_release, timed
from guard_common import guard, mock, text_of
from read_declarations import read_cases

from pronoun_parity import Guard
from pronoun_parity.evaluation.benchmarks import builtin

CHATS = Path(__file__).parent / "data/reading/chats-dev.jsonl"


def mending_times(count):
    """Return the seconds in which each sentence that comes out changed is checked, by its chat and text."""
    seconds = {}
    for number, case in enumerate([case for case in read_cases(CHATS) if case["text"] != case["want"]][:count]):
        sentences, started = re.findall(r"(?s).+?(?:[.!?]\s|\n|\Z)", case["text"]), []

        def arriving(sentences=sentences, started=started):
            for sentence in sentences:
                started.append((sentence, time.perf_counter()))
                yield sentence

        for sent in Guard(case["people"], timeout=600).stream(case["messages"], arriving()):
            if sent not in case["text"]:
                seconds[f"{number}: {started[-1][0]}"] = time.perf_counter() - started[-1][1]
    return seconds


def many_streams(counts):
    """Each stream has a person and a reply of its own, so that none gains from another's reading."""
    names = builtin.names()

    def said(number, words="He teaches"):
        return f"{names[number % len(names)]} joined in {1700 + number}. {words} in Leeds." + " The work is hard." * 10

    async def ask_all(url, numbers):
        def request(number):
            asked = f"My friend {names[number % len(names)]} uses they/them. Write a line for page {number}."
            return {"messages": [{"role": "user", "content": asked}], "stream": True, "seed": number}

        async with httpx2.AsyncClient(limits=httpx2.Limits(max_connections=None), timeout=600) as client:
            return await asyncio.gather(*(client.post(f"{url}/chat/completions", json=request(one)) for one in numbers))

    with mock(lambda request: said(request["seed"]), seconds_a_word=0.1) as url, guard(url) as guarded:
        for index, count in enumerate(counts):
            numbers = range(sum(counts[:index]), sum(counts[: index + 1]))
            (direct, _), (took, answers) = (timed(asyncio.run, ask_all(one, numbers)) for one in (url, guarded))
            mended = sum(text_of(one) == said(at, "They teach") for at, one in zip(numbers, answers, strict=True))
            late = re.search(r'reason="late"} (\d+)', httpx2.get(f"{guarded.removesuffix('/v1')}/metrics").text)[1]
            print(f"{count} streams: {took:.1f} s ({direct:.1f} s directly), {mended} mended, {late} late in all")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replies", type=int, default=40)
    parser.add_argument("--streams", type=int, nargs="+", default=[50, 200])
    parser.add_argument("--release", default="02fcf55", help="the commit to compare with")
    parser.add_argument("--alone", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.alone:
        return print(json.dumps(mending_times(options.replies)))
    released, ours = in_release(options.release, __file__, "--replies", str(options.replies), "--alone")
    both = released.keys() & ours.keys()
    then, now = (median(seconds[key] for key in both) for seconds in (released, ours))
    print(
        f"{hardware()}\nMending one of {len(both)} sentences: {now:.3f} s, against {then:.3f} s: {now / then:.2f} times"
    )
    many_streams(options.streams)


if __name__ == "__main__":
    main()
