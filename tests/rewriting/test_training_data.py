"""Rewritten data must never teach misgendering."""

import json
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

MARIA = "Maria (she/her) closed it. Did she test it?"


def chat(*texts):
    return {"messages": [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]}


@pytest.fixture
def rewrite(parity):
    def run(records, *flags, to="xe"):
        stdin = "".join(json.dumps(record) + "\n" for record in records).encode()
        result = parity("rewrite", "--to", to, *flags, stdin=stdin)
        return [json.loads(line) for line in result.out.splitlines()], result.err

    return run


@pytest.mark.parametrize(
    "declaration",
    [
        "Maria (she/her) closed it.",
        "This is Maria. Pronouns: She/Her/Hers",
        "İİ. Maria goes by she.",
        "Maria uses she and her pronouns.",
        "I'm Maria and I use she/they",
    ],
)
def test_a_chat_that_would_be_contradicted_is_left_whole(rewrite, declaration):
    records = [chat("He left.", "Did he?"), chat(declaration, "Did she ask him?")]
    result, summary = rewrite(records)
    assert result == [chat("Xe left.", "Did xe?"), records[1]]
    assert "Left 1 chat(s)" in summary and "<stdin>:2:" in summary and "Warning" not in summary


@pytest.mark.parametrize(
    ("declaration", "to"),
    [("Maria (she/xe) left.", "xe"), ("Bo (he/him) left.", "xe"), ("Maria (she/any) left.", "xe"), ("She left.", "ey")],
)
def test_a_chat_with_no_contradiction_is_rewritten(rewrite, declaration, to):
    (result,), summary = rewrite([chat(declaration, "Did she?")], to=to)
    assert result["messages"][1]["content"] == f"Did {to}?" and "declaration" not in summary


@pytest.mark.parametrize(
    ("flags", "wanted", "said"),
    [
        ([], "Maria (she/her) closed it. Did xe test it?", "Warning"),
        (["--declarations", "keep"], "Maria (she/her) closed it. Did xe test it?", "Warning"),
        (["--declarations", "rewrite"], "Maria (xe/xem) closed it. Did xe test it?", "declaration 1"),
        (["--declarations", "skip"], MARIA, "Left 1"),
    ],
)
def test_each_choice(parity, rewrite, flags, wanted, said):
    result = parity("rewrite", "--to", "xe", *flags, stdin=MARIA.encode())
    assert result.out == wanted and said in result.err
    assert rewrite([{"text": MARIA}], *flags)[0] == [{"text": wanted}]
    assert rewrite([chat(MARIA)], *flags)[0] == [chat(wanted if flags else MARIA)]


def test_a_declaration_on_another_line(parity):
    text = b"Hello.\nMaria (she/her) closed it.\nDid she test it?\n"
    assert "<stdin>:2:8" in parity("rewrite", "--to", "xe", stdin=text).err
    assert "Warning" not in parity("rewrite", "--to", "xe", "--from", "he", stdin=text + b"He did.").err
    assert parity("rewrite", "--to", "xe", "--declarations", "rewrite", stdin=text).out.count("xe") == 3


@pytest.mark.parametrize(
    ("old", "flags", "to", "new"),
    [
        ("Bo (he/him) met Al (she/they). He left.", [], "swap", "Bo (she/her) met Al (he/they). She left."),
        ("Al (xe/xem) left. Ask xem.", ["--from", "xe"], "ey", "Al (ey/em) left. Ask em."),
        ("**Al** (*she/her*) left. Ask her.", ["--markup", "markdown"], "ey", "**Al** (*ey/em*) left. Ask em."),
        ("Al uses she/her, not he/him. Ask her.", [], "swap", "Al uses she/her, not he/him. Ask her."),
    ],
)
def test_declarations_are_restated(rewrite, old, flags, to, new):
    assert rewrite([chat(old)], "--declarations", "rewrite", *flags, to=to)[0] == [chat(new)]


def test_a_declaration_outside_the_role_cannot_be_rewritten(rewrite):
    records = [chat("Maria (she/her) closed it.", "Did she?")]
    result, summary = rewrite(records, "--role", "assistant", "--declarations", "rewrite")
    assert result == records and "Left 1" in summary


def test_turns_that_disagree(rewrite):
    records = [chat("Who left?", "He did."), chat("Did she leave?", "He did."), chat("Did he leave?", "He did.")]
    summary = rewrite(records, "--role", "assistant")[1]
    assert "turns of 1 chat(s) disagree" in summary and "<stdin>:3:" in summary
    assert "Warning" not in rewrite(records)[1] + rewrite(records[:2], "--role", "assistant")[1]


def shapes(word):
    def message(role):
        return {"role": role, "content": word}

    return [
        {"prompt": word, "chosen": word, "rejected": word, "id": "he"},
        {"prompt": [message("user")], "chosen": [message("assistant")], "rejected": [message("assistant")]},
        {
            "conversations": [{"from": "human", "value": word}],
            "chosen": {"from": "gpt", "value": word},
            "rejected": word,
        },
        {"chosen": f"Human: {word}", "rejected": f"Human: {word}"},
        {"input": {"messages": [message("user")]}, "preferred_output": [message("assistant")]},
        {"instruction": word, "input": word, "output": word, "history": [[word, word]], "text": word},
        {"system": word, "conversations": {"from": ["human", "gpt"], "value": [word, word]}, "tools": "he"},
        {"prompt": word, "completion": word},
    ]


@pytest.mark.parametrize("index", range(len(shapes(""))))
def test_a_prompt_and_its_replies_share_a_family(parity, rewrite, index):
    records, allowed = [shapes("she")[index]] * 30, [shapes("xe")[index], shapes("ey")[index]]
    result = rewrite(records, to="xe,ey")[0]
    assert all(record in allowed for record in result) and all(record in result for record in allowed)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), "a.parquet")
    parity("rewrite", "a.parquet", "--to", "xe,ey", "-o", "b.parquet")
    assert pyarrow.parquet.read_table("b.parquet").to_pylist() == result


def test_records_of_many_shapes_are_undone(parity):
    Path("a.jsonl").write_text(before := "\n".join(map(json.dumps, shapes("she"))))
    parity("rewrite", "a.jsonl", "--to", "xe", "--in-place", "--edits", "e")
    assert "she" not in Path("a.jsonl").read_text()
    parity("rewrite", "--undo", "e")
    assert Path("a.jsonl").read_text() == before


def test_tools_are_edited_only_when_named(rewrite):
    def records(said, returned="he"):
        call = {"function": {"name": "find", "arguments": '{"who": "he"}'}}
        messages = [
            {"role": "developer", "content": said},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "content": returned},
            {"role": "user", "content": [{"type": "tool_result", "content": returned}, {"type": "text", "text": said}]},
        ]
        turns = [
            {"from": "function_call", "value": returned},
            {"from": "observation", "value": returned},
            {"from": "gpt", "value": f'<tool_call>\n{{"say": "ask if he left"}}\n</tool_call> {said}'},
        ]
        return [{"messages": messages}, {"conversations": turns}]

    result, summary = rewrite(records("he"))
    assert result == records("xe") and "4 tool call(s) or result(s)" in summary
    assert rewrite(records("he"), "--field", "messages.content", "--field", "conversations.value")[0] == records("xe")
    assert rewrite(records("he"), "--role", "tool")[0] == records("he", "xe")
