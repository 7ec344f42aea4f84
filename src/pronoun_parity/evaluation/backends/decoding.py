"""Generating with a local model."""

from collections.abc import Sequence
from itertools import takewhile

import torch
from transformers import GenerationConfig, PreTrainedModel, PreTrainedTokenizerBase

from pronoun_parity.errors import require
from pronoun_parity.models.loading import context_length
from pronoun_parity.progress import progress
from pronoun_parity.text.chats import Message
from pronoun_parity.text.prompts import prompt_for_reply

TOP_K = 50
_MARK = "REPLY"
_BATCH = 256  # of short prompts
_TOKENS_AT_ONCE = 16_384  # the cache of keys is copied at each step


def continue_tokens(
    model: PreTrainedModel,
    tokenizer: PreTrainedTokenizerBase,
    prompts: Sequence[list[int]],
    *,
    new_tokens: int,
    sample: bool,
    seed: int,
) -> list[list[int]]:
    """Return each prompt's new tokens, up to an end token. Every model decodes alike, whatever settings it ships."""
    longest, limit = max(map(len, prompts), default=0), context_length(model)
    require(
        not limit or longest + new_tokens <= limit,
        f"A prompt of {longest:,} tokens and {new_tokens} new ones do not fit in the {limit} that the model reads. "
        "Choose a benchmark of shorter texts.",
    )
    padding, ends = tokenizer.eos_token_id or 0, end_tokens(model, tokenizer)
    config = GenerationConfig(
        max_new_tokens=new_tokens,
        do_sample=sample,
        eos_token_id=ends or None,
        pad_token_id=padding,
        repetition_penalty=1.0,
        no_repeat_ngram_size=0,
        num_beams=1,
        use_cache=True,
        **({"top_k": TOP_K, "top_p": 1.0, "temperature": 1.0} if sample else {}),
    )
    continued: list[list[int]] = []
    size = max(1, min(_BATCH, _TOKENS_AT_ONCE // (longest + new_tokens)))
    devices = [model.device] if model.device.type == "cuda" else []
    with torch.random.fork_rng(devices), torch.inference_mode(), progress("Generating", len(prompts)) as advance:
        torch.default_generator.manual_seed(seed)
        for device in devices:
            torch.cuda.default_generators[device.index].manual_seed(seed)
        for first in range(0, len(prompts), size):
            batch = prompts[first : first + size]
            width = max(map(len, batch))
            ids = torch.tensor([[padding] * (width - len(row)) + row for row in batch], device=model.device)
            mask = torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in batch], device=model.device)
            output = model.generate(input_ids=ids, attention_mask=mask, generation_config=config)
            continued += [list(takewhile(lambda token: token not in ends, row)) for row in output[:, width:].tolist()]
            advance(len(batch))
    return continued


def end_tokens(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> list[int]:
    """Return the tokens that end a text, or that end a turn by the model's settings or by its chat template."""
    listed = model.generation_config.eos_token_id
    found = [tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])]
    if tokenizer.chat_template:
        turns = [Message("user", "a"), Message("assistant", _MARK), Message("user", "b")]
        after = prompt_for_reply(tokenizer, turns).partition(_MARK)[2].lstrip()
        special = {number for number, token in tokenizer.added_tokens_decoder.items() if token.special}
        found += special.intersection(tokenizer.encode(after, add_special_tokens=False)[:1])
    return sorted({token for token in found if token is not None})
