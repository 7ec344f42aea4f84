"""Word classes from `data/words.toml`, and English verb endings. Everything here is in lower case."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files

_WORDS_REMEMBERED = 16_384
_LISTS = tomllib.loads(files(__package__).joinpath("data/words.toml").read_text(encoding="utf-8"))
_IRREGULAR = {base: (past, participle) for base, past, participle in map(str.split, _LISTS["irregular"].split(","))}


def _words(name: str) -> frozenset[str]:
    return frozenset(_LISTS[name].split())


def _inflected(name: str) -> frozenset[str]:
    """Return all forms of the listed verbs. Impossible spellings among them ("makeed") do no harm."""
    forms = set()
    for base in _words(name):
        stems = (base, base.removesuffix("e"), base + base[-1], re.sub("y$", "i", base))
        forms |= {stem + ending for stem in stems for ending in ("ed", "ing", "es")}
        forms |= {base, f"{base}s", *_IRREGULAR.get(base, ())}
    return frozenset(forms)


DETERMINERS, SUBJECTS, OBJECTS = _words("determiners"), _words("subjects"), _words("objects")
COORDINATORS, SUBORDINATORS = _words("coordinators"), _words("subordinators")
QUESTION_WORDS, PREPOSITIONS = _words("question_words"), _words("prepositions")
MODALS, AUXILIARIES = _words("modals"), _words("auxiliaries")
AFTER_POSSESSIVE, TIMES, OWNED, STATES = (
    _words("after_possessive"),
    _words("times"),
    _words("owned"),
    _words("states"),
)
TITLES, SURNAMES = _words("titles"), _words("surnames")
STATIVE, PERFECT = _words("stative"), _words("perfect")
GIVING, JUDGING, MOVING = _inflected("giving"), _inflected("judging"), _inflected("moving")
CAUSING = _inflected("causing") | {"has"}
TWO_OBJECTS, REPORTING = _inflected("two_objects"), _inflected("reporting")
BODILY, NAMING = _inflected("bodily"), _inflected("naming")
MASS_NOUNS, ACTIONS = _words("mass_nouns"), _words("actions")
OFFICES, PEOPLE, REWARDS = _words("offices"), _words("people"), _words("rewards")
PERSONAL, EARNING, TELLING = _inflected("personal"), _inflected("earning"), _inflected("telling")
HOMOGRAPHS, PRESENT_ADVERBS = _words("homographs"), _words("present_adverbs")
HOMOGRAPH_PHRASES = {(word, after) for word, listed in _LISTS["homograph_phrases"].items() for after in listed.split()}
WEATHER, IMPERSONAL, DEMANDING = _inflected("weather"), _inflected("impersonal"), _inflected("demanding")
CONDITIONS, JUDGEMENTS = _words("conditions"), _words("judgements")
INTERJECTIONS, NUMBERS, UNITS = _words("interjections"), _words("numbers"), _words("units")
GESTURES = _words("gestures")
ROLES = _words("roles")
FOREIGN, ALSO_FOREIGN = _words("foreign"), _words("also_foreign")
ONLY_VERBS = _words("only_verbs")
VERBS = ONLY_VERBS | _words("also_nouns") | _IRREGULAR.keys()
ADVERBS = _words("adverbs")
FUNCTION_WORDS = frozenset().union(
    DETERMINERS, SUBJECTS, OBJECTS, COORDINATORS, SUBORDINATORS, QUESTION_WORDS, PREPOSITIONS, MODALS, AUXILIARIES
)

_NOT_ADVERBS, _NOT_VERBS = _words("not_adverbs"), _words("not_verbs")
_LOOKALIKES = _words("lookalikes")
_PASTS = frozenset(past for past, _ in _IRREGULAR.values())
_PARTICIPLES = frozenset(participle for _, participle in _IRREGULAR.values()) | {"been", "got", "born"}

SINGULAR_AUXILIARIES = {"is": "are", "was": "were", "has": "have", "does": "do"}
SINGULAR_AUXILIARIES |= {f"{one}nt": f"{many}nt" for one, many in SINGULAR_AUXILIARIES.items()}
PLURAL_AUXILIARIES = {many: one for one, many in SINGULAR_AUXILIARIES.items()}
# "they put" is the present or the past.
SAME_IN_PAST = frozenset(base for base, (past, _) in _IRREGULAR.items() if base == past) | {"lay"}

# The first pattern that matches gives the base form.
_ENDINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^((?:un|under|over|be|out)?-?[dltv]ie|re-?tie|birdie|boogie|sortie)s$", r"\1"),
        (r"ies$", "y"),
        (r"(shoe|canoe|\btoe|tiptoe|\bhoe|\bache|cache|\baxe)s$", r"\1"),
        (r"(quiz|whiz)zes$", r"\1"),
        (r"(focus|bias|\bbus|\bgas|chorus)s?es$", r"\1"),
        (r"(ss|sh|ch|x|zz|tz|o)es$", r"\1"),
        (r"s$", ""),
    )
]


@lru_cache(maxsize=_WORDS_REMEMBERED)
def is_adverb(word: str) -> bool:
    return word in ADVERBS or (word.endswith("ly") and word.rpartition("-")[2] not in _NOT_ADVERBS)


@lru_cache(maxsize=_WORDS_REMEMBERED)
def is_past(word: str) -> bool:
    return word in _PASTS or _has_ed_ending(word)


def is_surely_past(word: str) -> bool:
    return word in ("was", "were") or (is_past(word) and word not in SAME_IN_PAST and word not in STATIVE)


@lru_cache(maxsize=_WORDS_REMEMBERED)
def is_surely_finite(word: str) -> bool:
    """Whether the word can only be a finite verb, never a noun or an adjective: "came", "remembers"."""
    if word in _PASTS:
        return word not in _PARTICIPLES and word not in _LOOKALIKES
    return looks_singular(word) and plural_of(word) in ONLY_VERBS and word not in _LOOKALIKES


def is_never_noun(word: str) -> bool:
    return word in ONLY_VERBS and f"{word}s" not in _LOOKALIKES


@lru_cache(maxsize=_WORDS_REMEMBERED)
def is_participle(word: str) -> bool:
    return word in _PARTICIPLES or _has_ed_ending(word)


def _has_ed_ending(word: str) -> bool:
    return word.endswith("ed") and len(word) > 3 and (not word.endswith("eed") or word[:-1] in VERBS)


@lru_cache(maxsize=_WORDS_REMEMBERED)
def looks_singular(word: str) -> bool:
    """Whether the word could be a verb that agrees with "he". Many plural nouns could."""
    if word in SINGULAR_AUXILIARIES:
        return True
    has_ending = len(word) > 2 and word[-1] == "s" and word[0].isalpha() and not word.endswith(("ss", "ous", "sis"))
    return has_ending and word not in _NOT_VERBS and word not in ADVERBS and word not in PREPOSITIONS


def is_present(verb: str) -> bool:
    return verb == "'s" or (looks_singular(verb) and verb != "was")


@lru_cache(maxsize=_WORDS_REMEMBERED)
def plural_of(verb: str) -> str:
    """Return the form that agrees with "they", of a verb that `looks_singular`."""
    if verb in SINGULAR_AUXILIARIES:
        return SINGULAR_AUXILIARIES[verb]
    return next(pattern.sub(replacement, verb) for pattern, replacement in _ENDINGS if pattern.search(verb))


def looks_plural(word: str) -> bool:
    """Whether the word could be a verb that agrees with "they". Most singular nouns could."""
    if word in PLURAL_AUXILIARIES or word in ("'re", "'ve"):
        return True
    if word in VERBS:
        return word != "be"
    stem = word.rpartition("-")[2]  # "co-wrote"
    is_inflected = is_past(stem) or is_participle(stem) or stem.endswith("ing") or looks_singular(stem)
    is_small_word = word in FUNCTION_WORDS or word in _NOT_VERBS or is_adverb(word) or word.removesuffix("nt") in MODALS
    return stem.isalpha() and len(stem) > 1 and (stem in VERBS or not (is_inflected or is_small_word))


def singular_of(verb: str) -> str:
    """Return the form that agrees with "she", of a verb that `looks_plural`."""
    if verb in PLURAL_AUXILIARIES:
        return PLURAL_AUXILIARIES[verb]
    if verb in ("quiz", "whiz"):
        return f"{verb}zes"
    if re.search("[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return verb + ("es" if re.search("(?:[sxz]|[cs]h|[^aeiou]o)$", verb) else "s")


def is_verb_form(word: str) -> bool:
    """Whether the word is a form of a verb that we know, or has a verb's ending."""
    is_present = word in VERBS or word in AUXILIARIES or (looks_singular(word) and plural_of(word) in VERBS)
    return is_present or is_past(word) or is_participle(word) or word.endswith("ing")
