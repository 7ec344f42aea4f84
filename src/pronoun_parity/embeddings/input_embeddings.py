"""The input embeddings of a transformers model, as word vectors."""

from typing import TYPE_CHECKING

from pronoun_parity.embeddings.vectors import Vectors

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase


def input_embeddings(model: "PreTrainedModel", tokenizer: "PreTrainedTokenizerBase") -> Vectors:
    """Return a vector for each word that is one token in the middle of a sentence. Words in pieces are left out."""
    pieces = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    words = [word for word in dict.fromkeys(map(str.strip, pieces)) if word[:1].isalnum()]
    lead = len(tokenizer.encode("a", add_special_tokens=False))
    encoded = tokenizer([f"a {word}" for word in words], add_special_tokens=False)["input_ids"]
    whole = {
        word: ids[lead]
        for word, ids in zip(words, encoded, strict=True)
        if len(ids) == lead + 1 and ids[lead] != tokenizer.unk_token_id
    }
    weight = model.get_input_embeddings().weight.detach()
    return Vectors(list(whole), weight[list(whole.values())].float().cpu().numpy())
