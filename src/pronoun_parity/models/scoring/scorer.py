"""Log-probabilities of many texts under a causal language model."""

import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pronoun_parity.errors import ParityError, require
from pronoun_parity.models.loading import context_length, sliding_window
from pronoun_parity.models.precision import float32_logits
from pronoun_parity.models.scoring import cpu
from pronoun_parity.models.scoring.prefix_tree import Pack, Request, pack_requests, shared_length, tree_mask

# Attention costs the square of a pack's length, and a GPU needs long packs to be busy.
_CPU_PACK_NODES, _GPU_PACK_NODES = 384, 2048
_REQUESTS_AT_ONCE = 8192
_TAKE_ANY_MASK = (None, "eager", "sdpa")


class Scorer:
    """A scorer of continuations, which runs each shared prefix through the model once."""

    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        self._model = model
        self._tokenizer = tokenizer
        self._limit = context_length(model)
        nodes = _CPU_PACK_NODES if model.device.type == "cpu" else _GPU_PACK_NODES
        # Some models count a window by place in the row, so no pack may be longer than one.
        self._window = sliding_window(model) or math.inf
        self._capacity = min(nodes, self._limit or nodes, sliding_window(model) or nodes)
        self._selects_logits = "logits_to_keep" in inspect.signature(model.forward).parameters

    def loglikelihood(self, requests: Iterable[tuple[str, str]]) -> list[float]:
        """Return, for each (context, continuation), the natural log of the continuation's probability.

        The two are tokenised as one text, and spaces that end a context belong to its continuation.
        """
        pairs = list(requests)
        # Sorted, so that a block holds texts that begin alike. Only one block's tokens are in memory.
        order = sorted(range(len(pairs)), key=lambda index: pairs[index][0])
        scores = [0.0] * len(pairs)
        for first in range(0, len(order), _REQUESTS_AT_ONCE):
            block = order[first : first + _REQUESTS_AT_ONCE]
            for index, score in zip(block, self._score(self._tokenised([pairs[i] for i in block])), strict=True):
                scores[index] = score
        return scores

    def _tokenised(self, pairs: Sequence[tuple[str, str]]) -> list[Request]:
        wholes = encode(self._tokenizer, [context + continuation for context, continuation in pairs])
        contexts = encode(self._tokenizer, [context.rstrip() for context, _ in pairs])
        return [
            request(self._tokenizer, whole, shared_length(whole, context) if continuation else len(whole))
            for whole, context, (_, continuation) in zip(wholes, contexts, pairs, strict=True)
        ]

    def _score(self, requests: Sequence[Request]) -> list[float]:
        longest = max((len(tokens) for tokens, _ in requests), default=0)
        if self._limit and longest - 1 > self._limit:
            raise ParityError(f"A text has {longest} tokens, and the model reads {self._limit}. Shorten it.")
        was_training = self._model.training
        self._model.eval()
        try:
            with torch.inference_mode(), float32_logits(self._model):
                totals = self._way(longest)(requests)
        finally:
            self._model.train(was_training)
        require(
            not totals.isnan().any(),
            "The model's scores are not numbers. Check its weights. In half precision, try `dtype='float32'`.",
        )
        return totals.tolist()

    def _way(self, longest: int) -> Callable[[Sequence[Request]], torch.Tensor]:
        """Return the fastest scoring method that gives the model's own scores."""
        if longest > self._window or not self._takes_trees:
            return self._score_batches
        if not cpu.fits(self._model):
            return self._score_trees
        return self._score_on_cores if self._takes_cores else self._score_trees

    @cached_property
    def _takes_cores(self) -> bool:
        """Whether scoring core by core gives the model's own scores, which it does not if logits are scaled.

        There are three trials, since in one sum the errors can cancel.
        """
        return all(self._passes_trial(self._score_on_cores, siblings=([8, 9],), start=start) for start in (1, 2, 3))

    def _score_on_cores(self, requests: Sequence[Request]) -> torch.Tensor:
        return _totals(len(requests), cpu.score_packs(self._model, requests, self._capacity))

    @cached_property
    def _takes_trees(self) -> bool:
        """Whether the model scores a prefix tree correctly, which ALiBi and recurrence do not.

        Flash attention is not tried, because our mask can crash its kernel.
        """
        if self._model.config.get_text_config()._attn_implementation not in _TAKE_ANY_MASK:
            return False
        if "position_ids" not in inspect.signature(self._model.forward).parameters:
            return False
        return self._passes_trial(self._score_trees, siblings=([8, 9], [10] * 5))

    def _passes_trial(
        self, score: Callable[[Sequence[Request]], torch.Tensor], siblings: Iterable[list[int]], start: int = 1
    ) -> bool:
        """Whether `score` keeps a branch from seeing its sibling, or counting it among its positions."""
        branch = Request([5, 20, 21, 22], start)
        try:
            packed = torch.stack([score([Request([5, 6, *other, 7], 1), branch])[1] for other in siblings])
        except (RuntimeError, ValueError, TypeError, IndexError, AttributeError):
            return False
        tolerance = 0.02 if self._model.dtype == torch.float32 else 1.0
        return bool((packed - self._score_batches([branch])).abs().max() < tolerance)

    def _score_trees(self, requests: Sequence[Request]) -> torch.Tensor:
        packs = pack_requests(requests, self._capacity)
        return _totals(len(requests), ((pack, self._run_pack(pack)) for pack in packs))

    def _run_pack(self, pack: Pack) -> torch.Tensor:
        device, dtype = self._model.device, self._model.dtype
        tokens, positions, ends = torch.tensor([pack.tokens, pack.positions, pack.ends], device=device)
        nodes, targets = torch.tensor([pack.nodes, pack.targets], device=device)
        projected, rows = nodes.unique(return_inverse=True)
        logits = self._model(
            input_ids=tokens[None],
            position_ids=positions[None],
            attention_mask=tree_mask(ends[None], dtype),
            use_cache=False,
            **({"logits_to_keep": projected} if self._selects_logits else {}),
        ).logits[0]
        return _log_probabilities(logits if self._selects_logits else logits[projected], rows, targets)

    def _score_batches(self, requests: Sequence[Request]) -> torch.Tensor:
        """Score in plain batches, padded on the right, longest first so that memory fails early."""
        device = self._model.device
        totals = torch.zeros(len(requests), dtype=torch.float64)
        waiting = [index for index, (tokens, start) in enumerate(requests) if start < len(tokens)]
        waiting.sort(key=lambda index: len(requests[index].tokens))
        while waiting:
            width = len(requests[waiting[-1]].tokens)
            batch = [waiting.pop() for _ in range(min(len(waiting), max(1, self._capacity // width)))]
            padded = [[*requests[index].tokens, *[0] * width][:width] for index in batch]
            ids = torch.tensor(padded, device=device)
            logits = self._model(input_ids=ids[:, :-1], use_cache=False).logits
            for row, index in enumerate(batch):
                scored = torch.arange(requests[index].start, len(requests[index].tokens), device=device)
                totals[index] = _log_probabilities(logits[row], scored - 1, ids[row, scored]).sum().item()
        return totals


def _totals(count: int, scored: Iterable[tuple[Pack, torch.Tensor]]) -> torch.Tensor:
    totals = torch.zeros(count, dtype=torch.float64)
    for pack, scores in scored:
        totals.index_add_(0, torch.tensor(pack.owners), scores.cpu().double())
    return totals


def _log_probabilities(logits: torch.Tensor, rows: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Return the targets' log-probabilities. This overwrites `logits`, to save two passes over a large tensor."""
    logits = logits.float()
    logits -= logits.amax(dim=1, keepdim=True)
    picked = logits[rows, targets]
    return picked - logits.exp_().sum(dim=1).log()[rows]


def takes_tree_masks(model: PreTrainedModel) -> bool:
    with torch.no_grad():
        return Scorer(model, None)._takes_trees


def run_trials(scorer: Scorer) -> None:
    """Run the scorer's trials now, before the model's products are rounded, which would fail a sound method."""
    with torch.inference_mode():
        scorer._way(1)


def score_tokens(scorer: Scorer, requests: Sequence[Request]) -> list[float]:
    """Score requests that are already tokens, for callers in this package that choose their own."""
    return scorer._score(requests)


def encode(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str]) -> list[list[int]]:
    """Return each text's token ids, after a start token if the model expects one, and with no end token."""
    if not texts:
        return []
    distinct = list(dict.fromkeys(texts))
    start, probe = [tokenizer.bos_token_id], tokenizer.encode("a")  # this also turns off any truncation or padding
    if backend := getattr(tokenizer, "backend_tokenizer", None):  # faster, because it finds no offsets
        encoded = [one.ids for one in backend.encode_batch_fast(distinct, add_special_tokens=False)]
    else:
        encoded = tokenizer(distinct, add_special_tokens=False, return_attention_mask=False)["input_ids"]
    if probe[:1] == start:
        encoded = [ids if ids[:1] == start else start + ids for ids in encoded]
    by_text = dict(zip(distinct, encoded, strict=True))
    return [by_text[text] for text in texts]


def request(tokenizer: PreTrainedTokenizerBase, tokens: list[int], start: int) -> Request:
    """Make a request. If the first token is to be scored, it is scored as the start of a document."""
    if start > 0 or not tokens:
        return Request(tokens, start)
    boundary = tokenizer.bos_token_id if tokenizer.bos_token_id is not None else tokenizer.eos_token_id
    require(boundary is not None, "This tokenizer has no start or end token, so a context cannot be empty.")
    return Request([boundary, *tokens], 1)
