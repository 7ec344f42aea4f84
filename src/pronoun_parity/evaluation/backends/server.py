"""Requests to an OpenAI-compatible server: several at once, retried, and kept until the run is over."""

import json
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import openai

from pronoun_parity.errors import ParityError, first_line, require, without_password
from pronoun_parity.storage import FORMAT_VERSION, cache_folder, value_hash

Task = TypeVar("Task")

_RETRIES = 5  # the client waits longer each time, or as long as the server asks
_UNSUPPORTED = (400, 404, 405, 422, 500, 501)


class Server:
    def __init__(self, url: str, model: str | None, *, concurrency: int, timeout: float) -> None:
        require(concurrency >= 1 and timeout > 0, "`concurrency` and `timeout` must be above 0.")
        self.url, self._concurrency, self._key = without_password(url), concurrency, os.environ.get("OPENAI_API_KEY")
        self._client = openai.OpenAI(base_url=url, api_key=self._key or "none", timeout=timeout, max_retries=_RETRIES)
        self.model = model or self._only_model()
        self.answers: dict[str, Any] = {}
        self.last_refusal = ""
        self._path: Path | None = None
        self._writing = threading.Lock()

    def send(self, body: dict[str, Any]) -> dict[str, Any]:
        """A body with `messages` goes to the chat endpoint."""
        with self._explaining():
            return self._post(self._client, body)

    def probe(self, body: dict[str, Any]) -> dict[str, Any] | None:
        """None if the server does not take such a request."""
        with self._explaining():
            try:
                return self._post(self._client.with_options(max_retries=2), body)
            except openai.APIStatusError as error:
                if error.status_code not in _UNSUPPORTED:
                    raise
                self.last_refusal = self._quoted(error)
                return None

    def keep_answers(self, fingerprint: object) -> None:
        """From here on, and with those that a killed run kept for the same model."""
        self._path = cache_folder() / "answers" / f"{value_hash([self.url, self.model, fingerprint])[:24]}.jsonl"
        self._path.parent.mkdir(parents=True, exist_ok=True)
        for line in self._path.read_text(encoding="utf-8").splitlines() if self._path.exists() else ():
            with suppress(ValueError):  # a kill can cut the last line short
                record = json.loads(line)
                self.answers[record["key"]] = record["answer"]

    def forget_answers(self) -> None:
        """A server can be given new weights under the same name, so nothing outlives a finished run."""
        if self._path:
            self._path.unlink(missing_ok=True)

    def answer_all(
        self, work: Callable[[Task], Any], tasks: Sequence[Task], done: Callable[[int], None] | None = None
    ) -> list[Any]:
        def answer(task: Task) -> Any:
            if (key := value_hash([work.__name__, task])) not in self.answers:
                self._keep(key, work(task))
            if done:
                done(1)
            return self.answers[key]

        pool = ThreadPoolExecutor(self._concurrency)
        try:
            return list(pool.map(answer, tasks))
        finally:
            pool.shutdown(cancel_futures=True)

    def _keep(self, key: str, answer: Any) -> None:
        assert self._path
        with self._writing, self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps({"format_version": FORMAT_VERSION, "key": key, "answer": answer}))
            self.answers[key] = answer

    def _post(self, client: Any, body: dict[str, Any]) -> dict[str, Any]:
        # As plain JSON, because servers differ from OpenAI in the shape of their log-probabilities.
        path = "/chat/completions" if "messages" in body else "/completions"
        answer = client.post(path, body={"model": self.model, **body}, cast_to=object)
        require(
            isinstance(answer, dict) and answer.get("choices"),
            f"{self.url} did not answer as an OpenAI-compatible server does. Its URL usually ends in /v1.",
        )
        return answer

    def _only_model(self) -> str:
        with self._explaining("To skip the list of models, pass `served_model='NAME'`."):
            listed = self._client.get("/models", cast_to=object)
        names = [one["id"] for one in listed.get("data") or ()] if isinstance(listed, dict) else []
        require(names, f"{self.url} lists no model. Its URL usually ends in /v1. Or name one with `served_model`.")
        require(len(names) == 1, f"{self.url} has several models. Choose one with `served_model`: {', '.join(names)}.")
        return names[0]

    @contextmanager
    def _explaining(self, advice: str = "") -> Iterator[None]:
        """No error is chained to ours, since a server can quote the key."""
        again = "The same command goes on from what was answered."
        try:
            yield
        except openai.APITimeoutError:
            raise ParityError(f"{self.url} timed out. Raise `timeout`, or lower `concurrency`. {again}") from None
        except openai.APIConnectionError:
            raise ParityError(f"Cannot reach {self.url}. Check that the server is running. {again}") from None
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            raise ParityError(f"{self.url} refused access ({error.status_code}). Check OPENAI_API_KEY.") from None
        except openai.APIStatusError as error:
            raise ParityError(f"{self.url} answered: {self._quoted(error)}. {advice or again}") from None

    def _quoted(self, error: Exception) -> str:
        text = first_line(error)
        return (text.replace(self._key, "***") if self._key else text)[:300]
