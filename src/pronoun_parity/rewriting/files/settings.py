"""Everything that decides what a rewritten file holds."""

import hashlib
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

from pronoun_parity.errors import require
from pronoun_parity.rewriting.rewriter import Rewriter
from pronoun_parity.storage import file_hash, value_hash


@dataclass(frozen=True, kw_only=True)
class RewriteSettings:
    to: str
    sources: str | None = None
    nouns: bool = False
    lexicon: Path | None = None
    keep_quotes: bool = False
    fraction: float = 1.0
    seed: int = 0
    fields: tuple[str, ...] = ()
    format: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        require(0 <= self.fraction <= 1, f"--fraction is a share from 0 to 1, not {self.fraction}.")

    def build(self) -> Rewriter:
        return Rewriter(
            self.to, sources=self.sources, nouns=self.nouns, lexicon=self.lexicon, keep_quotes=self.keep_quotes
        )

    def fingerprint(self) -> str:
        """The release counts, because its rules may differ."""
        lexicon = self.lexicon and file_hash(self.lexicon)
        return value_hash([asdict(self) | {"lexicon": lexicon}, version("pronoun-parity")])

    def chooses(self, number: int, text: str) -> bool:
        """Whether a document is in the fraction. File names, formats and workers play no part."""
        if self.fraction == 1:
            return True
        key = f"{self.seed}:{number}:{' '.join(text[:1000].split())}".encode(errors="replace")
        return int.from_bytes(hashlib.sha256(key).digest()[:8]) < self.fraction * 2**64
