"""Tensor memory of one update of a model of Llama 3 8B's shape in bfloat16, counted on tensors that have no data.

It needs no GPU. It runs the regime's own pass through the model, with the adapter, mixed precision and AdamW.
"""

from types import SimpleNamespace
from weakref import WeakKeyDictionary

import torch
import transformers
from large_model import SHAPE
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from pronoun_parity.models.scoring.prefix_tree import tree_mask
from pronoun_parity.training import regimes
from pronoun_parity.training.regimes.lora.adapter import with_adapter


class Peak(TorchDispatchMode):
    """The most bytes that the model and all living results of operations hold at once."""

    def __init__(self, model):
        super().__init__()
        self.bytes, self._living = 0, WeakKeyDictionary()
        self._add(model.parameters())

    def _add(self, tensors):
        self._living.update({one.untyped_storage(): one.untyped_storage().nbytes() for one in tensors})
        self.bytes = max(self.bytes, sum(self._living.values()))

    def __torch_dispatch__(self, function, types, arguments=(), named=None):
        result = function(*arguments, **named or {})
        if tensors := [one for one in tree_leaves(result) if isinstance(one, torch.Tensor)]:
            self._add(tensors)
        return result


def count(regime, rows, tokens):
    settings = regimes.settings_for(**regimes.recipe(regime))
    with torch.device("meta"):
        config = transformers.LlamaConfig(vocab_size=128256, num_key_value_heads=8, **SHAPE)
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).requires_grad_(False)
    parameters = model.num_parameters()
    if regime == "lora":
        with_adapter(SimpleNamespace(model=model, settings=settings))
    with FakeTensorMode(allow_non_fake_inputs=True):
        for part in model.modules():
            for name, old in [*part.named_parameters(recurse=False), *part.named_buffers(recurse=False)]:
                new = torch.empty(old.shape, dtype=old.dtype)
                is_weight = isinstance(old, torch.nn.Parameter)
                setattr(part, name, torch.nn.Parameter(new, old.requires_grad) if is_weight else new)
        # In `rows` the gradient goes down to the embedded inputs.
        embedded = torch.empty(rows, tokens, SHAPE["hidden_size"], dtype=torch.bfloat16, requires_grad=regime == "rows")
        optimizer = torch.optim.AdamW([one for one in (*model.parameters(), embedded) if one.requires_grad])
        positions = torch.arange(tokens).expand(rows, -1)
        with Peak(model) as tracker:
            for _ in range(2):  # the second has the optimizer's state
                with torch.autocast("cpu", torch.bfloat16):
                    inputs = {"position_ids": positions, "attention_mask": tree_mask(positions, torch.bfloat16)}
                    hidden = model.base_model(inputs_embeds=embedded, use_cache=False, **inputs).last_hidden_state
                hidden.float().sum().backward()
                optimizer.step()
                optimizer.zero_grad()
    peak = tracker.bytes
    print(f"{regime}, {rows} × {tokens} tokens: {peak / 1e9:.1f} GB, {peak / parameters:.2f} bytes a parameter")


if __name__ == "__main__":
    count("lora", 1, 700)
    count("rows", 8, 90)
