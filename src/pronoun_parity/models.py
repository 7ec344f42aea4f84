"""Loading causal language models and their tokenizers."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pronoun_parity.errors import ParityError, first_line, unknown
from pronoun_parity.storage import MANIFEST, file_hash, value_hash

if TYPE_CHECKING:
    import torch
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

DTYPES = ("float32", "float16", "bfloat16")
_MODEL_FILES = (".safetensors", ".bin", ".json", ".txt", ".model", ".tiktoken", ".jinja")


@dataclass(frozen=True, kw_only=True)
class ModelSource:
    """A hub id or a folder, and how to load it."""

    id: str
    revision: str | None = None
    device: str = "auto"
    # Pythia is stored as float16, in which one AdamW step makes it non-finite.
    dtype: str = "float32"

    def __post_init__(self) -> None:
        if self.dtype not in DTYPES:
            raise unknown("dtype", self.dtype, DTYPES)

    def load_tokenizer(self) -> "PreTrainedTokenizerBase":
        tokenizer = self._load("AutoTokenizer")
        if not tokenizer.encode("a", add_special_tokens=False):
            raise ParityError(f"{self.id} has no tokenizer files. Save the model's tokenizer beside it.")
        return tokenizer

    def load_model(self) -> "PreTrainedModel":
        device = pick_device(self.device)
        return self._load("AutoModelForCausalLM", dtype=self.dtype).to(device).eval()

    def load_body(self) -> "PreTrainedModel":
        """Without a head, so the model need not be causal."""
        return self._load("AutoModel", dtype=self.dtype)

    def count_parameters(self) -> int:
        """From its configuration, without its weights."""
        import torch
        from transformers import AutoModelForCausalLM

        config = self._load("AutoConfig")
        with torch.device("meta"):
            return AutoModelForCausalLM.from_config(config).num_parameters()

    def describe(self) -> dict[str, Any]:
        """What a rerun needs."""
        return {"model": self.id, "revision": self.commit(), "dtype": self.dtype}

    def commit(self) -> str:
        """The hub's commit, or for a folder the hash of its weights, configuration and tokenizer."""
        if Path(self.id).is_dir():
            return "sha256:" + value_hash({path.name: file_hash(path) for path in self._files()})
        from transformers.utils import cached_file

        return Path(cached_file(self.id, "config.json", revision=self.revision)).parent.name

    def is_unchanged(self, revision: str, since: float) -> bool:
        """Release 0.1 hashed a folder's weights alone, so for its revisions the other files' dates must tell."""
        if revision == self.commit():
            return True
        weights = [
            path for path in self._files() if path.match("model*.safetensors") or path.match("pytorch_model*.bin")
        ]
        is_untouched = all(path.stat().st_mtime <= since for path in self._files())
        return is_untouched and revision == "sha256:" + value_hash(list(map(file_hash, weights)))

    def _files(self) -> list[Path]:
        return sorted(path for path in Path(self.id).glob("*") if path.suffix in _MODEL_FILES and path.name != MANIFEST)

    def _load(self, loader: str, **options: Any) -> Any:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            return getattr(transformers, loader).from_pretrained(self.id, revision=self.revision, **options)
        except Exception as error:  # the hub, the parsers and the weight readers each raise their own kinds
            raise ParityError(
                f"Cannot load the model {self.id!r}: {first_line(error)}\n"
                "Give a hub id such as EleutherAI/pythia-70m-deduped, or a folder that holds a causal language "
                "model and its tokenizer. A private or gated model needs `hf auth login`."
            ) from error


def pick_device(name: str) -> "torch.device":
    import torch

    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ParityError(f"Cannot use the device {name!r}: {first_line(error)}. Try `device='cpu'`.") from error


def context_length(model: "PreTrainedModel") -> int | None:
    return getattr(model.config.get_text_config(), "max_position_embeddings", None)
