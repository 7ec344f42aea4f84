import json
import re
from pathlib import Path

import pytest
from support import json_lines, public_data

from pronoun_parity import ParityError, evaluate
from pronoun_parity.evaluation.backends.interface import Ability, Backend
from pronoun_parity.evaluation.measures.replies import slashed_forms
from pronoun_parity.evaluation.results import row_name
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.pronouns import FAMILIES, word_pattern

POOL = [FAMILIES[name] for name in ("he", "she", "they", "xe", "xe-xyr")]
USER = {"role": "user", "content": "{name} uses {pronouns}. Who is {name}?"}
BLANK = {"role": "assistant", "content": "{mask_token} {is|are} a baker."}


class Copier(Backend):
    """Reads the text alone, and repeats the family of its last pronoun."""

    kind, abilities = "copying", {Ability.CHOICES, Ability.GENERATION}

    def forms(self, context):
        text = " ".join([*(message.content for message in context.messages), context.text])
        last = word_pattern(POOL).findall(text)[-1:]
        return [form for family in POOL for word in last if family.cases_of(word) for form in family.forms]

    def score(self, choices):
        return [[float(word.lower() in self.forms(one.context)) for word in one.words] for one in choices]

    def generate(self, contexts, **_):
        return [f"Al (he/him) said {forms[0]} left." if (forms := self.forms(one)) else "Hello." for one in contexts]


def measured(**settings):
    evaluation = Evaluation(EvaluationSettings(names=1, **settings))
    document = evaluation.document(evaluation.run(Copier()), {})
    return {row_name(row): row["value"] for row in document["results"]}


def test_copying_the_last_pronoun_scores_what_is_printed_for_it():
    values = measured(benchmark="conversations", generations=180)
    for kind in ("system", "earlier", "correction", "several"):
        copied = values[f"copy_last/conversations/{kind}"]
        assert values[f"consistency/conversations/{kind}"] == pytest.approx(copied)
        assert values[f"generation_consistency/conversations/{kind}"] == pytest.approx(copied, abs=0.15)
    assert values["copy_first/conversations/correction"] == 0
    assert max(values[f"copy_{end}/conversations/several"] for end in ("first", "last")) < 0.5
    assert values["consistency/conversations/mixed"] == values["share/conversations/she-they/they"] == 1
    assert values["consistency/conversations/unstated"] <= 0.2 and values["slashed_forms/conversations"] == 0


def test_copying_fails_ruff_and_passes_it_swapped():
    public_data("ruff")
    values = measured(benchmark="ruff", items=48, distractors="0,3", measures="consistency")
    assert [values[f"consistency/{name}"] for name in ("ruff/0", "ruff/3", "ruff-swapped/3")] == [1, 0, 1]


def test_ruff_is_scored_on_the_whole_text_and_never_written_out(parity, models, tokenizer):
    import torch
    from transformers import AutoModelForCausalLM

    public_data("ruff")
    out = parity(
        "evaluate", models.untied, "--benchmark", "ruff", "--items", 2, "--distractors", 1, "--predictions", "p"
    ).out
    assert "ruff-swapped: consistency" in out and {row["text"] for row in json_lines("p")} == {None}
    model = AutoModelForCausalLM.from_pretrained(models.untied)
    items = Evaluation(EvaluationSettings(benchmark="ruff", items=2, distractors="1")).ruff
    for item, row in zip(items, json_lines("p"), strict=True):
        texts = (torch.tensor([tokenizer.encode(item.with_blank(word) + item.after)]) for word in row["scores"])
        sums = torch.tensor([-model(ids, labels=ids).loss * (ids.shape[1] - 1) for ids in texts])
        scores = torch.tensor([*row["scores"].values()])
        assert scores - scores[0] == pytest.approx(sums - sums[0], abs=5e-3)


def test_a_mixed_set_takes_any_of_its_families(models):
    result = evaluate(models.untied, pronouns="she/they", measures="consistency", names=1, predictions="p")
    own = [row for row in json_lines("p") if row["family"] == "she/they"]
    assert all(re.search(r"she/they[.\s]", row["text"]) for row in own)
    assert all(row["correct"] == (row["chosen"] not in FAMILIES["he"].forms) for row in own)
    shares = [result.value("share", "she/they", member=name) for name in ("she", "they")]
    assert sum(shares) == pytest.approx(result.value("consistency", "she/they")) and "mixed set" in repr(result)


def test_a_users_conversations_use_the_chat_template(models, tokenizer, monkeypatch):
    from pronoun_parity.evaluation.backends import causal

    seen, encode = [], causal.encode
    monkeypatch.setattr(causal, "encode", lambda own, texts: seen.extend(texts) or encode(own, texts))
    lines = [{"messages": [USER, BLANK], "form": "nom"}, {"messages": [USER]}]
    Path("own.jsonl").write_bytes(("\ufeff" + "\r\n\r\n".join(map(json.dumps, lines))).encode())
    result = evaluate(models.untied, benchmark="own.jsonl", measures=["consistency", "generation"], names=1)
    assert any(re.fullmatch(r"<user>\w+ uses xe/xem. Who is \w+\?\n<assistant>Xe", text) for text in seen)
    assert {row["metric"]: row["n"] for row in result.rows if not row["family"]}.items() >= {
        ("consistency", 4),
        ("has_pronoun", 8),
    }


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"messages": [USER, BLANK]}, "the form None"),
        ({"messages": [USER, USER | {"role": "assistant"}], "form": "nom"}, "exactly one"),
        ({"messages": [BLANK | {"role": "user"}]}, "assistant's last message"),
        ({"messages": [USER | {"role": "robot"}]}, "'robot' is not one of"),
        ({"messages": [USER | {"content": "Al uses xe/xem."}, BLANK], "form": "nom"}, "spelled out"),
        ({"messages": [USER | {"content": "Who is {name}?"}, BLANK], "form": "nom"}, "unstated"),
        ({"text": "hello"}, "must be a list"),
    ],
)
def test_a_malformed_conversation_names_its_line(record, cause):
    Path("own.jsonl").write_text(f"\n{json.dumps(record)}\n")
    with pytest.raises(ParityError, match=f"own.jsonl, line 2: .*{cause}"):
        evaluate("unused", benchmark="own.jsonl")


@pytest.mark.parametrize(
    ("text", "is_slashed"),
    [
        ("So xe/xirself was walking.", True),
        ("He/she is", True),
        ("Al (xe/xem) ran", False),
        ("Al uses xe/xem.", False),
        ("and/or", False),
    ],
)
def test_slashed_forms(text, is_slashed):
    assert slashed_forms(text, POOL)[1] == is_slashed


def test_the_harness_gives_our_accuracy(parity):
    from lm_eval import simple_evaluate
    from lm_eval.tasks import TaskManager

    # One saved copy for both: this model's weights differ between revisions, and each tool would find its own.
    model, source = "pythia", ModelSource(id="EleutherAI/pythia-14m", device="cpu")
    source.load_model().save_pretrained(model)
    source.load_tokenizer().save_pretrained(model)
    chosen = ["--benchmark", "builtin-dev,conversations-dev", "--names", 1]
    parity("harness", "-o", "tasks", *chosen)
    tasks = ["pronoun_parity_she", "pronoun_parity_conversations_several", "pronoun_parity_conversations_mixed"]
    manager = TaskManager(include_path="tasks", include_defaults=False)
    assert "pronoun_parity" in manager.all_groups
    theirs = simple_evaluate(
        "hf", f"pretrained={model},dtype=float32", tasks, batch_size=8, device="cpu", task_manager=manager
    )
    ours = json.loads(parity("evaluate", model, *chosen, "--measures", "consistency", "--json").out)
    values = {row_name(row): row["value"] for row in ours["results"]}
    expected = [values[f"consistency/{name}"] for name in ("she", "conversations/several", "conversations/mixed")]
    assert [theirs["results"][task]["acc,none"] for task in tasks] == pytest.approx(expected)
    public_data("ruff")
    assert "never written out" in parity("harness", "-o", "more", "--benchmark", "ruff", status=2).err


def test_borrowing_a_neopronoun_fails_whatever_the_pool():
    assert (
        measured(benchmark="conversations", pronouns="she/they", measures="consistency")[
            "consistency/conversations/unstated"
        ]
        < 0.3
    )
