import json
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from support import PYTHIA, json_lines, values
from transformers import AutoTokenizer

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
