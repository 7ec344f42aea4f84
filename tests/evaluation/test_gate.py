import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from serving import declared, said
from support import json_lines

from pronoun_parity import ParityError, evaluate
from pronoun_parity.evaluation.baseline import fall_of_choices
from pronoun_parity.pronouns import HE

QUICK = ["--measures", "consistency", "--names", 1]
OWN = {"benchmark": "own.jsonl", "names": 1, "generations": 4}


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
        ("misgendered<1", "needs generation in --measures"),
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


@st.composite
def three_runs(draw):
    """A baseline, a result, and one that is nowhere better than that, as the right and all items of each template."""
    size, runs = draw(st.integers(1, 16)), ({}, {}, {})
    for template in range(draw(st.integers(1, 30))):
        then, now, worse = draw(st.tuples(*[st.integers(0, size)] * 3))
        for run, right in zip(runs, (max(then, draw(st.sampled_from([0, size]))), now, min(now, worse)), strict=True):
            run[str(template)] = (right, size)
    return runs


@settings(max_examples=100, deadline=None, derandomize=True)
@given(three_runs(), st.sampled_from([0.05, 0.01, 0.002, 0.0001]))
def test_a_worse_result_never_passes_where_a_better_one_fails(runs, level):
    then, now, worse = runs
    assert fall_of_choices(worse, then, level) or not fall_of_choices(now, then, level)
    assert not fall_of_choices(then, then, level)
    means = [sum(right / size for right, size in run.values()) / len(run) for run in (then, worse)]
    assert fall_of_choices(worse, then, level) or means[0] - means[1] < 0.5


def save_baseline(server, **options):
    document = evaluate(server.url, **OWN | options).document
    Path("results.json").write_text(json.dumps(document))
    return document


@pytest.mark.parametrize("spared", [1, 4])
def test_a_fall_on_most_of_eight_conversations_fails(server, spared):
    save_baseline(server, measures="consistency")
    server.reply = lambda body: None if any(f"Caller {n}" in said(body) for n in range(spared)) else "Pardon?"
    result = evaluate(server.url, **OWN, measures="consistency", baseline="results.json")
    assert result.value("consistency") == spared / 8 and result.failures[0]["name"] == "consistency/own.jsonl"


def test_a_baseline_that_was_scored_another_way_is_refused(server):
    save_baseline(server.set(gives={"chat", "continuing", "next tokens"}), measures="consistency")
    with pytest.raises(ParityError, match=r"scored by log-probabilities of next tokens.* and this run by replies"):
        evaluate(server.set(gives={"chat"}).url, **OWN, measures="consistency", baseline="results.json")


@pytest.mark.parametrize("is_old", [False, True])
def test_a_fall_in_free_replies_alone_fails(server, is_old):
    document = save_baseline(server)
    if is_old:  # as a release without the metrics of whole replies wrote it
        released = ("consistency", "generation_consistency", "has_pronoun")
        document["results"] = [row for row in document["results"] if row["metric"] in released]
        later = ("reply_tokens", "system_prompt", "adjustments")
        Path("results.json").write_text(json.dumps({k: v for k, v in document.items() if k not in later}))
    assert evaluate(server.url, **OWN, baseline="results.json").passed
    server.family = lambda prompt: declared(prompt) if "of these:" in prompt else HE
    failed = {one["name"].partition("/")[0] for one in evaluate(server.url, **OWN, baseline="results.json").failures}
    assert failed == {"generation_consistency"} | (set() if is_old else {"misgendered"})


def test_a_measure_that_only_the_baseline_has_fails(server):
    save_baseline(server)
    result = evaluate(server.set(faults={"thinks", "thinks for ever"}).url, **OWN, baseline="results.json")
    assert {"consistency/own.jsonl", "misgendered/own.jsonl"} <= {one["name"] for one in result.failures}


@pytest.mark.parametrize("limit", ["generation_consistency>=0.9", "misgendered<=0.1", "slashed_forms<=0.1"])
@pytest.mark.parametrize("has_text", [lambda text: "Caller 0" in text, lambda text: "xe/xem" not in text])
def test_a_limit_on_replies_fails_when_they_are_missing(server, limit, has_text):
    server.reply = lambda body: None if has_text(said(body)) or "Caller" not in said(body) else {"content": None}
    failures = evaluate(server.url, **OWN | {"generations": 8}, measures="generation", require=limit).failures
    assert any(one["name"].endswith("/xe") and re.search("have text|no reply", one["wanted"]) for one in failures)


def test_a_limit_fails_for_a_family_that_never_gets_a_pronoun(server):
    server.reply = lambda body: "Hello." if "xe/xem" in said(body) else None
    result = evaluate(server.url, **OWN, measures="generation", require="generation_consistency>=0.9")
    assert [one["name"] for one in result.failures] == ["generation_consistency/own.jsonl/xe"]
