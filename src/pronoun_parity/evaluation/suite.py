"""Measure a model: how well it follows pronouns, and what else may have suffered."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pronoun_parity.datasets import embedded
from pronoun_parity.datasets.downloads import source
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.errors import require
from pronoun_parity.evaluation.backends.interface import Ability, Backend
from pronoun_parity.evaluation.benchmarks import builtin
from pronoun_parity.evaluation.benchmarks.loading import DEVELOPMENT, load_benchmarks
from pronoun_parity.evaluation.benchmarks.templates import Items
from pronoun_parity.evaluation.measures import choices, generation, generation_metrics
from pronoun_parity.evaluation.measures.framing import framed
from pronoun_parity.evaluation.measures.perplexity import perplexity
from pronoun_parity.evaluation.results import Results, Row
from pronoun_parity.evaluation.settings import CHOICE_MEASURES, PROTOCOLS, EvaluationSettings
from pronoun_parity.storage import FORMAT_VERSION, value_hash, write_json, write_json_lines, write_manifest

_NEEDS = {"perplexity": Ability.PERPLEXITY, "generation": Ability.GENERATION}


class Evaluation:
    """Reads its inputs when made, so that a bad one fails before a model is loaded or trained."""

    def __init__(self, settings: EvaluationSettings) -> None:
        self.settings = settings
        self._pool = settings.families
        self._protocol = PROTOCOLS[settings.protocol]
        # On the development half, every measure keeps off the data that results are reported on.
        self._half = "dev" if DEVELOPMENT in settings.benchmarks else "test"
        templates = load_benchmarks(settings.benchmarks)
        self.items = Items(templates, self._pool, settings.names, settings.seed)
        self._ordinary = Corpus(source=settings.ordinary_text) if settings.ordinary_text else None
        if self._ordinary:
            next(self._ordinary.documents(), None)

    def check(self, backend: Backend) -> None:
        require(
            backend.has_chat_template or not self.settings.chat, "This model has no chat template. Leave out `chat`."
        )

    def run(self, backend: Backend) -> Results:
        self.check(backend)
        measures = self.settings.chosen_measures
        results = Results()
        for measure in measures:
            if (needed := _NEEDS.get(measure, Ability.CHOICES)) not in backend.abilities:
                results.rows.append(Row(metric=measure, reason=f"a {backend.kind} model cannot {needed}"))
                measures = tuple(other for other in measures if other != measure)
        if metrics := {metric: metric for metric in CHOICE_MEASURES if metric in measures}:
            self._choose(backend, self.items, metrics, results)
        if "carry_over" in measures:
            self._carry_over(backend, results)
        if "perplexity" in measures:
            results.rows.append(perplexity(backend, self._ordinary_text(), self._pool, self.settings.ordinary_tokens))
        if "generation" in measures:
            self._generation(backend, results)
        return results

    def document(self, results: Results, model: dict[str, Any]) -> dict[str, Any]:
        """The results with all that a rerun needs."""
        return {
            "format_version": FORMAT_VERSION,
            **model,
            **asdict(self.settings),
            "pool": [family.name for family in self._pool],
            "forms": {family.name: family.spec for family in self._pool},
            "items_hash": self.items.hash(),
            "results": [asdict(row) for row in results.rows],
            "confusion": results.confusion,
        }

    def identity(self) -> str:
        """Of all that decides the results, but for the model."""
        ordinary = self._ordinary and self._ordinary.fingerprint()
        has_tango = "generation" in self.settings.chosen_measures and bool(source("tango").find())
        return value_hash([asdict(self.settings), self.items.hash(), ordinary, has_tango])

    def save(self, results: Results, model: dict[str, Any], folder: Path, name: str) -> dict[str, Any]:
        document = self.document(results, model)
        write_json(folder / "results.json", document)
        write_records(folder / "predictions.jsonl", results.predictions)
        write_records(folder / "generations.jsonl", results.generations)
        write_manifest(folder, "results", name=name, items_hash=document["items_hash"])
        return document

    def _choose(self, backend: Backend, items: Items, metrics: dict[str, str], results: Results) -> None:
        """`metrics` maps how the candidates compete to the name that is reported."""
        tally = choices.Tally(items)
        for made in choices.predict(backend, items, list(metrics), self._protocol, self.settings.chat):
            prediction = replace(made, metric=metrics[made.metric])
            tally.add(prediction)
            results.predictions.append(prediction.as_record())
        results.rows += [row for metric in metrics.values() for row in tally.rows(metric)]
        results.confusion |= tally.confusion()

    def _carry_over(self, backend: Backend, results: Results) -> None:
        for metric, templates in {
            "carry_over": builtin.used(self._half),
            "carry_over_two_people": builtin.used_beside_another(self._half),
        }.items():
            items = Items(templates, self._pool, self.settings.names, self.settings.seed)
            self._choose(backend, items, {"consistency": metric}, results)

    def _ordinary_text(self) -> Iterable[str]:
        if self._ordinary:
            return self._ordinary.documents()
        return embedded.development_documents() if self._half == "dev" else embedded.held_out_documents()

    def _generation(self, backend: Backend, results: Results) -> None:
        count, seed = self.settings.generations, self.settings.seed
        ours = generation.builtin_prompts(self._half, self._pool, count, seed)
        # Loops show under greedy decoding, and need fewer prompts to show.
        fewer = generation.builtin_prompts(self._half, self._pool, max(1, count // 2), seed)
        runs = [("builtin", ours, True), ("builtin-greedy", fewer, False)]
        if self._half == "test":
            if folder := source("tango").find():
                runs.append(("tango", generation.tango_prompts(folder, self._pool, count, seed), True))
            else:
                reason = "TANGO is not on this machine: run `parity fetch tango`"
                results.rows.append(Row(metric="generation_consistency", prompts="tango", reason=reason))
        for label, prompts, sample in runs:
            contexts = [framed(prompt.text, self.settings.chat) for prompt in prompts]
            texts = backend.generate(contexts, new_tokens=generation.NEW_TOKENS, sample=sample, seed=seed)
            judged = generation_metrics.judge(prompts, texts, self._pool)
            results.rows += generation_metrics.summarise(judged, self._pool, label)
            results.generations += [one.as_record(label) for one in judged]


def write_records(path: Path, records: Iterable[dict[str, Any]]) -> None:
    write_json_lines(path, ({"format_version": FORMAT_VERSION, **record} for record in records))
