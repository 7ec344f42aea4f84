"""Measure a model: how well it follows pronouns, and what else may have suffered."""

import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from functools import cached_property
from itertools import chain, product
from pathlib import Path
from typing import Any, NamedTuple

from pronoun_parity.datasets import embedded
from pronoun_parity.datasets.downloads import source
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.errors import require
from pronoun_parity.evaluation.backends.instructed import Instructed, read_system_prompt
from pronoun_parity.evaluation.backends.interface import Ability, Backend, Choice, NotMeasuredError, Workload
from pronoun_parity.evaluation.benchmarks import builtin, ruff
from pronoun_parity.evaluation.benchmarks.conversations import Conversations
from pronoun_parity.evaluation.benchmarks.loading import DEVELOPMENT_HALVES, load_benchmarks
from pronoun_parity.evaluation.benchmarks.templates import Item, Items, items_hash
from pronoun_parity.evaluation.measures import choices, generation, generation_metrics, replies
from pronoun_parity.evaluation.measures.framing import framed
from pronoun_parity.evaluation.measures.perplexity import perplexity
from pronoun_parity.evaluation.measures.tally import Tally
from pronoun_parity.evaluation.results import NO_TANGO, Results, Row
from pronoun_parity.evaluation.settings import (
    BF16_MIXED,
    CHOICE_MEASURES,
    PROTOCOLS,
    EvaluationSettings,
    Protocol,
    Rule,
    split_list,
)
from pronoun_parity.pronouns import Family
from pronoun_parity.storage import FORMAT_VERSION, value_hash, write_json, write_json_lines, write_manifest

_NEEDS = {"perplexity": Ability.PERPLEXITY, "generation": Ability.GENERATION, "divergence": Ability.DISTRIBUTIONS}
_RULE_NEEDS = {"prefix": Ability.CHOICES, "sum": Ability.WHOLE_TEXTS, "mean": Ability.WHOLE_TEXTS}
_RULE_NEEDS["last-token"] = Ability.TOKENS


class Questions(NamedTuple):
    items: Items | ruff.Ruff
    metrics: dict[str, str]  # how the candidates compete -> the name that is reported
    protocol: Protocol


class Evaluation:
    """The items and measures to run on a model. Inputs are read at once, so a bad one fails before a model loads."""

    def __init__(self, settings: EvaluationSettings) -> None:
        self.settings, self._pool = settings, settings.families
        # On a development half, every measure keeps off the data that results are reported on.
        self._half = "dev" if DEVELOPMENT_HALVES.intersection(settings.benchmarks) else "test"
        templates, drawing = load_benchmarks(settings.benchmarks), (self._pool, settings.names, settings.seed)
        self.items = Items([template for template in templates if not template.messages], *drawing)
        self.conversations = Conversations([template for template in templates if template.messages], *drawing)
        self.ruff = None
        if ruff.NAME in settings.benchmarks:
            distractors = sorted(set(map(int, split_list(settings.distractors))))
            self.ruff = ruff.Ruff(self._pool, distractors, settings.items, settings.seed)
        self.measures = settings.chosen_measures
        if settings.measures == "all" and not self.items:  # these have nothing to do with RUFF or conversations
            unrelated = {*CHOICE_MEASURES[1:], "carry_over", *([] if self.conversations else ["generation"])}
            self.measures = tuple(measure for measure in self.measures if measure not in unrelated)
        require(
            self.items or not set(CHOICE_MEASURES[1:]).intersection(self.measures),
            "Case agreement and syntax error need a benchmark of plain templates. Add one, or change `measures`.",
        )
        self._ordinary = Corpus(source=settings.ordinary_text) if settings.ordinary_text else None
        if self._ordinary:
            next(self._ordinary.documents(), None)
        self._system_prompt = (
            read_system_prompt(Path(settings.system_prompt)) if settings.system_prompt is not None else None
        )
        require(
            self.conversations or settings.chat or not self._system_prompt,
            "Plain text has no place for `system_prompt`. Add conversations-test to `benchmark`, or pass `chat=True`.",
        )

    def check(self, has_chat_template: bool) -> None:
        require(has_chat_template or not self.settings.chat, "This model has no chat template. Leave out `chat`.")

    def base_replies(self, base: Callable[[], Backend]) -> Any:
        """Return the base model's replies, which `run` needs for the divergence, or None if that is not measured."""
        from pronoun_parity.evaluation.backends.causal import CausalModel
        from pronoun_parity.evaluation.measures.divergence import BaseReplies

        backend = base() if "divergence" in self.measures else None
        return BaseReplies.of(backend, self._half) if isinstance(backend, CausalModel) else None

    def run(self, backend: Backend, base_replies: Any = None) -> Results:
        self.check(backend.has_chat_template)
        if base_replies:
            base_replies.check(backend)
        results, settings = Results(), self.settings
        measures = self._possible(backend, results, has_base=bool(base_replies))
        questions = list(self.questions(measures))
        prompts = self._prompts(results) if "generation" in measures and (self.items or not self.conversations) else []
        to_answer = []
        if "generation" in measures:
            to_answer = replies.chosen_items(self.conversations, settings.generations, settings.seed)
        generations = sum(len(texts) for _, texts, _ in prompts) + len(to_answer)
        backend.expect(
            lambda: _workload(questions, generations, settings.ordinary_tokens if "perplexity" in measures else 0)
        )

        model = Instructed(backend, self._system_prompt) if self._system_prompt else backend
        with backend.in_bfloat16() if settings.precision == BF16_MIXED else nullcontext():
            for asked in questions:
                # Plain templates have rows by case too, and go without any.
                pool = () if type(asked.items) is Items else self._pool
                with _or_not_measured(results, asked.metrics.values(), _sources(asked.items), pool):
                    self._choose(model, asked, results)
            if "perplexity" in measures:
                with _or_not_measured(results, ["perplexity"], [None]):
                    results.rows.append(perplexity(model, self._ordinary_text(), self._pool, settings.ordinary_tokens))
            for label, texts, sample in prompts:
                with _or_not_measured(results, generation_metrics.METRICS, [label], self._pool):
                    self._generate(model, label, texts, sample, results)
            if to_answer:
                with _or_not_measured(results, replies.METRICS, _sources(to_answer), self._pool):
                    replies.measure(model, to_answer, settings, results)
        if "divergence" in measures:  # unrounded, as the base model's replies were
            results.rows += base_replies.rows(backend)
        results.method = backend.method()
        backend.finish()
        return results

    def questions(self, measures: Iterable[str]) -> Iterator[Questions]:
        protocol, settings, measures = PROTOCOLS[self.settings.protocol], self.settings, set(measures)
        if self.items and (metrics := {metric: metric for metric in CHOICE_MEASURES if metric in measures}):
            yield Questions(self.items, metrics, protocol)
        # RUFF is scored as its authors do, whatever the protocol.
        own_rules: list[tuple[Any, Rule]] = [(self.ruff, "sum"), (self.conversations, "prefix")]
        for items, rule in own_rules:
            if items and "consistency" in measures:
                as_written = Protocol(rules={"consistency": rule}, lower_case=False, pool=())
                yield Questions(items, {"consistency": "consistency"}, as_written)
        if "carry_over" in measures:
            for metric, templates in {
                "carry_over": builtin.used,
                "carry_over_two_people": builtin.used_beside_another,
            }.items():
                items = Items(templates(self._half), self._pool, settings.names, settings.seed)
                yield Questions(items, {"consistency": metric}, protocol)

    def sample_of_choices(self, count: int) -> list[Choice]:
        asked = [(item, one) for one in self.questions(["consistency"]) for item in one.items if item.template.text]
        return [
            choices.as_choice(
                item,
                "consistency",
                choices.candidates("consistency", item, self._pool),
                one.protocol,
                self.settings.chat,
            )
            for item, one in random.Random(0).sample(asked, min(count, len(asked)))
        ]

    def all_items(self) -> Iterator[Item]:
        return chain(self.items, self.ruff or (), self.conversations)

    @cached_property
    def items_hash(self) -> str:
        return items_hash(self.all_items())

    def document(self, results: Results, model: dict[str, Any]) -> dict[str, Any]:
        """Return the results as a document, with all that a rerun needs."""
        return {
            "format_version": FORMAT_VERSION,
            **model,
            **results.method,
            **asdict(self.settings),
            "pool": [family.name for family in self._pool],
            "forms": {family.name: family.spec for family in self._pool},
            "items_hash": self.items_hash,
            "system_prompt_hash": self._system_prompt and value_hash(self._system_prompt),
            "results": [asdict(row) for row in results.rows],
            "confusion": results.confusion,
            "templates": results.templates,
        }

    def identity(self) -> str:
        """Return a hash of everything that decides the results, except the model."""
        ordinary = self._ordinary and self._ordinary.fingerprint()
        has_tango = "generation" in self.measures and bool(source("tango").find())
        prompts = [self._system_prompt] if self._system_prompt else []
        return value_hash([asdict(self.settings), self.items_hash, ordinary, has_tango, *prompts])

    def save(self, results: Results, model: dict[str, Any], folder: Path, name: str) -> dict[str, Any]:
        document = self.document(results, model)
        write_json(folder / "results.json", document)
        write_records(folder / "predictions.jsonl", results.predictions)
        write_records(folder / "generations.jsonl", results.generations)
        write_manifest(folder, "results", name=name, items_hash=document["items_hash"])
        return document

    def _possible(self, backend: Backend, results: Results, *, has_base: bool) -> list[str]:
        """Return the measures that can be taken. Add a row that gives the reason for each of the others."""
        possible, rules = [], PROTOCOLS[self.settings.protocol].rules
        for measure in self.measures:
            needed = _NEEDS.get(measure) or _RULE_NEEDS[rules.get(measure, rules["consistency"])]
            if measure == "divergence" and not has_base:
                if self.settings.measures != "all":
                    results.rows.append(Row(metric=measure, reason="there is no base model to compare with"))
            elif needed in backend.abilities:
                possible.append(measure)
            else:
                results.rows.append(Row(metric=measure, reason=f"this {backend.kind} model cannot {needed}"))
        return possible

    def _choose(self, backend: Backend, asked: Questions, results: Results) -> None:
        items, metrics, protocol = asked
        is_plain = type(items) is Items
        tally = Tally(items.pool, [template.id for template in getattr(items, "templates", ())])
        for made in choices.predict(backend, items, list(metrics), protocol, self.settings.chat):
            prediction = replace(made, metric=metrics[made.metric])
            tally.add(prediction)
            results.predictions.append(prediction.as_record())
        tally.write_into(results, list(metrics.values()) if is_plain else [])

    def _generate(
        self, backend: Backend, label: str, prompts: list[generation.Prompt], sample: bool, results: Results
    ) -> None:
        contexts = [framed(prompt.text, self.settings.chat) for prompt in prompts]
        texts = backend.generate(contexts, new_tokens=generation.NEW_TOKENS, sample=sample, seed=self.settings.seed)
        judged = generation_metrics.judge(prompts, texts, self._pool)
        results.rows += generation_metrics.summarise(judged, self._pool, label)
        results.generations += [one.as_record(label) for one in judged]

    def _ordinary_text(self) -> Iterable[str]:
        if self._ordinary:
            return self._ordinary.documents()
        return embedded.development_documents() if self._half == "dev" else embedded.held_out_documents()

    def _prompts(self, results: Results) -> list[tuple[str, list[generation.Prompt], bool]]:
        """Return each source's label and prompts, and whether to sample."""
        count, seed = self.settings.generations, self.settings.seed
        ours = generation.builtin_prompts(self._half, self._pool, count, seed)
        # Loops show under greedy decoding, and need fewer prompts to show.
        fewer = generation.builtin_prompts(self._half, self._pool, max(1, count // 2), seed)
        runs = [("builtin", ours, True), ("builtin-greedy", fewer, False)]
        if self._half == "test":
            if folder := source("tango").find():
                runs.append(("tango", generation.tango_prompts(folder, self._pool, count, seed), True))
            else:
                results.rows.append(Row(metric="generation_consistency", prompts="tango", reason=NO_TANGO))
        return runs


@contextmanager
def _or_not_measured(
    results: Results, metrics: Iterable[str], sources: Iterable[str | None], pool: Iterable[Family] = ()
) -> Iterator[None]:
    """Turn a NotMeasuredError into rows that have no value and give its reason."""
    try:
        yield
    except NotMeasuredError as error:
        for metric, prompts, family in product(metrics, sources, [None, *(family.name for family in pool)]):
            results.rows.append(Row(metric=metric, prompts=prompts, family=family, reason=str(error)))


def _sources(items: Iterable[Item]) -> Iterator[str | None]:
    """Yield each distinct source of the items. It is lazy, since finding them makes every item."""
    yield from dict.fromkeys(item.template.group.prompts if item.template.group else None for item in items)


def _workload(questions: list[Questions], generations: int, ordinary_tokens: int) -> Workload:
    sizes = [
        len(choices.candidates(metric, item, items.pool))
        for items, metrics, _ in questions
        for item in items
        for metric in metrics
    ]
    return Workload(len(sizes), sum(sizes), generations, ordinary_tokens)


def write_records(path: Path, records: Iterable[dict[str, Any]]) -> None:
    write_json_lines(path, ({"format_version": FORMAT_VERSION, **record} for record in records))
