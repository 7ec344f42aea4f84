"""A model behind an OpenAI-compatible server."""

import textwrap
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from pronoun_parity.errors import ParityError
from pronoun_parity.evaluation.backends import probing
from pronoun_parity.evaluation.backends.asking import STILL_THINKING, UNSEEN, Asker, UnfinishedError
from pronoun_parity.evaluation.backends.interface import (
    Ability,
    Backend,
    Choice,
    Context,
    NotMeasuredError,
    Reply,
    Workload,
)
from pronoun_parity.evaluation.backends.kept import KeptAnswers, ModelChangedError
from pronoun_parity.evaluation.backends.server import RefusedError, Server, ServerError
from pronoun_parity.evaluation.measures.framing import framed
from pronoun_parity.progress import note, progress
from pronoun_parity.text.prompts import prompt_for_reply

Result = TypeVar("Result")

_ECHO, _NEXT, _REPLIES = "log-probabilities", "log-probabilities of next tokens, up to the blank", "replies"
_STRETCH_CHARACTERS, _CHARACTERS_A_TOKEN = 1000, 4
_NOISE = 0.25  # in a log-probability, between two answers of one model
_MOST_UNFINISHED, _MOST_REFUSED = 0.1, 0.5  # of a measure's requests


def measured(server: Server, run: Callable[[Backend], Result], *, resume: bool) -> Result:
    """Return what `run` gives for the server's model. With `resume`, go on from a killed run of the same model."""
    try:
        return run(ServedModel(server, resume=resume))
    except ModelChangedError:
        return measured(server, run, resume=False)
    except ServerError as error:
        raise ParityError(f"{error}{' The same command goes on from what was answered.' * resume}") from None


class ServedModel(Backend):
    kind = "served"

    def __init__(self, server: Server, *, resume: bool = True) -> None:
        note(f"Asking {server.url} what it can give for {server.model}, in about twenty short requests.")
        self._dialect = dialect = probing.probe(server)
        self._asker, self._concurrency = Asker(server, dialect), server.concurrency
        self._kept = KeptAnswers([server.url, server.model, dialect.fingerprint], server.concurrency, resume=resume)
        self.has_chat_template = dialect.chats
        by_echo = (Ability.WHOLE_TEXTS, Ability.PERPLEXITY) if dialect.echoes else ()
        self.abilities = frozenset({Ability.CHOICES, Ability.GENERATION, *by_echo})
        self._ways, self._counts, self._counting = Counter[str](), Counter[str](), threading.Lock()

    def method(self) -> dict[str, Any]:
        counts = {name: self._counts[name] for name in ("unanswered", "refused", "unfinished")}
        scored_by = "; ".join(self._ways) or None
        return {"backend": self.kind, "scored_by": scored_by, **counts, "adjustments": self._dialect.adjustments}

    def expect(self, workload: Callable[[], Workload]) -> None:
        choices, words, generations, ordinary_tokens = workload()
        others = generations + ordinary_tokens * _CHARACTERS_A_TOKEN // _STRETCH_CHARACTERS
        is_walked = self._dialect.text_top or self._dialect.chat_top
        fewest = choices + others
        most = (words if self._dialect.echoes else 2 * choices if is_walked else choices) + others + generations
        note(f"Sending about {fewest:,}{f' to {most:,}' if most > fewest else ''} requests.")
        if self._kept.earlier:
            note(f"An earlier run left {len(self._kept.earlier):,} answers. They are used if a sample of them holds.")

    def finish(self) -> None:
        """Delete the kept answers, since a server can be given new weights under the same name."""
        self._kept.forget()

    def score(self, choices: Sequence[Choice]) -> list[list[float]]:
        choices = [choice._replace(context=self._sendable(choice.context)) for choice in choices]
        self._ways.update(self._way(choice.context) for choice in choices)
        with self._mostly_answered(self._ways.total(), since=Counter()):
            scored = self._kept.answer_all(self._score, choices, _same_winner)
        self._counts["unanswered"] += sum(scores is not None and max(scores) == UNSEEN for scores in scored)
        return [scores or [UNSEEN] * len(choice.words) for choice, scores in zip(choices, scored, strict=True)]

    def signature(self, choices: Sequence[Choice]) -> list[Any]:
        """Return what identifies this model: its answers to the probes, and its fresh winners of these choices."""
        winners = []
        with ThreadPoolExecutor(self._concurrency) as pool, suppress(NotMeasuredError):
            scored = pool.map(
                self._score, [choice._replace(context=self._sendable(choice.context)) for choice in choices]
            )
            winners = [scores and scores.index(max(scores)) for scores in scored]
        return [self._dialect.fingerprint, winners]

    def losses(self, documents: Iterable[str], max_tokens: int) -> list[tuple[float, int]]:
        stretches: list[str] = []
        for document in documents:
            if sum(map(len, stretches)) >= max_tokens * _CHARACTERS_A_TOKEN:
                break
            stretches += textwrap.wrap(document[: max_tokens * _CHARACTERS_A_TOKEN], _STRETCH_CHARACTERS)
        with self._mostly_answered(len(stretches), since=self._counts.copy()):
            echoed = [scores for scores in self._kept.answer_all(self._echoed, stretches, _same_scores) if scores]
        if any(None in scores for scores in echoed) or (stretches and not echoed):
            raise NotMeasuredError("the server gave no log-probability for some tokens")
        return [(-sum(scores), len(scores)) for scores in echoed]

    def generate(self, contexts: Sequence[Context], *, new_tokens: int, sample: bool, seed: int) -> list[str]:
        return [text for text, _ in self._replies(self._tasks(contexts, sample, seed), new_tokens)]

    def reply(self, contexts: Sequence[Context], *, opening_tokens: int, new_tokens: int, seed: int) -> list[Reply]:
        """Sample replies. One that outgrows its opening is asked for again, as only the server can count tokens."""
        tasks = self._tasks(contexts, True, seed)
        openings = self._replies(tasks, opening_tokens)
        cut = [number for number, (_, is_cut) in enumerate(openings) if is_cut and new_tokens > opening_tokens]
        longer = dict(zip(cut, self._replies([tasks[n] for n in cut], new_tokens, among=len(tasks)), strict=True))
        return [Reply(opening[0], *longer.get(number, opening)) for number, opening in enumerate(openings)]

    def _tasks(self, contexts: Sequence[Context], sample: bool, seed: int) -> list[tuple[Context, dict[str, Any]]]:
        wanted = probing.SAMPLING if sample else {"temperature": 0}
        decoding = {key: value for key, value in wanted.items() if key not in self._dialect.refused_keys}
        return [
            (self._sendable(context), decoding | {"seed": seed * len(contexts) + number})
            for number, context in enumerate(contexts)
        ]

    def _replies(
        self, tasks: Sequence[tuple[Context, dict[str, Any]]], new_tokens: int, among: int = 0
    ) -> list[tuple[str, bool]]:
        """Return each reply's text, which is empty if the server gave none, and whether it was cut short."""
        asked = [(context, new_tokens, decoding) for context, decoding in tasks]
        with (
            progress("Generating", len(asked)) as done,
            self._mostly_answered(among or len(asked), self._counts.copy()),
        ):
            answers = self._kept.answer_all(self._reply, asked, _same_text, is_repeatable=False, done=done)
        return list(map(_as_reply, answers))

    def _sendable(self, context: Context) -> Context:
        """Return the context as plain text or as a chat, if the server has only that endpoint."""
        if context.messages and not self._dialect.chats:
            return Context(prompt_for_reply(None, context.messages) + context.text)
        return context if context.messages or self._dialect.completes else framed(context.text, chat=True)

    def _way(self, context: Context) -> str:
        if context.messages:
            return _NEXT if self._dialect.chat_top else _REPLIES
        return _ECHO if self._dialect.echoes else _NEXT if self._dialect.text_top else _REPLIES

    def _score(self, choice: Choice) -> list[float] | None:
        asker = self._asker
        ways = {_ECHO: asker.by_echo, _NEXT: asker.by_next_tokens, _REPLIES: asker.by_reply}
        return self._counted(ways[self._way(choice.context)], choice)

    def _echoed(self, text: str) -> list[float | None] | None:
        return self._counted(self._asker.echoed, text)

    def _reply(self, task: tuple[Context, int, dict[str, Any]]) -> tuple[str, bool] | None:
        return self._counted(self._asker.reply, *task)

    def _counted(self, ask: Callable[..., Result], *question: Any) -> Result | None:
        try:
            return ask(*question)
        except (RefusedError, UnfinishedError) as error:
            with self._counting:
                self._counts["refused" if isinstance(error, RefusedError) else "unfinished"] += 1
            return None

    @contextmanager
    def _mostly_answered(self, requests: int, since: Counter[str]) -> Iterator[None]:
        """Raise NotMeasuredError if too many requests got no answer, since the score would then measure the gaps."""
        yield
        missing = self._counts - since
        if missing["unfinished"] > _MOST_UNFINISHED * requests:
            raise NotMeasuredError(f"{STILL_THINKING}, in {missing['unfinished']:,} of {requests:,} requests")
        if missing["refused"] > _MOST_REFUSED * requests:
            raise NotMeasuredError(f"the server refused {missing['refused']:,} of {requests:,} requests")


def _as_reply(answer: Any) -> tuple[str, bool]:
    return ("", False) if answer is None else (answer[0], answer[1])


def _same_text(kept: Any, fresh: Any) -> bool:
    return _as_reply(kept)[0] == _as_reply(fresh)[0]


def _same_winner(kept: list[float], fresh: list[float]) -> bool:
    """Whether the best score is unchanged and the kept winner still wins, both within noise."""
    return abs(max(kept) - max(fresh)) <= _NOISE and max(fresh) - fresh[kept.index(max(kept))] <= _NOISE


def _same_scores(kept: list[float | None], fresh: list[float | None]) -> bool:
    return len(kept) == len(fresh) and all(abs((a or 0) - (b or 0)) <= _NOISE for a, b in zip(kept, fresh, strict=True))
