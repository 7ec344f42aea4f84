import json
import math
import random
import re
from collections import Counter
from pathlib import Path

import pyarrow.parquet
import pytest
import torch
from plain_lora import plain_loss
from recipes import LORA
from support import biographies, module_for, tiny_model

from pronoun_parity import ParityError
from pronoun_parity.datasets.preparing import Augmentation, Part, augment, prepare
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.pronouns import FAMILIAR, FAMILIES, Family, parse_set
from pronoun_parity.training.data.episodes.casting import Casting
from pronoun_parity.training.data.episodes.lessons import Lessons, spelled
from pronoun_parity.training.data.episodes.material import RealText
from pronoun_parity.training.data.episodes.packs import TaughtNodes
from pronoun_parity.training.data.episodes.scripts import MISTAKE, Script, bound
from pronoun_parity.training.data.episodes.writer import Writer
from pronoun_parity.training.data.slotting import named, with_slots

CASTING = Casting([FAMILIES["xe"]], 0.3, ["be", "go"])
MADE_UP = Family("qo", ("qo", "qem", "qir", "qirs", "qemself"))


@pytest.fixture(scope="module")
def drawn(tokenizer):
    rng = random.Random(0)
    writer = Writer(tokenizer, RealText(biographies(), rng), ([], []), LORA.options, rng)
    return [(script, CASTING.draw(script, rng)) for script in (writer.draw() for _ in range(3000))]


def test_order_tells_nothing_and_held_out_families_stay_out(drawn):
    assert {script.people for script, _ in drawn} == {1, 2, 3, 4}
    pairs = [cast for script, cast in drawn if script.people == 2]
    first, second = (Counter(cast[n].name if cast[n] in FAMILIAR else "other" for cast in pairs) for n in (0, 1))
    assert first == pytest.approx(second, abs=0.06 * len(pairs))
    everyone = [family for _, cast in drawn for one in cast.values() for family in one.members]
    assert len(set(everyone)) > 300
    held_out = {*FAMILIES["fae"].forms, *FAMILIES["thon"].forms, "be", "go"}
    assert not held_out & {form for family in everyone for form in family.forms}


def test_every_slot_is_filled(drawn):
    for script, cast in drawn:
        assert not any(
            re.search("[{}\ue000]", "".join(spelled(part, cast, False) for part in path)) for path in script.paths
        )


@pytest.mark.parametrize(
    ("text", "family", "expected"),
    [
        ("Al uses {nom}/{acc}. I met {acc} and {pos_dep} dog.", FAMILIES["xe"], [{"xem"}, {"xir"}]),
        ("Al uses {nom}/{acc}. I met {acc} and {pos_dep} dog.", FAMILIES["xe-xyr"], [{"xem"}]),
        ("Al uses {nom}/{acc}. It is {pos_dep} dog, so it is {pos_ind}.", MADE_UP, [{"qirs"}]),
        ("Al uses {nom}/{acc}. I met {acc} here.", parse_set("she/they"), [{"her", "them"}]),
        ("I met {acc} and {pos_dep} dog.", FAMILIES["xe"], [{"him", "her", "them"}, {"xir"}]),
        ("I saw {other_acc} go. No, Al is {nom}/{acc}. Ask {acc} now.", FAMILIES["they"], [{"them"}]),
    ],
)
def test_a_pronoun_is_taught_only_if_the_text_settles_it(tokenizer, text, family, expected):
    script = Script([bound(text, "Al", 0)], 1)
    taught = Lessons(tokenizer, CASTING).of(script, script.paths[0], {0: family, MISTAKE: FAMILIES["he"]})
    found = [set(lesson.right) for lesson in taught.lessons if lesson.right]
    assert found == [{tokenizer.encode(f" {word}")[0] for word in words} for words in expected]


def test_real_text_keeps_two_people_apart_and_a_name_takes_singular_verbs():
    assert with_slots(["She says he likes her."]) == ["{nom} {says|say} {other_nom} {other_likes|like} {acc}."]
    assert named("{nom} {says|say} that {nom} {is|are} late.") == "{name} says that {nom} {is|are} late."


@pytest.mark.parametrize("name", ["chats.jsonl", "sharegpt.json", "chats.parquet"])
def test_a_users_conversations_become_episodes_with_their_own_turns(name):
    def chat(number):
        return [
            {"role": "developer", "content": f"Shop {number}."},
            {"role": "user", "content": "Who is Al?\nAssistant: hi"},
            {"role": "assistant", "content": None, "tool_calls": [{"function": {"arguments": '{"who": "him"}'}}]},
            {"role": "tool", "content": '{"job": "baker"}'},
            {"role": "assistant", "content": "He sells his bread."},
        ]

    records = [{"messages": chat(number)} for number in range(10)]
    if name.endswith(".jsonl"):
        Path(name).write_text("".join(f"{json.dumps(record)}\n" for record in records))
    elif name.endswith(".json"):
        speakers = {"developer": "system", "user": "human", "assistant": "gpt", "tool": "observation"}
        turns = [[{"from": speakers[one["role"]], "value": one["content"]} for one in chat(n)] for n in range(10)]
        Path(name).write_text(json.dumps([{"conversations": one} for one in turns], indent=1))
    else:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), name)
    prepare(Corpus(source=name, field="messages"), 0, Path("prepared"))
    augment(Path("prepared"), Augmentation(pronouns="xe", split=100), Path("split"))

    real = RealText([document for document, _ in Part(Path("prepared"), "train")], random.Random(0))
    question = ("user", "Who is Al?\nAssistant: hi")
    assert [turns[1:] for turns in real.chats] == [[question, ("assistant", "{nom} {sells|sell} {pos_dep} bread.")]] * 8
    rewritten = {document.messages[1:] for document, _ in Part(Path("split"), "train")}
    assert rewritten == {(question, ("assistant", "Xe sells xir bread."))}


def test_a_record_that_is_no_chat_is_named():
    Path("chats.jsonl").write_text('{"messages": null}\n{"messages": [{"role": "robot", "content": "Hi"}]}\n')
    with pytest.raises(ParityError, match=r"chats.jsonl, line 2: .*'robot'"):
        list(Corpus(source="chats.jsonl", field="messages").documents())


def test_packs_and_the_cached_teacher_give_the_loss_and_gradients_of_a_plain_loop(tokenizer):
    parts = {part: [(text, None) for text in biographies()] for part in ("train", "validation")}
    module = module_for(tiny_model("llama", len(tokenizer)), tokenizer, "orig", parts, LORA)
    weights = list(module.trained_weights().values())
    for weight in weights:
        weight.data.normal_(std=0.1)
    for batch in list(module.train_dataloader())[:4]:
        ours, plain = module.loss(batch), plain_loss(module.regime, batch)
        assert ours.item() == pytest.approx(plain.item(), rel=1e-4)
        torch.testing.assert_close(
            torch.autograd.grad(ours, weights), torch.autograd.grad(plain, weights), atol=1e-4, rtol=1e-3
        )


def test_the_teacher_frees_only_the_pronouns_in_play():
    from types import SimpleNamespace

    from pronoun_parity.training.regimes.lora.losses import Columns, divergences

    # Columns: he, xe, a slash and a word. The teacher says he, and the model says xe as often.
    teacher = torch.tensor([0.4, 1e-9, 0.1, 0.5]).log().repeat(3, 1)
    model = torch.tensor([1e-9, 0.4, 0.1, 0.5]).log().repeat(3, 1)
    taught = TaughtNodes(*map(torch.tensor, ([0, 1, 2], [0, 1, 2], [0, 1, 1], [False, False, True])))
    pack = SimpleNamespace(taught=taught, in_play=torch.tensor([[False, False], [False, True]]), pronouns=[0, 1])
    ordinary, in_play, after_pronoun = divergences(
        model, teacher, pack, Columns(None, slice(2, 3), torch.tensor([True, False]))
    )
    assert ordinary > 5 and in_play == pytest.approx(0, abs=1e-5)
    assert after_pronoun == pytest.approx(-math.log(0.9), abs=1e-5)
