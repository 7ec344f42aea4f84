"""A prefix tree through any plain model on a CPU: each core takes its own packs, and logits stay in the cache."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import torch
from transformers import PreTrainedModel

from pronoun_parity.models.bfloat16 import centred_head
from pronoun_parity.models.matmul import faster_layers, linear
from pronoun_parity.models.scoring.prefix_tree import Pack, Request, pack_requests, tree_mask
from pronoun_parity.models.scoring.tiles import LONGEST_TEXT, TiledMask

_FEWEST_ROWS = 256  # a product with fewer spends its time reading the weights
_SLACK = 24  # for what a pack repeats of the one before
_VOCABULARY_AT_ONCE = 1024


def fits(model: PreTrainedModel) -> bool:
    """Whether the model is a plain float32 one on a CPU, which this module can score.

    Hooks, adapters and quantised layers must run as their owners made them. A cap on logits is refused here because it
    shows only on large ones, which a trial would miss.
    """
    return (
        (model.device.type, model.dtype) == ("cpu", torch.float32)
        and not torch.is_autocast_enabled("cpu")
        and getattr(model.get_output_embeddings(), "bias", True) is None
        and not getattr(model.config.get_text_config(), "final_logit_softcapping", None)
        and all(
            type(part).__module__.startswith(("torch.nn.modules", "transformers."))
            and not (part._forward_hooks or part._forward_pre_hooks)
            for part in model.modules()
        )
    )


def score_packs(
    model: PreTrainedModel, requests: Sequence[Request], most_nodes: int
) -> list[tuple[Pack, torch.Tensor]]:
    """Return each pack with the log-probabilities of its targets."""
    packs = _even_packs(requests, most_nodes)
    with faster_layers(model), _cores_for(max(1, len(packs))) as pool:
        return list(zip(packs, pool.map(partial(_run_pack, model), packs), strict=True))


@torch.inference_mode()
def _run_pack(model: PreTrainedModel, pack: Pack) -> torch.Tensor:
    tokens, positions, ends = torch.tensor([[pack.tokens], [pack.positions], [pack.ends]])
    projected, rows = torch.tensor(pack.nodes).unique(return_inverse=True)
    mask = TiledMask.of(ends[0]) if max(pack.positions) < LONGEST_TEXT else tree_mask(ends, model.dtype)
    inputs = {"input_ids": tokens, "position_ids": positions, "attention_mask": mask}
    states = model.base_model(**inputs, use_cache=False).last_hidden_state[0, projected]
    return log_probabilities(model, states, rows, torch.tensor(pack.targets))


def _even_packs(requests: Sequence[Request], most_nodes: int) -> list[Pack]:
    """Pack the requests so that each core gets as many packs, and none waits for the last."""
    cores = torch.get_num_threads()
    nodes = sum(len(pack.tokens) for pack in pack_requests(requests, most_nodes))
    count = cores * (1 + nodes // (cores * most_nodes))
    return list(pack_requests(requests, min(most_nodes, max(_FEWEST_ROWS, nodes // count + _SLACK))))


@contextmanager
def _cores_for(tasks: int) -> Iterator[ThreadPoolExecutor]:
    """Yield a pool in which each core takes its own tasks, which is faster than sharing each small product."""
    threads = torch.get_num_threads()
    workers = min(threads, tasks)

    def take_share() -> None:
        torch.get_num_threads()  # a thread's first call would otherwise undo the next
        torch.set_num_threads(threads // workers)

    pool = ThreadPoolExecutor(workers, initializer=take_share)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def log_probabilities(
    model: PreTrainedModel, states: torch.Tensor, rows: torch.Tensor, targets: torch.Tensor
) -> torch.Tensor:
    states = states / math.log(2)  # in bits, since powers of 2 take half the time
    matrix = model.get_output_embeddings().weight
    if head := centred_head(model):
        # The targets' own logits are not rounded, or two would often tie. No clamp: errors must cancel in a mean.
        picked = _logits(states[rows], matrix[targets] - head.mean)
        return picked - _log_totals(states.bfloat16(), head.rows)[rows]
    return (_logits(states[rows], matrix[targets]) - _log_totals(states, matrix)[rows]).clamp(max=0)


def _logits(states: torch.Tensor, output_rows: torch.Tensor) -> torch.Tensor:
    return (states * output_rows).sum(dim=1, dtype=torch.float64) * math.log(2)


def _log_totals(states: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
    highest, totals = [], []
    for block in matrix.split(_VOCABULARY_AT_ONCE):
        logits = linear(states, block).float()
        highest.append(logits.amax(dim=1))
        totals.append(logits.sub_(highest[-1][:, None]).exp2_().sum(dim=1))
    return (torch.stack(highest).double() * math.log(2) + torch.stack(totals).log()).logsumexp(dim=0)
