"""What the guard costs, beside direct calls in the same run.

    python benchmarks/guard.py http://127.0.0.1:8080/v1 [MORE URLS]

With no URL, only the parts that use a mock are run.
"""

import argparse
import asyncio
import re
import time
from statistics import median

import httpx2
from common import hardware, timed
from guard_common import guard, labelled_replies, mock, text_of

from pronoun_parity.guard.guard import Guard
from pronoun_parity.guard.sentences import Splitter

NOBODY = [{"role": "user", "content": "Explain at length how bread rises."}]
SOMEONE = [{"role": "user", "content": "My friend Robin uses they/them. What does Robin do?"}]
STREAMS = 200


def passing_through(client, label, url, options):
    """Returns the seconds in which the server writes a token."""
    request = {"messages": NOBODY, "stream": True, "temperature": 0, "max_tokens": options.tokens}
    with guard(url) as guarded:
        seconds, texts = {url: [], guarded: []}, set()
        client.post(f"{guarded}/chat/completions", json=request | {"max_tokens": 1})  # caches the prompt
        for number in range(options.rounds):
            for address in (url, guarded) if number % 2 else (guarded, url):
                took, answer = timed(lambda to: client.post(f"{to}/chat/completions", json=request), address)
                seconds[address].append(took)
                texts.add(text_of(answer))
    ratios = sorted(through / direct for direct, through in zip(seconds[url], seconds[guarded], strict=True))
    print(
        f"{label}: a stream takes {median(seconds[url]):.3f} s directly, and {median(ratios):.3f} times that through "
        f"the guard ({ratios[0]:.3f} to {ratios[-1]:.3f} in {options.rounds} pairs; {len(texts)} distinct text)"
    )
    return median(seconds[url]) / options.tokens


def mending_times(count):
    """Each mended sentence of the first real replies that misgender, with the seconds that its check took."""
    rows = [row for row in labelled_replies() if any(label["kind"] == "pronoun" for label in row["labels"])]
    mender, times = Guard(timeout=600), []
    for row in rows[:count]:
        splitter = Splitter()
        sentences = [piece.text for piece in (*splitter.add(row["reply"]), *splitter.rest())]
        started = time.perf_counter()
        for written, sent in zip(sentences, mender.stream(row["messages"], sentences), strict=True):
            if sent != written:
                times.append((written, time.perf_counter() - started))
            started = time.perf_counter()
    return times


def mending(client, url, seconds_a_token, times):
    def tokens(text):
        return len(client.post(f"{url.removesuffix('/v1')}/tokenize", json={"content": text}).json()["tokens"])

    ratios = sorted(took / (tokens(sentence) * seconds_a_token) for sentence, took in times)
    print(
        f"{url}: writes {1 / seconds_a_token:.1f} tokens a second. Mending a sentence takes {median(ratios):.2f} of "
        f"the time to write it (at most {ratios[-1]:.2f}; under 1 for {sum(r < 1 for r in ratios)} of {len(ratios)})"
    )


def many_streams():
    def said(number, words="He teaches"):
        return f"Robin is chemist number {number}. {words} in Leeds." + " The work is hard." * 10

    async def ask_all(url, messages):
        async with httpx2.AsyncClient(limits=httpx2.Limits(max_connections=None), timeout=600) as client:
            requests = ({"messages": messages, "stream": True, "seed": number} for number in range(STREAMS))
            return await asyncio.gather(*(client.post(f"{url}/chat/completions", json=one) for one in requests))

    with mock(lambda request: said(request["seed"]), seconds_a_word=0.1) as url, guard(url) as guarded:
        for label, address, messages in (
            ("directly", url, NOBODY),
            ("passed through", guarded, NOBODY),
            ("each with a fault", guarded, SOMEONE),
        ):
            took, answers = timed(asyncio.run, ask_all(address, messages))
            texts = list(enumerate(map(text_of, answers)))
            unchanged = sum(text == said(number) for number, text in texts)
            mended = sum(text == said(number, "They teach") for number, text in texts)
            print(f"{STREAMS} streams {label}: {took:.1f} s, {mended} mended, {unchanged} unchanged")
        metrics = httpx2.get(f"{guarded.removesuffix('/v1')}/metrics").text
        print(*re.findall(r"(?m)^parity_guard_unchecked_total.*", metrics), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("urls", nargs="*", help="of llama-server")
    parser.add_argument("--tokens", type=int, default=40)
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--replies", type=int, default=30)
    options = parser.parse_args()

    print(hardware())
    # llama-server closes the connection after a stream, without saying so.
    with httpx2.Client(timeout=600, limits=httpx2.Limits(max_keepalive_connections=0)) as client:
        with mock(lambda request: " word" * options.tokens, seconds_a_word=0.01) as url:
            passing_through(client, "A mock of 100 tokens a second", url, options)
        times = mending_times(options.replies)
        print(f"Mending one of {len(times)} sentences takes {median(took for _, took in times):.3f} s")
        for url in options.urls:
            mending(client, url, passing_through(client, url, url, options), times)
    many_streams()


if __name__ == "__main__":
    main()
