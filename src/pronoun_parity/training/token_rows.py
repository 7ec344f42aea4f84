"""A few tokens' rows as parameters of their own, so that they can train alone or at another rate."""

from collections.abc import Collection

import torch
from transformers import PreTrainedModel

from pronoun_parity.tokenization.initial_rows import embedding_matrices

INPUT, OUTPUT = 0, -1  # the same, in a model that ties them


class TrainableTokenRows(torch.nn.Module):
    ids: torch.Tensor

    def __init__(self, model: PreTrainedModel, tokens: Collection[int]) -> None:
        super().__init__()
        self.register_buffer("ids", torch.tensor(sorted(tokens), dtype=torch.long), persistent=False)
        matrices = embedding_matrices(model) if tokens else []
        self.values = torch.nn.ParameterList(matrix.detach()[self.ids].float() for matrix in matrices)

    def replacing(self, rows: torch.Tensor, tokens: torch.Tensor, matrix: int, scale: float = 1) -> torch.Tensor:
        """`rows` are the tokens' rows in the model."""
        if not self.values:
            return rows
        places = torch.searchsorted(self.ids, tokens.contiguous()).clamp(max=len(self.ids) - 1)
        own = torch.nn.functional.embedding(places, self.values[matrix]) * scale
        return torch.where((self.ids[places] == tokens)[..., None], own.to(rows.dtype), rows)

    @property
    def in_head(self) -> tuple[torch.Tensor, ...]:
        """The last arguments of `language_loss`."""
        return (self.values[OUTPUT], self.ids) if self.values else ()

    @torch.no_grad()
    def write_into(self, model: PreTrainedModel) -> None:
        for matrix, rows in zip(embedding_matrices(model), self.values, strict=False):
            matrix[self.ids.to(matrix.device)] = rows.to(matrix)
