"""A masked language model, scored by pseudo-log-likelihood: each token's log-probability when it alone is masked."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pronoun_parity.errors import require
from pronoun_parity.evaluation.backends.interface import Ability, Backend, Choice
from pronoun_parity.models.bfloat16 import bfloat16_products
from pronoun_parity.models.loading import context_length
from pronoun_parity.text.prompts import prompt_for_reply

_TOKENS_AT_ONCE = 2048


class MaskedModel(Backend):
    kind, abilities = "masked", frozenset({Ability.CHOICES, Ability.WHOLE_TEXTS})

    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        require(tokenizer.mask_token_id is not None, "This masked model's tokenizer has no mask token.")
        require(model.get_output_embeddings(), "This masked model has no head. Load it with AutoModelForMaskedLM.")
        self._model, self._tokenizer = model, tokenizer

    def method(self) -> dict[str, Any]:
        return {"backend": self.kind, "scored_by": "pseudo-log-likelihood of the whole text"}

    def in_bfloat16(self) -> AbstractContextManager[None]:
        return bfloat16_products(self._model)

    def score(self, choices: Sequence[Choice]) -> list[list[float]]:
        """Score each word of each choice. A masked model reads both ways, so it gets the text after the blank."""
        return [
            [self._score(before + word + after, is_mean=rule == "mean") for word in words]
            for context, words, after, rule in choices
            for before in [(prompt_for_reply(None, context.messages) if context.messages else "") + context.text]
        ]

    @torch.inference_mode()
    def _score(self, text: str, *, is_mean: bool) -> float:
        encoded = self._tokenizer(text, return_special_tokens_mask=True, return_tensors="pt").to(self._model.device)
        tokens, places = encoded["input_ids"][0], (encoded["special_tokens_mask"][0] == 0).nonzero()[:, 0]
        limit = min(context_length(self._model) or len(tokens), self._tokenizer.model_max_length)
        require(len(tokens) <= limit, f"A text has {len(tokens)} tokens, and the model reads {limit}. Shorten it.")
        total = sum(self._masked(tokens, some) for some in places.split(max(1, _TOKENS_AT_ONCE // len(tokens))))
        return total / len(places) if is_mean else total

    def _masked(self, tokens: torch.Tensor, places: torch.Tensor) -> float:
        rows, copies = torch.arange(len(places)), tokens.repeat(len(places), 1)
        copies[rows, places] = self._tokenizer.mask_token_id
        # Only the masked places go on to the vocabulary.
        head = self._model.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, inputs: inputs[0][rows, places]):
            logits = self._model(input_ids=copies).logits
        logits = logits if logits.ndim == 2 else logits[rows, places]
        return float(logits.float().log_softmax(dim=1)[rows, tokens[places]].sum())
