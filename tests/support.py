"""Helpers that tests import."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PYTHIA = "EleutherAI/pythia-70m-deduped"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
PARITY = [sys.executable, "-m", "pronoun_parity"]


def public_data(name):
    folder = Path(os.environ.get("PARITY_DATA", "missing")) / name
    if not folder.exists():
        pytest.skip(f"needs the public data set {name} under PARITY_DATA")
    return folder


def run(*command, **options):
    """With this environment's programs on the path. Returns the standard output."""
    path = f"{Path(options.pop('python', sys.executable)).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@contextmanager
def started(*command, **options):
    """A process that is killed at the end of the block, with all that it started."""
    process = subprocess.Popen(list(map(str, command)), start_new_session=True, text=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_for(condition, process, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.02)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def answer(url):
    """Or None while the server is starting."""
    with suppress(OSError):
        return urllib.request.urlopen(url, timeout=30).read().decode()


def json_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def values(document, metric):
    rows = document["results"]
    return {row["family"]: row["value"] for row in rows if row["metric"] == metric and row["case"] is None}


def biographies(count=60):
    jobs = ["baker", "pilot", "judge", "farmer", "singer"]
    people = [("She", "her", "her"), ("He", "him", "his")]
    return [
        f"{nom} was {jobs[n % 5]} number {n}. {nom} likes {own} work, and the town thanks {acc} for it."
        for n in range(count)
        for nom, acc, own in [people[n % 2]]
    ]


def tiny_model(kind, vocabulary, **changes):
    """A random model of a real architecture, with weights large enough for context to matter."""
    import torch
    import transformers

    common = {"vocab_size": vocabulary, "initializer_range": 0.3, "bos_token_id": 0, "eos_token_id": 0}
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    llama = sizes | {"intermediate_size": 64, "num_key_value_heads": 2}
    settings = {
        "gpt_neox": sizes | {"intermediate_size": 64},
        "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 2},
        "llama": llama | {"tie_word_embeddings": True},
        "mistral": llama | {"sliding_window": 4},
        "granite": llama | {"logits_scaling": 4.0},
        "qwen2": llama,
        "qwen3": llama | {"head_dim": 16},
        "phi3": llama | {"pad_token_id": 0},
        "gemma2": llama | {"head_dim": 16, "final_logit_softcapping": 3.0, "sliding_window": 96},
        "gemma3_text": llama | {"head_dim": 16, "sliding_window": 96},
        "bloom": {"hidden_size": 32, "n_layer": 2, "n_head": 2},
        "falcon": sizes | {"alibi": True},
    }[kind]
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **common | settings | changes)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def module_for(model, tokenizer, kind, parts, settings):
    from pronoun_parity.pronouns import parse_families
    from pronoun_parity.training.context import TrainingContext
    from pronoun_parity.training.module import PronounModule

    return PronounModule(TrainingContext(model, tokenizer, kind, parse_families("xe"), parts, settings))
