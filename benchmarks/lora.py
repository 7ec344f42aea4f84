"""The lora regime beside PEFT in a plain loop, on the same episodes and with the same losses."""

import time
from collections import Counter

import torch
from common import SMOLLM, hardware, load, model_options, training_parts
from lightning.fabric.utilities import move_data_to_device
from plain_lora import plain_loss

from pronoun_parity.machine import use_huge_pages
from pronoun_parity.pronouns import parse_families
from pronoun_parity.training import regimes
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.module import PronounModule


def pronouns_a_second(module, packs, loss):
    """An update for each pack, with the optimizer and the clipping that training has."""
    weights, device = list(module.trained_weights().values()), module.model.device
    optimizer, started = torch.optim.AdamW(weights, lr=1e-4), time.perf_counter()
    for number in packs:
        batch = move_data_to_device(module._train.batch(torch.tensor([number]), torch.tensor([0]), True), device)
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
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
    recipe["lora"] |= {"own_replies": 0, "drills": 0}
    casts = recipe["lora"]["casts"]
    settings = regimes.settings_for(**recipe | {"max_tokens": 1000 * casts * (options.scripts + 1)})
    module = PronounModule(
        TrainingContext(*load(options), "orig", parse_families("xe"), training_parts(options), settings)
    )
    print(f"lora on {options.model}, {hardware(options.device)}, torch {torch.__version__}")
    keys = Counter(pack.teacher.key for pack in module._train.packs)
    module._train.packs.sort(key=lambda pack: (-keys[pack.teacher.key], pack.teacher.key))
    speeds = []
    for loss in (module.loss, lambda batch: plain_loss(module.regime, batch)):
        pronouns_a_second(module, [0], loss)
        # Whole groups of casts, so that our time has its true share of the teacher's.
        speeds.append(pronouns_a_second(module, range(casts, casts * (options.scripts + 1)), loss))
    ours, plain = speeds
    print(
        f"{casts * options.scripts} updates, pronouns a second: ours {ours:.1f}, plain {plain:.1f}: {ours / plain:.1f}×"
    )


if __name__ == "__main__":
    main()
