"""`lora` must teach, as judged by a benchmark that shares no code and no wording with its losses."""

from statistics import mean

import pytest
import torch
from recipes import LORA
from support import biographies, module_for, tiny_model

from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.pronouns import FAMILIAR
from pronoun_parity.tokenization.forms import pieces, spellings
from pronoun_parity.training.fit import fit


@torch.no_grad()
def model_that_notices_pronouns(tokenizer):
    """It attends to earlier pronouns, which would take long to learn, and makes no use of what it sees."""
    sizes = {"num_hidden_layers": 1, "hidden_size": 64, "initializer_range": 0.1, "tie_word_embeddings": False}
    model = tiny_model("llama", len(tokenizer), **sizes)
    spelled = [pieces(tokenizer, one) for family in FAMILIAR for word in family.words for one in spellings(word)]
    rows, attention = model.get_input_embeddings().weight, model.base_model.layers[0].self_attn
    rows[:, 0], rows[:, 1] = 0.4, 0
    rows[[ids[0] for ids in spelled if len(ids) == 1], 1] = 0.4
    slowest_to_rotate = [15, 47]  # in each head
    attention.q_proj.weight.zero_()[slowest_to_rotate, 0] = 2
    attention.k_proj.weight.zero_()[slowest_to_rotate, 1] = 2
    attention.o_proj.weight.zero_()
    return model


@pytest.mark.slow
def test_lora_teaches_a_tiny_model_to_use_the_declared_pronouns(tokenizer):
    evaluation = Evaluation(EvaluationSettings(benchmark="builtin-dev", measures="consistency", names=1))

    def consistency(model):
        found = evaluation.run(CausalModel(model, tokenizer)).values("consistency")
        return [found[family.name] for family in FAMILIAR]

    model = model_that_notices_pronouns(tokenizer)
    before = consistency(model)
    short_texts = {"own_replies": 0, "drills": 1.0, "most_people": 1, "made_up": 0, "ordinary_words": 4}
    options = short_texts | {"teacher": 0.2, "ordinary_teacher": 0.2}
    parts = {part: [(text, None) for text in biographies(10)] for part in ("train", "validation")}
    module = module_for(
        model, tokenizer, "orig", parts, LORA.changed(max_tokens=30_000, learning_rate=1e-2, lora=options)
    )
    fit(module)
    after = consistency(module.model)
    # No habit of saying one family lifts the mean above a third: the model has to read the declaration.
    assert mean(before) < 0.37 and mean(after) > 0.45
