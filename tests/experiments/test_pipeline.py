import json
import shutil
from pathlib import Path

import yaml
from support import run

import pronoun_parity

EVALUATIONS = {"evaluate-base", "evaluate@orig-lexical", "evaluate@ptp-lexical", "evaluate@ptp-b-rows"}


def set_params(params, **changes):
    Path("params.yaml").write_text(yaml.safe_dump(params | changes))


def stale_stages():
    return set(json.loads(run("dvc", "status", "--json"))) - {"code"}


def test_dvc_reruns_only_what_changed_and_round_trips_a_remote(
    parity, models, corpus_file, runs, tmp_path_factory, monkeypatch
):
    run("git", "init", "-q")
    parity("init", ".")
    rows = Path("conf/regime/rows.yaml")
    rows.write_text(rows.read_text().replace("max_tokens: 160000", "max_tokens: 1024"))
    params = yaml.safe_load(Path("params.yaml").read_text())
    params["word2vec"]["dimensions"] = 8
    params["training"]["window"] = 32
    params["evaluation"] |= {"names": 1, "measures": "consistency"}
    params["pipeline"] |= {
        "model": str(models.untied),
        "corpus": str(corpus_file),
        "splits": [10, 50],
        "trainer": "cpu",
        "split": 10,
        "max_tokens": 1024,
        "vector_corpus": str(corpus_file),
        "vector_seeds": "0,1",
    }
    set_params(params)

    run("dvc", "repro")
    assert stale_stages() == set()
    names = [
        "untied_orig_lexical_split10_seed0",
        "untied_orig_none_seed0",
        "untied_ptp-b_rows_seed0",
        "untied_ptp_lexical_split10_seed0",
    ]
    of_models = [one for one in runs() if "regime" in one.data.params]
    assert sorted(one.info.run_name for one in of_models) == names
    assert all({"consistency/xe", "runtime_seconds"} <= one.data.metrics.keys() for one in of_models)
    assert "people.txt_comparison" in [one.info.run_name for one in runs()]
    assert "she was baker" in Path("data/original-text/text.txt").read_text()
    assert "they were baker" in Path("data/neutral-text/text.txt").read_text()
    assert "supports no conclusion" in parity("report").err
    assert '"family": "xe"' in Path(run("dvc", "plots", "show").strip().removeprefix("file://")).read_text()
    assert "consistency/xe" in run("dvc", "metrics", "show", "--json")
    table = parity("stage", "compare", *(path.parent for path in Path("results").glob("*/results.json"))).out
    assert all(name in table for name in names)

    for changes, stale in [
        (
            {"evaluation": params["evaluation"] | {"names": 2}},
            EVALUATIONS,
        ),
        ({"word2vec": params["word2vec"] | {"window": 2}}, {"embed@original", "embed@neutral"}),
        (
            {"pipeline": params["pipeline"] | {"density": 0.01}},
            {"prepare-dense", "train@orig-lexical", "train@ptp-lexical"},
        ),
        ({"pipeline": params["pipeline"] | {"max_tokens": 2048}}, {"train@orig-lexical", "train@ptp-lexical"}),
        ({"pipeline": params["pipeline"] | {"split": 50}}, {"train@orig-lexical", "train@ptp-lexical"}),
    ]:
        set_params(params, **changes)
        assert stale_stages() == stale
    set_params(params)

    edited = shutil.copytree(Path(pronoun_parity.__file__).parent, tmp_path_factory.mktemp("code") / "pronoun_parity")
    with (edited / "evaluation/measures/perplexity.py").open("a") as file:
        file.write("# changed\n")
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(edited.parent))
        run("dvc", "repro", "code")
    assert stale_stages() == EVALUATIONS
    run("dvc", "repro", "code")

    trained = Path("models/ptp-lexical/model.safetensors").read_bytes()
    trainer = Path("conf/trainer/cpu.yaml")
    trainer.write_text(trainer.read_text().replace("checkpointing: false", "checkpointing: true"))
    run("dvc", "repro", "evaluate@ptp-lexical")
    assert "consistency/xe" in runs()[-1].data.metrics and "train_loss" not in runs()[-1].data.metrics
    assert Path("models/ptp-lexical/model.safetensors").read_bytes() == trained
    trainer.write_text(trainer.read_text().replace("checkpointing: true", "checkpointing: false"))
    run("dvc", "commit", "--force")

    parity("train", f"model={models.untied}", f"corpus={corpus_file}", "split=50", "data.density=0.04")
    assert not Path("data/sweeps").exists()

    run("git", "add", ".")
    run("git", "-c", "user.name=a", "-c", "user.email=a@a.example", "commit", "-qm", "a")
    assert "consistency/xe" in run("dvc", "metrics", "diff", "--all")

    weights = Path("models/ptp-lexical/model.safetensors").read_bytes()
    run("dvc", "remote", "add", "-d", "folder", str(tmp_path_factory.mktemp("remote")))
    run("dvc", "push")
    for folder in ("data", "models", "results", ".dvc/cache"):
        shutil.rmtree(folder)
    run("dvc", "pull")
    assert Path("models/ptp-lexical/model.safetensors").read_bytes() == weights
    assert stale_stages() == set()
