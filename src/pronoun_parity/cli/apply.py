from pathlib import Path
from typing import Annotated

from typer import Argument

from pronoun_parity.cli import options
from pronoun_parity.progress import note


def apply(
    patch: Annotated[Path, Argument(metavar="PATCH", help="The pronouns.patch that `parity adapt` wrote.")],
    model: options.Model,
    output: options.OutputFolder,
    overwrite: options.Overwrite = False,
    device: options.Device = "cpu",
    dtype: options.Dtype = "float32",
    revision: options.Revision = None,
) -> None:
    """Put a patch of pronoun rows on its base model.

    \b
    Example:
      parity apply pythia-xe/pronouns.patch EleutherAI/pythia-70m-deduped -o rebuilt
    """
    from pronoun_parity.models.loading import ModelSource
    from pronoun_parity.training.patches import apply_patch

    apply_patch(
        patch, ModelSource(id=model, revision=revision, device=device, dtype=dtype), output, overwrite=overwrite
    )
    note(f"Wrote {output}.")
