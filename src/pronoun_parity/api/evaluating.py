"""`pronoun_parity.evaluate`."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from pronoun_parity.api.arguments import Listed, Place, joined, naming_arguments
from pronoun_parity.api.results import EvaluationResult
from pronoun_parity.errors import require
from pronoun_parity.evaluation import backends
from pronoun_parity.evaluation.backends.interface import Backend
from pronoun_parity.evaluation.settings import EvaluationSettings as Settings
from pronoun_parity.evaluation.suite import Evaluation, write_records
from pronoun_parity.models import ModelSource
from pronoun_parity.storage import check_writable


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
    seed: int = 0,
    predictions: Place | None = None,
    samples: Place | None = None,
    fail_under: float | None = None,
    device: str = "auto",
    dtype: str = "float32",
    revision: str | None = None,
) -> EvaluationResult:
    """Measures how well a model follows people's pronouns. The arguments are those of `parity evaluate`.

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
        seed=seed,
    )
    require(
        fail_under is None or "consistency" in settings.chosen_measures, "`fail_under` needs consistency in `measures`."
    )
    for path in filter(None, (predictions, samples)):
        check_writable(Path(path))
    evaluation = Evaluation(settings)
    with _opened(model, tokenizer, revision=revision, device=device, dtype=dtype) as (backend, about):
        results = evaluation.run(backend)
    if predictions:
        write_records(Path(predictions), results.predictions)
    if samples:
        write_records(Path(samples), results.generations)
    low = ((family, value) for family, value in results.values("consistency").items() if value < (fail_under or 0))
    failures = tuple(f"consistency of {family} {value:.3f} is under {fail_under}" for family, value in low)
    return EvaluationResult(evaluation.document(results, about), failures)


@contextmanager
def _opened(model: Any, tokenizer: Any, **loading: Any) -> Iterator[tuple[Backend, dict[str, Any]]]:
    """The backend, and what names the model in results."""
    if isinstance(model, str | PathLike):
        require(tokenizer is None, "`tokenizer` goes only with a model in memory. A folder or hub id has its own.")
        source = ModelSource(id=fspath(model), **loading)
        yield backends.load(source), source.describe()
        return
    require(hasattr(model, "get_input_embeddings"), "`model` must be a hub id, a folder or a transformers model.")
    require(tokenizer is not None, "A model in memory needs its `tokenizer`.")
    modes = {part: part.training for part in model.modules()}
    about = {"model": model.name_or_path or type(model).__name__, "revision": None}
    try:
        yield backends.around(model.eval(), tokenizer), about | {"dtype": str(model.dtype).removeprefix("torch.")}
    finally:
        for part, was_training in modes.items():
            part.training = was_training
