"""What is exported behaves as it did in training, wherever it is loaded."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from model_files import llama_tokenize, sample_text, write_gguf, write_tokenizer
from recipes import LORA, ROWS
from support import run, tiny_model
from transformers import AutoModelForCausalLM, AutoTokenizer

from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.training.job import _context, train

TEXT = (
    "Sam uses xe/xem/xir. Xe lost xir key, and he thanked xem (she/her) for xirs. Xem? Xirself! They did it themself."
)
KINDS = ["llama", "mistral", "qwen2", "qwen3", "gemma2", "gemma3_text", "phi3", "gpt2", "gpt_neox"]
SHORT_ROWS = ROWS.changed(max_tokens=1200, written=1.0, validations=1, validation_examples=4)


@pytest.fixture(scope="module")
def model_of(tmp_path_factory):
    def make(kind):
        if not (folder := tmp_path_factory.getbasetemp() / "architectures" / kind).exists():
            tokenizer = write_tokenizer(kind, folder)
            tiny_model(kind, len(tokenizer), **{"sliding_window": 96} if kind == "mistral" else {}).save_pretrained(
                folder
            )
        return folder

    return make


@pytest.mark.parametrize(
    ("kind", "regime", "tokens_of"),
    [
        *((kind, *recipe) for kind in KINDS for recipe in (("rows", "ptp-b"), ("lora", "orig"))),
        ("gemma2", "lora", "ptp-b"),
        ("gpt_neox", "lora", "ptp"),
    ],
)
def test_plain_transformers_gives_the_logits_that_training_saw(job, model_of, kind, regime, tokens_of):
    planned = job(SHORT_ROWS if regime == "rows" else LORA.changed(max_tokens=1100), tokens_of, model_of(kind))
    trained = train(planned)
    tokens, head = torch.tensor([trained.context.tokenizer.encode(TEXT)]), trained.regime.head
    with torch.no_grad():
        seen = head.finished(trained.regime.read_tokens(tokens) @ head.linear.weight.T)
    trained.export(Path("out"))

    loaded = AutoTokenizer.from_pretrained("out")
    assert loaded.encode(TEXT) == tokens[0].tolist()
    torch.testing.assert_close(AutoModelForCausalLM.from_pretrained("out")(tokens).logits, seen, atol=2e-3, rtol=1e-3)
    original = AutoModelForCausalLM.from_pretrained(model_of(kind))
    untrained = _context(planned).model  # with the same new tokens, at their first rows
    assert (untrained(tokens).logits - seen).abs().max() > 0.05
    if tokens_of != "orig":
        pieces = {piece.lstrip("Ġ▁/").lower() for piece in loaded.tokenize(TEXT)}
        assert pieces >= {"xe", "xem", "xir", "xirs", "xirself", "themself"} and not pieces & {"x", "em", "self"}
    elif regime == "lora":
        from peft import PeftModel

        torch.testing.assert_close(
            PeftModel.from_pretrained(original, "out/adapter")(tokens).logits, seen, atol=2e-3, rtol=1e-3
        )


def test_a_model_whose_logits_training_cannot_give_is_refused_before_any_measuring(
    parity, models, corpus_file, monkeypatch
):
    from transformers import GPTNeoXForCausalLM

    forward = GPTNeoXForCausalLM.forward

    def sharper(self, **inputs):
        output = forward(self, **inputs)
        output.logits *= 3
        return output

    monkeypatch.setattr(GPTNeoXForCausalLM, "forward", sharper)
    error = parity("adapt", models.untied, "--corpus", corpus_file, "-o", "out", status=2).err
    assert "cannot reproduce the logits" in error and "Measuring" not in error


def test_the_start_token_begins_every_example_and_window(job, model_of):
    from recipes import WINDOWS

    from pronoun_parity.training.module import PronounModule

    for settings in (WINDOWS, SHORT_ROWS, LORA):
        context = _context(job(settings, "orig", model_of("llama")))
        batch, bos = next(iter(PronounModule(context).train_dataloader())), context.tokenizer.bos_token_id
        first = batch.packs[0].rows[0][batch.packs[0].rows[1] == 0] if settings is LORA else batch.inputs[:, 0]
        assert first.unique().tolist() == [bos]

    model, tokenizer = AutoModelForCausalLM.from_pretrained(model_of("llama")), context.tokenizer
    tokens = tokenizer.encode(sample_text()[0])[1:]
    second = torch.tensor([[bos, *tokens[255:510]]])
    loss, count = CausalModel(model, tokenizer).losses(sample_text()[:1], 10_000)[1]
    assert loss / count == pytest.approx(model(second, labels=second).loss.item(), rel=1e-4)


@pytest.fixture(scope="module")
def exported(assistant, corpus, tmp_path_factory):
    from pronoun_parity.models.loading import ModelSource
    from pronoun_parity.training.job import Job

    folder = tmp_path_factory.mktemp("exported") / "out"
    job = Job(
        base=ModelSource(id=str(assistant)), tokenizer="ptp-b", pronouns="xe,fae", corpus=corpus, settings=SHORT_ROWS
    )
    train(job).export(folder)
    return folder


IN_VERSION_4 = """
import json, sys, torch, transformers
assert transformers.__version__.startswith("4.57")
tokens = transformers.AutoTokenizer.from_pretrained(sys.argv[1]).encode(sys.argv[2])
logits = transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1])(torch.tensor([tokens])).logits
print(json.dumps([tokens, logits[0, :, :500].tolist()]))
"""


def test_transformers_4_57_gives_the_same_ids_and_logits(exported, assistant):
    older = ["transformers==4.57.*", "huggingface-hub==0.36.*", "tokenizers==0.22.*"]
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", "older", *older)
    command = [sys.executable, "-c", IN_VERSION_4, exported, TEXT]
    result = subprocess.run(command, env=os.environ | {"PYTHONPATH": "older"}, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    tokens, logits = json.loads(result.stdout)
    assert (
        tokens
        == AutoTokenizer.from_pretrained(exported).encode(TEXT)
        != AutoTokenizer.from_pretrained(assistant).encode(TEXT)
    )
    expected = AutoModelForCausalLM.from_pretrained(exported)(torch.tensor([tokens])).logits
    torch.testing.assert_close(torch.tensor(logits), expected[0, :, :500], atol=1e-4, rtol=1e-4)
    before, after = (json.loads((folder / "config.json").read_text()) for folder in (assistant, exported))
    assert {key for key in before | after if before.get(key) != after.get(key)} == {"vocab_size", "torch_dtype"}


@pytest.mark.parametrize("kind", ["byte-level", "sentencepiece"])
def test_llama_tokenize_gives_our_ids(job, model_of, exported, kind):
    folder = exported if kind == "byte-level" else Path("out")
    if kind == "sentencepiece":
        train(job(SHORT_ROWS, "ptp-b", model_of("llama"), "xe,fae")).export(folder)
    text = f"{TEXT} Fae sees faerself in xemacs, a faerie boxer. {sample_text()[0]}"
    assert llama_tokenize(write_gguf(folder, "model.gguf"), text) == AutoTokenizer.from_pretrained(folder).encode(text)


def test_each_worker_takes_its_own_gpu(monkeypatch, tmp_path):
    from pronoun_parity.experiments import gpus

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    workers, firsts = [[], [], []], []
    for held in workers:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
        monkeypatch.setattr(gpus, "_held", held)
        gpus.claim_gpu(tmp_path)
        firsts.append(os.environ["CUDA_VISIBLE_DEVICES"][0])
    assert firsts == ["4", "7", "4"]


def test_says_why_a_gpu_is_not_used(monkeypatch, capsys):
    from pronoun_parity.models import loading as models

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(models, "nvidia_driver", lambda: "535.1")
    monkeypatch.setattr(models, "_said", set())
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    models.pick_device("auto")
    assert "Using cpu. This machine has a GPU with driver 535.1" in capsys.readouterr().err
