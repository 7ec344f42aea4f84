"""The lora regime's losses as one would first write them with PEFT.

Each question is a row of a padded batch, the teacher reads it again each time, and every position is projected onto
the whole vocabulary.
"""

import torch
from torch.nn.utils.rnn import pad_sequence

from pronoun_parity.training.regimes.lora import losses


def paths(rows):
    """The nodes from a root to each leaf of a tree."""
    ends, nodes = rows[2], torch.arange(rows.shape[1], device=rows.device)
    return [nodes[(nodes <= leaf) & (ends > leaf)] for leaf in nodes[ends == nodes + 1]]


def logits_by_node(model, rows, most_tokens=1024):
    """Rows of like length share a batch, so that little is padding."""
    waiting, found = sorted(paths(rows), key=len), {}
    while waiting:
        batch = [waiting.pop()]
        while waiting and (len(batch) + 1) * len(batch[0]) <= most_tokens and len(waiting[-1]) > 0.7 * len(batch[0]):
            batch.append(waiting.pop())
        logits = model(
            input_ids=pad_sequence([rows[0][path] for path in batch], batch_first=True), use_cache=False
        ).logits
        for path, own in zip(batch, logits.unbind(), strict=True):
            found |= dict(zip(path.tolist(), own.unbind(), strict=False))
    return torch.stack([found[node] for node in range(rows.shape[1])]).float()


def plain_loss(regime, batch):
    options, total = regime.settings.options, 0
    for pack in batch.packs:
        columns = regime._columns(pack)
        with torch.no_grad(), regime._peft.disable_adapter():
            expected = logits_by_node(regime.model, pack.teacher.rows)[pack.taught.teacher_nodes][:, columns.tokens]
        whole = logits_by_node(regime.model, pack.rows)
        logits = whole[:, columns.tokens]
        exact = torch.nn.functional.cross_entropy(whole[pack.exact_nodes], pack.exact_tokens, reduction="sum")
        chosen = regime.settings.learning.family_loss * (losses.choice_loss(logits, pack) + exact)
        weights = torch.where(pack.is_ordinary_text, options.ordinary_teacher, options.teacher)
        total += (chosen + options.slashes * losses.slash_loss(logits, pack, columns)) * batch.choice_weight
        total += (losses.divergences(logits, expected, pack, columns) * weights).sum() * batch.taught_weight
    return total
