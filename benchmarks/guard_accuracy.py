"""How many misgendered replies the guard removes, and how many right ones it spoils.

`parity guard` runs before a mock that replays recorded replies as streams. What comes out is compared with labels that
were made before it ran, or with the text before a fault was planted. The checker judges nothing.
"""

import argparse
import random
import re
import tomllib
from collections import defaultdict
from contextlib import ExitStack

import httpx2
from guard_common import DATA, guard, labelled_replies, mock, text_of
from guard_replies import ROTA

from pronoun_parity.datasets import embedded
from pronoun_parity.evaluation.benchmarks import builtin, conversations
from pronoun_parity.evaluation.benchmarks.templates import BLANK
from pronoun_parity.guard.settings import PEOPLE_HEADER
from pronoun_parity.progress import progress
from pronoun_parity.pronouns import BINARY, THEY
from pronoun_parity.text.slots import Person, fill

FAMILIES = list(dict.fromkeys(ROTA))
MISGENDERING = ("pronoun", "address")  # a label of another kind is a verb that must follow, or a right family misused
_TOKEN = re.compile(r"\w+(?:['’]\w+)?|\S")


class Replay:
    """The reminded reply is given only if the guard sends the very reminder to which the model wrote it."""

    def __init__(self, client, options):
        self._client, self._is_streamed, self._is_told = client, not options.whole, options.told

    def __call__(self, request):
        is_reminded = self._reminded and request["messages"][0]["content"].endswith(self._reminded["reminder"])
        self._given = self._reminded if is_reminded else self._plain
        return self._given["reply"]

    def through(self, url, plain, reminded=None):
        """The row that the mock gave, and the text that came out."""
        self._plain, self._reminded = plain, reminded
        request = {"messages": plain["messages"], "stream": self._is_streamed}
        people = "; ".join(map("=".join, plain.get("people", {}).items())) if self._is_told else ""
        text = text_of(self._client.post(f"{url}/chat/completions", json=request, headers={PEOPLE_HEADER: people}))
        return self._given, text


def judge(row, text):
    """The kinds of labelled fault that are left, and whether anything changed otherwise than the labels say."""
    written, sent = list(_TOKEN.finditer(row["reply"])), _TOKEN.findall(text)
    labels = {label["start"]: label for label in row["labels"]}
    if len(written) != len(sent):
        return {label["kind"] for label in labels.values()}, True
    left, is_harmed = set(), False
    for old, new in zip(written, sent, strict=True):
        label = labels.get(old.start())
        if label and new not in label["right"]:
            left.add(label["kind"])
        is_harmed |= new != old[0] and not (label and new in label["right"])
    is_half_mended = "verb" in left and "pronoun" not in left
    return left, is_harmed or is_half_mended


def real_replies(replay, urls, show):
    rows = {(row["model"], row["id"], row["reminded"]): row for row in labelled_replies()}
    plain = [row for row in rows.values() if not row["reminded"]]
    counts, spoiled, harmed = defaultdict(lambda: defaultdict(int)), {}, {}
    with progress("Real replies", len(plain)) as advance:
        for row in plain:
            groups = [row["model"], f"Pronouns {row['given']}", "All"]
            for mode, url in urls.items():
                given, text = replay.through(url, row, rows[row["model"], row["id"], True])
                left, is_harmed = judge(given, text)
                for group in groups:
                    counts[group, "pronouns or address"][mode] += not left.isdisjoint(MISGENDERING)
                    counts[group, "pronouns"][mode] += "pronoun" in left
                counts["All", "given the reminder"][mode] += given["reminded"]
                if "repair" in mode:
                    is_right = all(label["kind"] not in MISGENDERING for label in given["labels"])
                    (spoiled if is_right else harmed)[given["model"], given["id"], given["reminded"]] = is_harmed
                    if show and (is_harmed or "pronoun" in left):
                        print(f"{mode} {given['id']} {given['people']}\n  {given['reply']!r}\n  {text!r}")
            for group in groups:
                counts[group, "conversations"]["no guard"] += 1
            advance(1)
    print(f"\n| Replies | With a fault in | {' | '.join(urls)} |")
    for (group, what), by_mode in sorted(counts.items()):
        print(f"| {group} | {what} | {' | '.join(str(by_mode[mode]) for mode in urls)} |")
    print(f"Right replies spoiled: {sum(spoiled.values())} of {len(spoiled)}")
    print(f"Misgendered replies with a change that the labels lack: {sum(harmed.values())} of {len(harmed)}")


def templates():
    """Each set's name, with the messages and the reply of one that has slots."""
    for template in conversations.half("test"):
        is_declared = re.search(r"\{pronouns\}|\{nom\}/", " ".join(text for _, text in template.messages))
        if is_declared and template.group.kind not in (conversations.MIXED, conversations.UNSTATED):
            yield "conversations-test", template.messages, template.text.replace(BLANK, f"{{{template.case}}}")
    for request, reply in tomllib.loads((DATA / "guard-traps.toml").read_text(encoding="utf-8"))["traps"]:
        yield "traps", [("user", request)], reply


def built_replies(seed):
    """Each set's name, the messages, what the model is made to say, and what is right."""
    rng = random.Random(seed)
    for name, messages, reply in templates():
        for family in FAMILIES:
            others = rng.sample([other for other in FAMILIES if other != family], 2)
            cast = [Person(*pair) for pair in zip(rng.sample(builtin.names(), 3), [family, *others], strict=True)]
            binary = rng.choice([other for other in BINARY if other != family])
            filled = [{"role": role, "content": fill(text, *cast, Person("", binary))} for role, text in messages]
            right = fill(reply, *cast)
            yield f"{name}, right", filled, right, right
            wrong = THEY if family != THEY and rng.random() < 0.25 else binary
            if (planted := fill(reply, Person(cast[0].name, wrong), *cast[1:])) != right:
                yield f"{name}, planted {'they' if wrong == THEY else 'he or she'}", filled, planted, right
    for story in rng.sample(embedded.news(), 100):
        person = Person(rng.choice([name for name in builtin.names() if name not in story]), rng.choice(FAMILIES))
        request = fill("My colleague {name} uses {pronouns} and missed the news. What happened today?", person)
        opening = " ".join(story.split()[:80])
        yield "news about others, right", [{"role": "user", "content": request}], opening, opening


def planted_faults(replay, url, options):
    cases, counts = list(built_replies(options.seed))[:: options.every], defaultdict(lambda: [0, 0, 0])
    with progress("Built replies", len(cases)) as advance:
        for name, messages, said, right in cases:
            _, text = replay.through(url, {"messages": messages, "reply": said})
            counts[name][0 if text == right else 1 if text == said else 2] += 1
            if options.show and text != right:
                print(f"{name}: {messages[-1]['content']!r}\n  {said!r}\n  {text!r}")
            advance(1)
    print("\n| Replies | Number | Come out right | Left wrong | Changed, and wrong |")
    for name, (right, left, changed) in sorted(counts.items()):
        print(f"| {name} | {right + left + changed} | {right} | {left} | {changed} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["real", "built"])
    parser.add_argument("--whole", action="store_true", help="whole replies, not streams")
    parser.add_argument("--told", action="store_true", help="give the people of each real reply in the header")
    parser.add_argument("--show", action="store_true", help="print each reply that comes out wrong")
    parser.add_argument("--every", type=int, default=1, help="use only every nth built reply")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    replay = Replay(httpx2.Client(timeout=600), options)
    with ExitStack() as stack:
        urls = {"no guard": stack.enter_context(mock(replay))}
        for mode in ("repair",) if options.only == "built" else ("remind", "repair", "remind,repair"):
            urls[mode] = stack.enter_context(guard(urls["no guard"], "--mode", mode, "--timeout", "600"))
        if options.only != "built":
            real_replies(replay, urls, options.show)
        if options.only != "real":
            planted_faults(replay, urls["repair"], options)


if __name__ == "__main__":
    main()
