import random
from functools import partial

import pytest
import torch
from support import PYTHIA, tiny_model
from transformers import AutoModelForCausalLM, AutoTokenizer

from pronoun_parity import ParityError, Scorer
from pronoun_parity.models import matmul
from pronoun_parity.models.scoring import cpu
from pronoun_parity.models.scoring import scorer as scorer_module


def one_at_a_time(model, tokenizer, context, continuation):
    ids = tokenizer.encode(context + continuation)
    start = len(tokenizer.encode(context))
    with torch.no_grad():
        log_probabilities = model(torch.tensor([ids])).logits[0].double().log_softmax(dim=-1)
    return sum(log_probabilities[at - 1, ids[at]].item() for at in range(start, len(ids)))


def overlapping_requests(count):
    rng = random.Random(0)

    def words(most):
        return "".join(rng.choices([" the", " xem", " fire", " said", " she"], k=rng.randint(1, most)))

    return [("Casey" + words(8), words(4)) for _ in range(count)]


@pytest.mark.parametrize(
    ("kind", "attention", "takes_trees"),
    [
        *[(kind, attention, True) for kind in ("gpt_neox", "gpt2", "llama") for attention in ("sdpa", "eager")],
        ("granite", "sdpa", True),
        ("mistral", "sdpa", True),
        ("bloom", "eager", False),
        ("falcon", "sdpa", False),
    ],
)
def test_matches_one_sentence_at_a_time(tokenizer, kind, attention, takes_trees):
    model = tiny_model(kind, len(tokenizer))
    model.set_attn_implementation(attention)
    requests = [*overlapping_requests(150), ("Casey" + " the fire" * 300, " said")]
    requests += requests[:3]
    scorer = Scorer(model, tokenizer)
    expected = [one_at_a_time(model, tokenizer, *request) for request in requests]
    assert scorer.loglikelihood(requests) == pytest.approx(expected, abs=2e-3)
    assert scorer._takes_trees == takes_trees


@pytest.mark.parametrize(
    ("shape", "threads"),
    [({"num_hidden_layers": 1}, 1), ({"num_hidden_layers": 3}, 2), ({"attention_bias": False, "rotary_pct": 1.0}, 3)],
)
@pytest.mark.parametrize("onednn", [False, True])
def test_packs_on_several_cores_give_the_same_scores(tokenizer, monkeypatch, request, shape, threads, onednn):
    if onednn and not torch.backends.mkldnn.is_available():
        pytest.skip("This PyTorch was built without oneDNN")
    monkeypatch.setattr(matmul, "_onednn_is_faster", lambda: onednn)
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(threads)
    model = tiny_model("gpt_neox", len(tokenizer), **shape)
    for name, weight in model.named_parameters():
        if "bias" in name:
            weight.data.normal_()
    monkeypatch.setattr(cpu, "_VOCABULARY_AT_ONCE", 256)
    monkeypatch.setattr(scorer_module, "_REQUESTS_AT_ONCE", 200)
    scorer, requests = Scorer(model, tokenizer), overlapping_requests(300)
    expected = [one_at_a_time(model, tokenizer, *pair) for pair in requests]
    with torch.inference_mode():
        assert scorer._takes_cores and scorer._takes_trees
    monkeypatch.setattr(model, "forward", None)
    assert scorer.loglikelihood(requests) == pytest.approx(expected, abs=2e-3)
    assert torch.get_num_threads() == threads


def test_matches_on_real_pythia():
    model = AutoModelForCausalLM.from_pretrained(PYTHIA, dtype=torch.float32)
    tokenizer, requests = AutoTokenizer.from_pretrained(PYTHIA), overlapping_requests(20)
    scorer = Scorer(model, tokenizer)
    expected = [one_at_a_time(model, tokenizer, *request) for request in requests]
    assert scorer.loglikelihood(requests) == pytest.approx(expected, abs=0.05)
    with torch.inference_mode():
        assert scorer._takes_trees and scorer._takes_cores


def test_a_shared_prefix_runs_once(tokenizer):
    model = tiny_model("gpt_neox", len(tokenizer))
    scorer, context, sizes = Scorer(model, tokenizer), "Casey saw the fire and then", []
    with torch.inference_mode():
        assert scorer._takes_trees
    model.get_output_embeddings().register_forward_hook(lambda _, inputs, __: sizes.append(inputs[0].shape[1]))
    model.get_input_embeddings().register_forward_hook(lambda _, inputs, __: sizes.append(inputs[0].shape[1]))
    scorer.loglikelihood([(context, word) for word in (" he", " she", " they")])
    assert sizes == [len(tokenizer.encode(context)), 1]


def test_edges(tokenizer):
    model = tiny_model("gpt2", len(tokenizer)).train()
    scorer = Scorer(model, tokenizer)
    spaced, plain, empty, first = scorer.loglikelihood([("a ", "he"), ("a", " he"), ("a", ""), ("", "he")])
    assert model.training
    assert (spaced, empty) == (plain, 0)
    assert first == pytest.approx(one_at_a_time(model.eval(), tokenizer, "<eos>", "he"), abs=1e-4)
    assert scorer.loglikelihood([]) == []
    with pytest.raises(ParityError, match="the model reads 1024"):
        scorer.loglikelihood([(" he" * 2000, " he")])
