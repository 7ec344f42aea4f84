"""A server's answers, asked for several at once and kept until the run is over, so that a killed run goes on."""

import json
import random
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from pronoun_parity.progress import note
from pronoun_parity.storage import FORMAT_VERSION, cache_folder, value_hash
from pronoun_parity.version import VERSION

Task = TypeVar("Task")

_FEWEST_CHECKED, _SHARE_CHECKED = 8, 0.1


class ModelChangedError(Exception):
    """An earlier run's answers were used before it showed that another model gave them. They are now deleted."""


class KeptAnswers:
    """A store of a server's answers, from which a killed run can go on.

    A URL and a name say little of the weights behind them, so a sample of an earlier run's answers is asked again.
    """

    def __init__(self, identity: object, concurrency: int, *, resume: bool) -> None:
        self._path = cache_folder() / "answers" / f"{value_hash([identity, VERSION])[:24]}.jsonl"
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._concurrency, self._writing, self._has_reused = concurrency, threading.Lock(), False
        self._answers: dict[str, Any] = {}
        self.earlier: dict[str, Any] = {}
        if not resume:
            self.forget()
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(ValueError, KeyError, TypeError):  # a kill can cut the last line short
                record = json.loads(line)
                self.earlier[record["key"]] = record["answer"]

    def forget(self) -> None:
        self.earlier = {}
        self._path.unlink(missing_ok=True)

    def answer_all(
        self,
        work: Callable[[Task], Any],
        tasks: Sequence[Task],
        agree: Callable[[Any, Any], bool],
        *,
        is_repeatable: bool = True,
        done: Callable[[int], None] = lambda _: None,
    ) -> list[Any]:
        """Return each task's answer, kept or new. `work` returns None where there is nothing to keep.

        Work that is not repeatable, such as sampling, can disagree with itself and still be the same model's.
        """
        keys = [value_hash([work.__name__, task]) for task in tasks]
        by_key = dict(zip(keys, tasks, strict=True))
        kept = {key: self.earlier.pop(key) for key in by_key if key in self.earlier}
        count = min(len(kept), max(_FEWEST_CHECKED, round(_SHARE_CHECKED * len(kept))))
        checked = random.Random(0).sample(list(kept), count)
        self._ask(work, {key: by_key[key] for key in checked}, lambda _: None)
        if all(self._answers[key] is not None and agree(kept[key], self._answers[key]) for key in checked):
            self._has_reused |= len(kept) > count
            self._answers = kept | self._answers
        elif is_repeatable:
            note("The server now answers otherwise than in the earlier run, so everything is asked afresh.")
            self.forget()
            if self._has_reused:
                raise ModelChangedError
        missing = {key: task for key, task in by_key.items() if key not in self._answers}
        done(len(tasks) - len(missing))
        self._ask(work, missing, done)
        return [self._answers[key] for key in keys]

    def _ask(self, work: Callable[[Task], Any], tasks: dict[str, Task], done: Callable[[int], None]) -> None:
        def ask(key: str) -> None:
            self._answers[key] = answer = work(tasks[key])
            with self._writing, self._path.open("a", encoding="utf-8") as file:
                if answer is not None:
                    file.write("\n" + json.dumps({"format_version": FORMAT_VERSION, "key": key, "answer": answer}))
                done(1)

        pool = ThreadPoolExecutor(self._concurrency)
        try:
            list(pool.map(ask, tasks))
        finally:
            pool.shutdown(cancel_futures=True)
