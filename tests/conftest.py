import io
import os
import sys
from types import SimpleNamespace

import pytest
from support import SMOLLM, biographies, tiny_model

# Tests run two at a time, on small tensors.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
os.environ.pop("MLFLOW_TRACKING_URI", None)


SLOWEST = (
    "test_pipeline",
    "test_real_models",
    "test_adapt",
    "test_shipping",
    "test_promises",
    "test_scale",
    "test_faults",
    "test_package",
    "test_report",
    "test_resuming",
)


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
    template = (
        "{% for m in messages %}<{{ m.role }}>{{ m.content }}\n{% endfor %}"
        "{% if add_generation_prompt %}<assistant>{% endif %}"
    )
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


@pytest.fixture(scope="session")
def assistant(tmp_path_factory):
    """A tiny Llama in SmolLM2's own files, which transformers 4 wrote."""
    import json
    import shutil

    from huggingface_hub import hf_hub_download

    folder = tmp_path_factory.mktemp("models") / "assistant"
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    tiny_model("llama", 49152).bfloat16().save_pretrained(folder)
    for name in ("config", "generation_config", "tokenizer", "tokenizer_config", "special_tokens_map"):
        shutil.copyfile(hf_hub_download(SMOLLM, f"{name}.json"), folder / f"{name}.json")
    config = json.loads((folder / "config.json").read_text()) | sizes | {"num_key_value_heads": 2}
    (folder / "config.json").write_text(json.dumps(config))
    return folder
