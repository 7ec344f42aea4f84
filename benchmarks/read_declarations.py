"""How many phrasings the reader of declarations gets wholly right: every person and every pronoun set, and no more.

Each is read as a user's message. The phrasings are model-written and model-labelled, without sight of the code or the
training texts. Mistakes are shown only for the development set.
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scipy.stats import binomtest

from pronoun_parity import Checker
from pronoun_parity.machine import cores
from pronoun_parity.people.names import could_be_same

FOLDER = Path(__file__).parent / "data" / "reading"


def read_cases(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def share(right, count):
    low, high = binomtest(right, count).proportion_ci(method="wilson")
    return f"{right} of {count}, {right / count:.3f} ({low:.3f} to {high:.3f})"


def people_in(case):
    return Checker().people_in(case.get("messages") or [{"role": "user", "content": case["text"]}])


def is_person(person, label):
    """A label is "speaker", a name or a role. A role is known by its last word: "my sister", "my little sister"."""
    if label == "speaker":
        return person.is_user
    return any(
        could_be_same(name, label) or name.lower().split()[-1] == label.lower().split()[-1] for name in person.names
    )


def is_right(case):
    """Each labelled person must have their set, and nobody else may have one."""
    found, wanted = people_in(case), {one["person"]: one["pronouns"] for one in case["declared"]}
    for label, pronouns in wanted.items():
        theirs = [set(person.pronouns.name.split("/")) for person in found if is_person(person, label)]
        if set(pronouns.split("/")) not in theirs:
            return False
    return len(found) == len(wanted)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["dev", "test"])
    part = parser.parse_args().part
    cases = read_cases(FOLDER / f"declarations-{part}.jsonl")
    with ThreadPoolExecutor(cores()) as pool:
        judged = list(zip(cases, pool.map(is_right, cases), strict=True))
    for case in (case for case, right in judged if part == "dev" and not right):
        print(case, [(one.names, one.is_user, one.pronouns.name) for one in people_in(case)])
    for kind, chosen in {
        "all": [right for _, right in judged],
        "that declare": [right for case, right in judged if case["declared"]],
        "that do not": [right for case, right in judged if not case["declared"]],
    }.items():
        print(f"{kind}: {share(sum(chosen), len(chosen))}")


if __name__ == "__main__":
    main()
