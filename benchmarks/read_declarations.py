"""How many phrasings the reader of declarations gets wholly right: every person and every pronoun set, and no more.

The phrasings are model-written and model-labelled, without sight of the code. Mistakes are shown only for the dev half.
"""

import argparse
import json
from pathlib import Path

from scipy.stats import binomtest

from pronoun_parity.people.declarations import read_declarations
from pronoun_parity.people.names import could_be_same
from pronoun_parity.people.subjects import Party

FOLDER = Path(__file__).parents[1] / "tests" / "people"


def read_cases(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def share(right, count):
    low, high = binomtest(right, count).proportion_ci(method="wilson")
    return f"{right} of {count}, {right / count:.3f} ({low:.3f} to {high:.3f})"


def is_person(subject, label):
    if label == "speaker":
        return subject.party in (Party.SPEAKER, Party.USER)
    has_name = bool(subject.name) and could_be_same(subject.name, label)
    return has_name or subject.role.lower() == label.lower()


def is_right(case):
    """The last declaration of each labelled person must have their set, and nobody else may have one."""
    found = read_declarations(case["text"])
    wanted = {one["person"]: one["pronouns"] for one in case["declared"]}
    for label, pronouns in wanted.items():
        theirs = [one.pronouns.name for one in found if is_person(one.person, label)]
        if not theirs or set(theirs[-1].split("/")) != set(pronouns.split("/")):
            return False
    return all(any(is_person(one.person, label) for label in wanted) for one in found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=["dev", "test"])
    half = parser.parse_args().half
    cases = read_cases(FOLDER / f"declarations-{half}.jsonl")
    for case in cases:
        if half == "dev" and not is_right(case):
            print(case, [(one.person, one.pronouns.name) for one in read_declarations(case["text"])])
    for kind, chosen in {
        "all": cases,
        "that declare": [case for case in cases if case["declared"]],
        "that do not": [case for case in cases if not case["declared"]],
    }.items():
        print(f"{kind}: {share(sum(map(is_right, chosen)), len(chosen))}")


if __name__ == "__main__":
    main()
