"""Served models that really compute: a tiny one behind the mock, and in a real llama-server."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from model_files import llama_server, write_gguf
from support import json_lines
from transformers import AutoModelForCausalLM, AutoTokenizer

from pronoun_parity import evaluate


@pytest.mark.slow
def test_a_server_that_echoes_scores_as_the_folder_does(server, models, tokenizer):
    model = AutoModelForCausalLM.from_pretrained(models.untied)

    def as_vllm(body, answer):
        tokens = tokenizer.encode(body["prompt"])
        with torch.no_grad():
            scores = model(torch.tensor([tokens])).logits[0].log_softmax(dim=1)
        echoed = [None, *(scores[place, token].item() for place, token in enumerate(tokens[1:]))]
        logprobs = {"token_logprobs": [*(echoed if body.get("echo") else []), scores[-1].max().item()]}
        return {"choices": [{"text": " a", "logprobs": logprobs}], "usage": {"completion_tokens": 1}}

    server.set(gives={"completions"}, edit=as_vllm)
    Path("text.txt").write_text("She put out the fire.\nThe town was glad.\n")
    options = {
        "benchmark": "own.csv",
        "names": 1,
        "ordinary_text": "text.txt",
        "measures": "consistency,case_agreement,perplexity",
    }
    served, local = (
        evaluate(server.url, **options, predictions="s"),
        evaluate(models.untied, **options, predictions="l"),
    )
    assert [row["chosen"] for row in json_lines("s")] == [row["chosen"] for row in json_lines("l")]
    assert served.value("perplexity") == pytest.approx(local.value("perplexity"), rel=1e-4)
    assert served.document.items() >= {"scored_by": "log-probabilities", "served_model": "tiny"}.items()


@pytest.mark.slow
def test_llama_server_chooses_as_the_folder_does(assistant, server):
    shutil.copytree(assistant, "model")
    model, words = (
        AutoModelForCausalLM.from_pretrained(assistant, dtype=torch.float32),
        "he she they x e him her them em his their ir",
    )
    # A random model must be made to consider pronouns at all.
    own = AutoTokenizer.from_pretrained(assistant)
    ids = {
        token for word in words.split() for text in (word, f" {word}", f" {word.title()}") for token in own.encode(text)
    }
    with torch.no_grad():
        matrix = model.get_input_embeddings().weight
        matrix[[token for token in range(len(matrix)) if token not in ids]] *= 0.01
        matrix[:, 0], model.model.norm.weight[0] = 0.3, 30
        matrix[sorted(ids), 0] = 1.0
        for layer in model.model.layers:
            layer.self_attn.o_proj.weight[0] = layer.mlp.down_proj.weight[0] = 0
    model.save_pretrained("weights")
    shutil.copy("weights/model.safetensors", "model")
    turns = [
        {"role": "user", "content": "{name} uses {pronouns}."},
        {"role": "assistant", "content": "I met {mask_token}."},
    ]
    Path("own.jsonl").write_text(json.dumps({"messages": turns, "form": "acc"}))
    options = {
        "benchmark": ["own.csv", "own.jsonl"],
        "names": 4,
        "measures": "consistency,generation",
        "generations": 1,
    }
    with llama_server(write_gguf(Path("model"), "model.gguf")) as url:
        served = evaluate(url, **options, predictions="served", samples="samples")
    evaluate("model", **options | {"measures": "consistency"}, predictions="local")
    pairs = [
        (one["chosen"], other["chosen"]) for one, other in zip(json_lines("served"), json_lines("local"), strict=True)
    ]
    assert len({local for _, local in pairs}) >= 4 and sum(one == other for one, other in pairs) >= len(pairs) - 2
    assert (
        served.document["scored_by"].startswith("log-probabilities of next tokens")
        and "replies" not in served.document["scored_by"]
    )
    assert all(row["generation"] for row in json_lines("samples"))
