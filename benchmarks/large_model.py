"""GPU memory of training a random model of Llama 3 8B's shape, with the card held to 24 GB."""

import argparse
import gc

import torch
import transformers
from common import SMOLLM, hardware, load, training_parts

from pronoun_parity.pronouns import parse_families
from pronoun_parity.training import regimes
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.fit import fit
from pronoun_parity.training.module import PronounModule

SHAPE = {"hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32, "num_attention_heads": 32}
CARD = 23 * 2**30  # a 24 GiB card, less what the driver and CUDA take


def measure(regime, tokenizer_kind, **changes):
    options = argparse.Namespace(random=True, model=SMOLLM, device="cpu")
    config = transformers.LlamaConfig(vocab_size=128256, num_key_value_heads=8, **SHAPE)
    torch.cuda.reset_peak_memory_stats()
    with torch.device("cuda"):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    settings = regimes.settings_for(**regimes.recipe(regime) | {"max_tokens": 20_000, "accelerator": "cuda"} | changes)
    context = TrainingContext(
        model, load(options)[1], tokenizer_kind, parse_families("xe"), training_parts(options), settings
    )
    module = PronounModule(context, "bfloat16")
    setting_up = torch.cuda.max_memory_allocated()
    summary = fit(module)
    peak = max(setting_up, summary.peak_gpu_memory_gb * 1e9)
    print(f"{regime} {changes}: {peak / 1e9:.1f} GB, {peak / summary.model_parameters:.2f} bytes a parameter")


if __name__ == "__main__":
    torch.cuda.set_per_process_memory_fraction(CARD / torch.cuda.get_device_properties(0).total_memory)
    print(f"On {hardware('cuda')}, torch {torch.__version__}")
    for arguments in (("rows", "ptp-b"), ("lora", "orig")):
        measure(*arguments)
        gc.collect()
