"""A mock for each kind of server and each fault, and a real llama-server."""

import json
import re
import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import torch
from model_files import llama_server, write_gguf
from support import json_lines
from transformers import AutoModelForCausalLM, AutoTokenizer

from pronoun_parity import evaluate

KEY = "sk-very-secret"
OWN = "template,form\n{name} left. {mask_token} ran off.,nom\nI took {mask_token} bag to {name}.,pos_dep\n"
QUICK = ["--benchmark", "own.csv", "--names", 2, "--measures", "consistency"]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        for header in {"Content-Type": "application/json", "Content-Length": len(data), "retry-after-ms": 1}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        self.reply(200, {"data": [{"id": name} for name in self.server.names]})

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(body)
        server.keys.add(self.headers["Authorization"])
        if status := server.fault(len(server.requests)):
            self.reply(status, {"error": {"message": f"no, {self.headers['Authorization']}"}})
        elif ("prompt" in body) != bool(server.model):
            self.reply(404, {})
        else:
            self.reply(200, self.completion(body) if server.model else self.chat(body))

    def completion(self, body):
        """As vLLM answers."""
        tokens = self.server.tokenizer.encode(body["prompt"])
        with torch.no_grad():
            scores = self.server.model(torch.tensor([tokens])).logits[0].log_softmax(dim=1)
        echoed = [None, *(scores[place, token].item() for place, token in enumerate(tokens[1:]))]
        logprobs = {"token_logprobs": [*(echoed if body.get("echo") else []), scores[-1].max().item()]}
        return {"choices": [{"text": " a", "logprobs": logprobs}], "usage": {"completion_tokens": 1}}

    def chat(self, body):
        """No log-probabilities, and it knows only she and xe."""
        asked = re.search(r"of these: (.*?)\.\n", body["messages"][-1]["content"])
        forms = "xe|xir" if "xe/xem" in json.dumps(body) else "she|her"
        word = re.search(rf"\b({forms})\b", asked[1] if asked else "she xe", re.IGNORECASE)[0]
        return {"choices": [{"message": {"content": f"<think>he</think>It is “{word}”."}}]}


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("PARITY_CACHE", str(tmp_path / "cache"))
    Path("own.csv").write_text(OWN)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        vars(mock).update(names=["tiny"], requests=[], keys=set(), model=None, fault=lambda _: None)
        mock.url, mock.handle_error = f"http://127.0.0.1:{mock.server_port}/v1", lambda *_: None
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()


def test_a_server_that_echoes_scores_as_the_folder_does(server, models, tokenizer):
    server.model, server.tokenizer = AutoModelForCausalLM.from_pretrained(models.untied), tokenizer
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


def test_without_log_probabilities_replies_are_scored_through_retries(parity, server):
    server.fault = lambda number: {10: 429, 11: 503, 14: 500}.get(number)
    result = parity("evaluate", server.url, *QUICK[:-1], "consistency,syntax_error,perplexity", "--json")
    document = json.loads(result.out)
    values = {
        row["family"]: row["value"] for row in document["results"] if row["metric"] == "consistency" and not row["case"]
    }
    assert values == {"he": 0, "she": 1, "they": 0, "xe": 1} and document["scored_by"] == "replies"
    assert "Sending about 16 requests" in result.err and "cannot measure perplexity" in result.err
    assert "Not measured: syntax_error" in result.err
    assert server.keys == {f"Bearer {KEY}"} and KEY not in result.out + result.err


def test_a_stopped_run_resumes_and_a_finished_one_leaves_nothing(parity, server):
    command = ["evaluate", server.url, *QUICK, "--concurrency", 1]
    expected = parity(*command).out
    whole = len(server.requests)
    assert not list(Path("cache").rglob("*.jsonl"))
    server.requests.clear()
    server.fault = lambda number: number > whole - 6 and 503
    error = parity(*command, status=2).err
    (kept,) = Path("cache").rglob("*.jsonl")
    assert "503" in error and KEY not in error + kept.read_text()
    kept.write_text(kept.read_text() + '\n{"key": "cut sh')
    server.requests.clear()
    server.fault = lambda _: None
    assert parity(*command).out == expected and len(server.requests) == whole - 10


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"names": ["a", "b"]}, "Choose one with --served-model: a, b"),
        ({"fault": lambda _: 401}, "Check OPENAI_API_KEY"),
        ({"fault": lambda _: 404}, "neither completions nor chats"),
        ({"fault": lambda _: time.sleep(0.3)}, "Raise --timeout"),
    ],
)
def test_faults(parity, server, changes, message):
    vars(server).update(changes)
    error = parity("evaluate", server.url, *QUICK, "--timeout", 0.2 if "timeout" in message else 60, status=2).err
    assert message in error and KEY not in error


def test_llama_server_chooses_as_the_folder_does(assistant, monkeypatch, tmp_path):
    monkeypatch.setenv("PARITY_CACHE", str(tmp_path / "cache"))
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
    Path("own.csv").write_text(OWN)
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
