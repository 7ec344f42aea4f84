"""The replies within one chat completion, in OpenAI's JSON. Only their `content` is ever changed."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from pronoun_parity.checking.findings import Finding
from pronoun_parity.guard.inspector import Conversation, Inspector
from pronoun_parity.guard.reply import Reply

Json = dict[str, Any]
# Takes the completion's id, the choice's index, a finding, and whether it was mended.
Report = Callable[[str | None, int, Finding, bool], None]

_OF_THE_STREAM = ("id", "object", "created", "model", "system_fingerprint")
_background: set[asyncio.Task[Any]] = set()  # the event loop would not keep them alive


class Completion:
    """If it `mends`, give it to `whole`, or each chunk to `chunks`. If not, send it on, and show it to `watch`."""

    def __init__(self, inspector: Inspector, conversation: Conversation, *, mends: bool, report: Report | None) -> None:
        self.mends = mends
        self._inspector, self._conversation, self._report = inspector, conversation, report
        self._stream_fields: Json = {}
        self._replies: dict[int, Reply] = {}
        self._watched: defaultdict[int, list[str]] = defaultdict(list)

    async def whole(self, completion: Json) -> Json:
        """The same object if nothing needed mending."""
        self._note_fields(completion)
        choices = list(_choices(completion, "message"))
        for choice in choices:
            self._reply(choice.number).add_whole(choice.content)
        await self._wait()
        return _with_contents(completion, "message", {one: self._reply(one.number).release() for one in choices})

    async def chunks(self, chunk: Json) -> list[Json]:
        """What to send in this chunk's place. The last is the same object if it is unchanged."""
        self._note_fields(chunk)
        choices = list(_choices(chunk, "delta"))
        for choice in choices:
            self._reply(choice.number).add(choice.content)
            if choice.ends_text:
                self._reply(choice.number).end_sentence()
        await self._wait()
        released = {choice: self._reply(choice.number).release() for choice in choices}
        # Clients do not look for text in the chunk that ends a reply, or in one that calls a tool.
        before = [self._text_chunk(one.number, text) for one, text in released.items() if text and not one.content]
        return [*before, _with_contents(chunk, "delta", {one: released[one] for one in choices if one.content})]

    async def rest(self) -> list[Json]:
        """Chunks of whatever is still held, for a stream that ends without saying why."""
        for reply in self._replies.values():
            reply.end_sentence()
        await self._wait()
        return [self._text_chunk(index, text) for index, reply in self._replies.items() if (text := reply.release())]

    def watch(self, completion_or_chunk: Json) -> None:
        self._note_fields(completion_or_chunk)
        for key in ("message", "delta"):
            for choice in _choices(completion_or_chunk, key):
                self._watched[choice.number].append(choice.content)

    def report_later(self) -> None:
        """Checks what was watched, with nobody waiting."""
        choices = [{"index": index, "message": {"content": "".join(text)}} for index, text in self._watched.items()]
        if choices:
            task = asyncio.create_task(self.whole({"choices": choices}))
            _background.add(task)
            task.add_done_callback(_background.discard)

    def _note_fields(self, chunk: Json) -> None:
        self._stream_fields |= {key: chunk[key] for key in _OF_THE_STREAM if key in chunk}

    def _reply(self, index: int) -> Reply:
        def report(finding: Finding, is_mended: bool) -> None:
            if self._report:
                self._report(self._stream_fields.get("id"), index, finding, is_mended)

        if index not in self._replies:
            self._replies[index] = Reply(self._inspector, self._conversation, mends=self.mends, report=report)
        return self._replies[index]

    async def _wait(self) -> None:
        await self._inspector.await_([check for reply in self._replies.values() for check in reply.checks])

    def _text_chunk(self, index: int, text: str) -> Json:
        return self._stream_fields | {"choices": [{"index": index, "delta": {"content": text}, "finish_reason": None}]}


class _Choice(NamedTuple):
    position: int  # in this chunk's list
    number: int  # among the completion's choices
    content: str
    ends_text: bool


def _choices(completion: Json, key: str) -> Iterator[_Choice]:
    """Whatever has another shape is passed over."""
    choices = completion.get("choices")
    for position, choice in enumerate(choices if isinstance(choices, list) else []):
        if isinstance(choice, dict):
            message = choice[key] if isinstance(choice.get(key), dict) else {}
            index, content = choice.get("index"), message.get("content")
            yield _Choice(
                position,
                index if isinstance(index, int) else position,
                content if isinstance(content, str) else "",
                bool(choice.get("finish_reason") or message.get("tool_calls") or message.get("function_call")),
            )


def _with_contents(completion: Json, key: str, contents: dict[_Choice, str]) -> Json:
    changes = {choice.position: text for choice, text in contents.items() if text != choice.content}
    if not changes:
        return completion
    choices = [
        choice | {key: choice[key] | {"content": changes[position]}} if position in changes else choice
        for position, choice in enumerate(completion["choices"])
    ]
    return completion | {"choices": choices}
