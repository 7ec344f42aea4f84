"""How far `bf16-mixed` moves the gradient of one batch from float32's on a CPU, beside PyTorch's own autocast."""

from contextlib import nullcontext

import torch
from common import model_options
from training import build

from pronoun_parity.models.bfloat16 import float32_attention


def main():
    parser = model_options(__doc__)
    parser.set_defaults(updates=1)
    module = build(parser.parse_args(), "full", batch=8)
    batch, weights = next(iter(module.train_dataloader())), list(module.trained_weights().values())

    def gradient(is_mixed):
        with torch.autocast("cpu", torch.bfloat16, enabled=is_mixed):
            loss = module.loss(batch)
        return loss.item(), torch.cat([part.flatten() for part in torch.autograd.grad(loss, weights)])

    exact_loss, exact = gradient(is_mixed=False)
    for name, attention in (("ours", float32_attention(module.model)), ("attention rounded too", nullcontext())):
        with attention:
            loss, found = gradient(is_mixed=True)
        error = (found - exact).norm() / exact.norm()
        print(f"{name}: loss {loss:.3f} against {exact_loss:.3f}, and the gradient's relative error is {error:.3f}")


if __name__ == "__main__":
    main()
