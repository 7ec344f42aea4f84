"""Audit word vectors from Python: `pronoun_parity.audit`."""

from pathlib import Path

from pronoun_parity.api.arguments import Listed, as_list, joined, naming_arguments
from pronoun_parity.api.results import AuditResult
from pronoun_parity.embeddings import comparing
from pronoun_parity.errors import require
from pronoun_parity.evaluation.settings import split_list


@naming_arguments
def audit(
    vectors: Listed,
    *,
    tests: Listed | None = None,
    word_sets: Listed | None = None,
    limit: int | None = None,
    trust_pickle: bool = False,
    seed: int = 0,
    revision: str | None = None,
) -> AuditResult:
    """Measure stereotypes in word vectors, and their quality. The arguments are those of `parity audit`."""
    names = as_list(vectors)
    require(names, "`vectors` is empty. Give a file of vectors, or a model.")
    require(limit is None or limit >= 1, "`limit` must be at least 1.")
    require(seed >= 0, "`seed` must be 0 or more.")
    chosen = comparing.choose_tests(split_list(joined(tests or ())), list(map(Path, as_list(word_sets or ()))))
    loaded = {
        name: comparing.load_vectors(name, trust_pickle=trust_pickle, limit=limit, revision=revision) for name in names
    }
    return AuditResult(comparing.audit(loaded, chosen, seed))
