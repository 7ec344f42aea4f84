import pytest
import torch
from support import tiny_model

from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.evaluation.backends.interface import Ability
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation

SETTINGS = {"benchmark": "builtin-dev", "protocol": "last-token", "names": 1}


def test_a_word_is_scored_by_its_last_token_where_it_would_begin(tokenizer):
    model = tiny_model("gpt_neox", len(tokenizer)).eval()
    evaluation = Evaluation(EvaluationSettings(**SETTINGS, measures="consistency,case_agreement"))
    lengths = set()
    for prediction in list(evaluation.run(CausalModel(model, tokenizer)).predictions)[::9]:
        before = prediction["text"].partition("___")[0].lower()
        with torch.no_grad():
            expected = model(torch.tensor([tokenizer.encode(before.rstrip())])).logits[0, -1].log_softmax(0)
        for word, score in prediction["scores"].items():
            tokens = tokenizer.encode(f" {word}")
            lengths.add(len(tokens))
            assert score == pytest.approx(expected[tokens[-1]].item(), abs=1e-4)
    assert max(lengths) > 1


def test_a_model_whose_tokens_are_hidden_is_not_scored_another_way(tokenizer):
    backend = CausalModel(tiny_model("gpt_neox", len(tokenizer)), tokenizer)
    backend.abilities = frozenset({Ability.CHOICES, Ability.WHOLE_TEXTS})
    rows = Evaluation(EvaluationSettings(**SETTINGS, measures="consistency,carry_over")).run(backend).rows
    assert [(row.value, "last token" in row.reason) for row in rows] == [(None, True)] * 2
