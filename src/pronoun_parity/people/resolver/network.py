"""The network: the lower layers of RoBERTa with an adapter, and three small heads."""

from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import nn

from pronoun_parity.people.resolver.shape import ADAPTER_SCALE, KINDS, STEPS_PER_DOUBLING, Shape, distance_steps

_ADAPTED = ("query", "key", "value", "dense")


class Scores(NamedTuple):
    """Logits, for each window and token. In the first two, a link to token 0 means that there is none to make."""

    to_words: torch.Tensor  # to the name, or failing that the description, of whom the token means
    to_pronouns: torch.Tensor  # to the earlier pronouns that mean the same
    kinds: torch.Tensor


class Pointer(nn.Module):
    """Scores every pair of tokens, by what they hold and how far apart they are."""

    steps: torch.Tensor

    def __init__(self, hidden: int, width: int) -> None:
        super().__init__()
        self.source, self.target = nn.Linear(hidden, width), nn.Linear(hidden, width)
        self.target.load_state_dict(self.source.state_dict())  # so that training starts from similarity
        steps = torch.from_numpy(distance_steps())
        self.register_buffer("steps", steps, persistent=False)
        # Nearer is likelier, and a word before likelier than one after.
        signed = torch.arange(int(steps.max()) + 1) - steps[1, 1]
        self.by_distance = nn.Parameter((-signed.abs() / STEPS_PER_DOUBLING * 0.4 - (signed < 0).float()).float())

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        length = states.shape[1]
        products = self.source(states) @ self.target(states).transpose(1, 2) / self.source.out_features**0.5
        return products + self.by_distance[self.steps[:length, :length]]


class Network(nn.Module):
    def __init__(self, encoder: Path, shape: Shape) -> None:
        from peft import LoraConfig, inject_adapter_in_model

        super().__init__()
        self.encoder = load_encoder(encoder, num_hidden_layers=shape.layers).requires_grad_(False)
        adapted = list(range(shape.layers - shape.adapted_layers, shape.layers))
        adapter = LoraConfig(
            r=shape.rank, lora_alpha=ADAPTER_SCALE * shape.rank, target_modules=_ADAPTED, layers_to_transform=adapted
        )
        inject_adapter_in_model(adapter, self.encoder)
        for layer in self.encoder.modules():
            if hasattr(layer, "cast_input_dtype_enabled"):  # under autocast, PEFT would copy each input twice
                layer.cast_input_dtype_enabled = False
        hidden = self.encoder.config.hidden_size
        self.to_words, self.to_pronouns = Pointer(hidden, shape.width), Pointer(hidden, shape.width)
        self.kinds = nn.Linear(hidden, len(KINDS))

    def forward(self, ids: torch.Tensor, partners: torch.Tensor, mask: torch.Tensor | None = None) -> Scores:
        states = self.states(ids, partners, mask)
        return Scores(self.to_words(states), self.to_pronouns(states), self.kinds(states))

    def states(self, ids: torch.Tensor, partners: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        embed = self.encoder.get_input_embeddings()
        return self.encoder(inputs_embeds=(embed(ids) + embed(partners)) / 2, attention_mask=mask).last_hidden_state

    def trained(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}


def load_encoder(folder: Path, **changes: Any) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}  # it is slow on a CPU
    return transformers.AutoModel.from_pretrained(
        folder, add_pooling_layer=False, dtype=torch.float32, **no_dropout, **changes
    )
