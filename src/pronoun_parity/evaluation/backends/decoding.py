"""Generating with a local model."""

from collections.abc import Sequence

import torch
from transformers import GenerationConfig, PreTrainedModel, PreTrainedTokenizerBase

from pronoun_parity.progress import progress

TOP_K = 50
_BATCH = 256


def continue_tokens(
    model: PreTrainedModel,
    tokenizer: PreTrainedTokenizerBase,
    prompts: Sequence[list[int]],
    *,
    new_tokens: int,
    sample: bool,
    seed: int,
) -> list[str]:
    """Decodes the same way for every model, whatever settings it ships."""
    padding = tokenizer.eos_token_id or 0
    config = GenerationConfig(
        max_new_tokens=new_tokens,
        do_sample=sample,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=padding,
        repetition_penalty=1.0,
        no_repeat_ngram_size=0,
        num_beams=1,
        use_cache=True,
        **({"top_k": TOP_K, "top_p": 1.0, "temperature": 1.0} if sample else {}),
    )
    texts: list[str] = []
    with torch.random.fork_rng(), torch.inference_mode(), progress("Generating", len(prompts)) as advance:
        torch.manual_seed(seed)
        for first in range(0, len(prompts), _BATCH):
            batch = prompts[first : first + _BATCH]
            width = max(map(len, batch))
            ids = torch.tensor([[padding] * (width - len(row)) + row for row in batch], device=model.device)
            mask = torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in batch], device=model.device)
            output = model.generate(input_ids=ids, attention_mask=mask, generation_config=config)
            texts += tokenizer.batch_decode(output[:, width:], skip_special_tokens=True)
            advance(len(batch))
    return texts
