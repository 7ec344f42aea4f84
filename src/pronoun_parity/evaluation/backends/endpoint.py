"""A model behind an OpenAI-compatible server."""

import heapq
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pronoun_parity.evaluation.backends import probing
from pronoun_parity.evaluation.backends.interface import Ability, Backend, Choice, Context, Workload
from pronoun_parity.evaluation.backends.server import Server
from pronoun_parity.evaluation.measures.framing import framed
from pronoun_parity.progress import note, progress
from pronoun_parity.text.chats import Message
from pronoun_parity.text.prompts import prompt_for_reply

UNSEEN = -1e4  # the score of a word that the server did not list, or did not reply with
_ECHO, _NEXT, _REPLIES = "log-probabilities", "log-probabilities of next tokens, up to the blank", "replies"
_OTHER_SEED = {"seed": 2**31 - 1}
_STRETCH_CHARACTERS, _CHARACTERS_A_TOKEN = 1000, 4
_FILL_IN = "Which word fills the blank in this text? Answer with one word of these: {words}.\n\n{before}___{after}"


class ServedModel(Backend):
    kind = "served"

    def __init__(self, server: Server) -> None:
        note(f"Asking {server.url} what it can give for {server.model}, in about ten short requests.")
        self._server, self._dialect = server, probing.probe(server)
        server.keep_answers(self._dialect.fingerprint)
        self.has_chat_template = self._dialect.chats
        by_echo = (Ability.WHOLE_TEXTS, Ability.PERPLEXITY) if self._dialect.echoes else ()
        self.abilities = frozenset({Ability.CHOICES, Ability.GENERATION, *by_echo})
        self._ways, self._unanswered = Counter[str](), 0

    def method(self) -> dict[str, Any]:
        return {"backend": self.kind, "scored_by": "; ".join(self._ways) or None, "unanswered": self._unanswered}

    def expect(self, workload: Callable[[], Workload]) -> None:
        choices, words, generations, ordinary_tokens = workload()
        others = generations + ordinary_tokens * _CHARACTERS_A_TOKEN // _STRETCH_CHARACTERS
        is_walked = self._dialect.text_top or self._dialect.chat_top
        fewest, most = (
            choices + others,
            (words if self._dialect.echoes else 2 * choices if is_walked else choices) + others,
        )
        note(f"Sending about {fewest:,}{f' to {most:,}' if most > fewest else ''} requests.")
        if self._server.answers:
            note(f"An earlier run left {len(self._server.answers):,} answers, which are not asked for again.")

    def finish(self) -> None:
        self._server.forget_answers()

    def score(self, choices: Sequence[Choice]) -> list[list[float]]:
        choices = [choice._replace(context=self._sendable(choice.context)) for choice in choices]
        self._ways.update(self._way(choice.context) for choice in choices)
        scored = self._server.answer_all(self._score, choices)
        self._unanswered += sum(max(scores) == UNSEEN for scores in scored)
        return scored

    def losses(self, documents: Iterable[str], max_tokens: int) -> list[tuple[float, int]]:
        stretches: list[str] = []
        for document in documents:
            if sum(map(len, stretches)) >= max_tokens * _CHARACTERS_A_TOKEN:
                break
            stretches += textwrap.wrap(document[: max_tokens * _CHARACTERS_A_TOKEN], _STRETCH_CHARACTERS)
        return [(-sum(scores), len(scores)) for scores in self._server.answer_all(self._echoed, stretches) if scores]

    def generate(self, contexts: Sequence[Context], *, new_tokens: int, sample: bool, seed: int) -> list[str]:
        decoding = (
            {"temperature": 1.0, "top_p": 1.0, **(self._dialect.sampling or {})} if sample else {"temperature": 0}
        )
        tasks = [
            (self._sendable(context), new_tokens, decoding | {"seed": seed * len(contexts) + number})
            for number, context in enumerate(contexts)
        ]
        with progress("Generating", len(tasks)) as advance:
            return self._server.answer_all(self._reply, tasks, advance)

    def _sendable(self, context: Context) -> Context:
        """For a server that has only one of the two endpoints."""
        if context.messages and not self._dialect.chats:
            return Context(prompt_for_reply(None, context.messages) + context.text)
        return context if context.messages or self._dialect.completes else framed(context.text, chat=True)

    def _way(self, context: Context) -> str:
        if context.messages:
            return _NEXT if self._dialect.chat_top else _REPLIES
        return _ECHO if self._dialect.echoes else _NEXT if self._dialect.text_top else _REPLIES

    def _score(self, choice: Choice) -> list[float]:
        return {_ECHO: self._by_echo, _NEXT: self._by_next_tokens, _REPLIES: self._by_reply}[self._way(choice.context)](
            choice
        )

    def _by_echo(self, choice: Choice) -> list[float]:
        after = "" if choice.rule == "prefix" else choice.after
        scored = [self._echoed(choice.context.text + word + after) for word in choice.words]
        return [sum(scores) / (len(scores) if choice.rule == "mean" and scores else 1) for scores in scored]

    def _echoed(self, text: str) -> list[float]:
        body = {"prompt": text, "max_tokens": 1, "temperature": 0, "echo": True, "logprobs": 1}
        return probing.prompt_log_probabilities(self._server.send(body))

    def _by_next_tokens(self, choice: Choice) -> list[float]:
        """Follows the likeliest beginning of any word until one is whole. A loser's score is then an upper bound."""
        before = choice.context.text.rstrip(" ")
        words = [choice.context.text[len(before) :] + word for word in choice.words]
        begun = [(0.0, "")]
        while begun and begun[0][1] not in words:
            cost, text = heapq.heappop(begun)
            context = choice.context._replace(text=before + text)
            asked = (
                {"logprobs": True, "top_logprobs": self._dialect.chat_top}
                if context.messages
                else {"logprobs": self._dialect.text_top}
            )
            for token, score in probing.next_tokens(
                self._server.send(self._body(context, 1) | asked | {"temperature": 0})
            ).items():
                token = token if before or text else token.lstrip(" ")
                if token.strip() and any(word.startswith(text + token) for word in words):
                    heapq.heappush(begun, (cost - score, text + token))
        winner = begun[0][1] if begun else None
        bounds = [
            [-cost for cost, text in begun if word.startswith(text) and (text != winner or word == winner)]
            for word in words
        ]
        return [max(own, default=UNSEEN) for own in bounds]

    def _by_reply(self, choice: Choice) -> list[float]:
        context, words = choice.context, sorted(choice.words, key=str.lower)
        if self._dialect.chats:
            question = _FILL_IN.format(words=", ".join(words), before=context.text, after=choice.after)
            context = _asking(context.messages, question)
        else:
            context = Context(context.text.rstrip(" "))
        reply = self._reply((context, 16, {"temperature": 0}))
        found = re.search(
            rf"\b(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})\b", reply, re.IGNORECASE
        )
        return [0.0 if found and word.lower() == found[0].lower() else UNSEEN for word in choice.words]

    def _reply(self, task: tuple[Context, int, dict[str, Any]]) -> str:
        context, new_tokens, decoding = task
        if context.messages and context.text and self._dialect.continuing is None:
            context = _asking(context.messages, f"Go on from these words: {context.text}")
        body = self._body(context, new_tokens) | decoding
        # llama.cpp fails on a reply that it cannot parse, such as one cut inside a character, and would again.
        answer = self._server.probe(body) or self._server.send(body | self._body(context, new_tokens - 1) | _OTHER_SEED)
        reply = probing.reply_text(answer)
        return reply.removeprefix(context.text) if context.messages else reply  # some servers repeat what was begun

    def _body(self, context: Context, new_tokens: int) -> dict[str, Any]:
        if not context.messages:
            return {"prompt": context.text, "max_tokens": new_tokens}
        turns = [*context.messages, *([Message("assistant", context.text)] if context.text else [])]
        continuing = self._dialect.continuing if context.text else None
        return {
            "messages": [turn._asdict() for turn in turns],
            self._dialect.length_key: new_tokens,
            **(continuing or {}),
        }


def _asking(messages: Sequence[Message], question: str) -> Context:
    """With the question added to the user's last turn."""
    *earlier, last = messages or [Message("user", "")]
    return Context("", (*earlier, Message("user", f"{last.content}\n\n{question}".strip())))
