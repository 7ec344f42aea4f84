"""A low-rank adapter on the upper blocks, trained on episodes to give each person their own pronouns."""

from pathlib import Path
from typing import Any, ClassVar

import torch

from pronoun_parity.errors import require
from pronoun_parity.models.loading import sliding_window
from pronoun_parity.models.scoring.scorer import takes_tree_masks
from pronoun_parity.pronouns import BINARY
from pronoun_parity.tokenization.forms import pieces, spellings
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.data.episodes.packs import EpisodeBatch, EpisodePack, TeacherPack
from pronoun_parity.training.regimes._base import Regime
from pronoun_parity.training.regimes.lora import losses
from pronoun_parity.training.regimes.lora.adapter import layers_to_adapt, with_adapter
from pronoun_parity.training.regimes.lora.attention import blocked_mask, stop_using_blocks, use_blocks
from pronoun_parity.training.regimes.lora.options import LoraSettings
from pronoun_parity.training.regimes.lora.shortlist import likely_tokens
from pronoun_parity.training.settings import TrainingSettings
from pronoun_parity.training.teacher import NEVER
from pronoun_parity.training.token_rows import INPUT, OUTPUT, TrainableTokenRows

ADAPTER_FOLDER = "adapter"


class Lora(Regime):
    Options, shards, examples = LoraSettings, False, ("episodes",)
    saves_float32, bfloat16_on_cpu = False, True
    betas = (0.9, 0.95)
    tuned_on = "builtin-dev,conversations-dev"
    brief: ClassVar = {"own_replies": 0}
    search: ClassVar = {"regime.learning_rate": [4e-4, 8e-3], "regime.lora.teacher": [1, 16]}
    _peft: Any
    shortlist: torch.Tensor
    slashes: torch.Tensor
    binary: torch.Tensor

    def __init__(self, context: TrainingContext) -> None:
        super().__init__(context)
        model, tokenizer = self.model.eval(), context.tokenizer
        buffers = {
            "shortlist": likely_tokens(context),
            "slashes": sorted({pieces(tokenizer, slash)[-1] for slash in ("/", " /")}),
            "binary": [pieces(tokenizer, one)[0] for f in BINARY for word in f.words for one in spellings(word)],
        }
        for name, tokens in buffers.items():
            self.register_buffer(name, torch.tensor(tokens, dtype=torch.long), persistent=False)
        self.new_rows = TrainableTokenRows(model, context.new_tokens)  # the parity tokenizer's must train too
        self._teacher_states: dict[str, torch.Tensor] = {}
        self.__dict__["_peft"] = with_adapter(context)  # not a submodule: it holds `model` again
        use_blocks(model)

    @classmethod
    def check(cls, settings: TrainingSettings) -> None:
        super().check(settings)
        ranks = settings.hardware.ranks
        require(
            settings.schedule.batch_size >= ranks, f"Each device needs a pack of its own. Set `batch_size={ranks}`."
        )

    @classmethod
    def check_model(cls, context: TrainingContext) -> None:
        super().check_model(context)
        fits = takes_tree_masks(context.model) and layers_to_adapt(context)
        require(fits, f"The lora regime does not fit {type(context.model).__name__}. Try `regime='rows'`.")

    def loss(self, batch: EpisodeBatch, step: int | None) -> torch.Tensor:
        return torch.stack([self._pack_loss(pack, batch) for pack in batch.packs]).sum()

    def _pack_loss(self, pack: EpisodePack, batch: EpisodeBatch) -> torch.Tensor:
        columns = self._columns(pack)
        teacher_states = self._teacher(pack.teacher)[pack.taught.teacher_nodes]
        hidden = self.read(pack.rows)
        with torch.autocast(hidden.device.type, enabled=False):
            frozen = self.head.linear.weight[columns.tokens].float()
            trained = self.new_rows.replacing(frozen, columns.tokens, OUTPUT)
            logits = self.head.finished(hidden.float() @ trained.T, columns.tokens)
            expected = self.head.finished(teacher_states.float() @ frozen.T, columns.tokens)
            expected.masked_fill_(torch.isin(columns.tokens, self.new_rows.ids), NEVER)
            return losses.pack_loss(logits, expected, pack, columns, batch, self.settings)

    def read(self, rows: torch.Tensor) -> torch.Tensor:
        """Return the last hidden state at each node of a tree."""
        tokens, positions, ends = rows[:, None]
        embedded = self.model.get_input_embeddings()(tokens)
        embedded = self.new_rows.replacing(embedded, tokens, INPUT, self.embedding_scale)
        mask = blocked_mask(ends, embedded.dtype)
        return self._hidden(embedded, position_ids=positions, attention_mask=mask)[0]

    def read_tokens(self, tokens: torch.Tensor) -> torch.Tensor:
        positions = torch.arange(tokens.shape[1], device=tokens.device)[: sliding_window(self.model)]
        as_tree = self.read(torch.stack([tokens[0, positions], positions, torch.full_like(positions, len(positions))]))
        return torch.cat([as_tree[None], super().read_tokens(tokens)[:, len(positions) :]], dim=1)

    def _teacher(self, pack: TeacherPack) -> torch.Tensor:
        if pack.key not in self._teacher_states:
            with torch.no_grad(), self._peft.disable_adapter():
                self._teacher_states[pack.key] = self.read(pack.rows).cpu()
        return self._teacher_states[pack.key].to(pack.rows.device)

    def _columns(self, pack: EpisodePack) -> losses.Columns:
        """Choose the tokens that get logits, since the whole vocabulary would cost a quarter of the run.

        The pack's own tokens are among them, because models like to copy.
        """
        first = torch.cat([pack.pronouns, self.slashes])
        others = torch.cat([self.shortlist, self.new_rows.ids, pack.rows[0], pack.exact_tokens]).unique()
        tokens = torch.cat([first, others[~torch.isin(others, first)]])
        return losses.Columns(tokens, slice(len(pack.pronouns), len(first)), torch.isin(pack.pronouns, self.binary))

    def parameter_groups(self) -> list[dict[str, Any]]:
        adapter = [weight for weight in self.model.parameters() if weight.requires_grad]
        rows = list(self.new_rows.values)  # they are no offsets, so must not decay
        return [
            {"params": adapter},
            {"params": rows[:1], "weight_decay": 0.0},
            # An untied output row moves a logit far more than any other weight does.
            {"params": rows[1:], "weight_decay": 0.0, "lr": self.settings.learning.output_rate},
        ]

    def update_model(self) -> None:
        self.new_rows.write_into(self.model)

    def prepare_export(self, folder: Path, manifest: dict[str, Any]) -> None:
        self._teacher_states.clear()
        self.update_model()
        stop_using_blocks(self.model)
        if not self.new_rows.values:  # servers refuse an adapter that changes the vocabulary
            config, name = self._peft.peft_config["default"], manifest["base"]["model"]
            config.base_model_name_or_path = str(Path(name).resolve()) if Path(name).is_dir() else name
            config.revision = None if Path(name).is_dir() else manifest["base"]["revision"]
            self._peft.save_pretrained(folder / ADAPTER_FOLDER, save_embedding_layers=False)
            (folder / ADAPTER_FOLDER / "README.md").unlink(missing_ok=True)  # PEFT's blank form
        self.model = self._peft.merge_and_unload()


REGIME = Lora
