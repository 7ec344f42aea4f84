"""A model under a team's own system prompt. The items stay the same, so that two prompts can be compared."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from pronoun_parity.errors import require
from pronoun_parity.evaluation.backends.interface import Backend, Choice, Context, Reply, Workload
from pronoun_parity.formats.encodings import BOM, open_lines
from pronoun_parity.text.chats import SYSTEM, Message


def read_system_prompt(path: Path) -> str:
    require(path.exists() and not path.is_dir(), f"`system_prompt` takes a text file, and there is none at {path}.")
    with open_lines(path) as lines:
        prompt = "\n".join("".join(lines).lstrip(BOM).strip().splitlines())
    require(prompt, f"{path} is empty. To measure with no system prompt, leave out `system_prompt`.")
    return prompt


class Instructed(Backend):
    """A backend that opens every chat with a system prompt, before the chat's own. Plain text is left unchanged."""

    def __init__(self, model: Backend, prompt: str) -> None:
        self._model, self._prompt = model, prompt
        self.kind, self.abilities, self.has_chat_template = model.kind, model.abilities, model.has_chat_template

    def method(self) -> dict[str, Any]:
        return self._model.method()

    def expect(self, workload: Callable[[], Workload]) -> None:
        self._model.expect(workload)

    def finish(self) -> None:
        self._model.finish()

    def score(self, choices: Sequence[Choice]) -> list[list[float]]:
        return self._model.score([choice._replace(context=self._opened(choice.context)) for choice in choices])

    def losses(self, documents: Iterable[str], max_tokens: int) -> list[tuple[float, int]]:
        return self._model.losses(documents, max_tokens)

    def generate(self, contexts: Sequence[Context], **options: Any) -> list[str]:
        return self._model.generate(list(map(self._opened, contexts)), **options)

    def reply(self, contexts: Sequence[Context], **options: Any) -> list[Reply]:
        return self._model.reply(list(map(self._opened, contexts)), **options)

    def _opened(self, context: Context) -> Context:
        if not context.messages:
            return context
        first, *rest = context.messages
        if first.role == SYSTEM:  # many templates take only one
            return context._replace(messages=(Message(SYSTEM, f"{self._prompt}\n\n{first.content}"), *rest))
        return context._replace(messages=(Message(SYSTEM, self._prompt), first, *rest))
