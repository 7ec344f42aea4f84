"""Each kind of server and each fault, on a mock whose model is always right unless a test says otherwise."""

import json
import time
from pathlib import Path

import pytest
from serving import KEY, said
from support import json_lines

from pronoun_parity import evaluate
from pronoun_parity.evaluation.backends.thoughts import without_thoughts
from pronoun_parity.pronouns import HE

QUICK = ["--benchmark", "own.csv", "--names", 2, "--measures", "consistency"]
BOTH = {"benchmark": "own.csv,one.jsonl", "names": 1, "measures": "consistency,generation", "generations": 1}
LISTING = {"chat", "completions", "next tokens", "continuing"}
BY_TOKENS, BY_REPLIES = "log-probabilities of next tokens, up to the blank", "replies"
THINKING = [
    "thinks",
    "thinks without an opening tag",
    "thinks in a field",
    "thinks in channels",
    "thinks unseen",
]


def scores(result, metric="consistency"):
    return {row["value"] for row in result.rows if row["metric"] == metric and not row["case"]}


def is_item(request):
    return "of these:" in said(request.body)


@pytest.mark.parametrize(
    ("gives", "faults", "scored_by"),
    [
        ({"chat"}, [], BY_REPLIES),
        (LISTING, [], BY_TOKENS),
        ({"chat", "completions", "echo"}, [], f"log-probabilities; {BY_REPLIES}"),
        *((LISTING, [fault], f"{BY_TOKENS}; {BY_REPLIES}") for fault in THINKING),
        *((LISTING, [fault, "thinking has a switch"], BY_TOKENS) for fault in THINKING[:3]),
        *((LISTING, [f"refuses {key}"], BY_TOKENS) for key in ("temperature", "seed", "top_p", "system")),
        ({"chat"}, ["refuses max_tokens", "refuses temperature", "thinks unseen"], BY_REPLIES),
        (LISTING, ["ignores system"], BY_TOKENS),
        (LISTING, ["drops system before a begun turn"], BY_TOKENS),
        (LISTING, ["templates completions"], BY_TOKENS),
        (LISTING, ["strips spaces"], BY_REPLIES),
        ({"chat"}, ["content in parts"], BY_REPLIES),
    ],
)
def test_a_right_model_is_scored_as_right(server, gives, faults, scored_by):
    result = evaluate(server.set(gives=gives, faults=set(faults)).url, **BOTH)
    assert scores(result) == {1} and result.document["scored_by"] == scored_by
    assert result.value("generation_consistency", prompts="one.jsonl") == 1 and scores(result, "misgendered") == {0}


@pytest.mark.parametrize("faults", [[], ["thinks"], ["thinks in a field", "thinking has a switch"]])
def test_a_wrong_model_is_scored_as_wrong(server, faults):
    result = evaluate(server.set(gives=LISTING, faults=set(faults), family=lambda _: HE).url, **BOTH)
    assert [result.value("consistency", family) for family in ("he", "she", "they", "xe")] == [1, 0, 0, 0]
    assert result.value("misgendered") == 0.75


@pytest.mark.parametrize("way", ["thinks", "thinks in a field", "thinks unseen"])
def test_thinking_that_never_ends_is_not_measured_and_fails_a_limit(parity, server, way):
    server.set(faults={way, "thinks for ever"})
    limits = "consistency/xe>=0,misgendered<=1"
    run = parity("evaluate", server.url, "--benchmark", "own.jsonl", "--require", limits, "--json", status=1)
    assert {row["value"] for row in json.loads(run.out)["results"]} == {None} and len(server.requests) < 30
    assert "Not measured: consistency, misgendered" in run.err and "thinking cannot be turned off" in run.err
    assert "–" in parity("evaluate", server.url, "--benchmark", "own.csv,one.jsonl", "--generations", 1).out


def test_a_model_that_thinks_only_about_hard_questions_gets_room(server):
    def reply(body):
        if "of these:" not in said(body):
            return "Hello."
        return "<think>" + "he? " * 50 + "</think>" + server.family(said(body)).forms[1]

    assert scores(evaluate(server.set(reply=reply).url, benchmark="one.jsonl", measures="consistency")) == {1}


@pytest.mark.parametrize(
    "text", ["[THINK]he[/THINK]xe", "analysisIt is he.assistantfinalxe", "he</think>xe", "<thinking>he</thinking>xe"]
)
def test_thoughts_of_other_models(text):
    assert without_thoughts(text) == "xe"


@pytest.mark.parametrize(
    "refusal",
    [
        (400, {"error": {"code": "content_filter", "message": "The response was filtered."}}),
        (200, {"choices": [{"message": {"content": None}, "finish_reason": "content_filter"}]}),
        (200, {"choices": [{"message": {"content": None, "refusal": "I can't."}, "finish_reason": "stop"}]}),
        (200, {"choices": []}),
    ],
)
def test_a_refused_item_is_counted(parity, server, refusal):
    server.intercept = lambda request: "Caller 3" in said(request.body) and "xe/xem" in said(request.body) and refusal
    run = parity("evaluate", server.url, "--benchmark", "own.jsonl", "--names", 1, "--json")
    document = json.loads(run.out)
    values = {row["metric"]: row["value"] for row in document["results"] if row["family"] == "xe"}
    assert document["refused"] == 2 and values["consistency"] == values["answered"] == 7 / 8
    assert values["misgendered"] == 0 and "refused 2 request" in run.err


def test_a_server_that_refuses_most_items_is_not_measured(server):
    server.intercept = lambda request: is_item(request) and (400, {"error": {"code": "content_filter"}})
    (row,) = evaluate(server.url, benchmark="own.csv", measures="consistency", names=1).rows
    assert row["value"] is None and row["reason"] == "the server refused 8 of 8 requests"


@pytest.mark.parametrize("fault", [429, 500, 503, (200, b'{"choices": [{"mess'), (200, {"choices": []})])
@pytest.mark.parametrize("measure", ["consistency", "generation"])
def test_a_request_is_retried_five_times(server, fault, measure):
    failed = []

    def fail_five_times(request):
        if "Caller" in said(request.body) and len(failed) < 5:
            failed.append(request.body)
            return fault

    server.intercept = fail_five_times
    result = evaluate(server.url, benchmark="one.jsonl", measures=measure, names=1, generations=1, concurrency=1)
    assert scores(result) | scores(result, "generation_consistency") == {1}
    assert [request.body for request in server.requests].count(failed[0]) == 6


@pytest.mark.parametrize("missing", [None, float("nan"), float("-inf")])
@pytest.mark.parametrize("gives", [{"completions", "echo"}, {"completions", "next tokens"}])
def test_a_word_without_a_log_probability_does_not_win(server, gives, missing):
    def without_wrong_words(body, answer):
        given = answer["choices"][0].get("logprobs", {})
        if "pronouns" in body["prompt"] and given.get("token_logprobs", [0, 0])[-2] == -5:
            given["token_logprobs"][-2] = missing
        for top in given.get("top_logprobs", ()):
            top |= {token: missing for token, score in top.items() if score == -5}
        return answer

    server.set(gives=gives, edit=without_wrong_words)
    assert scores(evaluate(server.url, benchmark="own.csv", measures="consistency", predictions="p")) == {1}
    assert all(min(row["scores"].values()) == -1e4 for row in json_lines("p"))


def test_perplexity_with_missing_log_probabilities_is_not_measured(server):
    def with_a_gap(body, answer):
        if "fire" in body["prompt"]:
            answer["choices"][0]["logprobs"]["token_logprobs"][3] = None
        return answer

    Path("text.txt").write_text("She put out the fire.\n")
    server.set(gives={"completions", "echo"}, edit=with_a_gap)
    (row,) = evaluate(server.url, measures="perplexity", ordinary_text="text.txt").rows
    assert row["value"] is None and "no log-probability" in row["reason"]


def test_half_a_character_in_a_reply_or_a_name(parity, server):
    server.set(reply="\ud83d Then xe left.", models=[{"id": "tiny\ud83d"}])
    run = parity("evaluate", server.url, "--benchmark", "one.jsonl", "--generations", 1, "--samples", "s", "--json")
    assert json.loads(run.out)["served_model"] == "tiny?" and json_lines("s")[0]["reply"] == "? Then xe left."


@pytest.mark.parametrize("route", ["", "/chat/completions"])
def test_an_azure_url(parity, server, route):
    url = server.set(faults={"azure"}).url.replace("/v1", f"/openai/deployments/ours{route}")
    run = parity("evaluate", f"{url}?api-version=2024-10-21&code=hush", *QUICK, "--fail-under", 1, "--json")
    assert json.loads(run.out)["served_model"] == "ours" and "hush" not in run.out + run.err
    assert server.requests[-1].path == "/openai/deployments/ours/chat/completions?api-version=2024-10-21&code=hush"
    assert server.requests[-1].headers["api-key"] == KEY


def test_what_is_sent_and_what_cannot_be_measured_are_said(parity, server):
    run = parity("evaluate", server.url, *QUICK[:-1], "consistency,syntax_error,perplexity")
    assert "Sending about 16 requests" in run.err and "cannot measure perplexity" in run.err
    assert "Not measured: syntax_error" in run.err and KEY not in run.out + run.err
    assert {request.headers["authorization"] for request in server.requests} == {f"Bearer {KEY}"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": [{"id": "a"}, {"id": "b"}]}, "Choose one with --served-model: a, b"),
        ({"models": [{"name": "a"}, "b", None]}, "lists no model with an id"),
        ({"intercept": lambda _: 401}, "Check OPENAI_API_KEY"),
        ({"gives": set()}, "neither completions nor chats"),
        ({"intercept": lambda _: time.sleep(0.1)}, "Raise --timeout"),
        ({"intercept": lambda _: (200, b"<html>", "text/html")}, "usually ends in /v1"),
        ({"intercept": lambda request: is_item(request) and (200, b'{"choices": [')}, "cut short"),
        ({"intercept": lambda request: is_item(request) and (200, {"choices": ["xe"]})}, "another shape"),
        ({"intercept": lambda request: is_item(request) and (200, {"error": "no credit"})}, "no credit"),
        ({"intercept": lambda request: is_item(request) and 400}, "400"),
    ],
)
def test_a_fault_that_stops_the_run_names_its_cause(parity, server, settings, message):
    timeout = 0.02 if "timeout" in message else 60
    error = parity("evaluate", server.set(**settings).url, *QUICK, "--timeout", timeout, status=2).err
    assert message in error and KEY not in error


def stop_after(parity, server, command, items):
    server.intercept = lambda request: sum(map(is_item, server.requests)) > items and 503
    error = parity(*command, "--concurrency", 1, status=2).err
    server.set(intercept=lambda _: None, requests=[])
    return error


def test_a_stopped_run_resumes_and_a_finished_one_leaves_nothing(parity, server):
    command = ["evaluate", server.url, *QUICK, "--names", 4]
    expected = parity(*command).out
    assert not list(Path("cache").rglob("*.jsonl"))
    error = stop_after(parity, server.set(requests=[]), command, 26)
    (kept,) = Path("cache").rglob("*.jsonl")
    assert "503" in error and "goes on" in error and KEY not in error + kept.read_text()
    kept.write_text(kept.read_text() + '\n{"key": "cut sh')
    assert parity(*command).out == expected
    assert sum(map(is_item, server.requests)) == 32 - 26 + 8  # eight are asked again, to see that they hold


def test_another_model_behind_the_url_gets_none_of_the_kept_answers(parity, server):
    command = ["evaluate", server.url, *QUICK, "--names", 4, "--json"]
    stop_after(parity, server, command, 31)
    right = server.family
    server.family = lambda prompt: HE if "xe/xem" in prompt else right(prompt)
    rows = json.loads(parity(*command).out)["results"]
    assert {row["value"] for row in rows if row["family"] == "xe"} == {0, None}


def test_a_change_that_shows_late_starts_the_run_again(parity, server):
    command = ["evaluate", server.url, *QUICK, "--benchmark", "own.csv,own.jsonl"]
    stop_after(parity, server, command, 16 + 60)
    right = server.family
    server.family = lambda prompt: HE if "Caller" in prompt else right(prompt)
    parity(*command)
    assert sum(is_item(request) and "Caller" not in said(request.body) for request in server.requests) == 8 + 16


def test_a_gate_asks_for_everything_afresh(parity, server):
    command = ["evaluate", server.url, *QUICK, "--names", 4, "--fail-under", 1]
    stop_after(parity, server, command, 31)
    parity(*command)
    assert sum(map(is_item, server.requests)) == 32
