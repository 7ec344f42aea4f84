import json
from pathlib import Path

import pytest
from support import json_lines

QUICK = ["--measures", "consistency", "--names", 1]


def test_limits(parity, models):
    command = ["evaluate", models.untied, "--measures", "consistency,perplexity", "--names", 1]
    parity(*command, "--require", "consistency>=0", "--require", "perplexity>1,consistency/xe/nom<=1")
    failed = parity(
        *command,
        "--require",
        "perplexity<=1",
        "--require",
        "consistency/xe>1",
        "--require",
        "consistency/fae>0",
        status=1,
    )
    lines = [line.split()[0] for line in failed.err.partition("Failed")[2].splitlines() if "<" in line or ">" in line]
    assert lines == ["perplexity", "consistency/xe", "consistency/fae"]


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("consistency", "is not a limit"),
        ("consistancy>1", "Did you mean 'consistency'"),
        ("intrusion<1", "needs generation in --measures"),
    ],
)
def test_a_mistaken_limit_shows_before_a_model_is_loaded(parity, limit, message):
    assert message in parity("evaluate", "unused", *QUICK, "--require", limit, status=2).err


def test_only_a_fall_beyond_noise_fails(parity, models):
    command = ["evaluate", models.untied, *QUICK, "--baseline", "results.json"]
    document = json.loads(parity(*command[:-2], "--json", "--predictions", "predictions.jsonl").out)
    counts = document["templates"]["consistency/xe"]
    wrong = [template for template, (right, _) in counts.items() if not right]
    for better, status in ((3, 0), (20, 1)):
        counts |= dict.fromkeys(wrong[:better], (1, 1))
        Path("results.json").write_text(json.dumps(document), encoding="utf-16")  # as PowerShell's > writes it
        error = parity(*command, status=status).err
    assert "consistency/xe" in error and "consistency/he" not in error
    assert "needs the same items" in parity(*command, "--seed", 1, status=2).err

    del document["templates"]
    Path("results.json").write_text(json.dumps(document))
    parity(*command)
    records = [record | {"correct": True} for record in json_lines("predictions.jsonl")]
    Path("predictions.jsonl").write_text("\n".join(map(json.dumps, records)))
    parity(*command, status=1)


def test_a_baseline_of_few_templates_can_still_fail(parity, models):
    Path("own.csv").write_text("template,form\nI met {mask_token}.,acc\nWe saw {mask_token}.,acc\n")
    command = ["evaluate", models.untied, *QUICK, "--benchmark", "own.csv"]
    document = json.loads(parity(*command, "--json").out)
    document["templates"] = {name: dict.fromkeys(own, (1, 1)) for name, own in document["templates"].items()}
    Path("results.json").write_text(json.dumps(document))
    assert "on most templates" in parity(*command, "--baseline", "results.json", status=1).err
