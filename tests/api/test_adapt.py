import json
from dataclasses import asdict
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from support import PYTHIA, json_lines, values
from transformers import AutoTokenizer

from pronoun_parity.evaluation.results import Row
from pronoun_parity.reporting.results import harms

QUICK = ["--max-tokens", 1500, "--names", 1, "--generations", 2]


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
    assert before["xe"] < 0.05
    assert after["xe"] > 0.4
    assert sum(after.values()) > sum(before.values()) + 0.8
    assert values(document, "perplexity")[None] < 1.03 * values(document["before"], "perplexity")[None]
    assert Path("out/pronouns.patch").stat().st_size < 500_000


def test_lora_writes_the_base_dtype_an_adapter_and_its_warnings_first_and_last(parity, assistant, corpus_file):
    command = ["adapt", assistant, "--regime", "lora", "--corpus", corpus_file, "--max-tokens", 2400, "-o", "out"]
    Path("own.csv").write_text("template,form\n{name} left. {mask_token} ran off.,nom\n")
    measuring = [
        "--benchmark",
        "own.csv",
        "--measures",
        "consistency,perplexity,divergence",
        "--ordinary-text",
        corpus_file,
    ]
    result = parity(*command, *measuring, "--learning-rate", 5)
    assert {weight.dtype for weight in load_file("out/model.safetensors").values()} == {torch.bfloat16}
    assert Path("out/tokenizer.json").read_bytes() == (assistant / "tokenizer.json").read_bytes()
    assert json.loads(Path("out/adapter/adapter_config.json").read_text())["peft_type"] == "LORA"
    assert "divergence from the base" in result.out
    assert result.err.splitlines()[-1].startswith("Warning: ")
    assert Path("out/README.md").read_text(encoding="utf-8").split("---\n\n")[1].startswith("> **Warning:**")


def test_what_counts_as_harm():
    def document(he=0.8, perplexity=100.0, intrusion=0.0):
        rows = [
            Row(metric="consistency", family="he", value=he, low=he - 0.05, high=he + 0.05),
            Row(metric="perplexity", value=perplexity),
            Row(metric="intrusion", prompts="builtin", value=intrusion),
        ]
        return {"results": list(map(asdict, rows))}

    assert not harms(document(), document(0.78, 101.9, 0.04))
    assert harms(document(), document(0.7, 103, 0.2)) == [
        "consistency fell from 0.80 to 0.70 for he",
        "perplexity rose by 3%",
        "intrusion (builtin) rose to 20%",
    ]
