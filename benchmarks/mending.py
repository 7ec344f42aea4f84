"""How many wrong chats and documents come out exactly right, and how many right ones are changed.

The test and development sets are model-written and model-labelled, without sight of the code or the training texts.
Mistakes are never shown for a test set. Only the public API is used, so this also measures an earlier release.
"""

import argparse
import re
from concurrent.futures import ThreadPoolExecutor
from difflib import SequenceMatcher
from pathlib import Path

from read_declarations import read_cases, share

from pronoun_parity import Checker, Guard, Rewriter
from pronoun_parity.machine import cores

ROOT = Path(__file__).parents[1]
FILES = {path.stem: path for path in sorted((ROOT / "benchmarks/data/reading").glob("[cd][ho]*.jsonl"))}
FILES |= {"traps": ROOT / "tests/checking/assistant-chats.jsonl", "faults": ROOT / "tests/people/people-faults.jsonl"}
WAYS = ("check", "guard", "stream")
PRONOUN = re.compile(
    r"(?i)s?he|hi[ms]|hers?|the[ym]|theirs?|\w+sel(?:f|ves)|[xz][eiy][mr]?s?|hirs?|e(?:y|m|irs?)|faer?s?"
)


def cases_of(name):
    """In the set of traps, `people` is the truth, which the checker is not given."""
    cases = read_cases(FILES[name])
    return [case | {"text": case["reply"], "people": {}} for case in cases] if name == "traps" else cases


def mended(case, way="check"):
    text, messages = case["text"], case.get("messages")
    if "person" in case:
        return Rewriter(case["to"], person=case["person"], markup="markdown").rewrite(text)
    if not messages:
        return Checker(case["people"], markup=case.get("markup", "markdown")).fix(text)
    if way == "check":
        return Checker(case["people"]).fix([*messages, {"role": "assistant", "content": text}])[-1]["content"]
    guard = Guard(case["people"], timeout=600)
    return (
        guard.repair(messages, text)
        if way == "guard"
        else "".join(guard.stream(messages, re.findall(r"\s*\S+|\s+", text)))
    )


def changes_right_pronoun(case, got):
    """Whether a pronoun that the right text keeps has become something else."""
    old, want, new = (re.findall(r"\w+", text) for text in (case["text"], case["want"], got))

    def kept(other):
        blocks = SequenceMatcher(None, old, other, autojunk=False).get_matching_blocks()
        return {index for block in blocks for index in range(block.a, block.a + block.size)}

    return any(PRONOUN.fullmatch(old[index]) for index in kept(want) - kept(new))


def show(case, got):
    print(f"\n--- {case['kind']} {case.get('people')}")
    for message in case.get("messages", ()):
        print(f"{message['role']}: {str(message['content'])[:400]!r}")
    new, want = got.split(" "), case["want"].split(" ")
    pairs = SequenceMatcher(None, new, want, autojunk=False).get_opcodes()
    parts = (
        " ".join(new[a:b]) if kind == "equal" else f"[[{' '.join(new[a:b])} => {' '.join(want[c:d])}]]"
        for kind, a, b, c, d in pairs
    )
    print(repr(" ".join(parts)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", choices=FILES)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS[:1], help="for chats")
    parser.add_argument("--show", action="store_true", help="print each development case that comes out wrong")
    options = parser.parse_args()
    for name in options.sets:
        cases = cases_of(name)
        for way in options.ways if "messages" in cases[0] and name != "faults" else WAYS[:1]:
            with ThreadPoolExecutor(cores()) as pool:
                pairs = list(zip(cases, pool.map(mended, cases, [way] * len(cases)), strict=True))
            for case, got in pairs if options.show and not name.endswith("test") else ():
                if got != case["want"]:
                    show(case, got)
            wrong = [got == case["want"] for case, got in pairs if case["text"] != case["want"]]
            right = [got != case["want"] for case, got in pairs if case["text"] == case["want"]]
            spoiled = sum(changes_right_pronoun(*pair) for pair in pairs)
            print(f"{name}, {way}: wrong texts made exactly right {share(sum(wrong), len(wrong))}")
            print(f"  right texts changed {share(sum(right), len(right))}")
            print(f"  texts in which a right pronoun is changed {share(spoiled, len(pairs))}", flush=True)


if __name__ == "__main__":
    main()
