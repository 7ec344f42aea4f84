"""`parity embed`: an MLflow run for each variant and seed, and one that compares them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pronoun_parity.embeddings.comparing import compare_variants
from pronoun_parity.embeddings.seeds import ORIGINAL
from pronoun_parity.embeddings.variants import share_rewritten
from pronoun_parity.experiments.code import code_hash
from pronoun_parity.experiments.config import EMBED, flatten
from pronoun_parity.experiments.sweep import Outcome, Study
from pronoun_parity.experiments.tracking import Key, Run, Tracker
from pronoun_parity.experiments.vector_cell import VectorCell
from pronoun_parity.progress import note
from pronoun_parity.reporting.metrics import audit_metrics, study_metrics
from pronoun_parity.storage import atomic_folder, read_manifest, value_hash, write_json, write_manifest

STUDY_FILE = "study.json"


class Member(NamedTuple):
    cell: VectorCell
    vectors: Path


def _run_cell(cell: VectorCell, _folder: Path) -> Outcome:
    note(f"Running {cell.name}")
    tracker = Tracker(cell.config["tracking"]["experiment"])
    with tracker.recording_failure(cell.name, lambda run: _describe(cell, run)):
        vectors = cell.embedding().find_or_build(Path(cell.config["paths"]["data"]))
    _record(tracker, Member(cell, vectors))
    return {"config": cell.config, "vectors": str(vectors)}


STUDY = Study(EMBED, VectorCell, _run_cell)


def compare_outcomes(outcomes: Sequence[Outcome]) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Compare cells that differ only in variant, fraction and seed. Yield each comparison's folder and document."""
    groups: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        if "vectors" in outcome:
            groups[value_hash(outcome["config"] | dict.fromkeys(("variant", "fraction", "seed")))].append(outcome)
    for group in groups.values():
        folder = Path(group[-1]["folder"], "audit")
        yield folder, compare([Member(VectorCell(one["config"]), Path(one["vectors"])) for one in group], folder)


def compare(members: Sequence[Member], folder: Path) -> dict[str, Any]:
    """Measure the cells together, since they are tested on the words that all of them have, and log the results."""
    config = members[0].cell.config
    tracker, document = Tracker(config["tracking"]["experiment"]), compare_variants([m.vectors for m in members])
    hashes = sorted(read_manifest(member.vectors, "vectors")["hash"] for member in members)
    with atomic_folder(folder, "study") as temporary:
        write_json(temporary / STUDY_FILE, document)
        write_manifest(temporary, "study", vectors=hashes)
    identity = value_hash([hashes, code_hash("vectors")])
    if tracker.find(("comparison", identity)):
        return document
    for member in members:
        earlier = tracker.find(key := _record(tracker, member))
        if earlier and "audited" in earlier.tags and ORIGINAL not in document["vectors"]:
            continue  # figures from beside the original must not give way to ones that cannot be compared
        rows = document["audits"][str(member.cell.config["seed"])]["results"]
        with tracker.run(member.cell.name, key) as run:
            run.log_metrics(0, audit_metrics(row for row in rows if row["vectors"] == member.cell.label))
            run.tag("audited", list(document["vectors"]))
    with tracker.run(f"{config['corpus']['name']}_comparison") as run:
        run.log_parameters(
            _parameters(members[0].cell) | {"variant": "all", "fraction": "all", "seed": document["seeds"]}
        )
        run.log_parameters({"hash.corpus": read_manifest(members[0].vectors, "vectors")["text"]["inputs"]})
        run.log_metrics(0, study_metrics(document, intervals=True))
        run.log_folder(folder, "study")
        run.tag("comparison", identity)
    return document


def _record(tracker: Tracker, member: Member) -> Key:
    """Return the key of these vectors' run, which is made now if they have none."""
    manifest = read_manifest(member.vectors, "vectors")
    if tracker.find(key := ("vectors", manifest["hash"])):
        return key
    with tracker.run(member.cell.name) as run:
        _describe(member.cell, run)
        run.log_parameters({"hash.text": manifest["text"]["hash"]})
        sizes = {"tokens": manifest["text"]["tokens"], "vocabulary": manifest["words"]}
        run.log_metrics(0, sizes | {"runtime_seconds": manifest["runtime_seconds"]})
        run.log_folder(member.vectors, "vectors")
        run.tag(*key)
    return key


def _describe(cell: VectorCell, run: Run) -> None:
    run.log_parameters(_parameters(cell))
    run.log_config(cell.config)


def _parameters(cell: VectorCell) -> dict[str, Any]:
    flat = flatten({key: cell.config[key] for key in ("variant", "seed", "corpus", "word2vec", "debias")})
    return {
        "corpus": flat.pop("corpus.name"),
        "fraction": share_rewritten(flat["variant"], cell.config["fraction"]),
    } | flat
