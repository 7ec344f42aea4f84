import pytest

from pronoun_parity.datasets.preparing import Augmentation, Selection, find_or_build
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.training.job import Job


@pytest.fixture(scope="module")
def corpus(corpus_file, tmp_path_factory):
    augmentation = Augmentation(pronouns="xe", split=50)
    return find_or_build(Corpus(source=str(corpus_file)), Selection(), augmentation, tmp_path_factory.mktemp("data"))


@pytest.fixture
def job(models, corpus):
    def make(settings, tokenizer="ptp", model=models.untied, pronouns="xe", **changes):
        base, changed = ModelSource(id=str(model)), settings.changed(**changes)
        return Job(base=base, tokenizer=tokenizer, pronouns=pronouns, corpus=corpus, settings=changed)

    return make
