"""One cell of the study of word vectors: a composed configuration as the library's own settings."""

from dataclasses import dataclass
from typing import Any

from pronoun_parity.datasets.mix import build_corpus
from pronoun_parity.embeddings.variants import Embedding, label, share_rewritten
from pronoun_parity.embeddings.word2vec import Word2VecSettings
from pronoun_parity.experiments.code import code_hash
from pronoun_parity.from_config import build


@dataclass(frozen=True)
class VectorCell:
    config: dict[str, Any]

    @property
    def name(self) -> str:
        return f"{self.config['corpus']['name']}_{self.label}_seed{self.config['seed']}"

    @property
    def label(self) -> str:
        variant = self.config["variant"]
        return label(variant, share_rewritten(variant, self.config["fraction"]))

    def varied(self, **values: Any) -> "VectorCell":
        return VectorCell(self.config | values)

    def embedding(self) -> Embedding:
        config = self.config
        settings = build(Word2VecSettings, **config["word2vec"], seed=config["seed"])
        return Embedding(
            corpus=build_corpus(config["corpus"]),
            variant=config["variant"],
            settings=settings,
            fraction=config["fraction"],
            lists=config["debias"]["lists"],
            code=code_hash("embedding"),
        )
