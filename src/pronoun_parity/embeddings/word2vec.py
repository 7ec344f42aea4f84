"""Training CBOW vectors with gensim."""

from dataclasses import asdict, dataclass
from pathlib import Path

from pronoun_parity.embeddings.vectors import Vectors
from pronoun_parity.errors import require
from pronoun_parity.machine import cores
from pronoun_parity.progress import progress


@dataclass(frozen=True, kw_only=True)
class Word2VecSettings:
    """Settings for word2vec. They are gensim's defaults, except for the 300 dimensions that the paper used."""

    dimensions: int = 300
    window: int = 5
    min_count: int = 5
    epochs: int = 5
    negative: int = 5
    sample: float = 1e-3
    workers: int | None = None  # None: all cores. Only 1 gives the same vectors every time
    seed: int = 0

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            least = 0 if name in ("sample", "seed") else 1
            require(value is None or value >= least, f"{name} is {value}, and must be at least {least}.")


def train_word2vec(text: Path, settings: Word2VecSettings) -> Vectors:
    """Train vectors on `text`, a plain file of tokens that each of gensim's threads reads itself, without the GIL."""
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    model = Word2Vec(
        sg=0,
        vector_size=settings.dimensions,
        window=settings.window,
        min_count=settings.min_count,
        negative=settings.negative,
        sample=settings.sample,
        workers=settings.workers or cores(),
        seed=settings.seed,
    )
    with progress("Training word vectors", settings.epochs) as advance:
        model.build_vocab(corpus_file=str(text))
        require(
            len(model.wv) > 1,
            f"Fewer than two words occur {settings.min_count} times. Give more text, or lower word2vec.min_count.",
        )
        counter = CallbackAny2Vec()
        counter.on_epoch_end = lambda _model: advance(1)
        words = model.corpus_total_words
        model.train(corpus_file=str(text), total_words=words, epochs=settings.epochs, callbacks=[counter])
    return Vectors(model.wv.index_to_key, model.wv.vectors)
