"""TRL's trainers on the files of `parity episodes` as they are, beside the regime lora on as many tokens."""

import argparse
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import chdir
from itertools import accumulate, chain
from pathlib import Path
from statistics import mean

import trl
from common import SMOLLM, hardware
from datasets import load_dataset
from peft import LoraConfig

from pronoun_parity.datasets.preparing import Selection, prepare
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.evaluation import backends
from pronoun_parity.evaluation.benchmarks.conversations import Conversations
from pronoun_parity.evaluation.benchmarks.loading import load_benchmarks
from pronoun_parity.evaluation.settings import BF16_MIXED, FULL, EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.models.bfloat16 import has_bfloat16
from pronoun_parity.models.loading import ModelSource, pick_device
from pronoun_parity.training import regimes
from pronoun_parity.training.job import Job, train

CHATS_AT_ONCE = 3  # about as many tokens as one of our packs
SHORTEST_CHAT = 40  # tokens, for a first guess at how many are needed


def written(shape, count, seed):
    command = ["episodes", "-o", f"{shape}.jsonl", "--format", shape, "--count", str(count), "--seed", str(seed)]
    subprocess.run([sys.executable, "-m", "pronoun_parity", *command], check=True)
    return load_dataset("json", data_files=f"{shape}.jsonl", split="train", cache_dir="cache")


def with_our_losses(options):
    prepare(Corpus(), Selection(), Path("corpus"))
    recipe = regimes.recipe("lora") | {"max_tokens": options.tokens, "validation_examples": 1, "seed": options.seed}
    settings = regimes.settings_for(**recipe)
    job = Job(base=options.base, tokenizer="orig", pronouns="xe", corpus=Path("corpus"), settings=settings)
    trained = train(job)
    trained.export(Path("ours"))
    return trained.summary.tokens


def trained_by(trainer_class, config_class, data, options, **settings):
    """With an adapter of the same shape as ours, and TRL's defaults for the rest."""
    ours, device = LoraConfig.from_pretrained("ours/adapter"), pick_device("auto")
    adapter = LoraConfig(
        task_type="CAUSAL_LM", r=ours.r, lora_alpha=ours.lora_alpha, target_modules=ours.target_modules
    )
    config = config_class(
        "trl",
        per_device_train_batch_size=CHATS_AT_ONCE,
        use_cpu=device.type == "cpu",
        bf16=has_bfloat16(device),
        gradient_checkpointing=False,
        seed=options.seed,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        **settings,
    )
    model, tokenizer = options.base.load_model(), options.base.load_tokenizer()
    trainer = trainer_class(model, args=config, train_dataset=data, processing_class=tokenizer, peft_config=adapter)
    trainer.train()
    return trainer


def with_plain_fine_tuning(options):
    tokenizer, chats = options.base.load_tokenizer(), written("messages", options.tokens // SHORTEST_CHAT, options.seed)
    lengths = (len(tokenizer.apply_chat_template(chat)["input_ids"]) for chat in chats["messages"])
    totals = [total for total in accumulate(lengths) if total <= options.tokens]
    settings = {"num_train_epochs": 1, "learning_rate": options.rate, "warmup_steps": 0.05}
    trainer = trained_by(trl.SFTTrainer, trl.SFTConfig, chats.select(range(len(totals))), options, **settings)
    return trainer.model.merge_and_unload().eval(), totals[-1]


def losses_of_preferences(options):
    """Of two updates on the same pairs."""
    pairs, settings = written("preferences", CHATS_AT_ONCE, options.seed), {"max_steps": 2, "logging_steps": 1}
    trainer = trained_by(trl.DPOTrainer, trl.DPOConfig, pairs, options, learning_rate=options.rate, **settings)
    return [step["loss"] for step in trainer.state.log_history if "loss" in step]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=SMOLLM)
    parser.add_argument("--tokens", type=int, default=regimes.recipe("lora")["max_tokens"])
    parser.add_argument("--rate", type=float, default=regimes.recipe("lora")["learning_rate"], help="TRL's")
    parser.add_argument("--every", type=int, default=1, help="score only every so many of the conversations")
    parser.add_argument("--ordinary-tokens", type=int, default=EvaluationSettings.ordinary_tokens)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.base = ModelSource(id=str(Path(options.model).resolve()) if Path(options.model).exists() else options.model)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        compare(options)


def compare(options):
    settings = EvaluationSettings(
        benchmark="conversations-test",
        measures="consistency,perplexity,divergence",
        names=1,
        ordinary_tokens=options.ordinary_tokens,
        precision=BF16_MIXED if has_bfloat16(pick_device("auto")) else FULL,
    )
    evaluation = Evaluation(settings)
    templates = load_benchmarks(settings.benchmarks)[:: options.every]
    evaluation.conversations = Conversations(templates, settings.families, 1, 0)

    def report(name, tokens, backend):
        results = evaluation.run(backend, replies)
        right = defaultdict(list)
        for prediction in results.predictions:
            right[prediction["family"]].append(prediction["correct"])
        by_family = ", ".join(f"{family} {mean(own):.2f} of {len(own)}" for family, own in right.items())
        print(
            f"{name}, {tokens:,} tokens: consistency {mean(chain(*right.values())):.2f} ({by_family}), "
            f"perplexity {results.values('perplexity')[None]:.1f}, divergence {results.values('divergence')[None]:.3f}",
            flush=True,
        )

    print(f"{options.model} on {hardware()}, TRL {trl.__version__}")
    replies = evaluation.base_replies(lambda: backends.load(options.base))
    report("The base model", 0, backends.load(options.base))
    report("lora", with_our_losses(options), backends.load(ModelSource(id="ours")))
    model, tokens = with_plain_fine_tuning(options)
    report("SFTTrainer", tokens, backends.around(model, options.base.load_tokenizer()))
    print("DPOTrainer's loss went from {:.3f} to {:.3f}.".format(*losses_of_preferences(options)), flush=True)


if __name__ == "__main__":
    main()
