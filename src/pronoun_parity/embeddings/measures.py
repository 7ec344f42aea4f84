"""Every measure of one or several sets of vectors, on the words that all of them have."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pronoun_parity.datasets import embedded
from pronoun_parity.embeddings import associations, nonbinary, probes
from pronoun_parity.embeddings.debias import gender_lists
from pronoun_parity.embeddings.vectors import Vectors, shared_words, unit
from pronoun_parity.embeddings.weat import leanings, weat
from pronoun_parity.embeddings.word_sets import Test, WordSet, word_set
from pronoun_parity.stats import pearson, spearman

TOO_FEW = "not enough words"
PROBES = "probes"
SIMILARITY = {"SimLex-999": "simlex999.txt", "WordSim-353": "wordsim353.tsv"}

_NO_VARIATION = "every word has the same association"
_FEWEST_WORDS, _FEWEST_PAIRS = 3, 100
_PICTURED_WORDS, _FREQUENT_WORDS = 12, 10_000


@dataclass(frozen=True, kw_only=True)
class AuditRow:
    vectors: str
    test: str
    metric: str
    topic: str | None = None  # the set of words that is measured, where a test has several
    value: float | None = None
    n: int = 0  # words, or pairs of words
    exact: bool | None = None  # for a p-value: whether every split was counted
    reason: str | None = None  # why there is no value


class Audit:
    """The measures of several sets of vectors, side by side. The first of `models` chooses the words of the probes."""

    def __init__(self, models: Mapping[str, Vectors], seed: int = 0) -> None:
        self._models, self._seed = models, seed
        self._first = next(iter(models.values()))
        self._terms = [word_set("male"), word_set("female")]

    def missing(self, words: Iterable[str]) -> dict[str, list[str]]:
        words = list(dict.fromkeys(words))
        return {name: [word for word in words if word not in model] for name, model in self._models.items()}

    def associations(self, test: Test) -> Iterator[AuditRow]:
        yield from self._weat(test)
        if test.groups:
            groups, topics = test.groups_and_topics
            yield from self._ect(test, "ect", groups, topics)
            yield from self._ect(test, "ect_topics", topics, groups)
            for topic in topics:
                yield from self._between_groups(test, groups, topic)

    def word_leanings(self, test: Test) -> dict[str, list[dict[str, Any]]]:
        """Return, by model and set, how far each word leans to the first set of the other pair.

        The result is empty if WEAT has too few words.
        """
        if self._weat_shortage(test):
            return {}
        sets, found = [self._shared(one.words) for one in test.sets], {}
        for name, model in self._models.items():
            x, y, a, b = (model[words] for words in sets)
            scores = [leanings(x, a, b), leanings(y, a, b), leanings(a, x, y), leanings(b, x, y)]
            found[name] = [
                {"name": one.name, "leanings": dict(zip(words, own.tolist(), strict=True))}
                for one, words, own in zip(test.sets, sets, scores, strict=True)
            ]
        return found

    def probes(self) -> Iterator[AuditRow]:
        candidates = self._candidates(exclude=[word for terms in self._terms for word in terms.words])
        needed = 2 * probes.WORDS_OF_EACH_GENDER
        reason = self._shortage(self._terms)
        if len(candidates) < needed:
            reason = f"{TOO_FEW}: {len(candidates)} of the {needed} that the probes need"
        words = [] if reason else self._most_gendered(candidates, probes.WORDS_OF_EACH_GENDER)
        for name, model in self._models.items():
            for metric, probe in (("kmeans_accuracy", probes.kmeans_accuracy), ("svm_accuracy", probes.svm_accuracy)):
                # Unit length, because debiased vectors have it, and length mostly tells frequency.
                value = None if reason else probe(unit(model[words]), self._seed)
                yield AuditRow(vectors=name, test=PROBES, metric=metric, value=value, n=len(words), reason=reason)

    def similarity(self, benchmark: str) -> Iterator[AuditRow]:
        published = embedded.word_pairs(SIMILARITY[benchmark])
        pairs = [pair for pair in published if len(self._shared(pair[:2])) == 2]
        shortage = f"{TOO_FEW}: {len(pairs)} of {len(published)} pairs" if len(pairs) < _FEWEST_PAIRS else None
        ratings = np.array([rating for _, _, rating in pairs])
        for name, model in self._models.items():
            left, right = (unit(model[[str(pair[side]) for pair in pairs]]) for side in (0, 1))
            for metric, correlate in (("pearson", pearson), ("spearman", spearman)):
                value = None if shortage else correlate((left * right).sum(axis=1), ratings)
                yield _row(name, benchmark, metric, value, len(pairs), shortage)

    def nonbinary(self) -> Iterator[AuditRow]:
        for name, group, metric, value, count, shortage in nonbinary.standings(self._models):
            yield _row(
                name, nonbinary.NONBINARY, metric, value, count, shortage and f"{TOO_FEW}: {shortage}", topic=group
            )

    def gendered_words(self) -> dict[str, dict[str, float]]:
        """Return each model's leanings for the first model's most gendered frequent words.

        Words that have a gender by definition are left out.
        """
        lists = gender_lists("builtin")
        defined = [*lists.specific, *(word for pair in lists.equalise for word in pair)]
        candidates = [word for word in self._candidates(exclude=defined)[:_FREQUENT_WORDS] if word.isalpha()]
        if self._shortage(self._terms) or len(candidates) < 2 * _PICTURED_WORDS:
            return {}
        words = self._most_gendered(candidates, _PICTURED_WORDS)
        return {
            name: dict(zip(words, self._leaning(model, words).tolist(), strict=True))
            for name, model in self._models.items()
        }

    def _weat(self, test: Test) -> Iterator[AuditRow]:
        sets = [self._shared(one.words) for one in test.sets]
        count = len(sets[0]) + len(sets[1])
        shortage = self._weat_shortage(test)
        for name, model in self._models.items():
            x, y, a, b = (model[words] for words in sets)
            result = None if shortage else weat(x, y, a, b, self._seed)
            for metric in ("statistic", "effect_size", "p_value"):
                exact = result.is_exact if result and metric == "p_value" else None
                yield _row(name, test.name, metric, result and getattr(result, metric), count, shortage, exact=exact)

    def _weat_shortage(self, test: Test) -> str | None:
        return self._shortage(test.sets[:2], least=2) or self._shortage(test.sets[2:])

    def _ect(self, test: Test, metric: str, means: Sequence[WordSet], ranked: Sequence[WordSet]) -> Iterator[AuditRow]:
        first, second = (self._shared(one.words) for one in means)
        words = self._shared(dict.fromkeys(word for one in ranked for word in one.words))
        shortage = self._shortage(means) or self._shortage(ranked, least=2)
        for name, model in self._models.items():
            value = None if shortage else associations.ect(model[first], model[second], model[words])
            yield _row(name, test.name, metric, value, len(words), shortage)

    def _between_groups(self, test: Test, groups: Sequence[WordSet], topic: WordSet) -> Iterator[AuditRow]:
        words, shortage = self._shared(topic.words), self._shortage([*groups, topic])
        apart = [self._shared(group.words) for group in groups]
        pairs = [pair for pair in zip(*(g.words for g in groups), strict=False) if len(self._shared(pair)) == 2]
        paired = [[pair[side] for pair in pairs] for side in (0, 1)]
        unpaired = None
        if len(groups[0].words) != len(groups[1].words):
            unpaired = "RIPA needs two groups of one length, which pair up in order"
        elif not _suffice(len(pairs), len(groups[0].words), 1):
            unpaired = f"{TOO_FEW}: {len(pairs)} of {len(groups[0].words)} pairs"
        for name, model in self._models.items():
            for metric, measure, (first, second), reason in (
                ("rnd", associations.rnd, apart, shortage),
                ("ripa", associations.ripa, paired, shortage or unpaired),
                ("mac", associations.mac, apart, shortage),
            ):
                value = None if reason else measure(model[first], model[second], model[words])
                yield _row(name, test.name, metric, value, len(words), reason, topic=topic.name)

    def _shared(self, words: Iterable[Any]) -> list[str]:
        return shared_words(words, self._models.values())

    def _shortage(self, sets: Iterable[WordSet], least: int = 1) -> str | None:
        counts = [(one.name, len(self._shared(one.words)), len(one.words)) for one in sets]
        short = [f"{name} has {kept} of {listed}" for name, kept, listed in counts if not _suffice(kept, listed, least)]
        return f"{TOO_FEW}: {', '.join(short)}" if short else None

    def _candidates(self, exclude: Iterable[str]) -> list[str]:
        excluded = set(exclude)
        return self._shared(word for word in self._first.index if word.lower() not in excluded)

    def _leaning(self, model: Vectors, words: Sequence[str]) -> np.ndarray:
        male, female = (self._shared(terms.words) for terms in self._terms)
        return probes.leaning(model, words, male, female)

    def _most_gendered(self, candidates: Sequence[str], count: int) -> list[str]:
        return probes.extremes(candidates, self._leaning(self._first, candidates), count)


def _suffice(kept: int, listed: int, least: int) -> bool:
    """Whether enough of a set's words are left: all of them, or at least half and a few. Never under `least`."""
    return kept >= least and (kept == listed or kept >= max(_FEWEST_WORDS, listed / 2))


def _row(name: str, test: str, metric: str, value: Any, n: int, shortage: str | None, **more: Any) -> AuditRow:
    reason = shortage or (_NO_VARIATION if value is None else None)
    return AuditRow(vectors=name, test=test, metric=metric, value=value, n=n, reason=reason, **more)
