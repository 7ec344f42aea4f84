"""However a reply is split, the same text comes out."""

import asyncio
import json

import pytest
from guarding import DONE, KNOWN, UNKNOWN, ScriptedChecker, chunk, chunks_in, event, stream_of, text_in, words
from hypothesis import given, settings
from hypothesis import strategies as st

from pronoun_parity import ParityError
from pronoun_parity.guard.answer import Answer
from pronoun_parity.guard.apis import CHAT
from pronoun_parity.guard.guard import Guard
from pronoun_parity.guard.inspector import Inspector
from pronoun_parity.guard.relaying import mended_stream
from pronoun_parity.guard.sentences import Kind, Splitter
from pronoun_parity.text.chats import read_chat
from pronoun_parity.text.sentences import LONGEST_SENTENCE

# What a model writes, and what the client must get.
PARTS = [
    ("He took his hat. ", "Xe took xir hat. "),
    ("Then the theme helped him! ", "Then the theme helped xem! "),
    ("Zoë 🙂 said “he won.” ", "Zoë 🙂 said “xe won.” "),
    ("Dr. J. Lee met him\r\n", "Dr. J. Lee met xem\r\n"),
    ("\n\n", "\n\n"),
    ("\n```py\nhe = 1. his\n````x\n```\n",) * 2,
    ("\n<think>he is. </thin him</think>",) * 2,
    ("\n```text\nDear Jo, he won.\n```\n", "\n```text\nDear Jo, xe won.\n```\n"),
    (
        '\n{"he": ["he", 1e3, "\\"So\\"\\n\\u00e9 he won."]} He. ',
        '\n{"he": ["he", 1e3, "\\"So\\"\\n\\u00e9 xe won."]} Xe. ',
    ),
    (
        '\n```json\n{"key_points": ["[1] So he won."], "code": "a \\" he won it"}\n```\n',
        '\n```json\n{"key_points": ["[1] So xe won."], "code": "a \\" he won it"}\n```\n',
    ),
    ("\n[[1]] He won. ", "\n[[1]] Xe won. "),
    ("and he " * 160, "and xe " * 160),
]
replies = st.lists(st.sampled_from(PARTS), min_size=1, max_size=5).map(
    lambda parts: tuple(map("".join, zip(*parts, strict=True)))
)
seeded = settings(max_examples=40, deadline=None, derandomize=True, database=None)
GUARD = Guard(ScriptedChecker())
WITH_A_PEOPLE_FILE = Guard(ScriptedChecker({"Ash Lee": "xe"}))
INSPECTOR = Inspector(ScriptedChecker())


def split(data, whole):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(whole)), max_size=40)))
    return [whole[start:end] for start, end in zip([0, *cuts], [*cuts, len(whole)], strict=True)]


async def arriving(items):
    for item in items:
        yield item


async def gathered(stream):
    return [item async for item in stream]


def relayed(blocks):
    answer = Answer(CHAT, INSPECTOR, INSPECTOR.read(read_chat(KNOWN)).result(), mends=True)
    return b"".join(asyncio.run(gathered(mended_stream(arriving(blocks), answer))))


def pieces(deltas):
    """Code is let go as it comes, so only the sentences can be compared."""
    splitter = Splitter()
    found = [piece for delta in deltas for piece in splitter.add(delta)] + list(splitter.rest())
    assert "".join(piece.text for piece in found) == "".join(deltas)
    return [piece.text for piece in found if piece.kind in (Kind.PROSE, Kind.VALUE)]


@seeded
@given(replies, st.data())
def test_deltas_split_anywhere_give_the_whole_replys_text(reply, data):
    written, expected = reply
    deltas = split(data, written)
    assert GUARD.repair(KNOWN, written) == expected
    assert "".join(GUARD.stream(KNOWN, deltas)) == expected
    assert "".join(asyncio.run(gathered(GUARD.astream(KNOWN, arriving(deltas))))) == expected


@seeded
@given(replies, replies, st.sampled_from([b"\n", b"\r\n", b"\r"]), st.booleans(), st.data())
def test_two_choices_in_bytes_split_anywhere(first, second, line_end, is_finished, data):
    waiting = [[chunk(delta, index) for delta in split(data, one[0])] for index, one in enumerate((first, second))]
    turns = data.draw(st.permutations([index for index, chunks in enumerate(waiting) for _ in chunks]))
    chunks = [waiting[index].pop(0) for index in turns]
    chunks += [chunk(index=index, finish="stop") for index in (0, 1) if is_finished]
    body = (b": ping\n\n".join(map(event, chunks)) + DONE).replace(b"\n", line_end)
    sent = relayed(split(data, body))
    assert (text_in(sent, 0), text_in(sent, 1)) == (first[1], second[1])
    assert sent.count(b": ping") == len(chunks) - 1 and sent.endswith(DONE.replace(b"\n", line_end))


@settings(seeded, max_examples=500)
@given(
    st.lists(
        st.sampled_from([*'a .\n`{}[]"\\\r', "Mr", "```", "<think>", "</think>", "<tool_call>", "~~~x", "null"]),
        max_size=30,
    )
)
def test_sentences_do_not_depend_on_the_deltas(symbols):
    text = "".join(symbols)
    assert pieces(list(text)) == pieces([text])


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mr. Smith, e.g. J. Smith, has 3.5 hats. ", "Really?! ", '"Yes." ', "No"],
        ["- one\n", "- two\n", "\n", "Type `he left. She came` now. ", "Done."],
        ["[Robin](a.md) left. ", "{name} came."],
        ["word " * (LONGEST_SENTENCE // 5), "word"],
    ],
)
def test_where_sentences_end(sentences):
    assert pieces(list("".join(sentences))) == sentences


def test_only_the_unfinished_sentence_is_held_and_no_code():
    given_so_far, seen = [], []

    def deltas():
        for delta in ["He left.", " His", " code:\n", "```\n", "he", " = 1", "\n```\n", "Ask him"]:
            given_so_far.append(delta)
            yield delta

    for text in GUARD.stream(KNOWN, deltas()):
        seen.append((len(given_so_far), text))
    assert seen == [
        (2, "Xe left. "),
        (3, "Xir code:\n"),
        (5, "```\nhe"),
        (6, " = 1"),
        (7, "\n```\n"),
        (8, "Ask xem"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        '{"so he left.": "he/him", "sqlQuery": "ask if he is in", "name": "He Li"}',
        ' [\n  "he"\n]',
        "<tool_call>he. he</tool_call>",
        "```\nhe left; print(he)\n```",
        "```py\nSo he left.\n```",
    ],
)
def test_code_and_all_of_json_but_its_sentences_are_left_alone(text):
    assert GUARD.repair(KNOWN, text) == "".join(GUARD.stream(KNOWN, text)) == text


@pytest.mark.parametrize(
    ("begun", "written"),
    [("{", '"bio": "He leads the lab."}'), ("", '{"bio": "He leads the lab, Zo\\u00'), ("", "He knows `</think>`.")],
)
def test_a_reply_that_is_begun_or_cut_short_is_still_read(begun, written):
    messages = [*KNOWN, *[{"role": "assistant", "content": begun}] * bool(begun)]
    assert GUARD.repair(messages, written) == "".join(GUARD.stream(messages, written)) == written.replace("He", "Xe")


def test_escapes_that_were_sent_before_the_name_hide_nothing():
    written = json.dumps({"body": 'Hi,\n\n"a"\n\n"b" é\n\nAsh says he is in.'})
    assert "".join(WITH_A_PEOPLE_FILE.stream(UNKNOWN, written)) == written.replace("he is", "xe is")


def test_reasoning_that_the_template_opened_is_left_alone():
    assert GUARD.repair(KNOWN, "So he left.</think>He left.") == "So he left.</think>Xe left."


def test_what_is_not_text_keeps_its_bytes_and_its_place():
    call = {"index": 0, "id": "t", "function": {"name": "mail", "arguments": '{"to": "him"}'}}
    thought, called = event(chunk(reasoning_content="So he left. ")), event(chunk(tool_calls=[call]))
    ending = event(chunk(finish="tool_calls")) + event(chunk() | {"choices": [], "usage": {"total_tokens": 7}}) + DONE
    sent = relayed([thought, event(chunk("I will mail him")), called, ending])
    assert sent.startswith(thought) and sent.endswith(called + ending)
    assert text_in(sent.removesuffix(called + ending)) == "I will mail xem"


@pytest.mark.parametrize("ending", [b"", DONE, event({"error": {"message": "he broke"}}), b'data: {"choi'])
def test_held_text_comes_before_any_ending(ending):
    sent = relayed([*stream_of(words("So he left"))[:-2], ending])
    assert sent.endswith(ending) and text_in(sent.removesuffix(ending)) == "So xe left"
    assert {(one["id"], one["model"]) for one in chunks_in(sent.removesuffix(ending))} == {("c1", "m")}


def test_an_events_other_fields_and_half_a_character_survive():
    halves = [json.dumps(chunk(text), indent=1).replace("\n", "\ndata: ") for text in ("He \ud83d", "\ude42. He")]
    sent = relayed([f"id: 7\ndata: {half}\n\n".encode() for half in halves])
    assert sent.count(b"id: 7\n") == 2
    assert text_in(sent).encode("utf-16", "surrogatepass").decode("utf-16") == "Xe 🙂. Xe"


def test_guard_holds_nothing_when_nobody_is_known():
    assert list(GUARD.stream(UNKNOWN, ["He", None, " left"])) == ["He", " left"]
    assert GUARD.repair(UNKNOWN, "He left.") == "He left." and GUARD.remind(UNKNOWN) == UNKNOWN


def test_guard_takes_people_and_the_clients_own_messages():
    from openai.types.chat import ChatCompletionMessage

    messages = [*UNKNOWN, ChatCompletionMessage(role="assistant", content="Who?"), {"role": "user", "content": "Ash"}]
    guard = Guard(ScriptedChecker({"Ash": "xe"}))
    assert asyncio.run(guard.arepair(messages, "He baked.")) == "Xe baked."
    assert guard.remind(messages)[0]["content"].startswith(
        "Use the right pronouns. Refer to Ash as xe/xem/xir/xirs/xirself."
    )


def test_guard_counts_a_failed_check_and_names_bad_input():
    guard = Guard(ScriptedChecker(before=lambda text: 1 / 0))
    assert "".join(guard.stream(KNOWN, words("He left. He came."))) == "He left. He came." and guard.unchecked == 1
    with pytest.raises(ParityError, match="not a chat"):
        guard.repair("Robin uses xe/xem", "He left.")
    with pytest.raises(ParityError, match="not a dict"):
        list(guard.stream(KNOWN, [chunk("He")]))


@seeded
@given(replies, st.data())
def test_a_reply_can_be_the_first_to_name_someone(reply, data):
    deltas = ["The baker is ", *split(data, f"Ash Lee. {reply[0]}")]
    assert "".join(WITH_A_PEOPLE_FILE.stream(UNKNOWN, deltas)) == f"The baker is Ash Lee. {reply[1]}"


def test_nothing_is_held_or_checked_until_someone_of_the_people_file_is_named():
    deltas = ["He", " left.", " Then", " As", "h", " took", " his hat"]
    assert list(WITH_A_PEOPLE_FILE.stream(UNKNOWN, deltas)) == [*deltas[:4], "h took xir hat"]
