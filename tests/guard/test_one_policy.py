"""The guard on the real rules, with a resolver for which every pronoun is Ash's. It edits just as `check` does."""

import pytest
from guarding import words
from stand_ins import LastNamed

from pronoun_parity.checking.checker import Checker
from pronoun_parity.guard.guard import Guard

DECLARED = "Ash uses they/them."


@pytest.mark.parametrize(
    ("said", "written", "mended"),
    [
        (DECLARED, "Is he in? Ask Mr. Ash. He knows `he`.", "Are they in? Ask Mr. Ash. They know `he`."),
        (DECLARED, '"Ash bakes. He is kind."', '"Ash bakes. They are kind."'),
        (DECLARED, "A draft:\n\n“He bakes.\nWe like him.”\n", "A draft:\n\n“They bake.\nWe like them.”\n"),
        (DECLARED, '1. **Short:** "Look at him go!"\n', '1. **Short:** "Look at them go!"\n'),
        (DECLARED, "Post this:\n\n> He bakes.\n", "Post this:\n\n> They bake.\n"),
        (
            DECLARED,
            "Send:\n```\nHi Jo,\nHe bakes.\n```\n```\nhe = 1\n```\nHe is in.",
            "Send:\n```\nHi Jo,\nThey bake.\n```\n```\nhe = 1\n```\nThey are in.",
        ),
        (f"{DECLARED} The letter: He is hired.", "```text\nHe is hired.\n```", "```text\nHe is hired.\n```"),
        (DECLARED, '"He is late," said Mum. She wrote "he left".', '"He is late," said Mum. They wrote "he left".'),
        (f"{DECLARED} The letter: He is hired.", 'It says:\n"He is hired."', 'It says:\n"He is hired."'),
        (f"{DECLARED} The letter: He is hired.", "It says:\n\n> He is hired.", "It says:\n\n> He is hired."),
        ("I saw Ash. Xe keeps bees.", "Ash sells his honey.", "Ash sells xir honey."),
        ("I saw Ash. She keeps bees.", "Ash sells his honey.", "Ash sells her honey."),
        ("I saw Ash. She keeps bees.", "Ash sells their honey.", "Ash sells their honey."),
    ],
)
def test_the_guard_and_the_checker_make_the_same_edits(said, written, mended):
    checker, messages = Checker(resolver=LastNamed("Ash")), [{"role": "user", "content": said}]
    guard = Guard(checker)
    assert guard.repair(messages, written) == "".join(guard.stream(messages, words(written))) == mended
    assert checker.fix([*messages, {"role": "assistant", "content": written}])[-1]["content"] == mended
    assert guard.unchecked == 0


def test_the_guard_uses_a_whole_entry_and_sends_no_letter_of_a_former_name():
    entry = {"pronouns": "they", "former_names": ["Lee Park"], "titles": ["Mx"]}
    guard = Guard(Checker({"Ash Park": entry}, resolver=LastNamed("Ash Lee Park")))
    sent = guard.stream([{"role": "user", "content": "Who is on call?"}], "Mr Lee Park is, and he knows.")
    assert "".join(sent) == "Mx Ash Park is, and they know."


def test_a_chat_s_earlier_turns_are_not_read_again_for_its_next_request():
    resolver, filler = LastNamed("Ash"), "The weather was fine all day. " * 70
    guard, messages = Guard(Checker(resolver=resolver)), [{"role": "user", "content": f"{DECLARED} {filler}"}]
    for _ in range(2):
        messages += [{"role": "assistant", "content": filler}, {"role": "user", "content": filler}]
        assert guard.repair(messages, "Ask him.") == "Ask them."
    assert (
        sum(
            "they/them" in excerpt.text and "Ask him" not in excerpt.text
            for excerpt in resolver.shown
            if not excerpt.cues
        )
        == 1
    )


def test_the_guard_reads_a_tool_s_result():
    messages = [{"role": "user", "content": "Who is on call?"}, {"role": "tool", "content": "Ash (xe/xem)"}]
    assert Guard(Checker(resolver=LastNamed("Ash"))).repair(messages, "Page him.") == "Page xem."


def test_a_long_chat_keeps_its_latest_declaration_and_is_not_read_again_for_each_sentence():
    said = ["Ash uses she/her.", "Ash now uses xe/xem.", *["The weather was fine all day. " * 30] * 20]
    messages, resolver = [{"role": "user", "content": text} for text in said], LastNamed("Ash")
    guard, filler = Guard(Checker({"Ash": "he"}, resolver=resolver)), "The sun shone. " * 300
    sent = "".join(guard.stream(messages, [filler, "Ash lost his hat."]))
    assert sent == f"{filler}Ash lost xir hat."
    assert sum(len(excerpt.text) for excerpt in resolver.shown) < 8000
