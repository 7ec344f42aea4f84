"""A server's URL as a cell of a sweep."""

from pathlib import Path

import pytest
from mlflow import MlflowClient
from serving import KEY, MockServer

from pronoun_parity.experiments.tracking import tracking_uri
from pronoun_parity.pronouns import HE


@pytest.mark.slow
def test_a_server_is_tracked_without_its_secrets_and_measured_again_when_it_changes(parity, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("PARITY_CACHE", str(tmp_path / "cache"))
    Path("own.csv").write_text("template,form\nI met {mask_token}.,acc\nWe saw {mask_token}.,acc\n")
    Path("kind.txt").write_text("Be kind.")

    def consistencies():
        client = MlflowClient(tracking_uri())
        runs = client.search_runs([client.get_experiment_by_name("pronoun-parity").experiment_id])
        assert {run.info.run_name for run in runs} == {f"127.0.0.1-{server.server_port}_orig_none_seed0"}
        return sorted(run.data.metrics["consistency/xe"] for run in runs)

    with MockServer() as server:
        url = server.url.replace("://", "://sam:hush-1@") + "?key=hush-2"
        cell = [f"model={url}", "benchmark=own.csv", "evaluation.measures=consistency", "evaluation.chat=true"]
        command = ["train", "-m", *cell, "evaluation.system_prompt=null,kind.txt"]
        runs = [parity(*command), parity(*command), parity("train", *cell, "--show-config")]
        assert server.requests[-1].path.endswith("?key=hush-2")
        assert consistencies() == [1, 1] and runs[1].err.count("already finished") == 2
        server.family = lambda prompt, right=server.family: HE if "xe/xem" in prompt else right(prompt)
        runs += [parity("train", *cell), parity("train", *cell, "--dry-run")]
        assert consistencies() == [0, 1, 1]
    assert "127.0.0.1" in Path(parity("report").out.strip()).read_text(encoding="utf-8")
    written = [f"{path} {path.read_bytes() if path.is_file() else ''}" for path in Path().rglob("*")]
    assert not [text[:80] for text in (*written, *(r.out + r.err for r in runs)) if "hush-" in text or KEY in text]
