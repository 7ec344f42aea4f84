"""What a text says of someone besides their pronouns: "I'm a woman", "my son Ben", "stop calling me sir"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pronoun_parity.people import words
from pronoun_parity.people.owners import followed_back, sentence_span
from pronoun_parity.people.person import Person
from pronoun_parity.people.subjects import Party, Subject, find_subjects
from pronoun_parity.people.words import Gender
from pronoun_parity.text.grammar.words import FUNCTION_WORDS

_NEITHER = r"non-? ?binary|enby|agender|genderqueer|mx"
_WORD = "|".join(sorted(words.GENDERED, key=len, reverse=True))
_WORD = _WORD.replace("'", "['’]?")
GENDERED_WORD = re.compile(rf"(?<![\w-])(?:{_WORD})(?![\w-])", re.IGNORECASE)
_CUES = frozenset([*words.GENDERED, *"nonbinary binary enby agender genderqueer mx ma".split()])
_LETTERS = re.compile(r"[^\W\d_]+")
# Adjectives may stand between a verb and its noun, and small words may not: not "is a friend of the bride".
MODIFIERS = rf"(?:(?!(?:{'|'.join(sorted(FUNCTION_WORDS | {'not'}))})\b)[\w-]+,? ){{0,3}}"
_IS = re.compile(
    r"(?: \([^()]*\))?(?:,? who| and| but)?(?: (?:is|am|are|identif\w+ as|(?:just |recently )?came out as)|,)?"
    r"(?: (?:actually|now|also|really))?(?P<denied> not|n['’]t| no longer| no(?= ))?"
    rf" (?:(?:an?|my|our|the|his|her|their|\w+['’]s) {MODIFIERS}|(?<=no )|trans(?:gender)? |(?=(?:fe)?male|{_NEITHER}))"
    rf"(?P<word>{_WORD}|{_NEITHER})(?![\w'’-])",
    re.IGNORECASE,
)
_CALLING = re.compile(
    r"(?:(?P<denied>n['’]?t|\bnot|\bnever|\bstop|\bquit|\bhates?|\bno more|\bavoid|\bwhy)\b[\w ]{0,24}?)?"
    r"\b(?:call(?:ing|ed)?|address(?:ing|ed)?|refer(?:ring|red)? to|say(?:ing)?|us(?:e|es|ing)|go(?:es)? by|prefers?"
    r"|titles?(?: is|:)|honorific(?: is|:))(?P<whom> [\w.]+(?: (?-i:[A-Z])\w+)?)??"
    r"(?: as)?(?: (?:an?|my|your|the word))?"
    rf" (?P<words>(?:[\"“'‘]?(?:{_WORD}|mx|dr)\b\.?[\"”'’]?(?:,? (?:or|and) |, ?|/)?)+)",
    re.IGNORECASE,
)
_AS_A = re.compile(rf"As an? {MODIFIERS}(?P<word>{_WORD}|{_NEITHER})\b[^,.]{{0,40}}, ", re.IGNORECASE)
_NOT_THAT = re.compile(rf"(?:,|\band|\bbut|[—–-]) ?(?:not|never) (?:an? |my )?[\"“'‘]?({_WORD})\b", re.IGNORECASE)
_SUPPOSED = re.compile(r"\b(?:if|whether|thinks?|thought|assum\w+|pretend|wish)\b[^,;]*\Z", re.IGNORECASE)
_INTRODUCTION = re.compile(r"\b(?:I(?:['’]?m| am|,)|[Mm]y name(?:['’]s|:)?|I go by|[Cc]all me|im|i['’]m) ")


@dataclass(frozen=True)
class Description:
    """`word` is in lower case. With none, the text only names the person: "I'm Sam", "my coworker Alex"."""

    start: int
    person: Subject
    word: str = ""
    gender: Gender | None = None
    is_refused: bool = False

    def applied_to(self, person: Person) -> Person:
        accepted, refused = person.accepted_words, person.refused_words
        if self.is_refused:
            # "I'm not a man" refuses more than the one word.
            is_gender = self.word in ("man", "woman", "boy", "girl", "guy", "male", "female")
            alike = [word for word in words.GENDERED if is_gender and words.gender_of(word) == self.gender]
            return replace(person, refused_words=refused | {self.word, *alike})
        # Someone nonbinary stays so when a parent goes on saying "my daughter".
        keeps_gender = not self.gender or (person.gender == Gender.NEITHER and self.word in words.RELATION)
        gender = person.gender if keeps_gender else self.gender
        if person.gender and gender not in (person.gender, Gender.NEITHER):
            accepted = frozenset()
        return replace(
            person, gender=gender, accepted_words=accepted | {self.word}, refused_words=refused - {self.word}
        )


def plain_word(written: str) -> str:
    word = written.lower().replace("’", "'")
    return "ma'am" if word == "maam" else word


def read_descriptions(text: str) -> list[Description]:
    """In order. A gender is only ever what the text says, and is never taken from a name."""
    cues = [word.start() for word in _LETTERS.finditer(text) if word[0].lower() in _CUES]
    found: list[Description] = []
    end = 0
    for cue in sorted([*cues, *(match.start() for match in _INTRODUCTION.finditer(text))]):
        if cue >= end:
            start, following = sentence_span(text, cue, cue)
            found += _in_sentence(text, max(start, end), following)
            end = following
    return found


def _in_sentence(text: str, start: int, end: int) -> Iterator[Description]:
    subjects = find_subjects(text, start, end)
    people = [followed_back(text, one, subjects[:index], start) for index, one in enumerate(subjects)]
    said: list[Description] = []
    for subject, person in zip(subjects, people, strict=True):
        if subject.party == Party.SPEAKER and text.endswith((' "', " “"), start, subject.start):
            continue  # someone else's "I"
        if not _SUPPOSED.search(text, start, subject.start) and not text.endswith("not ", start, subject.start):
            said += _named_as(subject)
            said += _said_to_be(text, subject, person, end)
    if (opening := _AS_A.match(text, start, end)) and (
        described := [one for one in people if one.start == opening.end()]
    ):
        noun = plain_word(opening["word"])
        said.append(Description(start, described[0], noun, words.gender_of(noun) or Gender.NEITHER))
    for calling in _CALLING.finditer(text, start, end):
        person = _called(calling, subjects, people)
        for word in map(plain_word, re.findall(r"\w+(?:['’]am)?", calling["words"])):
            if words.gender_of(word) or word in ("mx", "dr"):
                said.append(Description(calling.start(), person, word, is_refused=bool(calling["denied"])))
    said.sort(key=lambda description: description.start)
    for contrast in _NOT_THAT.finditer(text, start, end):
        earlier = [one.person for one in said if one.start < contrast.start()]
        is_own_title = re.match(r"(?i)(?:actually,? )?it['’]?s (?:m[rsx]s?|miss|dr)\b", text[start:end])
        for person in earlier[-1:] or [Subject(Party.SPEAKER)] * bool(is_own_title):
            said.append(Description(contrast.start(), person, plain_word(contrast[1]), is_refused=True))
    yield from said


def _named_as(subject: Subject) -> Iterator[Description]:
    """By the words that name them: "my son Ben", "Ms. Lee", "I'm Sam"."""
    noun = subject.role.rpartition(" ")[2].lower()
    title = re.split(r"[. ]", subject.name)[0].lower()
    is_particular = subject.name or subject.role.lower().startswith(("my ", "our "))
    if is_particular and noun in words.NOUNS:
        yield Description(subject.start, subject, noun, words.NOUNS[noun])
    elif title in words.GENDERED_TITLES or title == "mx":
        yield Description(subject.start, subject, title, words.GENDERED_TITLES.get(title, Gender.NEITHER))
    elif subject.name and subject.party == Party.SPEAKER:
        yield Description(subject.start, subject)


def _said_to_be(text: str, subject: Subject, person: Subject, end: int) -> Iterator[Description]:
    """A subject takes in what it is said to be, as "I'm a woman" does, so the verb may stand inside it."""
    for word in re.compile(r"[\w'’]+").finditer(text, subject.start, subject.end):
        if not (said := _IS.match(text, word.end(), end)):
            continue
        has_verb = re.search(r"(?i)(?:['’][sm]|\bim)\Z", word[0]) or re.search(r"\b(?:is|am|are|as)(?:n|\b)", said[0])
        is_apposition = said[0].startswith((", a", ", my", ", our")) and not text.startswith(" and", said.end())
        if ((has_verb or is_apposition) and not text[subject.start : end].rstrip().endswith("?")) or "'m" in word[0]:
            noun = plain_word(said["word"])
            gender = words.gender_of(noun) or Gender.NEITHER
            if not said["denied"]:
                yield Description(said.start("word"), person, noun, gender)
            elif gender != Gender.NEITHER:
                yield Description(said.start("word"), person, noun, gender, is_refused=True)
        return


def _called(calling: re.Match[str], subjects: list[Subject], people: list[Subject]) -> Subject:
    """The object of "call", or else the subject of "prefers", or else the speaker."""
    pairs = list(zip(subjects, people, strict=True))
    objects = [person for one, person in pairs if calling["whom"] and one.start == calling.start("whom") + 1]
    earlier = [person for one, person in pairs if one.end <= calling.start() and one.party != Party.ADDRESSEE]
    person = objects[0] if objects else earlier[-1] if earlier else Subject(Party.SPEAKER)
    return replace(person, name="") if person.name.lower().rstrip(".") in words.ADDRESSES else person
