"""The title or noun that a person's entry puts in the place of a wrong one."""

from pronoun_parity.people.person import Person
from pronoun_parity.people.words import GENDERED_TITLES, NOUNS, TITLES, counterpart, plain_word, titles_like
from pronoun_parity.rewriting.nouns import replace_noun
from pronoun_parity.text.edits import Edit, replacing
from pronoun_parity.text.grammar.sentence import sentence_around

_ABBREVIATED = frozenset("mr mrs ms mx dr prof rev mme mlle".split())


def title_edits(text: str, start: int, end: int, person: Person) -> list[Edit]:
    """Change a title to the person's first of its kind. Failing that, "Mr" can become one such as "Dr"."""
    old = plain_word(text[start:end])
    if old in NOUNS and person.nouns and (noun := counterpart(old, person.nouns) or "") in TITLES:  # "Uncle Martin"
        return [replacing(text, start, end, noun, "title")]
    alike = titles_like(old)
    fitting = [title for title in person.written_titles if plain_word(title) in alike]
    if "mr" in alike:
        fitting += [title for title in person.written_titles if plain_word(title) not in GENDERED_TITLES | NOUNS]
    if not fitting:
        return []
    new = fitting[0]
    if old in _ABBREVIATED:  # the text's own style decides on the full stop
        has_stop = text.startswith(".", end)
        new = new.rstrip(".")
        end += has_stop and new.lower() not in _ABBREVIATED
    return [replacing(text, start, end, new, "title")]


def noun_edits(text: str, start: int, end: int, person: Person) -> list[Edit]:
    """Change a noun, and its "a" or "an", if the person's kind of noun has a word for it."""
    old = plain_word(text[start:end])
    new = counterpart(old, person.nouns) if person.nouns and old in NOUNS else None
    return list(replace_noun(sentence_around(text, start, end, 48, 48), new)) if new and new != old else []
