"""The lora regime's losses as one would first write them with PEFT.

Each question is a row of a padded batch, the teacher reads it again each time, and every position is projected onto
the whole vocabulary.
"""

import torch
from torch.nn.utils.rnn import pad_sequence

from pronoun_parity.training.regimes.lora import losses
from pronoun_parity.training.regimes.lora.attention import stop_using_blocks


def as_plain_peft(regime):
    """Gives the model back PEFT's own layers and transformers' own attention."""
    stop_using_blocks(regime.model)
    for layer in regime.model.modules():
        vars(layer).pop("forward", None)


def paths(rows):
    """The nodes from a root to each leaf of a tree."""
    ends, nodes = rows[2], torch.arange(rows.shape[1], device=rows.device)
    return [nodes[(nodes <= leaf) & (ends > leaf)] for leaf in nodes[ends == nodes + 1]]


def logits_by_node(model, rows, nodes, most_tokens=1024):
    """Reads only the paths with one of the nodes. Those of like length share a batch, so that little is padding."""
    waiting, found = (
        sorted((path for path in paths(rows) if torch.isin(path, nodes.to(path.device)).any()), key=len),
        {},
    )
    while waiting:
        batch = [waiting.pop()]
        while waiting and (len(batch) + 1) * len(batch[0]) <= most_tokens and len(waiting[-1]) > 0.7 * len(batch[0]):
            batch.append(waiting.pop())
        logits = model(
            input_ids=pad_sequence([rows[0][path] for path in batch], batch_first=True), use_cache=False
        ).logits
        for path, own in zip(batch, logits.unbind(), strict=True):
            found |= dict(zip(path.tolist(), own.unbind(), strict=False))
    return torch.stack([found[node] for node in nodes.tolist()]).float()


def plain_loss(regime, batch):
    total = 0
    for pack in batch.packs:
        columns = regime._columns(pack)
        with torch.no_grad(), regime._peft.disable_adapter():
            expected = logits_by_node(regime.model, pack.teacher.rows, pack.taught.teacher_nodes)[:, columns.tokens]
        whole = logits_by_node(regime.model, pack.rows, torch.arange(pack.rows.shape[1]))
        total += losses.pack_loss(whole[:, columns.tokens], expected, pack, columns, batch, regime.settings)
    return total
