import pytest
from support import tiny_model
from ways_of_scoring import measure

from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation


def test_the_whole_word_is_the_products_score_and_a_shared_first_token_lets_one_form_win(tokenizer):
    model = tiny_model("gpt_neox", len(tokenizer))
    settings = {"benchmark": "builtin-dev", "protocol": "paper", "measures": "consistency,case_agreement", "names": 1}
    evaluation = Evaluation(EvaluationSettings(pronouns="xe", **settings))
    rows = measure(model, tokenizer, evaluation.items)
    expected = {(r.metric, r.family, r.case): r.value for r in evaluation.run(CausalModel(model, tokenizer)).rows}
    whole = {(r["metric"], r["family"], r["case"]): r["value"] for r in rows if r["way"] == "whole word"}
    assert whole == pytest.approx(expected)
    # This tokenizer begins every form of xe with the same token.
    tied = [r for r in rows if (r["way"], r["metric"], r["family"]) == ("first token", "case_agreement", "xe")]
    assert {row["case"] for row in tied if row["value"] == 1} == {"nom"}
    assert {(row["commonest"], row["commonest_share"]) for row in tied} == {("xe", 1)}
