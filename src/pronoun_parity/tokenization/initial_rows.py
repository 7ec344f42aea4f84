"""The first embedding rows of the tokens that the parity tokenizer adds."""

from collections.abc import Collection, Iterable, Sequence

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pronoun_parity.pronouns import BINARY, Family
from pronoun_parity.tokenization.forms import all_spellings, pieces
from pronoun_parity.tokenization.parity import extension_between

RANDOM_ROW_DEVIATION = 0.02


def embedding_matrices(model: PreTrainedModel) -> list[torch.Tensor]:
    """Return the input and the output matrix, or the one matrix of a model that ties them."""
    first, last = model.get_input_embeddings().weight, model.get_output_embeddings().weight
    return [first] if first is last else [first, last]


@torch.no_grad()
def set_partial_rows(
    model: PreTrainedModel, base: PreTrainedTokenizerBase, parity: PreTrainedTokenizerBase, families: Sequence[Family]
) -> None:
    """Set the rows of tokens on the way to a form ("emse"), which never train.

    Each reads as its parts do, and is unlikely to be written.
    """
    texts = (spelling for family in families for word in family.words for spelling in all_spellings(parity, word))
    forms, vocabulary = {pieces(parity, text)[0] for text in texts}, parity.get_vocab()
    for entry in extension_between(base, parity).entries:
        if vocabulary[entry] not in forms:
            parts = [token.id for token in base.backend_tokenizer.model.tokenize(entry)]
            first, last = embedding_matrices(model)[0], embedding_matrices(model)[-1]
            first[vocabulary[entry]] = first[parts].mean(dim=0)
            last[vocabulary[entry]] = last[: len(base)].mean(dim=0)


def make_room(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
    """Grows the matrices if they must grow. Many have spare rows, and none is ever shrunk."""
    needed = max(tokenizer.get_vocab().values()) + 1
    if needed > len(model.get_input_embeddings().weight):
        model.resize_token_embeddings(needed, mean_resizing=False)


@torch.no_grad()
def set_random_rows(model: PreTrainedModel, token_ids: Collection[int], seed: int) -> None:
    generator = torch.Generator().manual_seed(seed)
    for matrix in embedding_matrices(model):
        rows = torch.randn(len(token_ids), matrix.shape[1], generator=generator) * RANDOM_ROW_DEVIATION
        matrix[sorted(token_ids)] = rows.to(matrix)


@torch.no_grad()
def centre_output_rows(model: PreTrainedModel, token_ids: Collection[int], old_tokens: int) -> None:
    """Add the old tokens' mean output row to these tokens' rows.

    Output rows share an offset: a row near 0 is 1,500 nats below the others in Pythia, and far above in GPT-2.
    """
    matrix = embedding_matrices(model)[-1]
    matrix[sorted(token_ids)] += matrix[:old_tokens].mean(dim=0)


@torch.no_grad()
def set_binary_mean_rows(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, families: Iterable[Family], token_ids: Collection[int]
) -> None:
    """Gives each of the tokens the mean of the he and she rows of its case."""
    sources: dict[int, list[int]] = {}
    for family in families:
        for word in family.words:
            for variant, spelling in enumerate(all_spellings(tokenizer, word)):
                spelled_ids = pieces(tokenizer, spelling)
                if len(spelled_ids) == 1 and spelled_ids[0] in token_ids:
                    sources.setdefault(spelled_ids[0], []).extend(
                        _nearest_token(tokenizer, binary[case], variant)
                        for binary in BINARY
                        for case in family.cases_of(word)
                    )
    for matrix in embedding_matrices(model):
        for token, binary_tokens in sources.items():
            matrix[token] = matrix[binary_tokens].mean(dim=0)


def _nearest_token(tokenizer: PreTrainedTokenizerBase, word: str, variant: int) -> int:
    """Return the word's token in the same spelling, or in running text if that spelling is split ("Herself")."""
    same = pieces(tokenizer, all_spellings(tokenizer, word)[variant])
    return same[0] if len(same) == 1 else pieces(tokenizer, f" {word}")[0]
