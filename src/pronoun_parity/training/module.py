"""The Lightning module, one for all regimes."""

from typing import Any

import lightning
import torch
from torch.utils.data import DataLoader
from transformers import PreTrainedModel
from transformers.modeling_layers import GradientCheckpointingLayer

from pronoun_parity.errors import require
from pronoun_parity.tokenization.initial_rows import embedding_matrices
from pronoun_parity.training.examples.batches import Batch, Batches, shuffled_updates
from pronoun_parity.training.examples.tensors import NO_CHOICE, Examples
from pronoun_parity.training.losses import family_loss, language_loss
from pronoun_parity.training.pronoun_rows.offsets import PronounRows
from pronoun_parity.training.settings import TrainingSettings

_WARMUP_SHARE = 0.05
_GRADIENT_NORM = 1.0


class PronounModule(lightning.LightningModule):
    rivals: torch.Tensor

    def __init__(
        self,
        model: PreTrainedModel,
        settings: TrainingSettings,
        *,
        train: Examples,
        validation: Examples,
        rivals: torch.Tensor,
        rows: PronounRows | None,
    ) -> None:
        super().__init__()
        _check_plain_head(model)
        self.model, self.settings, self.rows = model, settings, rows
        self._train, self._validation = train, validation
        self.register_buffer("rivals", rivals, persistent=False)
        model.requires_grad_(settings.regime == "full")
        if settings.regime == "lexical":  # new tokens cannot be predicted unless their output rows train too
            for matrix in embedding_matrices(model):
                matrix.requires_grad_(True)
        # A frozen model is a fixed function: dropout would only add noise to the rows' gradients.
        model.train(rows is None)
        if settings.gradient_checkpointing:
            require(self._layers(), f"{type(model).__name__} has no gradient checkpointing.")
            model.activation_checkpointing_enable()
            for layer in self._layers():
                layer.training = True  # its own flag only: dropout has another

        self.updates_an_epoch = -(-len(train) // settings.batch_size)
        count = self.updates_an_epoch * (settings.epochs if settings.examples == "windows" else 1)
        if settings.max_tokens:
            tokens_an_update = settings.batch_size * train.lengths.double().mean()
            count = min(count, max(1, int(settings.max_tokens // tokens_an_update)))
        self.updates = shuffled_updates(len(train), updates=count, size=settings.batch_size, seed=settings.seed)
        self.first_update = 0  # later, in a run that resumes
        checked = min(len(validation), settings.validation_examples or len(validation))
        size = min(checked, settings.batch_size)
        self._checks = shuffled_updates(len(validation), updates=checked // size, size=size, seed=0)

    @property
    def update(self) -> int:
        """How many are done."""
        return self.first_update + self.global_step

    def trained_weights(self) -> dict[str, torch.Tensor]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def finish(self, model: PreTrainedModel, weights: dict[str, torch.Tensor]) -> None:
        """Puts trained weights into `model`, which is this module's own or, under FSDP, an unsharded copy."""
        self.model = model.eval()
        self.load_state_dict(weights, strict=False)
        if self.rows:
            self.rows.write_into(model)
        if self.settings.gradient_checkpointing:
            model.activation_checkpointing_disable()

    def configure_model(self) -> None:
        if self.settings.is_sharded:
            from torch.distributed.fsdp import fully_shard, register_fsdp_forward_method

            # The embedding matrices stay with the root, which gathers them for the whole of `loss`.
            for part in (*self._layers(), self):
                fully_shard(part, mesh=self.device_mesh["data_parallel"])  # type: ignore[index]
            register_fsdp_forward_method(self, "loss")

    def _layers(self) -> list[torch.nn.Module]:
        return [part for part in self.model.modules() if isinstance(part, GradientCheckpointingLayer)]

    def tokens_seen(self, updates: int) -> int:
        return int(self._train.lengths[self.updates[:updates]].sum())

    def loss(self, batch: Batch, step: int | None = None) -> torch.Tensor:
        """This batch's share of its update's loss."""
        head, embedded = self.model.get_output_embeddings(), self.model.get_input_embeddings()(batch.inputs)
        if self.rows is None:
            hidden = self._hidden(embedded)
            return language_loss(hidden, head, batch.targets, batch.weights) + self._family_loss(batch, hidden, None)

        with self._full_precision():
            input_rows, output_rows = self.rows()
        hidden = self._hidden(self.rows.look_up(batch.inputs, embedded, input_rows))
        loss = language_loss(hidden, head, batch.targets, batch.weights, output_rows, self.rows.ids)
        loss = loss + self._family_loss(batch, hidden, output_rows)
        if weight := self.settings.rows.anchor:
            with self._full_precision():
                loss = loss + weight * self.rows.anchor(output_rows, step) * batch.even_weights.sum()
        if weight := self.settings.rows.teacher:
            with torch.no_grad():
                base = self._hidden(self.rows.look_up(batch.inputs, embedded, self.rows.first_input))
            with self._full_precision():
                divergence, strays = self.rows.ask_teacher(head, batch, hidden.float(), base.float(), output_rows)
            # In a passage, the text itself teaches where it has a weight.
            taught = batch.weights == 0 if self.settings.examples == "passages" else True
            costs = weight * divergence * taught + self.settings.rows.strays * strays
            loss = loss + (costs * batch.even_weights).sum()
        return loss

    def _hidden(self, embedded: torch.Tensor) -> torch.Tensor:
        return self.model.base_model(inputs_embeds=embedded, use_cache=False).last_hidden_state

    def _full_precision(self) -> torch.autocast:
        """Pythia's logits are near 1,000, where half precision cannot tell two pronouns apart."""
        return torch.autocast(self.device.type, enabled=False)

    def _family_loss(
        self, batch: Batch, hidden: torch.Tensor, output_rows: torch.Tensor | None
    ) -> torch.Tensor | float:
        if not self.settings.family_loss:
            return 0.0
        head, choosing = self.model.get_output_embeddings(), batch.choices != NO_CHOICE
        rivals = self.rivals[batch.choices[choosing]]
        rows = torch.nn.functional.embedding(rivals.clamp(min=0), head.weight)
        if self.rows and output_rows is not None:
            rows = self.rows.look_up(rivals, rows, output_rows)
        logits = (hidden[choosing][:, None].float() * rows).sum(dim=-1)
        logits = logits if head.bias is None else logits + head.bias[rivals]
        return self.settings.family_loss * batch.choice_weight * family_loss(logits, rivals)

    def training_step(self, batch: Batch, index: int) -> torch.Tensor:
        # Lightning averages over micro-batches and devices, where the shares must add.
        return self.loss(batch, self.update) * self.settings.accumulation * self.settings.ranks

    def validation_step(self, batch: Batch, index: int) -> None:
        shares = self.settings.micro_batches(self._checks.shape[1]) * self.settings.ranks
        self.log("validation_loss", self.loss(batch) * shares, batch_size=1, sync_dist=True)

    def train_dataloader(self) -> DataLoader[Batch]:
        return self._loader(self._train, self.updates[self.first_update :])

    def val_dataloader(self) -> DataLoader[Batch]:
        return self._loader(self._validation, self._checks)

    def _loader(self, examples: Examples, updates: torch.Tensor) -> DataLoader[Batch]:
        parts = self.settings.micro_batches(updates.shape[1])
        batches = Batches(examples, updates, parts=parts, rank=self.global_rank, devices=self.settings.ranks)
        return DataLoader(batches, batch_size=None)

    def configure_optimizers(self) -> Any:
        trained = self.trained_weights().values()
        output = [matrix for matrix in embedding_matrices(self.model)[1:] if matrix.requires_grad]
        output_rate = self.settings.output_learning_rate or self.settings.learning_rate
        groups: list[dict[str, Any]] = [
            {"params": [parameter for parameter in trained if not any(parameter is matrix for matrix in output)]},
            {"params": output, "lr": output_rate},
        ]
        optimizer = torch.optim.AdamW(
            groups,
            lr=self.settings.learning_rate,
            # The first updates' large gradients must not slow the rest of a short run.
            betas=(0.9, 0.95 if self.rows else 0.999),
            weight_decay=self.settings.weight_decay,
            fused=self.device.type in ("cpu", "cuda"),
        )
        total = len(self.updates)
        warmup = max(1, round(_WARMUP_SHARE * total))
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda n: min((n + 1) / warmup, 1 - n / total))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        """Lightning cannot clip for a fused optimizer under FP16, because it leaves the gradients scaled."""
        if scaler := getattr(self.trainer.precision_plugin, "scaler", None):
            scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(self.trained_weights().values(), _GRADIENT_NORM)


@torch.no_grad()
def _check_plain_head(model: PreTrainedModel) -> None:
    """The fused loss takes the logits to be the output matrix times the last hidden state."""
    ids = torch.arange(4, device=model.device)[None]
    model.eval()
    hidden = model.base_model(inputs_embeds=model.get_input_embeddings()(ids)).last_hidden_state
    require(
        torch.allclose(model.get_output_embeddings()(hidden), model(input_ids=ids).logits, rtol=1e-3, atol=1e-3),
        f"{type(model).__name__} rescales its embeddings or logits, which training does not support. "
        "The model can still be evaluated.",
    )
