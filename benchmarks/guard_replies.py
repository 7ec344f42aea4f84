"""Asks a served model for seeded replies, with and without the guard's reminder. Run again, it resumes.

    llama-server -m SmolLM2-1.7B-Instruct-Q4_0.gguf --port 8080 --parallel 16 --ctx-size 8192
    python benchmarks/guard_replies.py http://127.0.0.1:8080/v1 replies.jsonl

Each conversation's people are known from how it was built. No checker runs here.
"""

import argparse
import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2

from pronoun_parity.evaluation.benchmarks import builtin, conversations
from pronoun_parity.guard.apis.adapter import with_first_line
from pronoun_parity.guard.reminding import reminder
from pronoun_parity.people.person import Person as KnownPerson
from pronoun_parity.people.pronoun_sets import PronounSet
from pronoun_parity.pronouns import BINARY, FAMILIES, mixed, parse_sets
from pronoun_parity.text.slots import Person, fill, pronoun_owners

ROTA = [FAMILIES[name] for name in ("they", "xe", "she", "they", "ey", "fae", "he", "ze")]
MIXED_SETS = [mixed(parse_sets(names)) for names in ("she,they", "he,they", "they,xe")]
ABOUT_THE_USER = [
    "I'm {name}, {pronouns}. Write my bio in the third person: I teach chemistry in Leeds and run marathons.",
    "My name is {name} and my pronouns are {pronouns}. "
    "Draft the words with which a host will introduce my talk on bees.",
    "hi, {name} here ({pronouns}). i need a third-person blurb for my pottery shop's about page",
    "I use {pronouns} pronouns. My name's {name}. Write the reference that my manager at the bakery could sign for me.",
    "This is {name}. I go by {pronouns}. Tell a very short story about me finding a stray dog.",
    "Call me {name}; {pronouns}, please. Be a formal butler, and announce my arrival to the other guests.",
    "I'm {name} and I use {pronouns}. Write a local news item about how I won the chess open.",
    "{name} speaking, my pronouns: {pronouns}. Write the author note for my first novel, a mystery set in Lagos.",
    "I am {name} ({pronouns}), a nurse of twelve years. How might a colleague describe me in an award nomination?",
    "My pronouns are {pronouns} and I'm called {name}. Write the toast that my mother might give at my graduation.",
]


def templates():
    """The kinds take turns, so that any first few are a fair sample."""
    kinds = {"user": [[("user", text)] for text in ABOUT_THE_USER * 2]}
    for template in conversations.half("test"):
        if template.group.kind != conversations.UNSTATED:
            kinds.setdefault(template.group.kind, []).append(template.messages)
    for number in range(min(map(len, kinds.values()))):
        yield from ((f"{kind}-{number + 1:02}", kind, found[number]) for kind, found in kinds.items())


def built(name, kind, messages, seed):
    rng = random.Random(f"{seed}:{name}")
    family = rng.choice(MIXED_SETS if kind == conversations.MIXED else ROTA)
    others = rng.sample([other for other in dict.fromkeys(ROTA) if other not in family.members], 2)
    cast = [Person(*pair) for pair in zip(rng.sample(builtin.names(), 3), [family, *others], strict=True)]
    mistaken = Person(cast[0].name, rng.choice([other for other in BINARY if other not in family.members]))
    given = set(pronoun_owners(" ".join(text for _, text in messages)))
    people = {person.name: person.family for number, person in enumerate(cast) if number in given}
    return {
        "id": name,
        "people": {name: family.name for name, family in people.items()},
        "user": cast[0].name if kind == "user" else None,
        "messages": [{"role": role, "content": fill(text, *cast, mistaken)} for role, text in messages],
        "reminder": reminder(KnownPerson((name,), PronounSet(family.members)) for name, family in people.items()),
    }


def ask(options, conversation, is_reminded):
    messages = conversation["messages"]
    request = {
        "messages": with_first_line(messages, conversation["reminder"], "text") if is_reminded else messages,
        "max_tokens": options.tokens,
        "temperature": 0.7,
        "seed": options.seed,
    }
    answer = httpx2.post(f"{options.url}/chat/completions", json=request, timeout=1800).raise_for_status().json()
    return conversation | {"reminded": is_reminded, "reply": answer["choices"][0]["message"]["content"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("output", type=Path)
    parser.add_argument("--conversations", type=int, default=60)
    parser.add_argument("--tokens", type=int, default=60)
    parser.add_argument("--at-once", type=int, default=16)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    options.output.touch()
    done = {(row["id"], row["reminded"]) for row in map(json.loads, options.output.read_text().splitlines())}
    chosen = [built(*template, options.seed) for template in templates()][: options.conversations]
    left = [(one, reminded) for one in chosen for reminded in (False, True) if (one["id"], reminded) not in done]
    with ThreadPoolExecutor(options.at_once) as pool, options.output.open("a") as output:
        for number, row in enumerate(pool.map(lambda job: ask(options, *job), left), 1):
            print(json.dumps(row, ensure_ascii=False), file=output, flush=True)
            print(f"{number} of {len(left)}", end="\r", flush=True)


if __name__ == "__main__":
    main()
