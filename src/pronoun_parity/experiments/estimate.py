"""The time and disk that jobs would take, from a few real steps of the smallest model among them."""

import json
import tempfile
import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import torch

from pronoun_parity.datasets import embedded
from pronoun_parity.datasets.mix import Mix
from pronoun_parity.datasets.preparing import Augmentation, Selection, prepare
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.evaluation import backends
from pronoun_parity.evaluation.settings import CHOICE_MEASURES, EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.progress import note
from pronoun_parity.pronouns import BINARY, word_pattern
from pronoun_parity.rewriting.files.texts import workers_for
from pronoun_parity.rewriting.rewriter import Rewriter
from pronoun_parity.training.fit import uses_gpu
from pronoun_parity.training.footprint import gpu_bytes
from pronoun_parity.training.job import Job, train
from pronoun_parity.training.settings import TrainingSettings

_CHARACTERS_A_TOKEN = 4.3
_TRAINING_SHARE = 0.8
_UPDATES = 3  # the first warms up
_TOKENS_ON_A_CPU = 1024  # in one step
_COPIES = 2  # one under outputs/, and one in MLflow


class _Cost(NamedTuple):
    seconds: float
    bytes: float


class Estimator:
    """An estimator of time and disk, which takes time to grow with parameters and to fall with more devices."""

    def __init__(self, parameters: Mapping[ModelSource, int | None]) -> None:
        self._parameters = {source: count or source.count_parameters() for source, count in parameters.items()}
        self._smallest = min(self._parameters, key=self._parameters.__getitem__)
        self._on_gpu = torch.cuda.is_available() and self._smallest.device != "cpu"
        self._probe = replace(self._smallest, device="cuda" if self._on_gpu else "cpu")
        self._lacks_gpu = False
        self._paces: dict[tuple[str, str], float] = {}
        self._cost_of_an_item = cache(self._measure_scoring)

    def training_tokens(self, settings: TrainingSettings, corpus: Corpus | Mix, corpus_tokens: int | None) -> int:
        if not settings.regime_class.trains:
            return 0
        if settings.data.source.is_endless:
            return settings.schedule.max_tokens or 0
        all_epochs = int(settings.schedule.epochs * _TRAINING_SHARE * (corpus_tokens or _count_tokens(corpus)))
        return min(all_epochs, settings.schedule.max_tokens or all_epochs)

    def training_seconds(self, job: Job, tokens: int) -> float:
        if not tokens:
            return 0.0
        self._lacks_gpu |= uses_gpu(job.settings) and not self._on_gpu
        kind = (job.settings.regime, job.settings.data.examples)
        if kind not in self._paces:
            self._paces[kind] = self._measure_training(job)
        return tokens / self._paces[kind] * self._scale(job) / job.settings.hardware.ranks

    def rewriting_seconds(self, corpus: Corpus | Mix, corpus_tokens: int | None, augmentation: Augmentation) -> float:
        characters = (corpus_tokens or _count_tokens(corpus)) * _CHARACTERS_A_TOKEN * augmentation.split / 100
        return characters * _seconds_a_character(augmentation.pronouns) / workers_for(characters)

    def scoring_seconds(self, job: Job, settings: EvaluationSettings) -> float:
        return self._scoring(settings).seconds * self._scale(job)

    def disk_bytes(self, job: Job, settings: EvaluationSettings) -> int:
        return _COPIES * (4 * self._parameters[job.base] * job.changes_model + round(self._scoring(settings).bytes))

    def notes(self) -> list[str]:
        paces = "".join(f"{regime} {pace:,.0f} tokens/s, " for (regime, _), pace in self._paces.items())
        device = torch.cuda.get_device_name() if self._on_gpu else f"{torch.get_num_threads()} CPU thread(s)"
        no_gpu = "This machine has no GPU, so these are times for as many CPUs. Run this on a GPU node."
        return [
            f"Measured with {self._smallest.id} on {device}: {paces}and scoring. Other sizes are scaled by their "
            "parameters. Early stopping can shorten a cell; perplexity and generation are not counted.",
            "Preparing is the rewriting, at the pace of news, of whole corpora that may be there already. Downloads "
            "and tokenising are not counted. Memory is one device's in training, by arithmetic. On GPUs, fewer "
            f"examples at once, sharding and checkpointing are chosen to fit {gpu_bytes() / 1e9:.0f} GB.",
            "Disk is for weights and predictions. The corpora and their tokens come on top, and a cell in training "
            f"keeps up to {16 * max(self._parameters.values()) / 1e9:.1f} GB to resume from.",
            *([no_gpu] if self._lacks_gpu else []),
        ]

    def _scale(self, job: Job) -> float:
        return self._parameters[job.base] / self._parameters[self._smallest]

    def _measure_training(self, job: Job) -> float:
        """Measure how many tokens a second the job trains on one device."""
        note(f"Measuring a step of {job.settings.regime}.")
        real = job.settings
        size = real.examples_at_once
        length = real.data.source.typical_tokens or real.data.window
        size = size if self._on_gpu else min(size, -(-_TOKENS_ON_A_CPU // length))
        settings = real.changed(
            max_tokens=_UPDATES * size * (2 * length if real.data.source.is_endless else length),
            epochs=1000,
            batch_size=size,
            validations=1,
            validation_examples=1,
            devices=1,
            nodes=1,
            strategy="ddp",
            accelerator=self._probe.device,
            precision=real.hardware.precision if self._on_gpu else "auto",
            **{real.regime: asdict(real.options) | real.regime_class.brief},
        )
        times: list[float] = []
        with tempfile.TemporaryDirectory() as scratch:
            text, corpus = Path(scratch, "news.txt"), Path(scratch, "corpus")
            text.write_text("\n".join(embedded.news()), encoding="utf-8")
            prepare(Corpus(source=str(text)), Selection(), corpus)
            probe = replace(job, base=self._probe, corpus=corpus, settings=settings, midway=None)
            summary = train(probe, lambda *_: times.append(time.perf_counter())).summary
        return summary.tokens / summary.updates / ((times[summary.updates - 1] - times[0]) / (summary.updates - 1))

    def _scoring(self, settings: EvaluationSettings) -> _Cost:
        measures = ",".join(measure for measure in CHOICE_MEASURES if measure in settings.chosen_measures)
        if not measures:
            return _Cost(0, 0)
        unused: dict[str, Any] = dict.fromkeys(("pool", "ordinary_text", "system_prompt"))
        sample = replace(settings, benchmark="builtin-dev", measures=measures, names=1, **unused)
        return _Cost(*(_count_items(settings) * part for part in self._cost_of_an_item(sample)))

    def _measure_scoring(self, settings: EvaluationSettings) -> _Cost:
        evaluation, backend = Evaluation(settings), backends.load(self._probe)
        start = time.perf_counter()
        results = evaluation.run(backend)
        seconds, size = time.perf_counter() - start, sum(len(json.dumps(record)) for record in results.predictions)
        return _Cost(seconds / len(evaluation.items), size / len(evaluation.items))


@cache
def _seconds_a_character(pronouns: str) -> float:
    pronoun, rewriter = word_pattern(BINARY), Rewriter(pronouns)
    sample = [story for story in embedded.news() if pronoun.search(story)]
    rewriter.rewrite_many(sample)  # the first time loads the parser
    start = time.perf_counter()
    rewriter.rewrite_many(sample)
    return (time.perf_counter() - start) / sum(map(len, sample))


@cache
def _count_items(settings: EvaluationSettings) -> int:
    return sum(1 for _ in Evaluation(settings).all_items())


@cache
def _count_tokens(corpus: Corpus | Mix) -> int:
    pronoun = word_pattern(BINARY)
    return int(sum(len(document) for document in corpus.documents() if pronoun.search(document)) / _CHARACTERS_A_TOKEN)
