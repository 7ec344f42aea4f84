"""A stage whose code is not hashed would silently not run again after that code changed."""

import grimp
import pytest

from pronoun_parity.experiments import code

# Where each kind of stage begins its work. Regimes and backends are imported by name, so each is listed.
ENTRIES = {
    "corpora": ["experiments.config", "datasets.preparing"],
    "training": ["training.worker", "training.regimes"],
    "evaluation": ["evaluation.suite", "evaluation.backends", "reporting.metrics", "reporting.plot_data"],
    "embedding": ["embeddings.variants"],
    "vectors": ["experiments.vector_stages"],
    "resolver": ["experiments.resolver"],
}
# These only record or schedule a stage, and change nothing that it writes.
BYSTANDERS = ["training.curve", "experiments.tracking", "experiments.sweep", "experiments.gpus"]
# Imported by a module that they share with evaluation, for a part of it that they never run.
UNUSED = {
    "corpora": ["evaluation.settings"],
    "resolver": ["evaluation.settings"],
    "vectors": ["evaluation.results", "evaluation.settings"],
}


@pytest.fixture(scope="module")
def imports():
    graph = grimp.build_graph("pronoun_parity", cache_dir=None)
    for name in BYSTANDERS:
        graph.remove_module(f"pronoun_parity.{name}")
    return graph


def test_every_glob_matches_a_file():
    patterns = {pattern for patterns in code._CODE.values() for pattern in patterns}
    assert [one for one in patterns if not any(path.is_file() for path in code._PACKAGE.glob(one))] == []


@pytest.mark.parametrize("kind", code._CODE)
def test_all_that_a_stage_imports_is_hashed(imports, kind):
    entries = {f"pronoun_parity.{name}" for name in ENTRIES[kind]}
    entries |= {module for entry in entries for module in imports.find_descendants(entry)}
    imported = entries.union(*map(imports.find_upstream_modules, entries))
    files = (path.relative_to(code._PACKAGE.parent).with_suffix("") for path in code.code_files(kind))
    hashed = {".".join(path.parts).removesuffix(".__init__") for path in files}
    assert imported - hashed <= {f"pronoun_parity.{name}" for name in UNUSED.get(kind, [])}


def test_no_stage_depends_on_the_training_of_another():
    resolver, regime = (code._PACKAGE / "training" / name for name in ("resolver/fit.py", "regimes/rows/regime.py"))
    assert [kind for kind in code._CODE if resolver in code.code_files(kind)] == ["resolver"]
    assert [kind for kind in code._CODE if regime in code.code_files(kind)] == ["training"]
