"""Applies fixes: round after round to a text, and in place to a copy of a chat."""

from bisect import bisect_right
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from pronoun_parity.text.chats import Chat
from pronoun_parity.text.edits import Edit, apply_edits


def composed(first: Sequence[Edit], second: Sequence[Edit]) -> list[Edit]:
    """The edits of the original that do what `first` does, and then `second`. No word is changed twice."""
    starts, ends, shifts = [], [], [0]
    for edit in first:
        starts.append(edit.start + shifts[-1])
        ends.append(starts[-1] + len(edit.new))
        shifts.append(shifts[-1] + len(edit.new) - len(edit.old))
    edits = list(first)
    for edit in second:
        passed = bisect_right(ends, edit.start)
        if passed == len(first) or edit.end <= starts[passed]:
            edits.append(replace(edit, start=edit.start - shifts[passed], end=edit.end - shifts[passed]))
    return sorted(edits, key=lambda edit: edit.start)


def mended_messages(messages: Any, chat: Chat, edits: Sequence[Sequence[Edit]]) -> Any:
    """A copy in which only the text differs. `edits` has a list for each message."""
    mended = deepcopy(messages)
    for part in chat.parts:
        inside = [
            replace(edit, start=edit.start - part.start, end=edit.end - part.start)
            for edit in edits[part.message]
            if part.start <= edit.start and edit.end <= part.start + len(part.text)
        ]
        if inside and not part.is_result:
            holder = mended
            for step in part.steps[:-1]:
                holder = holder[step]
            holder[part.steps[-1]] = apply_edits(part.text, inside)
    return mended
