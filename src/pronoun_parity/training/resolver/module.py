"""The resolver's losses and its Lightning module."""

from collections.abc import Sequence
from typing import Any

import lightning
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from pronoun_parity.people.resolver.network import Network, Scores
from pronoun_parity.training.resolver.examples import Example

_PADDING = 1
_WARM_UP = 0.04
# Of each loss, beside that of the link to a name.
_CHAIN, _PAIRS, _KIND = 0.5, 0.5, 0.5


class ResolverModule(lightning.LightningModule):
    def __init__(self, network: Network, *, rate: float, updates: int, names_alone: int) -> None:
        super().__init__()
        self.network, self._rate, self._updates = network.train(), rate, updates
        self._names_alone = names_alone
        self.strict_loading = False

    def training_step(self, batch: Sequence[Example]) -> torch.Tensor:
        return self._step(batch, "train")

    def validation_step(self, batch: Sequence[Example]) -> torch.Tensor:
        return self._step(batch, "validation")

    def _step(self, batch: Sequence[Example], part: str) -> torch.Tensor:
        length = max(len(example.tokens.ids) for example in batch)

        def padded(rows: list[list[int]], filler: int) -> torch.Tensor:
            return torch.tensor([row + [filler] * (length - len(row)) for row in rows], device=self.device)

        scores = self.network(
            padded([example.tokens.ids for example in batch], _PADDING),
            padded([example.tokens.partners for example in batch], _PADDING),
            padded([[1] * len(example.tokens.ids) for example in batch], 0),
        )
        names_alone = self.global_step < self._names_alone
        losses = [
            window_loss(Scores(*(one[row].float() for one in scores)), example, names_alone=names_alone)
            for row, example in enumerate(batch)
        ]
        weight = sum(question.weight for example in batch for question in example.questions)
        loss = torch.stack(losses).sum() / weight
        self.log(f"{part}_loss", loss, batch_size=max(1, round(weight)))
        return loss

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch  # it holds no tensors yet

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.AdamW(self.network.trained().values(), self._rate, betas=(0.9, 0.98), weight_decay=0.01)

        def share(update: int) -> float:
            done = (update + 1) / (self._updates + 1)
            return min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))

        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, share)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["state_dict"] = {
            f"network.{name}": weight.detach() for name, weight in self.network.trained().items()
        }


def window_loss(scores: Scores, example: Example, *, names_alone: bool) -> torch.Tensor:
    """Summed over its questions. A link's loss is that of all the right ends together."""
    questions, device = example.questions, scores.kinds.device
    rows = [question.token for question in questions]

    def table(columns: list[Sequence[int]], width: int) -> torch.Tensor:
        marked = torch.zeros(len(columns), width, dtype=torch.bool)
        for row, own in enumerate(columns):
            marked[row, list(own)] = True
        return marked.to(device)

    length, words = scores.to_words.shape[1], [i for i, begins in enumerate(example.tokens.begins_word) if begins]
    offered = table([[0, *(word for word in words if word != row)] for row in rows], length)
    right = table([one.words if names_alone else one.words + one.descriptions for one in questions], length)
    loss = _choice_loss(scores.to_words[rows], offered, right)

    same = table([question.same_pronouns for question in questions], length)
    earlier = same | table([(0, *question.other_pronouns) for question in questions], length)
    loss += _CHAIN * _choice_loss(scores.to_pronouns[rows], earlier, same)
    pairs = binary_cross_entropy_with_logits(scores.to_pronouns[rows], same.float(), reduction="none") * earlier
    loss += _PAIRS * pairs[:, 1:].sum(dim=1) / earlier.sum(dim=1)

    kinds = table([question.kinds for question in questions], scores.kinds.shape[1])
    loss += _KIND * _choice_loss(scores.kinds[rows], torch.ones_like(kinds), kinds)
    return loss @ torch.tensor([question.weight for question in questions], device=device)


def _choice_loss(logits: torch.Tensor, offered: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """A row with no right answer has no loss."""
    right = torch.where(right.any(dim=1, keepdim=True), right & offered, offered)
    return logits.masked_fill(~offered, -1e4).logsumexp(dim=1) - logits.masked_fill(~right, -1e4).logsumexp(dim=1)
