import io
import os
import sys
from types import SimpleNamespace

import pytest
from support import biographies, tiny_model

# Tests run two at a time, on small tensors.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
os.environ.pop("MLFLOW_TRACKING_URI", None)


SLOWEST = ("test_pipeline", "test_adapt", "test_scale", "test_faults", "test_package", "test_report", "test_resuming")


def pytest_collection_modifyitems(items):
    """The slowest files first, so that both workers end together."""
    items.sort(key=lambda item: (*SLOWEST, item.path.stem).index(item.path.stem))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def parity(monkeypatch, capsysbinary):
    """Runs the command in this process, and checks its exit status."""
    from pronoun_parity.cli.app import main

    def run(*arguments, status=0, stdin=b""):
        capsysbinary.readouterr()
        monkeypatch.setattr(sys, "argv", ["parity", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsysbinary.readouterr()
        assert stop.value.code == status, err.decode()
        return SimpleNamespace(raw=out, out=out.decode(errors="replace"), err=err.decode())

    return run


@pytest.fixture(scope="session")
def tokenizer():
    """Byte-level BPE that has whole tokens for he, she and they, and none for neopronouns."""
    from tokenizers import ByteLevelBPETokenizer
    from transformers import PreTrainedTokenizerFast

    from pronoun_parity.datasets import embedded

    familiar = "he him his himself she her hers herself they them their theirs"
    bpe = ByteLevelBPETokenizer()
    texts = embedded.news()[:50] + [f" {familiar} {familiar.title()} " + familiar.replace(" ", "/")] * 200
    bpe.train_from_iterator(texts, vocab_size=700, special_tokens=["<eos>"], show_progress=False)
    template = "{% for m in messages %}<{{ m.role }}>{{ m.content }}\n{% endfor %}<assistant>\n"
    return PreTrainedTokenizerFast(tokenizer_object=bpe._tokenizer, eos_token="<eos>", chat_template=template)


@pytest.fixture(scope="session")
def models(tokenizer, tmp_path_factory):
    """Folders: `untied` has spare rows as Pythia does, and `tied` must grow as SmolLM2 must."""
    folders = {}
    for name, kind, spare in (("untied", "gpt_neox", 40), ("tied", "llama", 0)):
        folders[name] = tmp_path_factory.mktemp("models") / name
        tiny_model(kind, len(tokenizer) + spare).save_pretrained(folders[name])
        tokenizer.save_pretrained(folders[name])
    return SimpleNamespace(**folders)


@pytest.fixture(scope="session")
def corpus_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "people.txt"
    path.write_text("\n".join(biographies()))
    return path
