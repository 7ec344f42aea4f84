"""Evaluate a model from Python: `pronoun_parity.evaluate`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from pronoun_parity import errors
from pronoun_parity.api.arguments import Listed, Place, as_list, joined, naming_arguments
from pronoun_parity.api.results import EvaluationResult
from pronoun_parity.evaluation import backends
from pronoun_parity.evaluation.backends.interface import NO_PRECISION, Backend
from pronoun_parity.evaluation.gate import Gate
from pronoun_parity.evaluation.settings import FULL
from pronoun_parity.evaluation.settings import EvaluationSettings as Settings
from pronoun_parity.evaluation.suite import Evaluation, write_records
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.storage import check_writable
from pronoun_parity.urls import is_url


@naming_arguments
def evaluate(
    model: Any,
    tokenizer: Any = None,
    *,
    pronouns: Listed = Settings.pronouns,
    pool: Listed | None = None,
    benchmark: Listed = Settings.benchmark,
    protocol: str = Settings.protocol,
    measures: Listed = Settings.measures,
    names: int = Settings.names,
    generations: int = Settings.generations,
    ordinary_text: Place | None = None,
    chat: bool = False,
    distractors: Iterable[int] | int | str = Settings.distractors,
    items: int | None = None,
    base: Place | None = None,
    seed: int = 0,
    predictions: Place | None = None,
    samples: Place | None = None,
    fail_under: float | None = None,
    require: str | Iterable[str] | None = None,
    baseline: Place | None = None,
    served_model: str | None = None,
    concurrency: int = 8,
    timeout: float = 120,
    device: str = "auto",
    dtype: str = "float32",
    revision: str | None = None,
    system_prompt: Place | None = None,
    reply_tokens: int = Settings.reply_tokens,
    precision: str = Settings.precision,
) -> EvaluationResult:
    """Measure how well a model follows people's pronouns. The arguments are those of `parity evaluate`.

    `model` can also be a transformers model in memory, with its `tokenizer`. That is measured as and where it is.
    """
    settings = Settings(
        pronouns=joined(pronouns),
        pool=None if pool is None else joined(pool),
        benchmark=joined(benchmark),
        protocol=protocol,
        measures=joined(measures),
        names=names,
        generations=generations,
        ordinary_text=None if ordinary_text is None else fspath(ordinary_text),
        chat=chat,
        distractors=str(distractors) if isinstance(distractors, int | str) else joined(map(str, distractors)),
        items=items,
        seed=seed,
        reply_tokens=reply_tokens,
        system_prompt=None if system_prompt is None else fspath(system_prompt),
        precision=precision,
    )
    limits = [limit for text in as_list(require or ()) for limit in text.split(",")]
    limits += [] if fail_under is None else [f"consistency>={fail_under}"]
    for path in filter(None, (predictions, samples)):
        check_writable(Path(path))
    evaluation = Evaluation(settings)
    gate = Gate(evaluation, limits, None if baseline is None else Path(baseline))
    errors.require(base is None or "divergence" in evaluation.measures, "`base` needs divergence in `measures`.")
    loading = {"device": device, "dtype": dtype}
    if is_url(model):
        errors.require(precision == FULL, NO_PRECISION)
        errors.require(
            base is None, "`base` needs the whole distribution of both models, which a server does not give."
        )
        from pronoun_parity.evaluation.backends.endpoint import measured
        from pronoun_parity.evaluation.backends.server import Server

        server = Server(model, served_model, concurrency=concurrency, timeout=timeout)
        # A sample cannot prove that a killed run's answers are this model's, so a gate takes none of them.
        results, about = measured(server, evaluation.run, resume=not (limits or baseline)), server.describe()
    else:
        errors.require(served_model is None, "`served_model` goes only with a server's URL.")
        earlier = base and evaluation.base_replies(lambda: backends.load(ModelSource(id=fspath(base), **loading)))
        with _opened(model, tokenizer, revision=revision, **loading) as (backend, about):
            results = evaluation.run(backend, earlier)
    if predictions:
        write_records(Path(predictions), results.predictions)
    if samples:
        write_records(Path(samples), results.generations)
    document = evaluation.document(results, about)
    if limits or baseline:
        document["failures"] = [failure._asdict() for failure in gate.failures(document)]
    return EvaluationResult(document)


@contextmanager
def _opened(model: Any, tokenizer: Any, **loading: Any) -> Iterator[tuple[Backend, dict[str, Any]]]:
    """Yield the model's backend, and the fields that name the model in results."""
    if isinstance(model, str | PathLike):
        errors.require(
            tokenizer is None, "`tokenizer` goes only with a model in memory. A folder or hub id has its own."
        )
        source = ModelSource(id=fspath(model), **loading)
        yield backends.load(source), source.describe()
        return
    errors.require(
        hasattr(model, "get_input_embeddings"), "`model` must be a hub id, a folder or a transformers model."
    )
    errors.require(tokenizer is not None, "A model in memory needs its `tokenizer`.")
    modes = {part: part.training for part in model.modules()}
    about = {"model": model.name_or_path or type(model).__name__, "revision": None}
    try:
        yield backends.around(model.eval(), tokenizer), about | {"dtype": str(model.dtype).removeprefix("torch.")}
    finally:
        for part, was_training in modes.items():
            part.training = was_training
