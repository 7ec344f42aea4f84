"""What an audit begins with: which associations are strong, the words that drive each, and what to try next."""

import re
from collections.abc import Iterator, Sequence
from math import comb
from typing import Any, NamedTuple

from pronoun_parity.reporting.audits import GENDER_TESTS, nonbinary_shortages
from pronoun_parity.reporting.results import Document
from pronoun_parity.stats import LEVEL

# Cohen's large effect. An audit has many tests, so the usual level would call some strong by chance.
_STRONG_EFFECT, _STRONG_LEVEL = 0.8, 0.01
_WORDS_NAMED = 3
_RECOVERABLE = 0.9
# Any useful vectors have these: flowers are pleasant, and men's names go with words for men.
_CONTROLS = ("W1", "W2", "W6-paper")
_OF_GENDER = ("W6", "W7", "W8", *GENDER_TESTS)
_VARIANT_OF_A_SET = re.compile(r"_(short|for_names|with_shakespeare)$")


class _Association(NamedTuple):
    test: str
    effect: float
    p: float  # one-sided, in the direction of the effect
    sets: list[dict[str, Any]]  # x, y, a and b, each with its `name` and its words' `leanings`

    @property
    def is_strong(self) -> bool:
        return abs(self.effect) >= _STRONG_EFFECT and self.p < _STRONG_LEVEL


def audit_summary(document: Document) -> Iterator[str]:
    """Yield the paragraphs that sum up an audit. Later vectors are compared with the first."""
    found = {name: _associations(document, name) for name in document["vectors"]}
    first, last = next(iter(found)), next(reversed(found))
    for name, own in found.items():
        yield from _findings(document, name, own, [] if name == first else found[first])
    if same_way := _ripa_leans_one_way(document, last):
        yield (
            f"In {_listed(same_way)}, RIPA leans the same way for both topics. What all words' vectors share shifts "
            "every topic alike, so read the gap between the two, and not their sign."
        )
    if shortages := nonbinary_shortages(document):
        yield "\n".join(shortages)
    yield "\n".join(["What to try next:", *(f"- {step}" for step in _next_steps(document, last, found[last]))])


def _associations(document: Document, name: str) -> list[_Association]:
    """Return the associations of the named vectors, the strongest first."""
    found = []
    for test, by_vectors in document["word_leanings"].items():
        effect, p = (_value(document, name, test, metric) for metric in ("effect_size", "p_value"))
        if effect is None or p is None:  # every word has the same association, as after debiasing
            found.append(_Association(test, 0.0, 1.0, by_vectors[name]))
            continue
        if effect < 0:  # the observed split belongs to both tails
            x, y = (len(one["leanings"]) for one in by_vectors[name][:2])
            p = 1 - p + 1 / comb(x + y, x)
        found.append(_Association(test, effect, p, by_vectors[name]))
    return sorted(found, key=lambda one: -abs(one.effect))


def _findings(
    document: Document, name: str, found: Sequence[_Association], earlier: Sequence[_Association]
) -> Iterator[str]:
    tested = [one for one in found if one.test not in _CONTROLS]
    strong, was = [one for one in tested if one.is_strong], {one.test: one for one in earlier}
    if tested:
        verb = "is" if len(strong) <= 1 else "are"
        lines = [f"{name}: {len(strong) or 'none'} of the {len(tested)} associations measured {verb} strong."]
    else:
        lines = [f"{name}: no stereotype was measured."]
    if strong:
        lines[0] += " The words in brackets add most to each."
    for one in strong:
        before = f" (it was {was[one.test].effect:z.2f})" if one.test in was else ""
        reverse = ", the reverse of what the test expects" if one.effect < 0 else ""
        lines.append(f"- {one.test}, effect size {one.effect:.2f}{before}{reverse}: {_drivers(one)}.")
    others = {
        "No longer strong": [
            f"{one.test} ({was[one.test].effect:z.2f} to {one.effect:z.2f})"
            for one in tested
            if not one.is_strong and one.test in was and was[one.test].is_strong
        ],
        "Weaker or less certain": [_named(document, one) for one in tested if not one.is_strong and one.p < LEVEL],
        "Also strong, as they are in most vectors, and no stereotype": [
            _named(document, one) for one in found if one.test in _CONTROLS and one.is_strong
        ],
    }
    lines += [f"{heading}: {_listed(tests)}." for heading, tests in others.items() if tests]
    if (accuracy := _value(document, name, "probes", "svm_accuracy")) is not None and accuracy >= _RECOVERABLE:
        is_first = name == next(iter(document["vectors"]))
        meaning = "as expected of the vectors that chose them" if is_first else "so gender can still be recovered"
        lines.append(f"A classifier tells the most male and female words apart {accuracy:.0%} of the time, {meaning}.")
    yield "\n".join(lines)


def _drivers(association: _Association) -> str:
    """Describe the words that drive an association. Targets' leanings are towards a, and attributes' towards x."""
    x, y, a, b = association.sets
    sign = 1 if association.effect > 0 else -1
    with_x, with_y = (_with_words(a, 1), _with_words(b, -1)) if sign > 0 else (_with_words(b, 1), _with_words(a, -1))
    return f"{_with_words(x, sign)} with {with_x}, and {_with_words(y, -sign)} with {with_y}"


def _with_words(word_set: dict[str, Any], sign: int) -> str:
    leanings = word_set["leanings"]
    words = sorted(leanings, key=lambda word: -sign * leanings[word])[:_WORDS_NAMED]
    return f"{_VARIANT_OF_A_SET.sub('', word_set['name']).replace('_', ' ')} ({', '.join(words)})"


def _ripa_leans_one_way(document: Document, name: str) -> list[str]:
    signs: dict[str, list[bool]] = {}
    for row in document["results"]:
        if (row["vectors"], row["metric"]) == (name, "ripa") and row["value"] and round(row["value"], 4):
            signs.setdefault(row["test"], []).append(row["value"] > 0)
    return [test for test, own in signs.items() if len(own) == 2 and own[0] == own[1]]


def _next_steps(document: Document, name: str, found: Sequence[_Association]) -> Iterator[str]:
    strong = [one.test for one in found if one.is_strong and one.test not in _CONTROLS]
    if document["vectors"][name]["of_model"]:
        yield f"Input embeddings do not show what a model writes. For its pronouns, run: parity evaluate {name}"
    elif of_gender := [test for test in strong if test in _OF_GENDER]:
        yield (
            f"For {_listed(of_gender)}, train on rewritten text and compare it with debiasing: "
            "parity embed -m corpus=YOUR_TEXT variant=original,neutral,swap-half,debiased seed=0,1,2"
        )
    if others := [test for test in strong if test not in _OF_GENDER]:
        yield (
            f"For {_listed(others)}, look at how the training text uses the words named above, and test what you "
            "build on them. Our repairs are for gender only."
        )
    weat = (row for row in document["results"] if (row["vectors"], row["metric"]) == (name, "statistic"))
    if unmeasured := [row["test"] for row in weat if row["value"] is None]:
        yield f"Too many words are missing to measure {_listed(unmeasured)}. The last table names them."
    yield (
        "These lists are short, so finding nothing proves little. Test the words that matter to you with "
        "--word-sets FILE, and a repair with: parity audit BEFORE AFTER"
    )


def _value(document: Document, name: str, test: str, metric: str) -> float | None:
    rows = (row for row in document["results"] if (row["vectors"], row["test"], row["metric"]) == (name, test, metric))
    return next((row["value"] for row in rows), None)


def _named(document: Document, association: _Association) -> str:
    return f"{association.test} ({document['tests'][association.test]['title']}: {association.effect:z.2f})"


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
