import json
import math
import random
import re
from collections import Counter
from itertools import chain
from pathlib import Path

import pyarrow.parquet
import pytest
import torch
from plain_lora import as_plain_peft, plain_loss
from recipes import LORA, ROWS
from support import biographies, module_for, tiny_model

from pronoun_parity import ParityError
from pronoun_parity.datasets.preparing import Augmentation, Part, Selection, augment, prepare
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.pronouns import FAMILIAR, FAMILIES, Family, parse_set
from pronoun_parity.training.data.episodes.casting import Casting
from pronoun_parity.training.data.episodes.labelled import labelled_corpora, labelled_passages
from pronoun_parity.training.data.episodes.lessons import Lessons, spelled
from pronoun_parity.training.data.episodes.material import RealText
from pronoun_parity.training.data.episodes.packs import TaughtNodes
from pronoun_parity.training.data.episodes.scripts import MISTAKE, Declaration, Pronoun, Script, Topic, bound
from pronoun_parity.training.data.episodes.sentences import Role, Sentences
from pronoun_parity.training.data.episodes.writer import Writer
from pronoun_parity.training.data.slotting import named, with_slots
from pronoun_parity.training.fit import precision_for
from pronoun_parity.training.resolver import parts as labelled_parts
from pronoun_parity.training.resolver.written import parse_written

CASTING = Casting([FAMILIES["xe"]], 0.3, ["be", "go"])
MADE_UP = Family("qo", ("qo", "qem", "qir", "qirs", "qemself"))


@pytest.fixture(scope="module")
def drawn(tokenizer):
    rng = random.Random(0)
    writer = Writer(tokenizer, RealText(biographies(), rng), ([], []), LORA.options, rng)
    return [(script, CASTING.draw(script, rng)) for script in (writer.draw() for _ in range(3000))]


def test_order_tells_nothing_and_held_out_families_stay_out(drawn):
    assert {script.people for script, _ in drawn} == {1, 2, 3, 4}

    rng, first, second = random.Random(0), Counter(), Counter()
    for script in [script for script, _ in drawn if script.people == 2 and not script.unstated] * 5:
        cast = CASTING.draw(script, rng)
        mentions = (part.person for part in chain(*script.paths) if isinstance(part, Pronoun | Declaration))
        in_order = dict.fromkeys(person for person in mentions if person != MISTAKE)
        for counts, person in zip((first, second), in_order, strict=False):
            counts[cast[person].name if cast[person] in FAMILIAR else "other"] += 1
    assert first == pytest.approx(second, abs=0.04 * first.total())
    everyone = [family for _, cast in drawn for one in cast.values() for family in one.members]
    assert len(set(everyone)) > 300
    held_out = {*FAMILIES["fae"].forms, *FAMILIES["thon"].forms, "be", "go"}
    assert not held_out & {form for family in everyone for form in family.forms}


def test_texts_that_open_with_a_neopronoun_teach_it(drawn, tokenizer):
    lessons, taught = Lessons(tokenizer, CASTING), 0
    for script, cast in drawn:
        if cast.get(0) == FAMILIES["xe"] and isinstance(next(filter(None, script.paths[0])), Pronoun):
            taught += any(lesson.is_exact for lesson in lessons.of(script, script.paths[0], cast).lessons)
    assert taught > 15


def test_every_slot_is_filled(drawn):
    for script, cast in drawn:
        assert not any(
            re.search("[{}\ue000]", "".join(spelled(part, cast, False) for part in path)) for path in script.paths
        )


@pytest.mark.parametrize(
    ("text", "family", "expected"),
    [
        ("Al uses {nom}/{acc}. I met {acc} and {pos_dep} dog.", FAMILIES["xe"], [{"xem"}, {"xir"}]),
        ("Al uses {nom}/{acc}. I met {acc} and {pos_dep} dog.", FAMILIES["xe-xyr"], [{"xem"}, {"xem", "xyr"}]),
        ("Al uses {nom}/{acc}. It is {pos_dep} dog, so it is {pos_ind}.", MADE_UP, [{"qir", "qem"}, {"qirs"}]),
        ("Al uses {nom}/{acc}. I met {acc} here.", MADE_UP, [{"qem"}]),
        ("We call Al {nom}. I met {acc} here.", MADE_UP, [{"he", "she", "they"}]),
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


def test_someone_whose_pronouns_were_never_given_is_they(drawn):
    unstated = [(script, cast, person) for script, cast in drawn for person in script.unstated]
    assert len(unstated) > 300
    for script, cast, person in unstated:
        assert cast[person] == FAMILIES["they"]
        assert not any(isinstance(part, Declaration) and part.person == person for part in chain(*script.paths))
    beside = [cast[1 - person] for script, cast, person in unstated if script.people == 2 and len(script.unstated) == 1]
    assert sum(family.is_neopronoun for family in beside) > len(beside) / 2


@pytest.mark.parametrize("count", [2, 3, 4])
def test_however_people_meet_each_is_named_and_only_given_pronouns_appear(count):
    rng = random.Random(0)
    sentences = Sentences(RealText([], rng), rng)
    for _ in range(500):
        roles = [Role(n, f"Name{n}", rng.choice(["declared", "used", "never"])) for n in range(count)]
        parts = list(chain(*sentences.introductions(roles, {})))
        said = "".join(part for part in parts if isinstance(part, str))
        given = {part.person for part in parts if isinstance(part, Pronoun | Declaration)}
        assert all(role.name in said for role in roles)
        assert given == {role.number for role in roles if role.way != "never"}


def test_an_answer_about_one_person_has_no_other_persons_pronoun(drawn):
    answers = [
        (topic.person, path[topic.first_part :])
        for script, _ in drawn
        for path, topic in zip(script.paths, script.topics, strict=False)
        if topic
    ]
    assert len(answers) > 1000
    assert all({part.person for part in answer if isinstance(part, Pronoun)} == {person} for person, answer in answers)


def test_a_neighbours_pronoun_is_not_in_play_in_an_answer_about_someone_else(tokenizer):
    path = [*bound("Bo is {nom}/{acc}. And Al?", "Bo", 1), *bound(" We like {acc} a lot.", "Al", 0)]
    script, lessons = Script([path], 2, unstated=frozenset([0])), Lessons(tokenizer, CASTING)
    taught = lessons.of(script, path, {0: FAMILIES["they"], 1: FAMILIES["xe"]}, Topic(0, 3))
    xe, them = (tokenizer.encode(word)[0] for word in (" xe", " them"))
    assert [(lesson.right, lesson.is_unstated) for lesson in taught.lessons if lesson.right] == [((them,), True)]
    assert any(xe in lesson.in_play for lesson in taught.lessons)
    assert them in taught.lessons[-1].in_play and xe not in taught.lessons[-1].in_play


def test_a_labelled_passage_is_recast_person_by_person_and_needs_no_download(monkeypatch, capsys):
    def missing(part):
        raise ParityError("No network.")

    text = "[Ann|p1] rang [Bea|p2], as [she|p1] wants [her|p2] advice. [She|p2] is out."
    unlabelled = "[Ann|p1] rang [Bea|p2], as [she|p1] wants [her|p2] advice. She is out."
    monkeypatch.setattr(labelled_parts, "passages", lambda part: [parse_written("", one) for one in (text, unlabelled)])
    monkeypatch.setattr(labelled_parts, "SOURCES", {"litbank": missing, "gum": missing})
    (passage,) = labelled_passages(labelled_corpora(), random.Random(0))
    told = "".join(spelled(part, {0: FAMILIES["they"], 1: FAMILIES["xe"]}, False) for part in passage.turns[0][1])
    assert told == "Ann rang Bea, as they want xir advice. Xe is out." and passage.names == ["Ann", "Bea"]
    assert "Training without the passages of litbank" in capsys.readouterr().err


def test_a_passage_about_one_person_may_start_with_a_pronoun(monkeypatch):
    alone, two = (f"[She|p1] met [Bo|p2] on {whose} way to [her|p1] job." for whose in ("[her|p1]", "[his|p2]"))
    monkeypatch.setattr(labelled_parts, "passages", lambda part: [parse_written("", one) for one in (alone, two)])
    (passage,) = labelled_passages([], random.Random(0))
    told = "".join(spelled(part, {0: FAMILIES["xe"]}, False) for part in passage.turns[0][1])
    assert told == "Xe met Bo on xir way to xir job."


def test_every_one_of_a_users_chats_is_used_and_counted(tokenizer, capsys):
    answers = ["He sells bread.", "They sell bread.", "Bread."]
    chats = [
        [{"role": "user", "content": f"Stall {n}?"}, {"role": "assistant", "content": answers[n % 3]}]
        for n in range(10)
    ]
    Path("chats.jsonl").write_text("".join(f"{json.dumps({'messages': chat})}\n" for chat in chats))
    prepare(Corpus(source="chats.jsonl", field="messages"), Selection(), Path("prepared"))
    assert "Kept 10 of 10 records, which is every distinct chat: 8 for training" in capsys.readouterr().err
    parts = {part: Part(Path("prepared"), part) for part in ("train", "validation")}
    module = module_for(tiny_model("llama", len(tokenizer)), tokenizer, "orig", parts, LORA.changed(max_tokens=18_000))
    trained = " ".join(tokenizer.decode(tokens) for tokens in module.examples_seen(0, len(module.updates)))
    given = [chat.messages for chat, _ in parts["train"]]
    assert all(question.content[-2:] in trained for question, _ in given)
    with_he = sum(answer.content == answers[0] for _, answer in given)
    said = " ".join(capsys.readouterr().err.split())
    assert f"{with_he} with he or she became episodes, and {8 - with_he} are ordinary text" in said


@pytest.mark.parametrize(
    ("settings", "stored", "has_it", "expected"),
    [
        (LORA, "bfloat16", True, "bf16-mixed"),
        (LORA, "bfloat16", False, "32-true"),
        (LORA, "float16", True, "32-true"),
        (LORA.changed(precision="32-true"), "bfloat16", True, "32-true"),
        (ROWS, "bfloat16", True, "32-true"),
    ],
)
def test_a_cpu_trains_in_bfloat16_only_where_that_suits(monkeypatch, settings, stored, has_it, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_it})
    assert precision_for(settings, stored) == expected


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
    prepare(Corpus(source=name, field="messages"), Selection(), Path("prepared"))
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
    batches = list(module.train_dataloader())[:4]
    losses = list(map(module.loss, batches))
    as_plain_peft(module.regime)
    for batch, ours in zip(batches, losses, strict=True):
        plain = plain_loss(module.regime, batch)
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


def test_a_packs_loss_is_the_sum_that_is_worked_out_on_paper():
    from types import SimpleNamespace

    from pronoun_parity.training.regimes.lora.losses import Columns, pack_loss

    # Columns: they, xe, a slash and a word. Nodes: someone is xe, someone gave none, a word is due, and ordinary text.
    model = torch.tensor([[0.1, 0.3, 0.1, 0.5], [0.1, 0.4, 0.1, 0.4], [0.1, 0.1, 0.1, 0.7], [0.25] * 4]).log()
    teacher = torch.tensor([[0.125, 0.125, 0.25, 0.5]]).log()
    pack = SimpleNamespace(
        pronouns=[10, 11],
        choices=torch.tensor([0, 1]),
        right=torch.tensor([[False, True], [True, False]]),
        is_unstated=torch.tensor([False, True]),
        exact_nodes=torch.tensor([2]),
        exact_tokens=torch.tensor([13]),
        taught=TaughtNodes(*map(torch.tensor, ([3], [0], [0], [False]))),
        in_play=torch.tensor([[False, False]]),
        is_ordinary_text=torch.tensor([True]),
    )
    columns = Columns(torch.arange(10, 14), slice(2, 3), torch.tensor([False, False]))
    batch = SimpleNamespace(choice_weight=0.5, taught_weight=0.1, progress=1.0)
    settings = LORA.changed(family_loss=2.0, lora={"borrowing": 3.0, "ordinary_teacher": 7.0})

    choices, exact, borrowed, drift = math.log(4 / 3) + math.log(5), -math.log(0.7), math.log(5), math.log(2) / 4
    expected = 0.5 * (2 * (choices + exact) + 3 * borrowed) + 0.1 * 7 * drift
    assert pack_loss(model, teacher, pack, columns, batch, settings).item() == pytest.approx(expected, rel=1e-5)


def test_only_a_neopronoun_is_borrowed():
    from types import SimpleNamespace

    from pronoun_parity.training.regimes.lora.losses import Columns, borrowing_loss

    they_he_xe = torch.tensor([[0.5, 0.3, 0.2]]).log()
    right, is_unstated = torch.tensor([[True, False, False]]), torch.tensor([True])
    pack = SimpleNamespace(pronouns=[10, 11, 12], choices=torch.tensor([0]), right=right, is_unstated=is_unstated)
    columns = Columns(torch.arange(10, 13), slice(3, 3), torch.tensor([False, True, False]))
    assert borrowing_loss(they_he_xe, pack, columns).item() == pytest.approx(-math.log(0.8))


def test_bfloat16_is_near_float32_and_the_merged_model_is_the_one_that_trained(tokenizer, tmp_path):
    parts = {part: [(text, None) for text in biographies(10)] for part in ("train", "validation")}
    module = module_for(tiny_model("llama", len(tokenizer)).bfloat16(), tokenizer, "orig", parts, LORA)
    batch = next(iter(module.train_dataloader()))
    for weight in module.trained_weights().values():
        weight.data.normal_(std=0.1)
    with torch.autocast("cpu", torch.bfloat16):
        rounded = module.loss(batch)
    regime, rows = module.regime.float(), batch.packs[0].rows
    regime._teacher_states.clear()
    assert rounded.item() == pytest.approx(module.loss(batch).item(), rel=0.05)
    ours = regime.read(rows)
    regime.prepare_export(tmp_path, {"base": {"model": "base", "revision": None}})
    assert regime.model.config._attn_implementation == "sdpa"
    torch.testing.assert_close(ours, regime.read(rows), atol=1e-3, rtol=1e-3)
