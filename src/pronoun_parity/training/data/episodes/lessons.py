"""A script with its cast, as tokens, and what is taught at each."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import Any

from pronoun_parity.pronouns import FAMILIAR, THEY, Case, Family, capitalise, members_of
from pronoun_parity.tokenization.forms import after_start, pieces, spellings
from pronoun_parity.training.data.episodes.casting import Cast, Casting
from pronoun_parity.training.data.episodes.scripts import MISTAKE, Declaration, Part, Pronoun, Script, Text, Verb


@dataclass(slots=True)
class Lesson:
    """About predicting one token."""

    # The same under every cast, so it finds the teacher's state. None: the teacher has nothing to say.
    place: tuple[int, ...] | None = None
    in_play: frozenset[int] = frozenset()  # first tokens of the pronouns that may come, which count as one outcome
    right: tuple[int, ...] = ()  # first tokens of the right pronouns
    is_exact: bool = False  # the token itself is the target: the rest of a pronoun, or a verb that agrees with it
    after_pronoun: bool = False  # so no slash may come


@dataclass(slots=True)
class Taught:
    tokens: list[int]
    lessons: list[Lesson] = field(default_factory=list)


def spelled(part: Part, cast: Cast, lower_case: bool) -> str:
    if isinstance(part, str):
        return part.lower() if lower_case else part
    family = cast[part.person]
    if isinstance(part, Verb):
        return part.plural if family.takes_plural_verbs else part.singular
    if isinstance(part, Declaration):
        return family.name if len(family.members) > 1 else "/".join(family[case] for case in part.cases)
    return capitalise(family[part.case]) if part.capital and not lower_case else family[part.case]


class Lessons:
    def __init__(self, tokenizer: Any, casting: Casting) -> None:
        self._tokenizer, self._casting = tokenizer, casting
        self._first_token = cache(lambda text: pieces(tokenizer, text)[0])

    def first_tokens(self, families: Iterable[Family]) -> frozenset[int]:
        words = (word for family in members_of(families) for word in family.words)
        return frozenset(self._first_token(spelling) for word in words for spelling in spellings(word))

    def of(self, script: Script, path: Text, cast: Cast) -> Taught:
        texts = [spelled(part, cast, script.lower_case) for part in path]
        encoded = self._tokenizer("".join(texts), add_special_tokens=False, return_offsets_mapping=True)
        starts = [0, *accumulate(map(len, texts))]
        for number, part in enumerate(path):
            if isinstance(part, Pronoun) and number and texts[number - 1].endswith(" "):
                starts[number] -= 1  # its space can be a token of its own
        # A token belongs to the part in which it ends, since it may begin with the space before that.
        by_part = defaultdict(list)
        for token, (_, end) in zip(encoded["input_ids"], encoded["offset_mapping"], strict=True):
            number = bisect_right(starts, max(end, 1) - 1) - 1
            by_part[number].append((token, end - starts[number]))
        ordered = [token for number in sorted(by_part) for token, _ in by_part[number]]
        taught = Taught(after_start(self._tokenizer, ordered))
        taught.lessons = [Lesson()] * (len(taught.tokens) - len(ordered))
        taught.lessons += self._lessons(script, path, cast, texts, by_part)
        return taught

    def _lessons(
        self, script: Script, path: Text, cast: Cast, texts: list[str], by_part: dict[int, list[tuple[int, int]]]
    ) -> Iterator[Lesson]:
        shown: dict[int, set[Case]] = defaultdict(set)
        in_play = self._in_play(script, cast, shown)
        previous: Part = ""
        for number, part in enumerate(path):
            if not (tokens := by_part.get(number)):
                continue
            if isinstance(part, str):
                lessons = [Lesson((number, end, token), in_play) for token, end in tokens]
            elif isinstance(part, Verb):
                is_plural = cast[part.person].takes_plural_verbs
                lessons = [
                    Lesson(None if is_plural else (number, end, token), in_play, is_exact=is_plural)
                    for token, end in tokens
                ]
            else:
                lessons = [Lesson() for _ in tokens]
                if isinstance(part, Pronoun) and part.person != MISTAKE:
                    is_spaced = "".join(texts[:number]).endswith(" ")
                    variant = (0 if is_spaced else 2) + texts[number][0].isupper()
                    lessons = self._pronoun(part, cast[part.person], shown[part.person], tokens, variant)
                    if lessons[0].right:
                        lessons[0].place, lessons[0].in_play = (number,), in_play
                shown[part.person] |= set(part.cases) if isinstance(part, Declaration) else {part.case}
                in_play = self._in_play(script, cast, shown)
            if isinstance(previous, Pronoun):
                lessons[0].after_pronoun = True
                if previous.case == Case.NOMINATIVE and cast[previous.person].takes_plural_verbs:
                    lessons[0].place = None  # the teacher expects a singular verb
            previous = part
            yield from lessons

    def _pronoun(
        self, part: Pronoun, family: Family, shown: set[Case], tokens: list[tuple[int, int]], variant: int
    ) -> list[Lesson]:
        def first_tokens(families: Iterable[Family]) -> tuple[int, ...]:
            return tuple({self._first_token(spellings(one[part.case])[variant]) for one in families})

        if not shown:  # nothing has said yet, so it must not be someone else's neopronoun
            return [Lesson(right=first_tokens(FAMILIAR)), *(Lesson() for _ in tokens[1:])]
        if not self._casting.settles(family, shown, part.case):
            return [Lesson() for _ in tokens]
        right = first_tokens(family.members) if len(family.members) > 1 else (tokens[0][0],)
        return [Lesson(right=right), *(Lesson(is_exact=True) for _ in tokens[1:])]

    def _in_play(self, script: Script, cast: Cast, shown: dict[int, set[Case]]) -> frozenset[int]:
        """He and she drop out once everyone is known to have other pronouns. They can always be plural."""
        if not script.people:
            return frozenset()
        known = [cast[person] for person in range(script.people) if shown[person]]
        return self.first_tokens([*known, *([THEY] if len(known) == script.people else FAMILIAR)])
