"""Only the pronouns' own embedding rows move."""

import random
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import torch

from pronoun_parity.datasets import embedded
from pronoun_parity.datasets.chat_files import as_text
from pronoun_parity.models.loading import context_length
from pronoun_parity.pronouns import FAMILIAR
from pronoun_parity.tokenization.forms import pieces
from pronoun_parity.tokenization.initial_rows import set_binary_mean_rows
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.data.batches import Batch
from pronoun_parity.training.data.windows import window_examples
from pronoun_parity.training.losses import language_loss
from pronoun_parity.training.patches import save_patch
from pronoun_parity.training.regimes._base import Regime
from pronoun_parity.training.regimes.rows.anchor import Anchor
from pronoun_parity.training.regimes.rows.offsets import PronounRows, family_tokens
from pronoun_parity.training.regimes.rows.options import RowSettings
from pronoun_parity.training.regimes.rows.teacher import Teacher
from pronoun_parity.training.settings import TrainingSettings
from pronoun_parity.training.token_rows import INPUT

_ORDINARY_DOCUMENTS, _ORDINARY_WINDOW = 2000, 128
_ORDINARY_WORDS = 50_000
_RARE = 5e-5


class RowsRegime(Regime):
    Options, shards = RowSettings, False
    betas = (0.9, 0.95)  # the first updates' large gradients must not slow the rest of a short run
    brief: ClassVar = {"anchor_tokens": 1024}
    search: ClassVar = {
        "regime.learning_rate": [1e-3, 2e-2],
        "regime.family_loss": [0.25, 8],
        "regime.rows.anchor": [3, 300],
        "regime.rows.input_gain": [3, 100],
    }

    def __init__(self, context: TrainingContext) -> None:
        super().__init__(context)
        self.model.eval()  # a frozen model is a fixed function: dropout would only add noise to the rows' gradients
        self.rows = _pronoun_rows(context)
        self._save_patch = partial(save_patch, context.base_fingerprint, context.base_tokenizer, context.tokenizer)

    @classmethod
    def has_teacher(cls, settings: TrainingSettings) -> bool:
        return settings.options.teacher > 0

    def loss(self, batch: Batch, step: int | None) -> torch.Tensor:
        options, rows, head = self.settings.options, self.rows, self.head
        # Pythia's logits are near 1,000, where half precision cannot tell two pronouns apart.
        full_precision = partial(torch.autocast, batch.inputs.device.type, enabled=False)
        embedded = self.model.get_input_embeddings()(batch.inputs)
        with full_precision():
            input_rows, output_rows = rows()
        hidden = self._hidden(rows.laid_over(embedded, batch.inputs, input_rows * self.embedding_scale))
        loss = language_loss(hidden, head, batch.targets, batch.weights, output_rows, rows.ids)
        loss = loss + self._family_loss(
            batch, hidden, lambda ids: rows.laid_over(self._output_rows(ids), ids, output_rows)
        )
        if options.anchor:
            with full_precision():
                loss = loss + options.anchor * rows.anchor(output_rows, step) * batch.even_weights.sum()
        if options.teacher:
            with torch.no_grad():
                base = self._hidden(rows.laid_over(embedded, batch.inputs, rows.first_input * self.embedding_scale))
            with full_precision():
                divergence, unwanted = rows.ask_teacher(head, batch, hidden.float(), base.float(), output_rows)
            # In a passage, the text itself teaches where it has a weight.
            taught = batch.weights == 0 if self.settings.data.source.is_endless else True
            costs = options.teacher * divergence * taught + options.strays * unwanted
            loss = loss + (costs * batch.even_weights).sum()
        return loss

    def read_tokens(self, tokens: torch.Tensor) -> torch.Tensor:
        embedded = self.model.get_input_embeddings()(tokens)
        return self._hidden(self.rows.replacing(embedded, tokens, INPUT, self.embedding_scale))

    def update_model(self) -> None:
        self.rows.write_into(self.model)

    def prepare_export(self, folder: Path, manifest: dict[str, Any]) -> None:
        self.update_model()  # again, now that the weights are as precise as they will be saved
        self._save_patch(self.model, self.rows.ids.tolist(), folder, manifest)


def _pronoun_rows(context: TrainingContext) -> PronounRows:
    model, tokenizer, pool, options = context.model, context.tokenizer, context.pool, context.settings.options
    members = [family_tokens(tokenizer, family) for family in pool]
    ids = torch.tensor(sorted(set().union(*members)))
    membership = torch.tensor([[token in tokens for tokens in members] for token in ids.tolist()])
    familiar = torch.tensor([family in FAMILIAR for family in pool])
    trained = torch.tensor([options.familiar or family in context.families for family in pool])

    windows = _ordinary_windows(context)
    frequencies = torch.bincount(windows.flatten(), minlength=int(ids.max()) + 1)[ids] / windows.numel()
    is_new = torch.tensor([token in context.new_tokens for token in ids.tolist()])
    anchor = Anchor(model, windows[: -(-options.anchor_tokens // windows.shape[1])], ids, is_new)

    fresh = is_new.clone()
    if context.variant.starts_from_binary_rows:
        # A form that was a token already (" xe") starts as a pronoun too, unless other words need it (" em").
        fresh |= (frequencies < _RARE) & ~membership[:, familiar].any(dim=1)
        set_binary_mean_rows(model, tokenizer, pool, set(ids[fresh].tolist()))
    slashes = torch.tensor([pieces(tokenizer, slash)[-1] for slash in ("/", " /")])
    teacher = Teacher(anchor.usage, slashes, membership, familiar, fresh)
    return PronounRows(ids, membership, trained, model, anchor, teacher, frequencies, options)


def _ordinary_windows(context: TrainingContext) -> torch.Tensor:
    unchanged: list[Any] = [document for document in context.parts["train"] if document[1] is None]
    rng = random.Random(context.settings.seed)
    sample = rng.sample(unchanged, min(len(unchanged), _ORDINARY_DOCUMENTS))
    if (
        sum(len(as_text(document).split()) for document, _ in sample) < _ORDINARY_WORDS
    ):  # too little to show how the model writes
        sample = [(story, None) for story in embedded.news()] + sample
        rng.shuffle(sample)
    width = min(_ORDINARY_WINDOW, context.settings.data.window, context_length(context.model) or _ORDINARY_WINDOW)
    plain = context.settings.changed(examples="windows", window=width, declarations=0.0, family_loss=0.0)
    return window_examples(sample, context.tokenizer, context.rivals, plain).tokens(slice(None))


REGIME = RowsRegime
