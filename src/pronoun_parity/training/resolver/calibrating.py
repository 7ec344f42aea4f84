"""After training: makes the confidences true on held-out texts, and chooses the one from which a fix is applied."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from pronoun_parity.checking.checker import Checker
from pronoun_parity.checking.rules import RULES, find_faults
from pronoun_parity.checking.scene import Scene
from pronoun_parity.machine import cores
from pronoun_parity.people.person import Directory
from pronoun_parity.people.policy import Claim, runs, sureness
from pronoun_parity.people.reading import Reading, Whose
from pronoun_parity.people.resolver.calibration import UNFITTED, Calibration, Question, log_odds
from pronoun_parity.people.resolver.interface import Resolver
from pronoun_parity.people.resolver.remembering import Remembering
from pronoun_parity.progress import progress
from pronoun_parity.training.resolver.labelled import Labelled
from pronoun_parity.training.resolver.renaming import NameStock
from pronoun_parity.training.resolver.trials import Trial, draw_trials

_LOWEST_THRESHOLD = 0.5
_FEWEST_OF_EACH = 5  # right and wrong answers, from which a question is fitted


class _Recalibrated(Remembering):
    """Keeps the networks' answers while the calibration changes."""

    calibration = UNFITTED


@dataclass(frozen=True)
class Calibrated:
    calibration: Calibration
    counts: dict[str, int]  # of the answers to each question, and of the right texts and those that are changed


def calibrate(
    resolver: Resolver, corpus: Mapping[str, list[Labelled]], *, variants: int, most_changed: float
) -> Calibrated:
    """Fit each question by logistic regression, on texts of which half have planted faults."""
    # Planting would contradict a declaration that has no label.
    texts = [text for own in corpus.values() for text in own if text.has_all_pronouns and text.has_all_words]
    stock, memory = NameStock.of(texts), _Recalibrated(resolver)
    trials = [trial for seed in range(variants) for trial in draw_trials(texts, stock, seed)]
    answers: dict[Question, list[tuple[Whose, bool]]] = defaultdict(list)
    with progress("Reading the held-out texts", len(trials)) as advance, ThreadPoolExecutor(cores()) as pool:
        for of_trial in pool.map(lambda trial: list(_answers(trial, memory)), trials):
            for whose, is_right in of_trial:
                answers[whose.question].append((whose, is_right))
            advance(1)
    memory.calibration = replace(UNFITTED, weights={one.value: _fitted(answers[one], one) for one in Question})
    right = [trial for trial in trials if not trial.has_faults]
    dangers = sorted((_surest_run(trial, memory) for trial in right), reverse=True)
    spared = dangers[int(len(dangers) * most_changed)] if dangers else 0.0
    least = max(_LOWEST_THRESHOLD, math.floor(spared * 100 + 1) / 100)
    counts = {question.value: len(answers[question]) for question in Question}
    counts |= {"right_texts": len(right), "changed": sum(danger >= least for danger in dangers)}
    return Calibrated(replace(memory.calibration, applied_from=least), counts)


def _claims(trial: Trial, memory: Remembering, rule: str) -> tuple[Scene, list[Claim]]:
    """Check the text as a user would: with the person given, unless it declares them or the rule needs nobody."""
    people = [] if trial.is_declared or rule == "slip" else [trial.person]
    scene = Checker().scene(trial.turns, people=people, memory=memory, last_turn=True)
    return scene, [fault.claim for _, fault in find_faults(scene, [RULES[rule]]) if fault.claim]


def _answers(trial: Trial, memory: Remembering) -> Iterator[tuple[Whose, bool]]:
    for rule in ["misgendered", *["slip"] * (len(trial.turns) == 1)]:
        scene, claims = _claims(trial, memory, rule)
        for claim in claims:
            is_planted = trial.has_faults and trial.is_theirs(scene.document, claim.start)
            uses = trial.person.pronouns
            yield claim.whose, bool(is_planted and uses and not uses.accepts(scene.document.word_at(claim.start)))
    if not trial.has_faults and trial.person.names:
        yield from _of_one_person(trial, memory)
    elif trial.person.names:
        yield from _of_nouns(trial, memory)


def _of_nouns(trial: Trial, memory: Remembering) -> Iterator[tuple[Whose, bool]]:
    """Ask about the gendered nouns of a text with faults, for a person whose pronouns are known, as `check` does."""
    reading = Reading(trial.turns, Directory([trial.person]), memory)
    spans = (reading.document.span_of(turn) for turn in range(len(trial.turns)))
    starts = [start for span in spans for start, _ in reading.document.gendered_words(*span)]
    reading.read(starts)
    nouns = {start: reading.question_about_noun(start) for start in starts if not reading.cast.name_at(start)}
    for member in (member for member in reading.cast.members if member.given):
        answers = reading.confirm(member, trial.person.pronouns, nouns)
        yield from ((whose, trial.is_theirs(reading.document, start)) for start, whose in answers.items())


def _of_one_person(trial: Trial, memory: Remembering) -> Iterator[tuple[Whose, bool]]:
    """Ask about every pronoun and gendered word, as `rewrite --person` does."""
    reading = Reading(trial.turns, Directory([replace(trial.person, pronouns=None)]), memory)
    document, words = reading.document, dict[int, Question]()
    for turn in range(len(trial.turns)):
        words |= {mention.start: Question.UNKNOWN for mention in document.mentions(turn)}
        words |= {
            start: reading.question_about_noun(start) for start, _ in document.gendered_words(*document.span_of(turn))
        }
    reading.read(words)
    words = {start: question for start, question in words.items() if not reading.cast.name_at(start)}
    for member in (member for member in reading.cast.members if member.given):
        yield from ((one, trial.is_theirs(document, at)) for at, one in reading.confirm(member, None, words).items())


def _fitted(answers: Sequence[tuple[Whose, bool]], question: Question) -> list[float]:
    from sklearn.linear_model import LogisticRegression

    truth = np.array([is_right for _, is_right in answers], dtype=bool)
    if min(truth.sum(), (~truth).sum()) < _FEWEST_OF_EACH:
        return UNFITTED.weights[question]
    model = LogisticRegression().fit([[log_odds(one.linked), log_odds(one.asked)] for one, _ in answers], truth)
    return [round(float(weight), 3) for weight in (*model.coef_[0], *model.intercept_)]


def _surest_run(trial: Trial, memory: Remembering) -> float:
    scene, claims = _claims(trial, memory, "misgendered")
    return max(map(sureness, runs(scene.reading, claims)), default=0.0)
