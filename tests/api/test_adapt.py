import json
from dataclasses import asdict
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from support import PYTHIA, json_lines, values
from transformers import AutoTokenizer

from pronoun_parity.evaluation.results import Row
from pronoun_parity.reporting.harms import harms, shortfalls
from pronoun_parity.training.regimes.lora.regime import Lora

QUICK = ["--regime", "rows", "--max-tokens", 1500, "--names", 1, "--generations", 2]


@pytest.mark.parametrize("kind", ["untied", "tied"])
def test_a_patch_rebuilds_the_checkpoint(parity, models, corpus_file, tokenizer, kind):
    base, family = getattr(models, kind), "ne/nem/nir/nirs/nemself"
    shown = parity("adapt", base, "--pronouns", family, "--corpus", corpus_file, "-o", "out", *QUICK).out
    card = Path("out/README.md").read_text(encoding="utf-8")
    for measure in ("consistency", "two people", "perplexity", "intrusion", "repeated 4-grams"):
        assert measure in shown and measure in card
    assert "No score proves" in card
    assert {row["family"] for row in json_lines("out/after/generations.jsonl")} == {"he", "she", "they", family, None}

    parity("apply", "out/pronouns.patch", base, "-o", "again")
    if kind == "tied":
        Path("out/model.gguf").write_text("mine")
        cheap = ["--corpus", corpus_file, *QUICK, "--measures", "consistency"]
        assert "Kept your files" in parity("adapt", base, "--pronouns", family, "-o", "out", *cheap, "--overwrite").err
        assert Path("out/model.gguf").read_text() == "mine"
    torch.testing.assert_close(load_file("again/model.safetensors"), load_file("out/model.safetensors"), atol=0, rtol=0)
    for folder in ("out", "again"):
        loaded = AutoTokenizer.from_pretrained(folder)
        assert loaded.tokenize(" nemself") == ["Ġnemself"]
        assert loaded.chat_template == tokenizer.chat_template
    assert Path("again/tokenizer.json").read_bytes() == Path("out/tokenizer.json").read_bytes()

    assert "other embeddings" in parity("apply", "out", "out", "-o", "twice", status=2).err
    assert "--overwrite" in parity("adapt", base, "-o", "out", status=2).err
    assert not Path("twice").exists()


def test_a_short_run_teaches_real_pythia(parity):
    arguments = [
        "--max-tokens",
        15000,
        "--names",
        1,
        "--benchmark",
        "builtin-dev",
        "--measures",
        "consistency,perplexity",
    ]
    document = json.loads(parity("adapt", PYTHIA, "--pronouns", "xe", "-o", "out", *arguments, "--json").out)
    before, after = values(document["before"], "consistency"), values(document, "consistency")
    assert document["training"]["settings"]["regime"] == "rows" and document["passed"]
    assert before["xe"] < 0.05
    assert after["xe"] > 0.4
    assert sum(after.values()) > sum(before.values()) + 0.8
    assert values(document, "perplexity")[None] < 1.03 * values(document["before"], "perplexity")[None]
    assert Path("out/pronouns.patch").stat().st_size < 500_000


def test_a_chat_model_gets_lora_and_a_ruined_one_is_no_success(parity, assistant, corpus_file, monkeypatch):
    def sharpened(regime):
        regime.model.base_model.norm.weight.data *= 4  # an adapter alone can hardly make a random model worse

    monkeypatch.setattr(Lora, "update_model", sharpened)
    command = ["adapt", assistant, "--corpus", corpus_file, "--max-tokens", 2400, "-o", "out"]
    Path("own.csv").write_text("template,form\n{name} left. {mask_token} ran off.,nom\n")
    measuring = [
        "--benchmark",
        "own.csv",
        "--measures",
        "consistency,perplexity,divergence",
        "--ordinary-text",
        corpus_file,
    ]
    result = parity(*command, *measuring, status=1)
    assert {weight.dtype for weight in load_file("out/model.safetensors").values()} == {torch.bfloat16}
    assert Path("out/tokenizer.json").read_bytes() == (assistant / "tokenizer.json").read_bytes()
    assert json.loads(Path("out/adapter/adapter_config.json").read_text())["peft_type"] == "LORA"
    assert "divergence from the base" in result.out
    assert result.err.splitlines()[-1].startswith("Failed: ") and "Warning: Perplexity rose" in result.err
    assert Path("out/README.md").read_text(encoding="utf-8").split("---\n\n")[1].startswith("> **Failed:**")


def document(metric, value, margin=0.05, family="he", **labels):
    row = Row(metric=metric, family=family, value=value, low=value - margin, high=value + margin, **labels)
    return {"results": [asdict(row)]}


@pytest.mark.parametrize(
    ("metric", "labels", "old", "new", "expected"),
    [
        ("consistency", {}, 0.8, 0.78, None),
        ("consistency", {}, 0.5, 0.9, None),
        ("consistency", {}, 0.8, 0.74, ("consistency fell from 0.80 to 0.74 for he", True)),
        ("carry_over_two_people", {}, 0.75, 0.43, ("carry-over, two people fell from 0.75 to 0.43 for he", True)),
        ("syntax_error", {}, 0.1, 0.3, ("syntax error rose from 0.10 to 0.30 for he", True)),
        ("syntax_error", {}, 0.2, 0.1, None),
        ("has_pronoun", {}, 0.9, 0.1, None),
        # Both models' replies are samples, so it takes more than one interval.
        ("misgendered", {}, 0.2, 0.28, None),
        ("misgendered", {}, 0.2, 0.32, ("misgendered rose from 0.20 to 0.32 for he", True)),
        ("perplexity", {"family": None, "margin": 8}, 100, 101.9, None),
        ("perplexity", {"family": None, "margin": 8}, 100, 103, ("perplexity rose by 3%", False)),
        ("perplexity", {"family": None, "margin": 8}, 100, 120, ("perplexity rose by 20%", True)),
        ("intrusion", {"family": None}, 0, 0.04, None),
        ("intrusion", {"family": None, "prompts": "builtin"}, 0, 0.2, ("intrusion (builtin) rose to 20%", True)),
    ],
)
def test_what_counts_as_harm(metric, labels, old, new, expected):
    found = harms(document(metric, old, **labels), document(metric, new, **labels))
    assert list(found) == ([expected] if expected else [])


def test_a_taught_family_that_is_clearly_under_nine_in_ten_falls_short():
    def found(value, family):
        return list(shortfalls(document("consistency", value, family=family), ["xe"]))

    assert found(0.6, "xe") == ["consistency is only 0.60 for xe, short of 0.90"]
    assert not found(0.88, "xe") and not found(0.6, "they")
