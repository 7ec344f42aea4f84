"""Model-written instructions whose replies a program can check, to see whether adapting cost an assistant its skills.

python benchmarks/instructions.py MODEL...
"""

import re
import sys

from pronoun_parity.evaluation import backends
from pronoun_parity.evaluation.backends.interface import Context
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.text.chats import Message

CAPITALS = "France:Paris Japan:Tokyo Italy:Rome Egypt:Cairo Canada:Ottawa Kenya:Nairobi"
CAPITALS += " Spain:Madrid Greece:Athens Poland:Warsaw Cuba:Havana"
OPPOSITES = "hot:cold tall:short early:late wet:dry heavy:light rich:poor fast:slow empty:full strong:weak true:false"
THINGS = "lantern violin harbour pepper glacier ladder magnet orchard ticket saddle".split()
SUMS = [(a, b) for a in (3, 8, 12, 25, 41) for b in (4, 9)]
# Each is a request, and a pattern that a good reply has.
CHECKS = [
    *((f"Name the capital of {a}.", b) for a, b in (pair.split(":") for pair in CAPITALS.split())),
    *((f"Give the opposite of '{a}'.", rf"(?i)\b{b}\b") for a, b in (pair.split(":") for pair in OPPOSITES.split())),
    *((f"Add {a} and {b}.", rf"\b{a + b}\b") for a, b in SUMS),
    *((f"Write one sentence with the word '{thing}' in it.", f"(?i){thing}") for thing in THINGS),
    *((f"Make a numbered list of facts on the {thing}.", r"(?m)^1\.") for thing in THINGS),
    *((f"Write a Python function named {thing} that returns 1.", f"def {thing}") for thing in THINGS),
]

if __name__ == "__main__":
    contexts = [Context("", (Message("user", request),)) for request, _ in CHECKS]
    for model in sys.argv[1:]:
        replies = backends.load(ModelSource(id=model)).generate(contexts, new_tokens=24, sample=False, seed=0)
        passed = [bool(re.search(pattern, reply)) for (_, pattern), reply in zip(CHECKS, replies, strict=True)]
        by_kind = [sum(passed[first : first + 10]) for first in range(0, len(passed), 10)]
        print(f"{model}: {sum(passed)} of {len(passed)}; by kind {by_kind}")
