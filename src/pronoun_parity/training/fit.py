"""Runs the Lightning module."""

import copy
import logging
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import torch
from lightning import Callback, Trainer, seed_everything
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.callbacks import EarlyStopping
from lightning.pytorch.plugins.environments import LightningEnvironment, TorchElasticEnvironment
from lightning.pytorch.strategies import ModelParallelStrategy, Strategy

from pronoun_parity.errors import ParityError, first_line, require
from pronoun_parity.machine import torchrun
from pronoun_parity.models.bfloat16 import float32_attention, has_bfloat16
from pronoun_parity.models.matmul import faster_layers
from pronoun_parity.progress import note, progress
from pronoun_parity.training.callbacks import Agree, CheckMidway, KeepBest, Logger, ValidateEvery, Watch
from pronoun_parity.training.memory import PeakMemory
from pronoun_parity.training.module import PronounModule
from pronoun_parity.training.ranks import is_first
from pronoun_parity.training.settings import ResumeSettings, TrainingSettings
from pronoun_parity.training.state import SavedState


@dataclass(frozen=True, kw_only=True)
class Summary:
    updates: int = 0
    best_update: int = 0
    best_validation_loss: float | None = None
    trained_parameters: int = 0
    model_parameters: int = 0
    tokens: int = 0
    runtime_seconds: float = 0.0
    tokens_per_second: float = 0.0
    device_hours: float = 0.0  # of all ranks together
    gpu_hours: float = 0.0
    peak_memory_gb: float = 0.0
    peak_gpu_memory_gb: float = 0.0


def uses_gpu(settings: TrainingSettings) -> bool:
    return settings.hardware.accelerator in ("gpu", "cuda") or (
        settings.hardware.accelerator == "auto" and torch.cuda.is_available()
    )


def precision_for(settings: TrainingSettings, stored_dtype: str) -> str:
    """Return the precision to train in.

    On a GPU, a model trained in FP16 stays in it: Pythia's activations are too large for bfloat16's few digits.
    Sharded, such a model trains in float32, since Lightning scales no loss for FSDP.
    """
    if settings.hardware.precision != "auto":
        require(
            settings.hardware.precision != "16-mixed" or uses_gpu(settings),
            "16-mixed needs a GPU: a CPU would train in bfloat16. Set `precision='32-true'`, or ask for bf16-mixed.",
        )
        return settings.hardware.precision
    if not uses_gpu(settings):
        suits = settings.regime_class.bfloat16_on_cpu and stored_dtype == "bfloat16"
        return "bf16-mixed" if suits and has_bfloat16(torch.device("cpu")) else "32-true"
    if stored_dtype != "float16" and torch.cuda.is_available() and torch.cuda.is_bf16_supported(False):
        return "bf16-mixed"
    return "32-true" if settings.hardware.is_sharded else "16-mixed"


def fit(
    module: PronounModule,
    log: Logger | None = None,
    check: Callable[[int], None] | None = None,
    *,
    identity: str = "",
    states: Path | None = None,
    resume: ResumeSettings = ResumeSettings(),  # noqa: B008 (it is frozen)
) -> Summary:
    """Train, and leave the best weights in the first rank's `module.model`. `states` holds a file for each run."""
    settings, best, on_gpu = module.settings, KeepBest(), uses_gpu(module.settings)
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    logging.getLogger("lightning.fabric").setLevel(logging.ERROR)
    seed_everything(settings.seed, verbose=False)
    if on_gpu and torch.cuda.is_initialized():
        torch.cuda.reset_peak_memory_stats()
    sizes = {
        "trained_parameters": sum(weight.numel() for weight in module.trained_weights().values()),
        "model_parameters": module.model.num_parameters(),
    }
    exported = copy.deepcopy(module.regime) if settings.hardware.is_sharded and is_first(settings) else module.regime

    def report(update: int, metrics: dict[str, float]) -> None:
        if trainer.is_global_zero:
            advance("train_loss" in metrics and update > state.first_update)
            if log:
                log(update, metrics)

    stopping = EarlyStopping("validation_loss", patience=settings.schedule.patience, check_on_train_epoch_end=False)
    kept: dict[str, Callback] = {"watch": Watch(report), "best": best, "stopping": stopping}
    state = SavedState(states and states / f"{identity[:16]}-{'gpu' if on_gpu else 'cpu'}.pt", resume, kept)
    module.first_update = state.first_update
    remaining = len(module.updates) - state.first_update
    bar = progress("Training", remaining) if is_first(settings) else nullcontext(lambda _: None)
    with bar as advance, warnings.catch_warnings(), PeakMemory() as memory:
        warnings.filterwarnings("ignore", module="lightning")
        trainer = _trainer(
            module,
            [Agree(identity), *kept.values(), state, *([CheckMidway(check, state.not_counted)] if check else [])],
        )
        if state.first_update and trainer.is_global_zero:
            note(f"Resuming after update {state.first_update} of {len(module.updates)}.")
        elif states and trainer.is_global_zero and any(states.glob("*.pt")):
            note("Training from the start: the run that stopped here had other settings, or an older release's recipe.")
        # The output rows of unlikely tokens get gradients so small that a CPU slows tenfold on them.
        torch.set_flush_denormal(True)
        try:
            layers = nullcontext() if settings.hardware.is_sharded else faster_layers(module.model)
            with layers, float32_attention(module.model):
                trainer.fit(module)
        finally:
            torch.set_flush_denormal(False)
        seconds = state.seconds
    if trainer.is_global_zero:
        module.finish(exported, best.weights)
    tokens, device_hours = module.tokens_seen(module.update), trainer.world_size * seconds / 3600
    return Summary(
        updates=module.update,
        best_update=best.update,
        best_validation_loss=best.loss,
        tokens=tokens,
        runtime_seconds=seconds,
        tokens_per_second=tokens / seconds,
        device_hours=device_hours,
        gpu_hours=on_gpu * device_hours,
        peak_memory_gb=memory.gigabytes,
        peak_gpu_memory_gb=torch.cuda.max_memory_allocated() / 1e9 if on_gpu else 0.0,
        **sizes,
    )


def _trainer(module: PronounModule, callbacks: list[Callback]) -> Trainer:
    settings, total = module.settings, len(module.updates)
    between_checks = (
        -(-total // settings.schedule.validations) if settings.schedule.validations else module.updates_an_epoch
    )
    try:
        return Trainer(
            accelerator="cpu"
            if settings.hardware.accelerator == "auto" and not uses_gpu(settings)
            else settings.hardware.accelerator,
            devices=settings.hardware.devices,
            num_nodes=settings.hardware.nodes,
            strategy=_strategy(settings),
            # Inside a Slurm job, Lightning would otherwise wait for srun to start the other ranks.
            plugins=TorchElasticEnvironment() if torchrun() else LightningEnvironment(),
            precision=precision_for(settings, module.stored_dtype),  # type: ignore[arg-type]
            # The whole run is one Lightning epoch: the module has laid out every update.
            max_epochs=1,
            use_distributed_sampler=False,
            accumulate_grad_batches=settings.accumulation,
            num_sanity_val_steps=0,
            inference_mode=not settings.hardware.is_sharded,  # FSDP cannot gather weights in it
            callbacks=[ValidateEvery(between_checks), *callbacks],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
    except (MisconfigurationException, ValueError) as error:
        raise ParityError(f"Cannot train as asked: {first_line(error)} Check `device` and `precision`.") from error


def _strategy(settings: TrainingSettings) -> Strategy | str:
    if settings.hardware.is_sharded:
        return ModelParallelStrategy(data_parallel_size=settings.hardware.ranks, tensor_parallel_size=1)
    return "ddp" if settings.hardware.ranks > 1 else "auto"
