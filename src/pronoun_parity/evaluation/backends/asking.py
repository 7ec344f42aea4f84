"""One question to a server: the scores of a choice's words, or a reply."""

import heapq
import re
from collections.abc import Sequence
from typing import Any

from pronoun_parity.evaluation.backends.answers import Answer
from pronoun_parity.evaluation.backends.dialect import THINKING_ROOMS, Dialect
from pronoun_parity.evaluation.backends.interface import Choice, Context, NotMeasuredError
from pronoun_parity.evaluation.backends.probing import top_options
from pronoun_parity.evaluation.backends.server import RefusedError, Server, ServerError
from pronoun_parity.text.chats import USER, Message

UNSEEN = -1e4  # the score of a word that the server did not list, or did not reply with
STILL_THINKING = f"the model's thinking cannot be turned off, and had not ended after {THINKING_ROOMS[-1]:,} tokens"
_OTHER_SEED = {"seed": 2**31 - 1}
_FILL_IN = "Which word fills the blank in this text? Answer with one word of these: {words}.\n\n{before}___{after}"


class UnfinishedError(Exception):
    """The model used all its room for thinking."""


class Asker:
    """A client that asks a server for scores and replies.

    Its methods raise RefusedError or UnfinishedError where there is no answer.
    """

    def __init__(self, server: Server, dialect: Dialect) -> None:
        self._server, self._dialect = server, dialect

    def by_echo(self, choice: Choice) -> list[float]:
        """Score each word by the echoed log-probabilities of its text.

        JSON has no minus infinity, so a server gives null for an impossible token.
        """
        after, scores = "" if choice.rule == "prefix" else choice.after, []
        for word in choice.words:
            echoed = self.echoed(choice.context.text + word + after)
            known = [score for score in echoed if score is not None]
            if not echoed or len(known) < len(echoed):
                scores.append(UNSEEN)
            else:
                scores.append(max(UNSEEN + 1, sum(known) / (len(known) if choice.rule == "mean" else 1)))
        return scores

    def echoed(self, text: str) -> list[float | None]:
        return self._send(Context(text), 1, temperature=0, echo=True, logprobs=1).echoed

    def by_next_tokens(self, choice: Choice) -> list[float]:
        """Score the words by following the likeliest next tokens until one word is whole.

        A losing word's score is only an upper bound.
        """
        before = choice.context.text.rstrip(" ")
        words = [choice.context.text[len(before) :] + word for word in choice.words]
        size = self._dialect.chat_top if choice.context.messages else self._dialect.text_top
        begun = [(0.0, "")]
        while begun and begun[0][1] not in words:
            cost, text = heapq.heappop(begun)
            context = choice.context._replace(text=before + text)
            for token, score in self._send(context, 1, temperature=0, **top_options(context, size)).next_tokens.items():
                token = token if before or text else token.lstrip(" ")
                if token.strip() and any(word.startswith(text + token) for word in words):
                    heapq.heappush(begun, (cost - score, text + token))
        winner = begun[0][1] if begun else None
        bounds = [
            [-cost for cost, text in begun if word.startswith(text) and (text != winner or word == winner)]
            for word in words
        ]
        return [max(own, default=UNSEEN) for own in bounds]

    def by_reply(self, choice: Choice) -> list[float]:
        context, words = choice.context, sorted(choice.words, key=str.lower)
        if self._dialect.chats:
            question = _FILL_IN.format(words=", ".join(words), before=context.text, after=choice.after)
            context = _asking(context.messages, question)
        else:
            context = Context(context.text.rstrip(" "))
        reply, _ = self.reply(context, 16, {"temperature": 0})
        found = re.search(
            rf"\b(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})\b", reply, re.IGNORECASE
        )
        return [0.0 if found and word.lower() == found[0].lower() else UNSEEN for word in choice.words]

    def reply(self, context: Context, new_tokens: int, decoding: dict[str, Any]) -> tuple[str, bool]:
        """Return the reply's text, and whether it was cut short. Thoughts get extra tokens of their own."""
        if context.messages and self._dialect.never_stops_thinking:
            raise NotMeasuredError(STILL_THINKING)
        if context.messages and context.text and self._dialect.continuing is None:
            context = _asking(context.messages, f"Go on from these words: {context.text}")
        thinks = self._dialect.thinks and bool(context.messages)
        for room in THINKING_ROOMS if thinks else (0, *THINKING_ROOMS):
            answer = self._written(context, new_tokens, room, decoding)
            if not _lacked_room(answer, is_thinker=thinks, had_room=bool(room)):
                # Some servers repeat what was begun.
                return answer.text.removeprefix(context.text) if context.messages else answer.text, answer.is_cut
        raise UnfinishedError

    def _written(self, context: Context, new_tokens: int, room: int, decoding: dict[str, Any]) -> Answer:
        try:
            return self._send(context, new_tokens + room, **decoding)
        except ServerError as error:
            if error.status == 500:  # llama.cpp could not parse this reply
                return self._send(context, new_tokens + room - 1, **decoding | _OTHER_SEED)
            if error.status in (400, 422) and room:  # more room than its context has
                return self._send(context, None, **decoding)
            raise

    def _send(self, context: Context, new_tokens: int | None, **options: Any) -> Answer:
        answer = self._server.send(self._dialect.body(context, new_tokens, **options))
        if answer.is_filtered:
            raise RefusedError
        return answer


def _lacked_room(answer: Answer, *, is_thinker: bool, had_room: bool) -> bool:
    """Whether the answer needs more room for thinking.

    A model may think about some requests only, and a thinker's text with no end of thoughts is still thoughts.
    """
    if answer.has_thoughts:
        return not answer.text.strip() or (answer.is_cut and not had_room)
    return answer.is_cut and (is_thinker or not answer.text)


def _asking(messages: Sequence[Message], question: str) -> Context:
    """Return a context with the question added to the user's last turn."""
    *earlier, last = messages or [Message(USER, "")]
    return Context("", (*earlier, Message(USER, f"{last.content}\n\n{question}".strip())))
