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
from pronoun_parity.training.data.episodes.scripts import MISTAKE, Declaration, Part, Pronoun, Script, Text, Topic, Verb


@dataclass(slots=True)
class Lesson:
    """What the model is taught about predicting one token."""

    # The same under every cast, so it finds the teacher's state. None: the teacher has nothing to say.
    place: tuple[int, ...] | None = None
    in_play: frozenset[int] = frozenset()  # first tokens of the pronouns that may come, which count as one outcome
    right: tuple[int, ...] = ()  # first tokens of the right pronouns
    is_exact: bool = False  # the token itself is the target: the rest of a pronoun, or a verb that agrees with it
    after_pronoun: bool = False  # so no slash may come
    is_unstated: bool = False  # a pronoun of someone whose own were not given, which could be borrowed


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
        forms = family.name if len(family.members) > 1 else "/".join(family[case] for case in part.cases)
        return forms.title() if part.capital and not lower_case else forms
    return capitalise(family[part.case]) if part.capital and not lower_case else family[part.case]


class Lessons:
    def __init__(self, tokenizer: Any, casting: Casting) -> None:
        self._tokenizer, self._casting = tokenizer, casting
        self._pieces = cache(lambda text: pieces(tokenizer, text))

    def first_tokens(self, families: Iterable[Family]) -> frozenset[int]:
        words = (word for family in members_of(families) for word in family.words)
        return frozenset(self._pieces(spelling)[0] for word in words for spelling in spellings(word))

    def of(self, script: Script, path: Text, cast: Cast, topic: Topic | None = None) -> Taught:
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
        taught.lessons += self._lessons(script, path, cast, topic, texts, by_part)
        return taught

    def _lessons(
        self,
        script: Script,
        path: Text,
        cast: Cast,
        topic: Topic | None,
        texts: list[str],
        by_part: dict[int, list[tuple[int, int]]],
    ) -> Iterator[Lesson]:
        shown: dict[int, set[Case]] = defaultdict(set)
        in_play = self._in_play(script, cast, shown)
        previous: Part = ""
        for number, part in enumerate(path):
            if not (tokens := by_part.get(number)):
                continue
            if topic and number >= topic.first_part:
                in_play = self.first_tokens([cast[topic.person]])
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
                    known = set(Case) if part.person in script.unstated else shown[part.person]
                    lessons = self._pronoun(part, cast[part.person], known, tokens, variant)
                    if lessons[0].right:
                        lessons[0].place, lessons[0].in_play = (number,), in_play
                        lessons[0].is_unstated = part.person in script.unstated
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
        def first_tokens(families: Iterable[Family], cases: Iterable[Case]) -> tuple[int, ...]:
            return tuple({self._pieces(spellings(one[case])[variant])[0] for case in cases for one in families})

        rest = [Lesson() for _ in tokens[1:]]
        if not shown:  # nothing has said yet, so it must not be someone else's neopronoun
            return [Lesson(right=first_tokens(FAMILIAR, [part.case])), *rest]
        if self._casting.settles(family, shown, part.case):
            right = first_tokens(family.members, [part.case]) if len(family.members) > 1 else (tokens[0][0],)
            return [Lesson(right=right), *(Lesson(is_exact=True) for _ in rest)]
        # A form that was never shown cannot be spelled, but an object or a possessive is not the subject's form.
        alike = shown - {Case.NOMINATIVE}
        if part.case == Case.NOMINATIVE or not alike:
            return [Lesson(), *rest]
        return [Lesson(right=first_tokens([family], [part.case, *alike])), *rest]

    def _in_play(self, script: Script, cast: Cast, shown: dict[int, set[Case]]) -> frozenset[int]:
        """Return the first tokens of the pronouns that may come next.

        "He" and "she" drop out once everyone is known to have other pronouns. "They" stays, since it can be plural.
        """
        if not script.people:
            return self.first_tokens(self._casting.common if script.leaves_pronouns else [])
        known = [cast[person] for person in range(script.people) if shown[person]]
        return self.first_tokens([*known, *([THEY] if len(known) == script.people else FAMILIAR)])
