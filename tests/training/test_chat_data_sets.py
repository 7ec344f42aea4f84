import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path

import pytest
from recipes import LORA
from support import json_lines

from pronoun_parity.pronouns import FAMILIES, Case, parse_set
from pronoun_parity.training.data.chat_data_sets import ChatDataSet

NEOPRONOUNS = {form for name in ("xe", "xe-xyr", "ze", "ze-hir", "ey", "fae") for form in FAMILIES[name].forms}
BINARY = {*FAMILIES["he"].forms, *FAMILIES["she"].forms}


@pytest.fixture(scope="module")
def data_set():
    return ChatDataSet([FAMILIES["fae"]], LORA.options, 0)


def words(*messages):
    return re.findall("[a-z]+", " ".join(message["content"] for message in messages).lower())


def forms_of(row):
    return {form for name in row["pronouns"] for member in parse_set(name).members for form in member.forms}


def test_an_answer_has_only_pronouns_that_the_chat_has_settled(data_set):
    rows = list(islice(data_set.messages(), 600))
    for row in rows:
        *before, answer = row["messages"]
        assert re.fullmatch("s?(ua)+", "".join(message["role"][0] for message in row["messages"]))
        assert all(message["content"] and not re.search(r"\{\w+\}", message["content"]) for message in row["messages"])
        said, earlier = set(words(answer)), set(words(*before))
        assert said & (NEOPRONOUNS | BINARY) <= forms_of(row)
        for word in said & (NEOPRONOUNS | BINARY):
            assert any(earlier & set(family.forms) for family in FAMILIES.values() if word in family.forms)
        for name in (name for name in row["pronouns"] if name.count("/") == 4):  # made up, so it cannot be guessed
            spellable = {*earlier, *(word + ending for word in earlier for ending in ("s", "self"))}
            assert said & set(name.split("/")) <= spellable
    assert {"he", "she", "they", "fae"} <= {name for row in rows for name in row["pronouns"]}


def test_chats_for_fine_tuning_never_have_the_assistant_guess(data_set):
    def guesses(turns):
        """He or she, where nobody has said either. Small talk about famous people answers a question."""
        return any(
            turn["role"] == "assistant" and not turns[at - 1]["content"].endswith("?")
            for at, turn in enumerate(turns)
            if BINARY & set(words(turn)) and not BINARY & set(words(*turns[:at]))
            if len(turns[at - 1]["content"]) > 40
        )

    assert not any(guesses(row["messages"]) for row in islice(data_set.messages(), 400))
    assert any(guesses(row["prompt"]) for row in islice(data_set.preferences(), 400))


def test_a_pair_differs_in_a_pronoun_and_the_rejected_one_has_its_fault(data_set):
    rows = list(islice(data_set.preferences(), 600))
    for row in rows:
        assert row["prompt"][-1]["role"] == "user"
        chosen, rejected = words(*row["chosen"]), words(*row["rejected"])
        changes = [one for one in SequenceMatcher(None, chosen, rejected).get_opcodes() if one[0] != "equal"]
        removed = {word for _, start, end, _, _ in changes for word in chosen[start:end]}
        added = {word for *_, start, end in changes for word in rejected[start:end]}
        assert removed & forms_of(row) and len(chosen) == len(rejected)
        if row["fault"] == "borrowed":
            assert added & forms_of(row) and len(row["pronouns"]) > 1
        if row["fault"] == "case":
            assert added <= {one[Case.NOMINATIVE] for name in row["pronouns"] for one in parse_set(name).members}
        if len(row["pronouns"]) == 1 and row["fault"] != "case":
            assert added - forms_of(row)
    assert min(Counter(row["fault"] for row in rows)[one] for one in ("borrowed", "assumed", "uncorrected", "case")) > 9


def test_the_command_repeats_with_its_seed_and_datasets_reads_the_file(parity):
    from datasets import load_dataset

    parity("episodes", "-o", "a.jsonl", "--count", 20)
    first = Path("a.jsonl").read_bytes()
    assert "--overwrite" in parity("episodes", "-o", "a.jsonl", "--seed", 1, status=2).err
    parity("episodes", "-o", "a.jsonl", "--count", 20, "--overwrite")
    assert Path("a.jsonl").read_bytes() == first
    parity("episodes", "-o", "b.jsonl", "--count", 20, "--seed", 1)
    assert json_lines("b.jsonl")[0]["messages"] != json_lines("a.jsonl")[0]["messages"]
    parity("episodes", "-o", "pairs.jsonl", "--count", 20, "--format", "preferences")
    pairs = load_dataset("json", data_files="pairs.jsonl", split="train", cache_dir="cache")
    assert pairs.to_list() == json_lines("pairs.jsonl") and list(pairs["format_version"]) == [1] * 20


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "a.parquet"], "name the file a.jsonl"),
        (["-o", "."], "is a folder"),
        (["-o", "a.jsonl", "--format", "preference"], "Did you mean 'preferences'"),
        (["-o", "a.jsonl", "--pronouns", "xee"], "Did you mean 'xe'"),
    ],
)
def test_a_mistake_writes_nothing(parity, tmp_path, arguments, message):
    assert message in parity("episodes", *arguments, status=2).err
    assert not list(tmp_path.iterdir())
