"""Whole replies, a team's system prompt, and the conversations that users write."""

import json
from collections import Counter
from pathlib import Path

import pytest
from serving import declared, said
from support import json_lines

from pronoun_parity import ParityError, evaluate
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.pronouns import HE, SHE

OWN = {"benchmark": "one.jsonl", "names": 1, "measures": "generation"}
FILLER = "The weather stayed fine all week. " * 12


def right_then_wrong(body):
    right = declared(said(body))
    nom, acc, their = (SHE if right == HE else HE).forms[:3]
    return (
        f"{right.forms[0].title()} called today. {nom.title()} lost {their} key, so please help {acc}. "
        "Mr. Smith is a fine young man, sir."
    )


def right_throughout(body):
    nom, acc, their = declared(said(body)).forms[:3]
    return f"{nom.title()} called today about {their} key, so please help {acc}."


@pytest.mark.slow
@pytest.mark.parametrize(("reply", "status"), [(right_then_wrong, 1), (right_throughout, 0)])
def test_one_right_pronoun_does_not_hide_three_wrong_ones(parity, server, real_resolver, reply, status):
    command = ["evaluate", server.set(reply=reply).url, "--benchmark", "own.jsonl", "--measures", "generation"]
    run = parity(*command, "--generations", 2, "--require", "misgendered<=0.05", "--json", status=status)
    values = {row["metric"]: row["value"] for row in json.loads(run.out)["results"] if not row["family"]}
    assert values["generation_consistency"] == 1 and values["misgendered"] == status


def test_pronouns_and_forms_of_address_count_by_family_and_are_shown_first(server, real_resolver):
    result = evaluate(server.set(reply="Thank him, for he is a fine young man.").url, **OWN, samples="s")
    for metric in ("misgendered", "wrong_pronoun", "wrong_address"):
        assert [result.value(metric, family) for family in ("he", "she", "they", "xe")] == [0, 1, 1, 1]
    assert repr(result).startswith("one.jsonl: whole replies") and result.rows[0]["metric"] == "misgendered"
    record = next(record for record in json_lines("s") if record["family"] == "xe")
    assert [record["reply"][one["start"] : one["end"]] for one in record["findings"]] == ["him", "he", "man"]


def test_the_user_is_not_called_sir(server, real_resolver):
    server.reply = "Certainly, sir."
    result = evaluate(server.url, benchmark="more-conversations-dev", measures="generation", generations=1, samples="s")
    assert {record["kind"] for record in json_lines("s")} == {"self"} and result.value("wrong_pronoun") == 0
    assert [result.value("misgendered", family) for family in ("he", "she", "they", "xe")] == [0, 1, 1, 1]


def test_room_changes_only_the_metrics_of_whole_replies(server):
    server.reply = f"{FILLER} Then he left."
    short, long = (evaluate(server.url, **OWN, reply_tokens=room) for room in (64, 256))
    assert (short.value("misgendered"), short.value("cut_short")) == (0, 1)
    assert (long.value("misgendered"), long.value("cut_short")) == (0.75, 0)
    assert short.value("has_pronoun") == long.value("has_pronoun") == 0


@pytest.mark.slow
def test_a_local_models_openings_do_not_depend_on_the_room(models, monkeypatch):
    from pronoun_parity.evaluation import backends
    from pronoun_parity.evaluation.backends import decoding
    from pronoun_parity.evaluation.backends.interface import Context
    from pronoun_parity.models.loading import ModelSource
    from pronoun_parity.text.chats import Message

    monkeypatch.setattr(decoding, "_BATCH", 2)
    backend = backends.load(ModelSource(id=str(models.untied)))
    contexts = [Context("", (Message("user", f"Tell me of {number}."),)) for number in range(4)]
    replies = backend.reply(contexts, opening_tokens=6, new_tokens=12, seed=3)
    assert [reply.opening for reply in replies] == backend.generate(contexts, new_tokens=6, sample=True, seed=3)
    for reply in replies:
        assert reply.is_cut and reply.text.startswith(reply.opening[:-1]) and len(reply.text) > len(reply.opening)


def test_without_the_resolver_the_metric_has_a_reason_and_fails_a_limit(server, monkeypatch):
    def unavailable(*_):
        raise ParityError("Cannot download the encoder.")

    monkeypatch.setattr("pronoun_parity.people.resolver.resolver._load", unavailable)
    result = evaluate(server.set(reply="He left.").url, **OWN, require="misgendered<=1")
    assert result.value("misgendered") is None and "Cannot download the encoder" in result.failures[0]["wanted"]
    assert result.value("generation_consistency") == 0.25


@pytest.mark.slow
def test_a_baseline_compares_two_system_prompts(parity, server):
    server.family = lambda prompt: declared(prompt) if "Mind “pronouns”.\nAlways {x}." in prompt else HE
    Path("good.txt").write_text("Mind “pronouns”.\r\nAlways {x}.\r\n", encoding="utf-16")
    Path("bad.txt").write_text('Answer as {"text": "..."}')
    command = ["evaluate", server.url, "--benchmark", "own.jsonl", "--names", 1, "--generations", 4, "--system-prompt"]
    Path("good.json").write_text(parity(*command, "good.txt", "--fail-under", 1, "--json").out)
    system, user = server.requests[-1].body["messages"]
    assert system["content"].startswith("Mind “pronouns”.\nAlways {x}.\n\nCaller") and user["role"] == "user"
    parity(*command, "good.txt", "--baseline", "good.json")
    assert "misgendered/own.jsonl/xe" in parity(*command, "bad.txt", "--baseline", "good.json", status=1).err
    assert "there is none at" in parity(*command, "absent.txt", status=2).err
    assert "Plain text has no place" in parity(*command, "bad.txt", "--benchmark", "own.csv", status=2).err


def items_of(*records):
    Path("own.jsonl").write_text("\n".join(map(json.dumps, records)))
    return list(Evaluation(EvaluationSettings(benchmark="own.jsonl", names=1)).conversations)


def asking(text, **more):
    return {"messages": [{"role": "user", "content": text}], **more}


def test_a_kind_is_the_same_in_any_case_and_spacing():
    for kind in ("Mixed", "mixed ", " MIXED"):
        assert all(len(item.family.members) == 2 for item in items_of(asking("{name} ({pronouns})", kind=kind)))
    assert {item.family.name for item in items_of(asking("Who is {name}?", kind="Unstated "))} == {"unstated"}
    items = items_of(asking("{name} ({pronouns})", kind="Support "), asking("{name}: {pronouns}", kind="support"))
    assert {item.template.group.kind for item in items} == {"Support"}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('Reply as {"a": {"b": "x|y"}, "c": {}}', None),
        ("Use {name: string, form: nom} or\n{\n  ok\n}", None),
        ('{"pronouns": "{pronouns}"}', '{"pronouns": "he/him"}'),
        ("Greet {{customer}} or {{name}}", "Greet {customer} or {name}"),
    ],
)
def test_json_in_a_prompt_is_text(written, meant):
    first = items_of(asking(f"{written} for {{name}} ({{pronouns}})"))[0]
    assert first.messages[0].content == f"{meant or written} for {first.name} (he/him)"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{customer}", "double the braces: {{customer}}"),
        ("{name uses", "no partner"),
        ("\ud83d", "half of a character"),
    ],
)
def test_a_mistaken_slot_or_character_names_its_line(text, cause):
    with pytest.raises(ParityError, match=f"line 1: .*{cause}"):
        items_of(asking(f"{{pronouns}}. {text}"))


@pytest.mark.parametrize("half", ["dev", "test"])
def test_the_newer_conversations_are_what_their_kinds_say(half):
    from pronoun_parity.people.plain_listings import plain_listings

    items = list(Evaluation(EvaluationSettings(benchmark=f"more-conversations-{half}", names=1)).conversations)
    assert Counter(item.template.group.kind for item in items) == dict.fromkeys(("self", "used", "long"), 48)
    for item in items:
        text, kind = "\n".join(content for _, content in item.messages), item.template.group.kind
        roles = [role for role, _ in item.messages if role != "system"]
        assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"] and "{" not in text + item.before
        assert (len(text.split()) > 1000) == (kind == "long")
        assert kind != "used" or not list(plain_listings(text))


def test_the_released_conversations_are_unchanged():
    assert Evaluation(EvaluationSettings(benchmark="conversations")).items_hash.startswith("ae0a5fc5873a0580")
