"""The rows that training changed, as a small file that can be put on the base model again."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pronoun_parity.errors import ParityError, first_line, require
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.progress import note
from pronoun_parity.pronouns import FAMILIAR, parse_families
from pronoun_parity.storage import (
    PATCH_VERSION,
    atomic_folder,
    check_destination,
    check_format,
    value_hash,
    write_manifest,
)
from pronoun_parity.tokenization.files import TOKENIZER_FILES, save_tokenizer, save_whole_word_tokenizer
from pronoun_parity.tokenization.initial_rows import embedding_matrices, make_room
from pronoun_parity.tokenization.parity import Extension, extended, extension_between
from pronoun_parity.training.export import save_model

PATCH_FILE = "pronouns.patch"
_ROWS_HASHED = 4096


def fingerprint(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> str:
    """Hash the vocabulary and its embedding rows, since a patch means nothing on other ones."""
    digest = hashlib.sha256(value_hash(tokenizer.get_vocab()).encode())
    for matrix in embedding_matrices(model):
        for rows in matrix.detach().split(_ROWS_HASHED):
            digest.update(rows.float().cpu().numpy().tobytes())
    return digest.hexdigest()


def save_patch(
    base_fingerprint: str,
    before: PreTrainedTokenizerBase,
    after: PreTrainedTokenizerBase,
    model: PreTrainedModel,
    trained: list[int],
    folder: Path,
    checkpoint: dict[str, Any],
) -> None:
    (entries, merges), vocabulary = extension_between(before, after), after.get_vocab()
    ids = torch.tensor(sorted({*trained, *(vocabulary[entry] for entry in entries)}))
    rows = zip(("input", "output"), embedding_matrices(model), strict=False)
    tensors = {"ids": ids} | {name: matrix.detach()[ids.to(matrix.device)].float().cpu() for name, matrix in rows}
    header = {"format_version": PATCH_VERSION, "kind": "patch", "base_fingerprint": base_fingerprint}
    header |= {"new_entries": entries, "new_merges": merges, "checkpoint": checkpoint}
    save_file(tensors, folder / PATCH_FILE, metadata={"parity": json.dumps(header)})


def apply_patch(path: Path, base: ModelSource, folder: Path, *, overwrite: bool) -> None:
    """Write a checkpoint of the base model with a patch applied. `path` is the patch, or a folder with one."""
    check_destination(folder, "checkpoint", overwrite=overwrite)
    path = path / PATCH_FILE if path.is_dir() else path
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {}).get("parity", "{}"))
            check_format(header, "patch", path)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (OSError, SafetensorError) as error:
        raise ParityError(
            f"Cannot read the patch {path}: {first_line(error)}. Give the {PATCH_FILE} that `parity adapt` wrote."
        ) from error

    checkpoint, exact = header["checkpoint"], replace(base, dtype="float32")
    model, tokenizer = exact.load_model(), exact.load_tokenizer()
    require(
        fingerprint(model, tokenizer) == header["base_fingerprint"],
        f"This patch was made for {checkpoint['base']['model']} (revision {checkpoint['base']['revision']}), "
        f"and {base.id} has other embeddings. Apply it to that model, or run `parity adapt` on this one.",
    )
    extension = Extension(header["new_entries"], list(map(tuple, header.get("new_merges", []))))
    patched = extended(tokenizer, extension) if extension.entries or extension.merges else tokenizer
    make_room(model, patched)
    with torch.no_grad():
        for name, matrix in zip(("input", "output"), embedding_matrices(model), strict=False):
            matrix[tensors["ids"]] = tensors[name].to(matrix)
    with atomic_folder(folder, "checkpoint", overwrite=overwrite) as temporary:
        save_model(model, base, base.dtype, temporary)
        if extension.entries and header["format_version"] == 1:
            save_whole_word_tokenizer(tokenizer, extension.entries, temporary)
            note("This patch is of format 1, whose tokenizer only transformers 5 reads. For llama.cpp, adapt again.")
        else:
            families = [*FAMILIAR, *parse_families(checkpoint["pronouns"])]
            save_tokenizer(tokenizer, patched, base.files(TOKENIZER_FILES), temporary, families, model.config)
        write_manifest(temporary, "checkpoint", **checkpoint | {"base": base.describe()})
