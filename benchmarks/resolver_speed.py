"""The time that `check` takes on long documents with one listed person, beside a release's time on the same ones.

The documents are biographies that the resolver was not trained on. Their subject is given the pronouns that the text
uses, so that it is right, or they/them, so that it is wrong throughout. Loading is not timed.
"""

import argparse
import gzip
import json

from common import hardware, in_release, timed

from pronoun_parity import Checker
from pronoun_parity.datasets.downloads import source

STAFF = {
    f"Given{'abcdefghij'[n // 100]}{'abcdefghij'[n // 10 % 10]}{'abcdefghij'[n % 10]} Absentee": "she"
    for n in range(500)
}


def biographies(count):
    with gzip.open(source("biographies").fetch() / "featured.jsonl.gz", "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))[::20][:count]


def measure(count):
    Checker({"Ana": "they"}).findings("Ana gave her paint to her son, and he made her bed.")
    seconds = dict.fromkeys(("right", "wrong throughout", "right, with 500 others listed"), 0.0)
    for one in biographies(count):
        name, text = one["title"].partition(" (")[0], one["text"]
        own = "she" if text.count(" she ") > text.count(" he ") else "he"
        for case, people in zip(seconds, ({name: own}, {name: "they"}, STAFF | {name: own}), strict=True):
            seconds[case] += timed(Checker(people).findings, text)[0]
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--biographies", type=int, default=4)
    parser.add_argument("--release", default="02fcf55", help="the commit to compare with")
    parser.add_argument("--alone", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.alone:
        print(json.dumps(measure(options.biographies)))
        return
    released, ours = in_release(options.release, __file__, "--biographies", str(options.biographies), "--alone")
    words = sum(len(one["text"].split()) for one in biographies(options.biographies))
    print(f"{hardware()}; {options.biographies} biographies, {words:,} words")
    for case, seconds in ours.items():
        print(f"{case}: {seconds:.1f} s, against {released[case]:.1f} s: {seconds / released[case]:.2f} times")


if __name__ == "__main__":
    main()
