"""The Lightning module, one for all regimes."""

from collections.abc import Iterator
from typing import Any

import lightning
import torch
from torch.utils.data import DataLoader
from transformers import PreTrainedModel
from transformers.modeling_layers import GradientCheckpointingLayer

from pronoun_parity.errors import require
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.data.batches import Batchable, Batches
from pronoun_parity.training.data.building import build_examples
from pronoun_parity.training.regimes._base import Regime

_WARMUP_SHARE = 0.05
_GRADIENT_NORM = 1.0


class PronounModule(lightning.LightningModule):
    def __init__(self, context: TrainingContext, stored_dtype: str = "float32") -> None:
        super().__init__()
        self.stored_dtype = stored_dtype
        model, settings = context.model, context.settings
        settings.regime_class.check_model(context)
        train, validation = (build_examples(context, part) for part in ("train", "validation"))
        self.settings, self._train, self._validation = settings, train, validation
        self.regime = settings.regime_class(context)
        self.regime.check_logits(context)
        for weight in self.trained_weights().values():  # the others may be in half precision
            weight.data = weight.data.float()
        if settings.hardware.gradient_checkpointing:
            require(self._layers(), f"{type(model).__name__} has no gradient checkpointing.")
            model.activation_checkpointing_enable()
            for layer in self._layers():
                layer.training = True  # its own flag only: dropout has another

        self.updates_an_epoch = -(-len(train) // settings.schedule.batch_size)
        count = self.updates_an_epoch * (1 if settings.data.source.is_endless else settings.schedule.epochs)
        if settings.schedule.max_tokens:
            tokens_an_update = settings.schedule.batch_size * train.lengths.double().mean()
            count = min(count, max(1, int(settings.schedule.max_tokens // tokens_an_update)))
        self.updates = train.updates(count, settings.schedule.batch_size, settings.seed)
        self.first_update = 0  # later, in a run that resumes
        checked = min(len(validation), settings.schedule.validation_examples or len(validation))
        size = min(checked, settings.schedule.batch_size)
        self._checks = validation.updates(checked // size, size, 0)

    @property
    def model(self) -> PreTrainedModel:
        return self.regime.model

    @property
    def update(self) -> int:
        """Return how many updates are done, including those before a resume."""
        return self.first_update + self.global_step

    def trained_weights(self) -> dict[str, torch.Tensor]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def finish(self, regime: Regime, weights: dict[str, torch.Tensor]) -> None:
        """Puts trained weights into `regime`, which is this module's own or, under FSDP, an unsharded copy."""
        self.regime = regime
        self.load_state_dict(weights, strict=False)
        regime.update_model()
        regime.model.eval()
        if self.settings.hardware.gradient_checkpointing:
            regime.model.activation_checkpointing_disable()

    def configure_model(self) -> None:
        if self.settings.hardware.is_sharded:
            from torch.distributed.fsdp import fully_shard, register_fsdp_forward_method

            # The embedding matrices stay with the root, which gathers them for the whole of `loss`.
            for part in (*self._layers(), self):
                fully_shard(part, mesh=self.device_mesh["data_parallel"])  # type: ignore[index]
            register_fsdp_forward_method(self, "loss")

    def _layers(self) -> list[torch.nn.Module]:
        return [part for part in self.model.modules() if isinstance(part, GradientCheckpointingLayer)]

    def tokens_seen(self, updates: int) -> int:
        return int(self._train.lengths[self.updates[:updates]].sum())

    def examples_seen(self, first: int, last: int) -> Iterator[torch.Tensor]:
        """Yield the tokens of each example between those two updates."""
        return map(self._train.text, self.updates[first:last].flatten().tolist())

    def loss(self, batch: Any, step: int | None = None) -> torch.Tensor:
        return self.regime.loss(batch, step)

    def training_step(self, batch: Any, index: int) -> torch.Tensor:
        # Lightning averages over micro-batches and devices, where the shares must add.
        return self.loss(batch, self.update) * self.settings.accumulation * self.settings.hardware.ranks

    def validation_step(self, batch: Any, index: int) -> None:
        shares = self.settings.hardware.micro_batches(self._checks.shape[1]) * self.settings.hardware.ranks
        self.log("validation_loss", self.loss(batch) * shares, batch_size=1, sync_dist=True)

    def train_dataloader(self) -> DataLoader[Any]:
        return self._loader(self._train, self.updates[self.first_update :])

    def val_dataloader(self) -> DataLoader[Any]:
        return self._loader(self._validation, self._checks)

    def _loader(self, examples: Batchable, updates: torch.Tensor) -> DataLoader[Any]:
        parts = self.settings.hardware.micro_batches(updates.shape[1])
        batches = Batches(examples, updates, parts=parts, rank=self.global_rank, devices=self.settings.hardware.ranks)
        return DataLoader(batches, batch_size=None)

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.AdamW(
            self.regime.parameter_groups(),
            lr=self.settings.learning.learning_rate,
            betas=self.regime.betas,
            weight_decay=self.settings.learning.weight_decay,
            fused=self.device.type in ("cpu", "cuda"),
        )
        total = len(self.updates)
        warmup = max(1, round(_WARMUP_SHARE * total))
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda n: min((n + 1) / warmup, 1 - n / total))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        """Clip the gradients. Lightning cannot for a fused optimizer under FP16, since it leaves them scaled."""
        scaler = getattr(self.trainer.precision_plugin, "scaler", None)
        if scaler and optimizer.defaults["fused"]:  # it has unscaled for any other
            scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(self.trained_weights().values(), _GRADIENT_NORM)
