from pathlib import Path

from support import ROOT, run


def test_keeps_a_users_files(parity):
    Path(".gitignore").write_text("mine")
    Path("params.yaml").write_text("mine: 1")
    assert "its own params.yaml" in parity("init", ".", status=2).err
    assert not Path("conf").exists()
    parity("init", ".", "--overwrite")
    ignored = Path(".gitignore").read_text()
    assert ignored.startswith("mine\n/mlruns/\n")
    assert Path("params.yaml").read_text() == (ROOT / "params.yaml").read_text()
    parity("init", ".")
    assert Path(".gitignore").read_text() == ignored


def test_dvc_takes_a_folder_outside_git(parity):
    parity("init", "study")
    assert {"prepare", "debias", "audit"} <= set(run("dvc", "stage", "list", "--name-only", cwd="study").split())


def test_a_new_project_can_be_listed_by_a_dry_run(parity):
    parity("init", "study")
    listed = run("dvc", "repro", "--dry", cwd="study")
    assert all(f"'{stage}'" in listed for stage in ("prepare", "train@ptp-lexical", "evaluate@ptp-lexical", "audit"))
