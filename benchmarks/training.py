"""Each regime beside a plain transformers loop, with the same batches and the same frozen weights."""

import os
import time
from unittest.mock import patch

import torch
from common import hardware, in_new_process, load, model_options, peak_gigabytes, training_parts

from pronoun_parity.machine import use_huge_pages
from pronoun_parity.models.matmul import faster_layers
from pronoun_parity.pronouns import parse_families
from pronoun_parity.training import regimes
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.fit import fit
from pronoun_parity.training.module import PronounModule

ADAPT = regimes.settings_for(**regimes.recipe("rows"))


def build(options, regime, batch=None, has_own_rows=False):
    model, tokenizer = load(options)
    shared = {
        "accelerator": options.device,
        "precision": "32-true" if options.device == "cpu" else "16-mixed",
        "validations": 1,
        "validation_examples": 1,
    }
    if regime == "rows":
        written = 1.0 if options.random else ADAPT.data.written  # rewriting a corpus needs spaCy
        settings = ADAPT.changed(max_tokens=options.updates * 3000, written=written, **shared)
    else:
        batch = batch or options.batch
        sizes = {"batch_size": batch, "micro_batch_size": batch, "max_tokens": options.updates * batch * 256}
        rates = {"output_learning_rate": 3e-6, "pronoun_learning_rate": 3e-5 if has_own_rows else None}
        settings = regimes.settings_for(regime=regime, epochs=1000, **rates, **sizes, **shared)
    parts = training_parts(options)
    return PronounModule(TrainingContext(model, tokenizer, "ptp-b", parse_families("xe"), parts, settings))


def plain_loss(module, update):
    ids, lengths = module._train.ids[update].long(), module._train.lengths[update]
    ids = ids[:, : lengths.max()]
    labels = ids.masked_fill(torch.arange(ids.shape[1]) >= lengths[:, None], -100)
    return module.model(input_ids=ids.to(module.model.device), labels=labels.to(module.model.device)).loss


def plain_loop(module, mark):
    """It trains every weight in place of `rows`, which it cannot do."""
    model, on_gpu = module.model.train(), module.model.device.type == "cuda"
    if module.settings.regime == "rows":
        model.requires_grad_(True)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer, scaler = torch.optim.AdamW(weights, lr=3e-5), torch.amp.GradScaler(enabled=on_gpu)
    torch.set_flush_denormal(True)  # as we do: the peer would crawl without it
    for update in module.updates:
        with torch.autocast(model.device.type, torch.float16, enabled=on_gpu):
            loss = plain_loss(module, update)
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        mark(loss.item())


def measure(options, regime, way):
    """Tokens a second after the first update, and peak gigabytes."""
    module, times = build(options, regime, has_own_rows=way != "plain"), []
    if way == "plain":
        plain_loop(module, lambda _: times.append(time.perf_counter()))
    else:
        if way == "compiled":
            module.model.base_model.compile()
        fit(module, lambda _, metrics: "train_loss" in metrics and times.append(time.perf_counter()))
    speed = (module.tokens_seen(len(times)) - module.tokens_seen(1)) / (times[-1] - times[0])
    return speed, peak_gigabytes() if options.device == "cpu" else torch.cuda.max_memory_allocated() / 1e9


def gradient_errors(options, regime):
    """As shares of its length. Pythia's logits are so large that float32 itself is coarse."""
    module = build(options, regime, batch=2).to(options.device)
    batch = next(iter(module.train_dataloader()))
    batch = type(batch)(*(part.to(options.device) for part in batch))

    def gradient(loss):
        return torch.cat([part.flatten() for part in torch.autograd.grad(loss, [*module.trained_weights().values()])])

    with faster_layers(module.model):
        ours = gradient(module.loss(batch))
    found = ours, gradient(plain_loss(module, module.updates[0]))
    logits = module.model.double()(input_ids=batch.inputs).logits
    truth = gradient(torch.nn.functional.cross_entropy(logits.flatten(0, 1), batch.targets.flatten()))
    return [float((one - truth).norm() / truth.norm()) for one in found]


def main():
    parser = model_options(__doc__)
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--updates", type=int, default=11, help="the first is not timed")
    parser.add_argument("--compile", action="store_true", help="also time torch.compile")
    parser.add_argument("--regimes", nargs="+", default=["full", "lexical", "rows"])
    options = parser.parse_args()
    use_huge_pages()  # as `parity` does. The peer has PyTorch as it comes
    print(f"Training on {hardware(options.device)}, torch {torch.__version__}")
    for regime in options.regimes:
        with patch.dict(os.environ, THP_MEM_ALLOC_ENABLE="0"):
            plain_speed, plain_memory = in_new_process(measure, options, regime, "plain")
        batches = f"{ADAPT.schedule.batch_size} passages" if regime == "rows" else f"{options.batch} × 256"
        print(f"{regime}, {batches}: plain {plain_speed:,.0f} tokens/s, {plain_memory:.2f} GB", flush=True)
        for way in ("ours", "compiled") if options.compile else ("ours",):
            speed, memory = in_new_process(measure, options, regime, way)
            print(
                f"  {way}: {speed:,.0f} tokens/s ({speed / plain_speed:.2f}×), "
                f"{memory:.2f} GB ({memory / plain_memory:.2f}×)",
                flush=True,
            )
        if regime != "rows":
            ours, plain = in_new_process(gradient_errors, options, regime)
            print(f"  the gradient's error against float64: ours {ours:.1e}, plain {plain:.1e}")


if __name__ == "__main__":
    main()
