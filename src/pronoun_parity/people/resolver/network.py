"""A network of the resolver: the lower layers of RoBERTa with an adapter, and three small heads."""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from pronoun_parity.people.resolver.interface import Cue, Kind
from pronoun_parity.people.resolver.shape import (
    ADAPTER_SCALE,
    LARGEST_LOG_ODDS,
    STEPS_PER_DOUBLING,
    Shape,
    distance_steps,
)

_ADAPTED = ("query", "key", "value", "dense")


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
        biases = self.by_distance.index_select(0, self.steps[:length, :length].flatten())
        return products.float() + biases.view(length, length)


class Network(nn.Module):
    def __init__(self, encoder: Path, shape: Shape, dropout: float = 0.0) -> None:
        from peft import LoraConfig, inject_adapter_in_model

        super().__init__()
        self.encoder = load_encoder(encoder, dropout, num_hidden_layers=shape.layers).requires_grad_(False)
        self._first_adapted = shape.layers - shape.adapted_layers
        adapted = list(range(self._first_adapted, shape.layers))
        adapter = LoraConfig(
            r=shape.rank, lora_alpha=ADAPTER_SCALE * shape.rank, target_modules=_ADAPTED, layers_to_transform=adapted
        )
        inject_adapter_in_model(adapter, self.encoder)
        for layer in self.encoder.modules():
            if hasattr(layer, "cast_input_dtype_enabled"):  # under autocast, PEFT would copy each input twice
                layer.cast_input_dtype_enabled = False
        hidden = self.encoder.config.hidden_size
        self.cues = nn.Embedding(len(Cue), hidden, padding_idx=Cue.PLAIN)
        self.cues.weight.data *= 0.06
        self.pointer = Pointer(hidden, shape.width)
        self.kinds, self.own = nn.Linear(hidden, len(Kind)), nn.Linear(hidden, 1)
        self.link_scale = nn.Parameter(torch.tensor([0.7]))

    def forward(
        self, ids: torch.Tensor, partners: torch.Tensor, cues: torch.Tensor, mask: torch.Tensor | None = None
    ) -> torch.Tensor:
        """Return a state for each token, which the heads read."""
        embed = self.encoder.get_input_embeddings()
        states = self.encoder.embeddings(inputs_embeds=(embed(ids) + embed(partners)) / 2)
        hiding = None if mask is None or mask.all() else (1.0 - mask[:, None, None, :]) * -1e4
        for number, layer in enumerate(self.encoder.encoder.layer):
            states = layer(states + self.cues(cues) if number == self._first_adapted else states, hiding)
        return states

    def own_logits(
        self, states: torch.Tensor, links: torch.Tensor, offered: torch.Tensor, cues: torch.Tensor
    ) -> torch.Tensor:
        """Return each token's logit of meaning the person who is asked about.

        That is the log-odds of its link to that person's names, scaled, with what a linear head makes of its state.
        """
        is_named = (cues > Cue.MISFITS)[:, None, :]
        to_person, to_others = (
            links.masked_fill(~(offered & one), -1e4).logsumexp(dim=-1) for one in (is_named, ~is_named)
        )
        odds = (to_person - to_others).clamp(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)
        return self.link_scale * odds + self.own(states).float().squeeze(-1)

    def trained(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}


def load_encoder(folder: Path, dropout: float = 0.0, **changes: Any) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    dropouts = {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
    return transformers.AutoModel.from_pretrained(
        folder, add_pooling_layer=False, dtype=torch.float32, **dropouts, **changes
    )
