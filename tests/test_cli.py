import subprocess
import sys

import pytest

import pronoun_parity
from pronoun_parity.cli.app import app


@pytest.mark.parametrize(
    "command", [c.callback.__name__.replace("_", "-") for c in app.registered_commands if not c.hidden]
)
def test_help_has_an_example(parity, command):
    assert f"parity {command} " in parity(command, "--help").out.partition("Example")[2]


def test_starting_loads_no_heavy_library():
    code = "import sys, pronoun_parity.cli.app; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"torch", "transformers", "spacy", "mlflow", "hydra", "numpy", "gensim"}


def test_public_names():
    assert [getattr(pronoun_parity, name).__name__ for name in pronoun_parity.__all__] == pronoun_parity.__all__


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate", "./no/such/folder"], "Cannot load the model"),
        (["evaluate", "m", "--pronouns", "xee"], "Did you mean 'xe'"),
        (["evaluate", "m", "--benchmark", "misgenderd"], "Did you mean 'misgendered'"),
        (["evaluate", "m", "--protocol", "papr"], "Did you mean 'paper'"),
        (["evaluate", "m", "--pool", "xe"], "two families"),
        (["evaluate", "m", "--device", "abacus"], "Cannot use the device"),
        (["evaluate", "m", "--measures", "perplexity", "--fail-under", "0.5"], "needs consistency"),
        (["evaluate", "m", "--predictions", "."], "is a folder"),
        (["apply", "none.patch", "m", "-o", "out"], "Cannot read the patch"),
        (["fetch", "gapp"], "Did you mean 'gap'"),
        (["rewrite", "--to", "they", "--from", "xee"], "Did you mean 'xe'"),
        (["rewrite", "--to", "they", "--fraction", "50"], "from 0 to 1"),
        (["rewrite", "missing.txt", "--to", "they"], "No file to read"),
        (["ui"], "no runs"),
        (["report"], "no runs"),
        (["audit", "vectors.txt"], "no vectors at"),
        (["audit", "v.txt", "--tests", "simlex"], "Did you mean 'SimLex-999'"),
        (["embed", "word2vec.dimension=50"], "Did you mean 'word2vec.dimensions'"),
    ],
)
def test_a_mistake_gives_one_message_and_writes_nothing(parity, tmp_path, arguments, message):
    result = parity(*arguments, status=2)
    assert message in result.err
    assert not result.out
    assert not list(tmp_path.iterdir())
