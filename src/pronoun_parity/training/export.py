"""Writes a model beside its base model's own config, with only what changed.

transformers 5 would move some settings to keys that version 4 and llama.cpp's converter ignore in silence.
"""

import json
import shutil
from pathlib import Path

import torch
from transformers import PreTrainedModel

from pronoun_parity.models.loading import ModelSource

_SIDE_FILES = ("generation_config.json", "preprocessor_config.json", "processor_config.json", "LICENSE", "NOTICE")


def save_model(model: PreTrainedModel, base: ModelSource, dtype: str, folder: Path) -> None:
    model.to("cpu", getattr(torch, dtype)).save_pretrained(folder)
    base = base.adapted or base
    (folder / "generation_config.json").unlink(missing_ok=True)
    for name, path in base.files(_SIDE_FILES).items():
        shutil.copyfile(path, folder / name)
    config = json.loads(base.files(["config.json"])["config.json"].read_text(encoding="utf-8"))
    if config["model_type"] != model.config.model_type:  # only its text model was loaded, so its config is another's
        return
    config |= {key: dtype for key in ("torch_dtype", "dtype") if key in config} or {"torch_dtype": dtype}
    config.get("text_config", config)["vocab_size"] = len(model.get_input_embeddings().weight)
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
