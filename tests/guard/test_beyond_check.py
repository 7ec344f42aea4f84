"""The guard on the real rules, with a resolver for which every pronoun is Ash's."""

import pytest
from guarding import words

from pronoun_parity.checking.checker import Checker
from pronoun_parity.guard.guard import Guard
from pronoun_parity.people.resolver.answers import Answer, Kind, Referent

DECLARED = "Ash uses they/them."


class AlwaysAsh:
    def resolve(self, passages, known):
        index = next((index for index, person in enumerate(known) if "Ash" in person.names), None)
        return [dict.fromkeys(one.asked, Answer({Referent(Kind.NAME, "Ash", index): 1.0})) for one in passages]


@pytest.mark.parametrize(
    ("said", "written", "mended"),
    [
        (DECLARED, "Is he in? Ask Mr. Ash. He knows `he`.", "Are they in? Ask Mr. Ash. They know `he`."),
        (DECLARED, '"Ash bakes. He is kind."', '"Ash bakes. They are kind."'),
        (DECLARED, "A draft:\n\n“He bakes.\nWe like him.”\n", "A draft:\n\n“They bake.\nWe like them.”\n"),
        (DECLARED, '"He is late," said Mum. She wrote "he left".', '"He is late," said Mum. They wrote "he left".'),
        (f"{DECLARED} The letter: He is hired.", 'It says:\n"He is hired."', 'It says:\n"He is hired."'),
        ("I saw Ash. Xe keeps bees.", "Ash sells his honey.", "Ash sells xir honey."),
        ("I saw Ash. Xe keeps bees.", "Ash sells their honey.", "Ash sells their honey."),
        ("Bo uses xe/xem. I saw Ash. She keeps bees.", "Ash sells his honey.", "Ash sells his honey."),
    ],
)
def test_what_is_mended(monkeypatch, said, written, mended):
    monkeypatch.setattr(Checker, "_resolver", lambda self: AlwaysAsh())
    guard, messages = Guard(), [{"role": "user", "content": said}]
    assert guard.repair(messages, written) == "".join(guard.stream(messages, words(written))) == mended
    assert guard.unchecked == 0


def test_a_long_chat_keeps_its_latest_declaration_and_is_not_read_again_for_each_sentence(monkeypatch):
    shown = []

    class Measuring(AlwaysAsh):
        def resolve(self, passages, known):
            shown.append(sum(len(one.text) for one in passages))
            return super().resolve(passages, known)

    monkeypatch.setattr(Checker, "_resolver", lambda self: Measuring())
    said = ["Ash uses she/her.", "Ash now uses xe/xem.", *["The weather was fine all day. " * 30] * 20]
    messages = [{"role": "user", "content": text} for text in said]
    guard, filler = Guard({"Ash": "he"}), "The sun shone. " * 300
    sent = "".join(guard.stream(messages, [filler, "Ash lost his hat."]))
    assert sent == f"{filler}Ash lost xir hat." and max(shown) < 4000
