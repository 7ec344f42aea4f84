"""A causal language model in this process."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from itertools import islice

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pronoun_parity.evaluation.backends.decoding import continue_tokens
from pronoun_parity.evaluation.backends.interface import Ability, Backend, Choice, Context, Reply
from pronoun_parity.evaluation.backends.thoughts import without_thoughts
from pronoun_parity.models.bfloat16 import bfloat16_products
from pronoun_parity.models.loading import context_length
from pronoun_parity.models.scoring.prefix_tree import Request, shared_length
from pronoun_parity.models.scoring.scorer import Scorer, encode, request, run_trials, score_tokens
from pronoun_parity.progress import progress
from pronoun_parity.text.prompts import prompt_for_reply
from pronoun_parity.tokenization.decoding import written_text
from pronoun_parity.tokenization.forms import start_tokens

_WINDOW, _WINDOWS_AT_ONCE = 256, 64


class CausalModel(Backend):
    kind, abilities = "causal", frozenset(Ability)

    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        self._model, self._tokenizer, self._scorer = model, tokenizer, Scorer(model, tokenizer)
        self.has_chat_template = bool(tokenizer.chat_template)

    def in_bfloat16(self) -> AbstractContextManager[None]:
        run_trials(self._scorer)
        return bfloat16_products(self._model)

    def score(self, choices: Sequence[Choice]) -> list[list[float]]:
        texts = [
            before + word + ("" if rule in ("prefix", "last-token") else after)
            for context, words, after, rule in choices
            for before in [self.rendered(context)]
            for word in words
        ]
        sequences = iter(encode(self._tokenizer, texts))
        asked = [self._requests(list(islice(sequences, len(one.words))), one) for one in choices]
        totals = iter(score_tokens(self._scorer, [one for requests in asked for one in requests]))
        return [
            [next(totals) / (len(tokens) - start if choice.rule == "mean" else 1) for tokens, start in requests]
            for choice, requests in zip(choices, asked, strict=True)
        ]

    def losses(self, documents: Iterable[str], max_tokens: int) -> list[tuple[float, int]]:
        width = min(_WINDOW, context_length(self._model) or _WINDOW)
        windows: list[Request] = []
        start = start_tokens(self._tokenizer)
        for document in documents:
            if max_tokens <= 0:
                break
            tokens = encode(self._tokenizer, [document])[0][: max_tokens + 1]
            # A window's first token is context only: the start token, or else the last of the window before.
            starts = range(1, len(tokens), width - 1)
            windows += [Request([*(start or [tokens[at - 1]]), *tokens[at : at + width - 1]], 1) for at in starts]
            max_tokens -= max(len(tokens) - 1, 0)
        scores: list[float] = []
        with progress("Perplexity", len(windows)) as advance:
            while block := windows[len(scores) : len(scores) + _WINDOWS_AT_ONCE]:
                scores += score_tokens(self._scorer, block)
                advance(len(block))
        return [(-score, len(window.tokens) - 1) for score, window in zip(scores, windows, strict=True)]

    def generate(self, contexts: Sequence[Context], *, new_tokens: int, sample: bool, seed: int) -> list[str]:
        continued = self._continued(self._prompts(contexts), new_tokens, sample=sample, seed=seed)
        return list(map(self._text, contexts, continued))

    def reply(self, contexts: Sequence[Context], *, opening_tokens: int, new_tokens: int, seed: int) -> list[Reply]:
        """Sample each reply's opening, and then its rest.

        More room in a single pass would change the batches, and so what each opening draws.
        """
        prompts, limit = self._prompts(contexts), context_length(self._model)
        openings = self._continued(prompts, opening_tokens, sample=True, seed=seed)
        rooms = [min(new_tokens, limit - len(prompt)) if limit else new_tokens for prompt in prompts]
        wholes = list(openings)
        for room in sorted(set(rooms) - {opening_tokens}):
            unfinished = [
                n for n, opening in enumerate(openings) if len(opening) == opening_tokens and rooms[n] == room
            ]
            begun = [prompts[n] + openings[n] for n in unfinished]
            rests = self._continued(begun, room - opening_tokens, sample=True, seed=seed + 1)
            for number, rest in zip(unfinished, rests, strict=True):
                wholes[number] = openings[number] + rest
        return [
            Reply(self._text(context, opening), self._text(context, whole), is_cut=len(whole) == room)
            for context, opening, whole, room in zip(contexts, openings, wholes, rooms, strict=True)
        ]

    def vocabulary(self) -> dict[str, int]:
        return self._tokenizer.get_vocab()

    def encoded(self, *contexts: Context) -> list[list[int]]:
        return encode(self._tokenizer, list(map(self.rendered, contexts)))

    @torch.no_grad()
    def log_probabilities(self, tokens: list[int], last: int) -> torch.Tensor:
        """Return the log-probabilities of the whole vocabulary after each of the `last` final tokens."""
        logits = self._model(input_ids=torch.tensor([tokens], device=self._model.device), use_cache=False).logits
        return logits[0, -last:].float().log_softmax(dim=1).cpu()

    def rendered(self, context: Context) -> str:
        if not context.messages:
            return context.text
        return prompt_for_reply(self._tokenizer, context.messages) + context.text

    def _prompts(self, contexts: Sequence[Context]) -> list[list[int]]:
        """Encode the contexts as prompts. A space that ends a chat template is left to the reply's first token."""
        is_bare = not self.has_chat_template  # a transcript keeps its space, as in the released figures
        texts = [self.rendered(one) if one.text or is_bare else self.rendered(one).rstrip(" ") for one in contexts]
        return encode(self._tokenizer, texts)

    def _continued(self, prompts: list[list[int]], new_tokens: int, *, sample: bool, seed: int) -> list[list[int]]:
        return continue_tokens(self._model, self._tokenizer, prompts, new_tokens=new_tokens, sample=sample, seed=seed)

    def _text(self, context: Context, tokens: list[int]) -> str:
        text = written_text(self._tokenizer, tokens)
        return without_thoughts(text) if context.messages else text

    def _requests(self, sequences: list[list[int]], choice: Choice) -> list[Request]:
        rule = choice.rule
        if rule == "last-token":
            (context,) = encode(self._tokenizer, [self.rendered(choice.context).rstrip(" ")])
            starts = [min(shared_length(context, tokens), len(tokens) - 1) for tokens in sequences]
            return [
                request(self._tokenizer, [*tokens[:start], tokens[-1]], start)
                for tokens, start in zip(sequences, starts, strict=True)
            ]
        # What all candidates share adds the same to each sum, so only a mean needs it scored.
        shared = min(min(shared_length(sequences[0], tokens), len(tokens) - 1) for tokens in sequences)
        return [request(self._tokenizer, tokens, min(shared, 1) if rule == "mean" else shared) for tokens in sequences]
