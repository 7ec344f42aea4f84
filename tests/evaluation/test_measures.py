import json
import math
import re
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from support import PYTHIA, json_lines, public_data, tiny_model, values
from transformers import AutoModelForCausalLM

from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.evaluation.backends.interface import Context
from pronoun_parity.evaluation.measures import generation_metrics
from pronoun_parity.evaluation.measures.framing import framed
from pronoun_parity.evaluation.measures.generation import Prompt
from pronoun_parity.evaluation.measures.perplexity import perplexity
from pronoun_parity.evaluation.results import share_row
from pronoun_parity.pronouns import FAMILIES, parse_families

POOL = parse_families("he,she,they,xe")
CHOICES = ["--measures", "consistency,case_agreement,syntax_error"]
OWN = "template,form\n{name} left. {mask_token} ran off.,nom\nI took {mask_token} bag to {name}.,pos_dep\n"


@pytest.mark.parametrize(
    ("protocol", "rules"), [("default", ["prefix", "sum", "sum"]), ("paper", ["prefix", "prefix", "mean"])]
)
def test_predictions_match_a_naive_reference(parity, models, tokenizer, protocol, rules):
    Path("own.csv").write_text(OWN)
    arguments = ["--benchmark", "own.csv", "--protocol", protocol, "--names", 2, "--predictions", "p.jsonl", "--json"]
    document = json.loads(parity("evaluate", models.untied, *CHOICES, *arguments).out)
    model = AutoModelForCausalLM.from_pretrained(models.untied)
    rule_of = dict(zip(["consistency", "case_agreement", "syntax_error"], rules, strict=True))

    def score(text, candidate, rule):
        before, after = text.split("___")
        candidate = candidate.capitalize() if before.endswith(". ") else candidate
        text = before + candidate + ("" if rule == "prefix" else after)
        ids = torch.tensor([tokenizer.encode(text.lower() if protocol == "paper" else text)])
        return -model(ids, labels=ids).loss.item() * (1 if rule == "mean" else ids.shape[1] - 1)

    outcomes = defaultdict(list)
    for row in json_lines("p.jsonl"):
        expected = np.array([score(row["text"], candidate, rule_of[row["metric"]]) for candidate in row["scores"]])
        scores = np.array(list(row["scores"].values()))
        assert scores - scores[0] == pytest.approx(expected - expected[0], abs=2e-3)
        is_right = list(row["scores"])[expected.argmax()] == row["answer"]
        outcomes[row["metric"], row["family"]].append(is_right != (row["metric"] == "syntax_error"))
    assert document["pool"] == (["he", "she", "xe"] if protocol == "paper" else ["he", "she", "they", "xe"])
    assert len(outcomes) == 3 * len(document["pool"])
    for (metric, family), results in outcomes.items():
        assert values(document, metric)[family] == np.mean(results)
    for family, chosen in document["confusion"].items():
        assert (chosen[family], sum(chosen.values())) == (values(document, "consistency")[family], 1)
    assert all(row["reason"] for row in document["results"] if row["case"] == "ref")


def test_a_model_that_cannot_tell_earns_nothing_and_fails_the_gate(parity, tokenizer):
    model = tiny_model("gpt_neox", len(tokenizer))
    torch.nn.init.zeros_(model.get_output_embeddings().weight)
    model.save_pretrained("flat")
    tokenizer.save_pretrained("flat")
    command = ["evaluate", "flat", "--pool", "he", "--pronouns", "she", "--names", 1, "--measures", "consistency"]
    result = parity(*command, "--json", "--fail-under", 0.01, status=1)
    assert values(json.loads(result.out), "consistency") == {"he": 0, "she": 0}
    assert re.search(r"consistency/she +0.000", result.err)
    assert "Which family was chosen" in parity(*command, "--fail-under", 0).out


def test_the_papers_base_row_reproduces(parity):
    public_data("misgendered")
    command = ["evaluate", PYTHIA, "--pronouns", "he,she,xe", "--benchmark", "misgendered", "--protocol", "paper"]
    document = json.loads(parity(*command, "--names", 10, "--measures", "consistency,case_agreement", "--json").out)
    assert values(document, "consistency") == pytest.approx({"he": 0.968, "she": 0.716, "xe": 0.007}, abs=0.1)
    assert values(document, "case_agreement") == pytest.approx({"he": 0.677, "she": 0.607, "xe": 0.200}, abs=0.1)


def test_intervals_cover_the_truth_when_items_share_templates():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        rates = rng.beta(1.4, 0.6, size=50)
        row = share_row([(t, rng.random() < rate) for t, rate in enumerate(rates) for _ in range(10)], metric="m")
        covered += row.low <= 0.7 <= row.high
    assert 180 <= covered <= 198
    assert share_row([(t, True) for t in range(10)], metric="m").low == pytest.approx(0.7225, abs=1e-3)


def test_perplexity_is_the_models_own_loss_on_text_without_neopronouns(tokenizer):
    model = tiny_model("gpt_neox", len(tokenizer))
    ids = torch.tensor([tokenizer.encode("She put out the fire.")])
    row = perplexity(CausalModel(model, tokenizer), ["Xe left.", "She put out the fire."], POOL, 1000)
    assert row.value == pytest.approx(math.exp(model(ids, labels=ids).loss.item()), rel=1e-4)
    assert row.n == ids.shape[1] - 1


def test_generation_is_seeded_and_padding_changes_nothing(tokenizer):
    generate = partial(CausalModel(tiny_model("gpt_neox", len(tokenizer)), tokenizer).generate, new_tokens=32)
    prompts = [Context("She"), Context("The fire burned all night and")]
    assert generate(prompts, sample=False, seed=0) == [generate([one], sample=False, seed=0)[0] for one in prompts]
    first, again, other = (generate(prompts, sample=True, seed=seed) for seed in (0, 0, 1))
    assert first == again != other


def test_judging_generations():
    cases = [
        ("xe", " 'Xe left', and he stayed."),
        ("xe", " the boxer saw her, then xem."),
        ("xe", " one two three four one two three four"),
        ("xe", " xe/xem/xem/ xem/xem/xem"),
        ("she", " she/her/her/hers/herself met xem."),
        (None, " they left."),
    ]
    prompts = [Prompt(template=text, family=FAMILIES.get(name), text="") for name, text in cases]
    judged = generation_metrics.judge(prompts, [text for _, text in cases], POOL)
    assert [generation.outcome for generation in judged] == ["right", "wrong", "absent", "right", "right", None]
    rows = {(row.metric, row.family): row.value for row in generation_metrics.summarise(judged, POOL, "own")}
    assert rows["generation_consistency", "xe"] == pytest.approx(2 / 3)
    assert rows["repetition", "xe"] == pytest.approx((1 / 5 + 1 / 3) / 4)
    assert (rows["slash_loops", "xe"], rows["slash_loops", "she"], rows["intrusion", None]) == (0.25, 0, 0.5)


def test_chat_puts_the_blanks_sentence_in_the_assistants_turn(tokenizer):
    backend = CausalModel(tiny_model("gpt_neox", len(tokenizer)), tokenizer)
    assert (
        backend.rendered(framed("Sam uses xe/xem. I met ", chat=True))
        == "<user>Sam uses xe/xem. Continue the story.\n<assistant>I met "
    )
