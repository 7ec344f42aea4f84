"""Loading causal language models and their tokenizers."""

import json
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pronoun_parity.errors import ParityError, first_line, require, unknown
from pronoun_parity.machine import nvidia_driver
from pronoun_parity.progress import note
from pronoun_parity.storage import MANIFEST, file_hash, value_hash

if TYPE_CHECKING:
    import torch
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

DTYPES = ("float32", "float16", "bfloat16")
_said: set[str] = set()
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
        if self.adapted and not self._file("tokenizer_config.json"):
            return self.adapted.load_tokenizer()
        tokenizer = self._load("AutoTokenizer")
        if not tokenizer.encode("a", add_special_tokens=False):
            raise ParityError(f"{self.id} has no tokenizer files. Save the model's tokenizer beside it.")
        return tokenizer

    def load_model(self) -> "PreTrainedModel":
        """Load the causal language model, and refuse a masked one."""
        pick_device(self.device)
        require(not self.is_masked(), f"{self.id} is a masked model. It can be evaluated, but not trained.")
        return self.load_with("AutoModelForCausalLM")

    def load_with(self, loader: str) -> "PreTrainedModel":
        """Load the model with the named transformers class. An adapter is merged into its base model."""
        if not self.adapted:
            return self._load(loader, dtype=self.dtype, device_map=pick_device(self.device)).eval()
        from peft import PeftModel

        model, tokens = self.adapted.load_with(loader), len(self.load_tokenizer())
        if tokens > len(model.get_input_embeddings().weight):
            model.resize_token_embeddings(tokens, mean_resizing=False)
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("error", "Found missing adapter keys")  # it would be left out in silence
                return PeftModel.from_pretrained(model, self.id, revision=self.revision).merge_and_unload().eval()
        except Exception as error:  # PEFT, PyTorch and the hub each raise their own kinds
            cause = first_line(error)[:200]
            raise ParityError(f"Cannot merge the adapter {self.id} into {self.adapted.id}: {cause}") from error

    @cached_property
    def adapted(self) -> "ModelSource | None":
        """Return the base model if this is a PEFT adapter, or else None."""
        if self._file("config.json") or not (path := self._file("adapter_config.json")):
            return None
        config = json.loads(path.read_text(encoding="utf-8"))
        require(
            config.get("base_model_name_or_path"), f"{path} names no base model. Set base_model_name_or_path in it."
        )
        return replace(self, id=config["base_model_name_or_path"], revision=config.get("revision"))

    def is_masked(self) -> bool:
        return is_masked(self.load_config())

    def load_config(self) -> Any:
        return self.adapted.load_config() if self.adapted else self._load("AutoConfig")

    def load_body(self) -> "PreTrainedModel":
        """Load the model for its hidden states, so it need not be causal. Only an adapter's keeps its head."""
        return self.load_with("AutoModelForCausalLM" if self.adapted else "AutoModel")

    def count_parameters(self) -> int:
        """Count the model's parameters from its configuration, without loading its weights."""
        import torch
        from transformers import AutoModelForCausalLM

        config = self.load_config()
        with torch.device("meta"):
            return AutoModelForCausalLM.from_config(config).num_parameters()

    def describe(self) -> dict[str, Any]:
        """Return the id, revision and dtype that a rerun needs."""
        return {"model": self.id, "revision": self.commit(), "dtype": self.dtype}

    def commit(self) -> str:
        """Return the hub's commit, or for a folder the hash of its weights, configuration and tokenizer."""
        if Path(self.id).is_dir():
            commit = "sha256:" + value_hash({path.name: file_hash(path) for path in self._files()})
        else:
            config = self._file("config.json") or self._file("adapter_config.json")
            require(config, f"Cannot load the model {self.id!r}: it has no config.json.")
            commit = Path(str(config)).parent.name
        return "sha256:" + value_hash([commit, self.adapted.commit()]) if self.adapted else commit

    def files(self, names: Sequence[str]) -> dict[str, Path]:
        """Return those of the named files that the model has. An adapter with none gives its base model's."""
        found = {name: path for name in names if (path := self._file(name))}
        return found if found or not self.adapted else self.adapted.files(names)

    def fitted(self) -> "ModelSource":
        """Return this source in float32, or in half precision if float32 would take over half of the GPU."""
        import torch

        device = pick_device(self.device)
        is_large = device.type == "cuda" and 8 * self.count_parameters() > torch.cuda.mem_get_info(device)[1]
        stored = self.stored_dtype() if is_large else "float32"
        return replace(self, dtype="bfloat16" if is_large and stored == "float32" else stored)

    def stored_dtype(self) -> str:
        dtype = str(self.load_config().dtype).removeprefix("torch.")
        return dtype if dtype in DTYPES else "float32"

    def _file(self, name: str) -> Path | None:
        from transformers.utils import cached_file

        try:
            return Path(cached_file(self.id, name, revision=self.revision))
        except (OSError, TypeError, ValueError):  # loading the model says why
            return None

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


def is_masked(config: Any) -> bool:
    from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

    is_decoder = getattr(config, "is_decoder", False) or getattr(config, "is_encoder_decoder", False)
    return config.model_type in MODEL_FOR_MASKED_LM_MAPPING_NAMES and not is_decoder


def pick_device(name: str) -> "torch.device":
    import torch

    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
        _say_device(name, is_asked_for=False)
        return torch.device(name)
    try:
        device = torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ParityError(f"Cannot use the device {name!r}: {first_line(error)}. Try `device='cpu'`.") from error
    _say_device(str(device).removesuffix(":0"), is_asked_for=True)
    return device


def _say_device(name: str, *, is_asked_for: bool) -> None:
    import torch

    if name in _said:
        return
    _said.add(name)
    if name.startswith("cuda"):
        note(f"Using {name}: {torch.cuda.get_device_name(name)}.")
    else:
        note(f"Using {name}.{'' if is_asked_for else _why_no_gpu()}")


def _why_no_gpu() -> str:
    import torch

    if torch.backends.mps.is_available():
        return " Apple's GPU is used only if you ask for the device mps."
    if not (driver := nvidia_driver()):
        return ""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return " CUDA_VISIBLE_DEVICES hides this machine's GPU."
    if not torch.version.cuda:
        return " This machine has a GPU, but this PyTorch was built without CUDA. Install a CUDA build."
    return (
        f" This machine has a GPU with driver {driver}, which PyTorch's CUDA {torch.version.cuda} cannot use (CUDA 13 "
        "needs driver 580). Update the driver, or install a PyTorch built for an older CUDA."
    )


def context_length(model: "PreTrainedModel") -> int | None:
    return getattr(model.config.get_text_config(), "max_position_embeddings", None)


def sliding_window(model: "PreTrainedModel") -> int | None:
    """Return the fewest tokens that any layer looks back over, or None if no layer has a window."""
    config = model.config.get_text_config()
    sizes = (getattr(config, name, None) for name in ("sliding_window", "window_size", "attention_chunk_size"))
    return min(filter(None, sizes), default=None)
