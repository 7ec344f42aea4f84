"""Everything that decides what a rewritten file holds."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path

from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.errors import require, unknown
from pronoun_parity.rewriting.rewriter import Rewriter
from pronoun_parity.storage import file_hash, value_hash
from pronoun_parity.version import VERSION

_DECLARATIONS = ("keep", "rewrite", "skip")


@dataclass(frozen=True, kw_only=True)
class RewriteSettings:
    to: str
    sources: str | None = None
    nouns: bool = False
    lexicon: Path | None = None
    keep_quotes: bool | None = None  # by default, only for a person
    fraction: float = 1.0
    seed: int = 0
    fields: tuple[str, ...] = ()
    format: str | None = None
    encoding: str | None = None
    certain_only: bool = False
    markup: str | None = None
    roles: tuple[str, ...] = ()
    skip_bad_records: bool = False
    person: str | None = None
    encoder: Path | None = None
    declarations: str | None = None  # by default, a chat is skipped, and other text gets a warning
    is_interactive: bool = False

    def __post_init__(self) -> None:
        require(0 <= self.fraction <= 1, f"--fraction is a share from 0 to 1, not {self.fraction}.")
        require(self.person is not None or not self.encoder, "--encoder is for --person. Name them, or leave it out.")
        if self.declarations and self.declarations not in _DECLARATIONS:
            raise unknown("choice for --declarations", self.declarations, _DECLARATIONS)

    @property
    def reading(self) -> ReadOptions:
        names = ("fields", "roles", "format", "markup", "encoding", "skip_bad_records")
        return ReadOptions(whole_text=bool(self.person), **{name: getattr(self, name) for name in names})

    def build(self) -> Rewriter:
        names = ("sources", "person", "nouns", "lexicon", "keep_quotes", "certain_only", "markup", "seed", "encoder")
        return Rewriter(self.to, **{name: getattr(self, name) for name in names})

    def fingerprint(self) -> str:
        """Return a hash of the settings and the release, since another release's rules may differ."""
        values = asdict(self) | {"lexicon": self.lexicon and file_hash(self.lexicon)}
        return value_hash([values, VERSION])

    @property
    def draws(self) -> bool:
        """Whether the seed decides anything: which documents are rewritten, or which target each gets."""
        return self.fraction < 1 or "," in self.to

    def chooses(self, key: str) -> bool:
        """Whether the document with this key is in the fraction."""
        if self.fraction == 1:
            return True
        digest = hashlib.sha256(f"{self.seed}:{key}".encode(errors="replace")).digest()
        return int.from_bytes(digest[:8]) < self.fraction * 2**64
