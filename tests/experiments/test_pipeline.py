import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from support import ROOT


def run(*command):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def set_params(params, **changes):
    Path("params.yaml").write_text(yaml.safe_dump(params | changes))


def test_dvc_reruns_only_what_changed_and_round_trips_a_remote(parity, models, corpus_file, runs, tmp_path_factory):
    shutil.copytree(ROOT / "conf", "conf")
    rows = Path("conf/regime/rows.yaml")
    rows.write_text(rows.read_text().replace("max_tokens: 100000", "max_tokens: 1024"))
    Path(".dvc").mkdir()
    for name in ("dvc.yaml", ".gitignore", ".dvc/config", ".dvc/.gitignore"):
        shutil.copy(ROOT / name, name)
    run("git", "init", "-q")
    params = yaml.safe_load((ROOT / "params.yaml").read_text())
    params["max_tokens"], params["training"]["window"] = 1024, 32
    params["evaluation"] |= {"names": 1, "measures": "consistency"}
    params["pipeline"] |= {
        "model": str(models.untied),
        "corpus": str(corpus_file),
        "splits": [10, 50],
        "trainer": "cpu",
    }
    set_params(params)

    run("dvc", "repro")
    assert "up to date" in run("dvc", "repro")
    names = [
        "untied_orig_lexical_split10_seed0",
        "untied_orig_none_seed0",
        "untied_ptp-b_rows_seed0",
        "untied_ptp_lexical_split10_seed0",
    ]
    assert sorted(run.info.run_name for run in runs()) == names
    assert all({"consistency/xe", "runtime_seconds"} <= run.data.metrics.keys() for run in runs())
    assert "consistency/xe" in run("dvc", "metrics", "show", "--json")
    table = parity("stage", "compare", *(path for path in Path("results").iterdir() if path.is_dir())).out
    assert all(name in table for name in names)

    for changes, stale in [
        (
            {"evaluation": params["evaluation"] | {"names": 2}},
            {"evaluate-base", "evaluate@orig-lexical", "evaluate@ptp-lexical", "evaluate@ptp-b-rows"},
        ),
        ({"max_tokens": 2048}, {"train@orig-lexical", "train@ptp-lexical"}),
        ({"pipeline": params["pipeline"] | {"split": 50}}, {"train@orig-lexical", "train@ptp-lexical"}),
    ]:
        set_params(params, **changes)
        assert set(json.loads(run("dvc", "status", "--json"))) == stale
    set_params(params)

    parity("train", f"model={models.untied}", f"corpus={corpus_file}", "split=50")
    assert not Path("data/sweeps").exists()

    weights = Path("models/ptp-lexical/model.safetensors").read_bytes()
    run("dvc", "remote", "add", "-d", "folder", str(tmp_path_factory.mktemp("remote")))
    run("dvc", "push")
    for folder in ("data", "models", "results", ".dvc/cache"):
        shutil.rmtree(folder)
    run("dvc", "pull")
    assert Path("models/ptp-lexical/model.safetensors").read_bytes() == weights
    assert json.loads(run("dvc", "status", "--json")) == {}
