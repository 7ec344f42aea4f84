"""The lora regime beside PEFT in a plain loop, on the same episodes and with the same losses.

The plain loop is timed twice: at our precision, and in float32, which is the usual way on a CPU.
"""

import time
from collections import Counter
from functools import partial

import torch
from common import SMOLLM, hardware, load, model_options, training_parts
from lightning.fabric.utilities import move_data_to_device
from plain_lora import as_plain_peft, plain_loss

from pronoun_parity.machine import use_huge_pages
from pronoun_parity.models.bfloat16 import has_bfloat16
from pronoun_parity.pronouns import parse_families
from pronoun_parity.training import regimes
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.module import PronounModule


def pronouns_a_second(module, packs, loss, is_mixed):
    """An update for each pack, with the optimizer and the clipping that training has."""
    weights, device = list(module.trained_weights().values()), module.model.device
    optimizer, started = torch.optim.AdamW(weights, lr=1e-4), time.perf_counter()
    for number in packs:
        batch = move_data_to_device(module._train.batch(torch.tensor([number]), torch.tensor([0]), True), device)
        with torch.autocast(device.type, torch.bfloat16, enabled=is_mixed):
            value = loss(batch)
        value.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        value.item()
    return sum(len(module._train.packs[number].choices) for number in packs) / (time.perf_counter() - started)


def main():
    parser = model_options(__doc__, SMOLLM)
    parser.add_argument("--scripts", type=int, default=3, help="packs of scripts, each read with every cast")
    options = parser.parse_args()
    use_huge_pages()
    torch.set_flush_denormal(True)
    recipe = regimes.recipe("lora")
    recipe["lora"] |= {"own_replies": 0, "drills": 0, "long": 0}
    casts = recipe["lora"]["casts"]
    settings = regimes.settings_for(**recipe | {"max_tokens": 1000 * casts * (options.scripts + 1)})
    model, tokenizer = load(options)
    is_mixed = has_bfloat16(model.device)
    model.to(torch.bfloat16 if is_mixed else torch.float32)
    module = PronounModule(
        TrainingContext(model, tokenizer, "orig", parse_families("xe"), training_parts(options), settings)
    )
    print(f"lora on {options.model}, {hardware(options.device)}, torch {torch.__version__}")
    keys = Counter(pack.teacher.key for pack in module._train.packs)
    module._train.packs.sort(key=lambda pack: (-keys[pack.teacher.key], pack.teacher.key))
    # Whole groups of casts, so that our time has its true share of the teacher's.
    packs, plain = range(casts, casts * (options.scripts + 1)), partial(plain_loss, module.regime)
    pronouns_a_second(module, [0], module.loss, is_mixed)
    ours = pronouns_a_second(module, packs, module.loss, is_mixed)
    print(f"{len(packs)} updates, pronouns a second: ours {ours:.1f}", flush=True)
    as_plain_peft(module.regime)
    for in_bfloat16 in (True, False) if is_mixed else (False,):
        if not in_bfloat16:
            model.float()
        pronouns_a_second(module, [0], plain, in_bfloat16)
        speed = pronouns_a_second(module, packs, plain, in_bfloat16)
        print(f"plain, in {'bfloat16' if in_bfloat16 else 'float32'}: {speed:.1f}, so {ours / speed:.1f}×", flush=True)


if __name__ == "__main__":
    main()
