from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pronoun_parity.cli import options
from pronoun_parity.progress import note
from pronoun_parity.pronouns import DEFAULT_PRONOUNS, parse_families
from pronoun_parity.reporting.table import Table


def tokens(
    model: options.Model,
    pronouns: options.Pronouns = DEFAULT_PRONOUNS,
    save: Annotated[Path | None, Option(metavar="DIR", help="Write the parity tokenizer.")] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    revision: options.Revision = None,
) -> None:
    """Show how a model splits pronouns, before and after parity.

    \b
    Example:
      parity tokens EleutherAI/pythia-70m-deduped --pronouns xe,ey,fae
    """
    families = parse_families(pronouns)

    from pronoun_parity.evaluation.measures.fertility import compare_tokenizers
    from pronoun_parity.models.loading import ModelSource
    from pronoun_parity.reporting.results import changed_words
    from pronoun_parity.storage import to_json

    document = compare_tokenizers(ModelSource(id=model, revision=revision), families, save, overwrite=overwrite)
    if as_json:
        print(to_json(document))
    else:
        rows = [
            [a["family"], a["case"], "·".join(a["pieces"]), "·".join(b["pieces"])]
            for a, b in _pairs(document, "tokens")
        ]
        Table("Pieces (Ġ is a space)", ["family", "case", "before", "after"], rows).print()
        rows = [[a["words"], f"{a['value']:.2f}", f"{b['value']:.2f}"] for a, b in _pairs(document, "fertility")]
        Table("Fertility: tokens a word", ["words", "before", "after"], rows).print()
        note(changed_words(document["other_changed_words"]))
    if save:
        note(f"Wrote {save}. Its {document['new_tokens']} new tokens need trained rows, which `parity adapt` makes.")


def _pairs(document: dict[str, Any], metric: str) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    before, after = (
        [r for r in document["results"] if (r["metric"], r["tokenizer"]) == (metric, name)] for name in ("orig", "ptp")
    )
    return list(zip(before, after, strict=True))
