"""A network's losses and its Lightning module."""

from typing import Any

import lightning
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from pronoun_parity.people.resolver.network import Network
from pronoun_parity.training.resolver.batches import Group

_WARM_UP = 0.04
_FASTER = 4  # for the weights that start from nothing
# The linker's examples have no labels for `own`. The asker learns links too, since they teach it whose a word is.
_SHARES = {"link": 1.0, "best_link": 0.5, "kind": 0.7, "own": 3.0}


class ResolverModule(lightning.LightningModule):
    def __init__(self, network: Network, *, rate: float, updates: int, asks: bool) -> None:
        super().__init__()
        self.network, self._rate, self._updates = network.train(), rate, updates
        self._asks = asks
        self.strict_loading = False

    def training_step(self, batch: list[Group]) -> torch.Tensor:
        return self._step(batch, "train")

    def validation_step(self, batch: list[Group]) -> torch.Tensor:
        return self._step(batch, "validation")

    def _step(self, batch: list[Group], part: str) -> torch.Tensor:
        sums = [self._losses(group) for group in batch]
        weight = sum(group.link_weights.sum() for group in batch) + 1
        losses = {name: torch.stack([own[name] for own in sums]).sum() / weight for name in _SHARES}
        loss = torch.stack([share * losses[name] for name, share in _SHARES.items()]).sum()
        if part == "validation":
            self.log_dict(
                {f"validation_{name}": value for name, value in (losses | {"loss": loss}).items()}, batch_size=1
            )
        return loss

    def _losses(self, group: Group) -> dict[str, torch.Tensor]:
        """Return each loss, summed over the group's words."""
        states = self.network(group.ids, group.partners, group.cues, group.mask)
        all_links, length = self.network.pointer(states), states.shape[1]
        all_offered = group.is_target[:, None, :] & ~torch.eye(length, dtype=torch.bool, device=self.device)
        links, offered = all_links[group.rows, group.tokens], all_offered[group.rows, group.tokens]
        kinds = self.network.kinds(states).float()
        own = self.network.own_logits(states, all_links, all_offered, group.cues) if self._asks else kinds[..., 0] * 0
        return {
            "link": (_choice_loss(links, offered, group.right) * group.link_weights).sum(),
            "best_link": (_choice_loss(links, offered, group.best) * group.link_weights).sum(),
            "kind": (_choice_loss(kinds, torch.ones_like(group.kinds), group.kinds) * group.kind_weights).sum(),
            "own": binary_cross_entropy_with_logits(own, group.own.float(), group.own_weights, reduction="sum"),
        }

    def configure_optimizers(self) -> Any:
        weights = self.network.trained()
        new = [name for name in weights if name.startswith(("cues", "kinds", "own", "link_scale"))]
        groups: list[dict[str, Any]] = [
            {"params": [weight for name, weight in weights.items() if name not in new]},
            {"params": [weights[name] for name in new], "lr": self._rate * _FASTER},
        ]
        optimizer = torch.optim.AdamW(groups, self._rate, betas=(0.9, 0.98), weight_decay=0.03, foreach=True)

        def share(update: int) -> float:
            done = (update + 1) / (self._updates + 1)
            return min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))

        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, share)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["state_dict"] = {
            f"network.{name}": weight.detach() for name, weight in self.network.trained().items()
        }


def _choice_loss(logits: torch.Tensor, offered: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """Return the loss of all the right answers together. A row with none has no loss."""
    right = right & offered
    right = torch.where(right.any(dim=-1, keepdim=True), right, offered)
    return logits.masked_fill(~offered, -1e4).logsumexp(dim=-1) - logits.masked_fill(~right, -1e4).logsumexp(dim=-1)
