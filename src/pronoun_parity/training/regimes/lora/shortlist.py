"""The tokens over which the model is compared with its teacher."""

import random

import torch

from pronoun_parity.datasets import embedded
from pronoun_parity.evaluation.backends.decoding import end_tokens
from pronoun_parity.tokenization.forms import after_start
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.data.episodes.material import phrases

SHORTLIST = 6000
_WINDOW, _STORIES = 64, 12


@torch.no_grad()
def likely_tokens(context: TrainingContext) -> list[int]:
    """Those that the base model most expects on a little text of several kinds, and those that end a turn."""
    model, tokenizer, rng = context.model, context.tokenizer, random.Random(0)
    written = [" ".join(rng.sample(phrases()[kind], 8)) for kind in ("facts", "other_requests", "requests") * 2]
    stories = [story.lower() if n % 3 == 0 else story for n, story in enumerate(rng.sample(embedded.news(), _STORIES))]
    usage = torch.zeros(len(model.get_output_embeddings().weight), device=model.device)
    for text in [*stories, *(text.replace("{name}", "Sam") for text in written)]:
        tokens = torch.tensor(
            [after_start(tokenizer, tokenizer.encode(text, add_special_tokens=False))[:_WINDOW]], device=model.device
        )
        # The root lets tokens that are a little likely in many places outweigh those that are certain once.
        usage += model(input_ids=tokens, use_cache=False).logits[0].float().softmax(dim=1).sqrt().sum(dim=0)
    return [*usage.topk(min(SHORTLIST, len(usage))).indices.tolist(), *end_tokens(model, tokenizer)]
