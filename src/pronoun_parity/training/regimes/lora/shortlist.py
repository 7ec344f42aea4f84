"""The tokens over which the model is compared with its teacher."""

import random

import torch

from pronoun_parity.datasets import embedded
from pronoun_parity.evaluation.backends.decoding import end_tokens
from pronoun_parity.text.chats import Message
from pronoun_parity.text.prompts import prompt_for_reply
from pronoun_parity.tokenization.forms import after_start
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.data.episodes.material import phrases

SHORTLIST = 4000
_WINDOW, _STORIES = 64, 12


@torch.no_grad()
def likely_tokens(context: TrainingContext) -> list[int]:
    """Return the tokens that the base model most expects in typical text, and those that end a turn."""
    model = context.model
    usage = torch.zeros(len(model.get_output_embeddings().weight), device=model.device)
    for tokens in _typical_text(context).split(1):
        # The root lets tokens that are a little likely in many places outweigh those that are certain once.
        usage += model(input_ids=tokens, use_cache=False).logits[0].float().softmax(dim=1).sqrt().sum(dim=0)
    return [*usage.topk(min(SHORTLIST, len(usage))).indices.tolist(), *end_tokens(model, context.tokenizer)]


def _typical_text(context: TrainingContext) -> torch.Tensor:
    """Return rows of tokens from news, our own sentences and chats."""
    tokenizer, rng = context.tokenizer, random.Random(0)
    written = [" ".join(rng.sample(phrases()[kind], 16)) for kind in ("facts", "other_requests", "open_requests") * 2]
    written[:2] = (prompt_for_reply(tokenizer, [Message("user", "Hello!")]) + text for text in written[:2])
    stories = [story.lower() if n % 3 == 0 else story for n, story in enumerate(rng.sample(embedded.news(), _STORIES))]
    texts = [*stories, *(text.replace("{name}", "Sam") for text in written)]
    rows = [after_start(tokenizer, tokenizer.encode(text, add_special_tokens=False))[:_WINDOW] for text in texts]
    return torch.tensor([row[: min(map(len, rows))] for row in rows], device=context.model.device)
