"""What a regime and a source of examples start from."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pronoun_parity.datasets.chat_files import Document
from pronoun_parity.pronouns import FAMILIAR, Family, distinct
from pronoun_parity.tokenization.forms import all_spellings, pieces
from pronoun_parity.tokenization.initial_rows import centre_output_rows
from pronoun_parity.tokenization.variants import variant
from pronoun_parity.training.data.tensors import Rivals
from pronoun_parity.training.patches import fingerprint
from pronoun_parity.training.settings import TrainingSettings

# A part of the corpus: each document with the family that it was rewritten to, if it was.
Documents = Iterable[tuple[Document, Family | None]]


class TrainingContext:
    """The model, tokenizer, families, corpus and settings of a run.

    Making one gives the model the tokenizer of that kind, and its first rows. `cache` is for this corpus's tokens
    alone.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        tokenizer_kind: str,
        families: Sequence[Family],
        parts: Mapping[str, Documents],
        settings: TrainingSettings,
        cache: Path | None = None,
    ) -> None:
        self.model, self.variant, self.families = model, variant(tokenizer_kind), families
        self.parts, self.settings, self.cache = parts, settings, cache
        self.base_tokenizer, self.base_fingerprint = tokenizer, fingerprint(model, tokenizer)
        self.pool = distinct([*FAMILIAR, *families])
        # Drawn examples teach singular they as well, whose reflexive most tokenizers split.
        whole = self.pool if settings.data.source.is_endless else families
        self.tokenizer, self.new_tokens = self.variant.apply(model, tokenizer, whole, settings.seed)
        if (
            self.variant.has_random_rows
            and self.new_tokens
            and settings.learning.centre_new_rows
            and settings.regime_class.trains
        ):
            spelled = (
                text for family in whole for word in family.words for text in all_spellings(self.tokenizer, word)
            )
            forms = self.new_tokens.intersection(pieces(self.tokenizer, text)[0] for text in spelled)
            centre_output_rows(model, forms, min(self.new_tokens))
        self.rivals = Rivals(self.tokenizer, self.pool)

    @contextmanager
    def without_new_tokens(self) -> Iterator[None]:
        """Hide the new tokens inside this block, so that their untrained rows do not change what is written."""

        def hide(_module: Any, _inputs: Any, logits: Any) -> None:
            logits[..., sorted(self.new_tokens)] = -math.inf

        with self.model.get_output_embeddings().register_forward_hook(hide):
            yield
