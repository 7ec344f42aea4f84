"""What is kept of a conversation that is too long to read whole, or whose turns stay on the server."""

from collections.abc import Iterator, Sequence

from pronoun_parity.guard.sentences import ending
from pronoun_parity.people.turns import Turn
from pronoun_parity.text.chats import SYSTEM
from pronoun_parity.text.sentences import sentence_end

_AROUND = 400  # characters on each side of a place that may declare pronouns


def shortened(turns: Sequence[Turn], room: int) -> list[Turn]:
    """Keep the start of the system prompt and the newest turns in the room, and every declaration beside them."""
    kept, opening = [], room // 2 if turns and turns[0].role == SYSTEM else 0
    room -= min(opening, len(turns[0].source)) if turns else 0
    for index, turn in reversed(list(enumerate(turns))):
        own_room, room = max(0, room) if index or not opening else opening, room - len(turn.source)
        if len(turn.source) <= own_room:
            kept.append(turn)
            continue
        declaring = list(_declaring(turn))
        if index or not opening:
            texts = [*declaring, ending(turn.source, own_room) if own_room else ""]
        else:
            texts = [turn.source[:own_room], *declaring]
        if source := "\n\n".join(filter(None, texts)):
            kept.append(Turn(turn.role, source, turn.markup, turn.name))
    return kept[::-1]


def _declaring(turn: Turn) -> Iterator[str]:
    """Yield the whole sentences around each place that may declare pronouns."""
    text, done = turn.prose, 0
    for cue in turn.cues:
        if cue >= done:
            start = cue - len(ending(text[done:cue], _AROUND))
            done = sentence_end(text, min(cue + _AROUND // 2, len(text))) or len(text)
            yield text[start:done]
