"""A few tokens' embedding rows, held apart from the model so that they can train alone or at another rate."""

from collections.abc import Collection, Sequence

import torch
from transformers import PreTrainedModel

from pronoun_parity.tokenization.initial_rows import embedding_matrices

INPUT, OUTPUT = 0, -1  # the same, in a model that ties them


class RowOverlay(torch.nn.Module):
    """Rows that stand in for the model's. A subclass says how they are made from what trains."""

    ids: torch.Tensor

    def __init__(self, tokens: Collection[int]) -> None:
        super().__init__()
        self.register_buffer("ids", torch.tensor(sorted(tokens), dtype=torch.long), persistent=False)

    def forward(self) -> Sequence[torch.Tensor]:
        """Return the rows of `ids`, to be indexed by INPUT and OUTPUT."""
        raise NotImplementedError

    def places(self, tokens: torch.Tensor) -> torch.Tensor:
        """Return each token's index in `ids`, or -1."""
        nearest = torch.searchsorted(self.ids, tokens.contiguous()).clamp(max=len(self.ids) - 1)
        return torch.where(self.ids[nearest] == tokens, nearest, -1)

    def laid_over(self, frozen: torch.Tensor, tokens: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        """Return the tokens' rows: from `rows` for those in `ids`, and otherwise from `frozen`."""
        places = self.places(tokens)
        trained = torch.nn.functional.embedding(places.clamp(min=0), rows)
        return torch.where(places[..., None] >= 0, trained.to(frozen.dtype), frozen)

    def replacing(self, frozen: torch.Tensor, tokens: torch.Tensor, matrix: int, scale: float = 1) -> torch.Tensor:
        """Return `frozen` with this overlay's current INPUT or OUTPUT rows laid over the tokens in `ids`."""
        return self.laid_over(frozen, tokens, self()[matrix] * scale) if len(self.ids) else frozen

    @torch.no_grad()
    def write_into(self, model: PreTrainedModel) -> None:
        for matrix, rows in zip(embedding_matrices(model), self(), strict=False):
            matrix[self.ids.to(matrix.device)] = rows.to(matrix)


class TrainableTokenRows(RowOverlay):
    """An overlay whose rows are themselves the trained parameters."""

    def __init__(self, model: PreTrainedModel, tokens: Collection[int]) -> None:
        super().__init__(tokens)
        matrices = embedding_matrices(model) if tokens else []
        self.values = torch.nn.ParameterList(matrix.detach()[self.ids].float() for matrix in matrices)

    def forward(self) -> Sequence[torch.Tensor]:
        return list(self.values)

    @property
    def in_head(self) -> tuple[torch.Tensor, ...]:
        """Return the output rows and their ids, as the last arguments of `language_loss`, or nothing if empty."""
        return (self.values[OUTPUT], self.ids) if self.values else ()
