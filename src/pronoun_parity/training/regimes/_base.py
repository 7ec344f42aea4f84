"""What every regime has."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import torch

from pronoun_parity.errors import require
from pronoun_parity.models.loading import context_length
from pronoun_parity.tokenization.forms import after_start
from pronoun_parity.tokenization.initial_rows import embedding_matrices
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.data.batches import Batch
from pronoun_parity.training.data.tensors import NO_CHOICE
from pronoun_parity.training.head import Head, embedding_scale, require_own_logits
from pronoun_parity.training.losses import family_loss, language_loss
from pronoun_parity.training.settings import TrainingSettings


@dataclass(frozen=True, kw_only=True)
class NoOptions:
    pass


class Regime(torch.nn.Module):
    """A way to train. The weights that have `requires_grad` once it is made are trained; this base has none."""

    Options: ClassVar[type] = NoOptions  # the keys under `regime.NAME`
    examples: ClassVar[tuple[str, ...]] = ("windows", "passages")  # the sources that its loss can read
    trains: ClassVar[bool] = True
    trains_everything: ClassVar[bool] = False
    saves_float32: ClassVar[bool] = True  # or else the base model's own dtype
    bfloat16_on_cpu: ClassVar[bool] = False  # whether the precision "auto" may be that
    shards: ClassVar[bool] = True
    betas: ClassVar[tuple[float, float]] = (0.9, 0.999)
    search: ClassVar[dict[str, list[float]]] = {}  # the ranges of `parity tune`
    tuned_on: ClassVar[str] = "builtin-dev"
    brief: ClassVar[dict[str, Any]] = {}  # options that shorten the set-up, for timing a few steps
    rivals: torch.Tensor

    def __init__(self, context: TrainingContext) -> None:
        super().__init__()
        self.model, self.settings = context.model.requires_grad_(False), context.settings
        self.embedding_scale = embedding_scale(self.model)
        self.register_buffer("rivals", context.rivals.table(), persistent=False)

    @classmethod
    def check(cls, settings: TrainingSettings) -> None:
        require(
            settings.data.examples in cls.examples,
            f"{settings.regime} needs `examples` to be {' or '.join(cls.examples)}.",
        )
        is_sharded = settings.hardware.is_sharded
        require(cls.shards or not is_sharded, f"{settings.regime} trains too little to shard. Use `strategy='ddp'`.")

    @classmethod
    def check_model(cls, context: TrainingContext) -> None:
        """Raise if this regime cannot train the model. The checks cost little."""
        data, limit = context.settings.data, context_length(context.model)
        fits = data.source.is_endless or data.window <= (limit or data.window)
        require(fits, f"`window` is {data.window}, and the model reads only {limit} tokens.")
        Regime(context).check_logits(context)

    @classmethod
    def has_teacher(cls, settings: TrainingSettings) -> bool:
        """Whether the base model teaches where the text has no weight."""
        return False

    @property
    def head(self) -> Head:
        return Head(self.model)

    def loss(self, batch: Any, step: int | None) -> torch.Tensor:
        """Return this batch's share of its update's loss. `step` is None in validation."""
        hidden = self.read_tokens(batch.inputs)
        return language_loss(hidden, self.head, batch.targets, batch.weights) + self._family_loss(batch, hidden)

    @torch.no_grad()
    def check_logits(self, context: TrainingContext) -> None:
        """Raise unless training's own path from tokens to logits gives the same logits as the model."""
        text = " ".join(f"{word} and {word.capitalize()}," for family in context.pool for word in family.words)
        tokens = torch.tensor(
            [after_start(context.tokenizer, context.tokenizer.encode(text, add_special_tokens=False))[:128]],
            device=self.model.device,
        )
        was_training = self.model.training
        hidden = self.to(self.model.device).eval().read_tokens(tokens)
        found = self.head.finished(torch.nn.functional.linear(hidden, self.head.linear.weight))
        require_own_logits(self.model, found, self.model(input_ids=tokens, use_cache=False).logits)
        self.train().model.train(was_training)

    def read_tokens(self, tokens: torch.Tensor) -> torch.Tensor:
        """Return the last hidden states, as training computes them."""
        return self._hidden(self.model.get_input_embeddings()(tokens))

    def parameter_groups(self) -> list[dict[str, Any]]:
        learning, trained = self.settings.learning, [weight for weight in self.parameters() if weight.requires_grad]
        output = [matrix for matrix in embedding_matrices(self.model)[1:] if matrix.requires_grad]
        return [
            {"params": [weight for weight in trained if not any(weight is matrix for matrix in output)]},
            {"params": output, "lr": learning.output_rate},
        ]

    def update_model(self) -> None:
        """Makes `model` behave as trained so far."""

    def prepare_export(self, folder: Path, manifest: dict[str, Any]) -> None:
        """Writes the regime's own files, and leaves `model` as a plain one."""

    def _hidden(self, embedded: torch.Tensor, **inputs: torch.Tensor) -> torch.Tensor:
        return self.model.base_model(inputs_embeds=embedded, use_cache=False, **inputs).last_hidden_state

    def _output_rows(self, tokens: torch.Tensor) -> torch.Tensor:
        """Return the tokens' output rows in float32, so that trained rows laid over them are not rounded."""
        return torch.nn.functional.embedding(tokens.clamp(min=0), self.model.get_output_embeddings().weight).float()

    def _family_loss(self, batch: Batch, hidden: torch.Tensor, output_rows: Any = None) -> torch.Tensor | float:
        """Return the weighted family loss. `output_rows` looks up the rivals' rows if the model lacks them."""
        if not self.settings.learning.family_loss:
            return 0.0
        choosing = batch.choices != NO_CHOICE
        rivals = self.rivals[batch.choices[choosing]]
        logits = (hidden[choosing][:, None].float() * (output_rows or self._output_rows)(rivals)).sum(dim=-1)
        logits = self.head.finished(logits, rivals)
        return self.settings.learning.family_loss * batch.choice_weight * family_loss(logits, rivals)
