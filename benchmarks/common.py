"""What the speed benchmarks share."""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PYTHIA = "EleutherAI/pythia-70m-deduped"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


def timed(work, *arguments):
    """The seconds, and the result."""
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def hardware(device="cpu"):
    from pronoun_parity.machine import cores

    if device != "cpu":
        import torch

        return torch.cuda.get_device_name(device)
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{name[1] if name else platform.processor()}, {cores()} cores"


def peak_gigabytes():
    """Of this process. Unlike getrusage, Linux's own figure does not start from the parent's."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9


def in_new_process(work, *arguments):
    """So that peak memory is that of `work` alone."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def model_options(description, model=PYTHIA):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--model", default=model)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--random", action="store_true", help="a random model of that one's shape, with no download")
    return parser


def sentences():
    """Text that needs no download and no other library."""
    from pronoun_parity.evaluation.benchmarks import builtin
    from pronoun_parity.evaluation.benchmarks.templates import Items
    from pronoun_parity.pronouns import FAMILIAR

    return [item.with_blank(item.answer) + item.after for item in Items(builtin.declared("dev"), FAMILIAR, 10, 0)]


def load(options, dtype="float32"):
    import torch
    import transformers

    from pronoun_parity.models.loading import ModelSource

    if not options.random:
        source = ModelSource(id=options.model, device=options.device, dtype=dtype)
        return source.load_model(), source.load_tokenizer()
    from tokenizers import ByteLevelBPETokenizer

    from pronoun_parity.training.data.episodes.material import phrases
    from pronoun_parity.training.data.wordings import wordings

    bpe = ByteLevelBPETokenizer()
    bpe.train_from_iterator(
        [*sentences(), *map(str, (wordings(), phrases()))] * 2, special_tokens=["<eos>"], show_progress=False
    )
    sizes = {"hidden_size": 512, "intermediate_size": 2048, "num_hidden_layers": 6, "num_attention_heads": 8}
    torch.manual_seed(0)
    config = transformers.GPTNeoXConfig(vocab_size=50304, **sizes)
    if options.model == SMOLLM:
        sizes = {"hidden_size": 576, "intermediate_size": 1536, "num_hidden_layers": 30, "num_attention_heads": 9}
        config = transformers.LlamaConfig(vocab_size=49152, num_key_value_heads=3, tie_word_embeddings=True, **sizes)
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=dtype)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=bpe._tokenizer, eos_token="<eos>")
    return model.to(options.device).eval(), tokenizer


def training_parts(options):
    """The embedded news. With `--random`, our own sentences, without the pronouns that would need spaCy."""
    from pronoun_parity.datasets import embedded

    if options.random:
        texts = [re.sub(r"(?i)\b(s?he|him|his|hers?|(him|her)self)\b", "one", text) for text in sentences()]
        embedded.news = lambda: texts  # training tops a small corpus up with it
    documents = [(text, None) for text in embedded.news()]
    return {"train": documents, "validation": documents[:20]}


def in_release(commit, script, *arguments):
    """Run a script that prints JSON with a release's package and then with today's, and return both results."""
    root = Path(__file__).parents[1]

    def run(folder):
        environment = os.environ | {"PYTHONPATH": f"{folder}/src"}
        return json.loads(subprocess.check_output([sys.executable, script, *arguments], env=environment))

    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=root)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        return run(folder), run(root)
