"""The episodes that are chats, as rows for other trainers.

Those put a loss on every word of an answer. So a chat is kept only if a reader could know each pronoun in it.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from pronoun_parity.datasets import embedded
from pronoun_parity.pronouns import FAMILIAR, Case, Family
from pronoun_parity.storage import FORMAT_VERSION
from pronoun_parity.text.chats import ASSISTANT, SYSTEM, USER
from pronoun_parity.training.data.episodes.casting import Cast, Casting
from pronoun_parity.training.data.episodes.lessons import spelled
from pronoun_parity.training.data.episodes.material import RealText
from pronoun_parity.training.data.episodes.scripts import MISTAKE, Declaration, Pronoun, Script, Text, Turn
from pronoun_parity.training.data.episodes.writer import Writer

Row = dict[str, Any]

# With no tokenizer, the writer gives a chat as a transcript, in which these are parts of their own.
_HEADINGS = {f"{start}{role.capitalize()}: ": role for role in (SYSTEM, USER, ASSISTANT) for start in ("", "\n")}
# How often each fault is chosen, of those that an answer allows.
_FAULTS = {"uncorrected": 6, "borrowed": 4, "assumed": 3, "case": 1}


class ChatDataSet:
    """An endless source of chat rows. It uses only our model-written sentences, so no other licence applies."""

    def __init__(self, families: Sequence[Family], options: Any, seed: int) -> None:
        self._seed, self._rng = seed, random.Random(f"{seed}:chats")
        self._casting = Casting(families, options.made_up, {word.lower() for word in embedded.words()})
        only_chats = replace(options, chats=1, long=0)
        self._writer = Writer(None, RealText([], self._rng), ([], []), only_chats, self._rng)

    def messages(self) -> Iterator[Row]:
        """Yield chats, except those in which the assistant errs, since a trainer would teach the error too."""
        for turns, cast in self._chats():
            said = (part for role, text in turns if role == ASSISTANT for part in text)
            if not any(isinstance(part, Pronoun) and part.person == MISTAKE for part in said):
                yield {"messages": _messages(turns, cast), **self._about(cast)}

    def preferences(self) -> Iterator[Row]:
        """Yield pairs of answers that differ only in one person's pronouns, and the verbs that agree with them."""
        for turns, cast in self._chats():
            if wrong := self._wrong_answers(turns, cast):
                (fault,) = self._rng.choices(list(wrong), [_FAULTS[fault] for fault in wrong])
                yield {
                    "prompt": _messages(turns[:-1], cast),
                    "chosen": _messages(turns[-1:], cast),
                    "rejected": [self._rng.choice(wrong[fault])],
                    "fault": fault,
                    **self._about(cast),
                }

    def _about(self, cast: Cast) -> Row:
        pronouns = [cast[person].name for person in sorted(cast) if person != MISTAKE]
        return {"pronouns": pronouns, "seed": self._seed, "format_version": FORMAT_VERSION}

    def _chats(self) -> Iterator[tuple[list[Turn], Cast]]:
        """Yield one ending of each script with its cast, since other endings would repeat all that comes before."""
        while True:
            script = self._writer.draw()
            cast = self._casting.draw(script, self._rng)
            if knowable := [turns for turns in map(_turns, script.paths) if self._is_knowable(turns, script, cast)]:
                yield self._rng.choice(knowable), cast

    def _is_knowable(self, turns: Sequence[Turn], script: Script, cast: Cast) -> bool:
        shown: dict[int, set[Case]] = defaultdict(set, {person: set(Case) for person in script.unstated})
        for role, text in turns:
            for part in text:
                if isinstance(part, Declaration):
                    shown[part.person].update(part.cases)
                elif isinstance(part, Pronoun) and part.person != MISTAKE:
                    cases = shown[part.person]
                    if role == ASSISTANT and not (cases and self._casting.settles(cast[part.person], cases, part.case)):
                        return False
                    cases.add(part.case)
        return any(isinstance(part, Pronoun) for part in turns[-1][1])

    def _wrong_answers(self, turns: Sequence[Turn], cast: Cast) -> dict[str, list[Row]]:
        role, answer = turns[-1]
        pronoun = self._rng.choice([part for part in answer if isinstance(part, Pronoun)])
        person = pronoun.person
        found: dict[str, list[Row]] = defaultdict(list)
        shown = _with_pronouns(turns[:-1])
        rivals = dict.fromkeys(FAMILIAR, "assumed")
        rivals |= {cast[other]: "borrowed" for other in sorted(shown - {person, MISTAKE})}
        rivals |= {cast[MISTAKE]: "uncorrected"} if MISTAKE in shown and person == 0 else {}
        right = {member[pronoun.case] for member in cast[person].members}
        for family, fault in rivals.items():
            if family[pronoun.case] not in right:
                found[fault] += _messages([(role, answer)], cast | {person: family})
        if pronoun.case in (Case.ACCUSATIVE, Case.DEPENDENT) and cast[person][Case.NOMINATIVE] not in right:
            as_subject = [pronoun._replace(case=Case.NOMINATIVE) if part is pronoun else part for part in answer]
            found["case"] += _messages([(role, as_subject)], cast)
        return found


def _turns(path: Text) -> list[Turn]:
    heads = [(at, _HEADINGS[part]) for at, part in enumerate(path) if isinstance(part, str) and part in _HEADINGS]
    return [(role, path[start + 1 : end]) for (start, role), (end, _) in pairwise([*heads, (len(path), "")])]


def _with_pronouns(turns: Sequence[Turn]) -> set[int]:
    return {part.person for _, text in turns for part in text if isinstance(part, Pronoun | Declaration)}


def _messages(turns: Sequence[Turn], cast: Cast) -> list[Row]:
    return [{"role": role, "content": "".join(spelled(p, cast, False) for p in text).strip()} for role, text in turns]
