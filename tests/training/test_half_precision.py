"""A GPU's dtypes on a CPU. As in Pythia, all output rows share a large offset, which half precision cannot carry."""

from copy import deepcopy

import pytest
import torch
from recipes import FULL, ROWS
from support import biographies, module_for, tiny_model
from torch.nn.functional import cross_entropy

from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.models.scoring.scorer import Scorer
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.curve import Curve
from pronoun_parity.training.fit import fit
from pronoun_parity.training.head import Head
from pronoun_parity.training.losses import language_loss


@pytest.fixture
def in_fp16(tokenizer):
    model = tiny_model("gpt_neox", 800)
    model.base_model.final_layer_norm.bias.data += 1
    model.get_output_embeddings().weight.data += 40
    return model.half()


def relative_error(found, expected):
    return float((found - expected).norm() / expected.norm())


def test_the_loss_centres_a_matrix_that_is_stored_in_fp16(in_fp16):
    head, ids = Head(in_fp16.requires_grad_(False)), torch.tensor([2, 5, 40])
    rows = head.linear.weight[ids].float().requires_grad_()
    hidden, targets = (torch.randn(60, 32) + 1).half().float().requires_grad_(), ids.repeat(20)
    logits = hidden.double() @ head.linear.weight.double().index_copy(0, ids, rows.double()).T
    expected = torch.autograd.grad(cross_entropy(logits, targets), (hidden, rows))
    with torch.autocast("cpu", torch.float16):
        loss = language_loss(hidden, head, targets, torch.full((60,), 1 / 60), rows, ids)
    for found, wanted in zip(torch.autograd.grad(loss, (hidden, rows)), expected, strict=True):
        assert relative_error(found, wanted) < 0.005


@pytest.mark.slow
def test_rows_gets_the_gradient_of_float32_from_a_model_in_fp16(in_fp16, tokenizer):
    parts = {part: [(text, None) for text in biographies(5)] for part in ("train", "validation")}
    settings = ROWS.changed(written=1.0, max_tokens=600, rows={"anchor_tokens": 256, "anchor": 0, "teacher": 0})
    gradients = []
    for model in (deepcopy(in_fp16).float(), in_fp16):
        module = module_for(model, tokenizer, "orig", parts, settings)
        with torch.autocast("cpu", torch.float16, enabled=model is in_fp16):
            loss = module.loss(next(iter(module.train_dataloader())), 0)
        gradients += torch.autograd.grad(loss, module.regime.rows.output_offsets)
    assert relative_error(*gradients) < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("autocast", [False, True], ids=["at the start", "at a validation"])
def test_a_learning_curve_is_that_of_float32(in_fp16, tokenizer, autocast):
    exact, pairs = deepcopy(in_fp16).float(), [(text[:20], text[20:32]) for text in biographies(6)]
    measuring = EvaluationSettings(benchmark="builtin-dev", measures="consistency", names=1)
    scores, points = [], []
    for model in (exact, in_fp16):
        context = TrainingContext(model, tokenizer, "orig", [], {}, ROWS)
        with torch.autocast("cpu", torch.float16, enabled=autocast and model is in_fp16):
            scores.append(Scorer(model, tokenizer).loglikelihood(pairs))
            Curve(context, measuring, lambda _, point: points.append(point)).at_start()
    assert scores[1] == pytest.approx(scores[0], abs=0.05)
    assert points[1] == pytest.approx(points[0], abs=0.021)
    assert "forward" not in vars(in_fp16.get_output_embeddings())


def test_flash_attention_is_never_given_the_trees_mask(tokenizer, monkeypatch):
    from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS

    model, pairs = tiny_model("llama", len(tokenizer)), [("Sam lost", " her key"), ("Sam lost", " his way")]
    expected, masks = Scorer(model, tokenizer).loglikelihood(pairs), []

    def kernel(module, query, key, value, attention_mask, **options):
        masks.append(attention_mask)
        attended = torch.nn.functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        return attended.transpose(1, 2), None

    monkeypatch.setitem(ALL_ATTENTION_FUNCTIONS._global_mapping, "flash_attention_2", kernel)
    model.config._attn_implementation = "flash_attention_2"
    assert Scorer(model, tokenizer).loglikelihood(pairs) == pytest.approx(expected, abs=1e-4)
    assert masks and all(mask is None or mask.ndim == 2 for mask in masks)


def test_bfloat16_gets_the_gradient_of_float32_where_keys_are_large(tokenizer):
    parts = {part: [(text, None) for text in biographies(20)] for part in ("train", "validation")}
    gradients = []
    for precision in ("32-true", "bf16-mixed"):
        model = tiny_model("gpt_neox", 800, initializer_range=0.2)
        for layer in model.base_model.layers:  # as in Pythia, all keys share an offset, which softmax ignores
            layer.attention.query_key_value.bias.data.view(2, 3, 16)[:, 1, 4:] += 500
        module = module_for(model, tokenizer, "orig", parts, FULL.changed(precision=precision, max_tokens=256))
        model.get_input_embeddings().weight.register_hook(lambda gradient: gradients.append(gradient.clone()))
        fit(module)
        assert not any("forward" in vars(part) for part in model.modules())
    in_float32, rounded = gradients[0], gradients[len(gradients) // 2]
    assert 0 < relative_error(rounded, in_float32) < 0.03
