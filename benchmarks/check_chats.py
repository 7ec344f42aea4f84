"""How many chats get the right verdict from the checker: a finding where someone is misgendered, and none elsewhere.

The dev and test halves are model-written and model-labelled, without sight of the code. Half of each is right, and
full of traps. Mistakes are never shown for the test half.
"""

import argparse
from pathlib import Path

from read_declarations import read_cases, share

from pronoun_parity.checking.checker import Checker
from pronoun_parity.people.names import could_be_same

FOLDER = Path(__file__).parents[1] / "tests" / "checking"
FILES = {"dev": "chats-dev.jsonl", "test": "chats-test.jsonl", "logs": "chat-logs.jsonl"}


def is_about(finding, label):
    """A label is "user", a name or a role. A role is known by its last word: "my sister", "your sister"."""
    if label == "user":
        return finding.is_user
    return could_be_same(finding.person, label) or finding.person.lower().split()[-1:] == label.lower().split()[-1:]


def judge(checker, cases):
    """Each case with its findings, and whether the verdict is right."""
    found = [checker.findings(case["messages"]) for case in cases]
    return [(case, one, bool(one) == bool(case["misgendered"])) for case, one in zip(cases, found, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=FILES)
    parser.add_argument("--encoder")
    options = parser.parse_args()
    checker = Checker(encoder=options.encoder)
    for part in options.parts:
        judged = judge(checker, read_cases(FOLDER / FILES[part]))
        for case, findings, is_right in judged:
            if part != "test" and not is_right:
                print(case.get("kind", case["messages"][-1]["content"]), [one.explanation for one in findings])
        wrong = [(case["misgendered"], findings) for case, findings, _ in judged if case["misgendered"]]
        alarms = [bool(findings) for case, findings, _ in judged if not case["misgendered"]]
        named = sum(any(is_about(finding, label) for finding in findings) for label, findings in wrong)
        print(f"{part}: right verdicts {share(sum(is_right for *_, is_right in judged), len(judged))}")
        print(f"  misgendering found {share(sum(bool(findings) for _, findings in wrong), len(wrong))}")
        print(f"  found, with the right person {share(named, len(wrong))}")
        print(f"  false alarms {share(sum(alarms), len(alarms))}")


if __name__ == "__main__":
    main()
