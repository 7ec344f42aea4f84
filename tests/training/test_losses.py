from types import SimpleNamespace

import pytest
import torch
from torch.nn.functional import cross_entropy

from pronoun_parity.training import losses
from pronoun_parity.training.regimes.rows.teacher import Teacher


def as_head(linear):
    return SimpleNamespace(linear=linear, scale=1, cap=None)


@pytest.mark.parametrize("with_rows", [False, True])
@pytest.mark.parametrize("bias", [False, True])
def test_fused_loss_and_gradients_match_plain_pytorch(monkeypatch, with_rows, bias):
    monkeypatch.setattr(losses, "_CHUNK_LOGITS", 200)
    torch.manual_seed(0)
    head = torch.nn.Linear(8, 50, bias=bias).requires_grad_(not with_rows)
    hidden = torch.randn(3, 7, 8, requires_grad=True)
    targets, weights = torch.randint(10, (3, 7)), torch.rand(3, 7) * (torch.rand(3, 7) > 0.3)
    ids, rows = (torch.tensor([2, 5, 40]), torch.randn(3, 8, requires_grad=True)) if with_rows else (None, None)
    trained = [hidden, rows] if with_rows else [hidden, *head.parameters()]

    matrix = head.weight.index_copy(0, ids, rows) if with_rows else head.weight
    logits = torch.nn.functional.linear(hidden, matrix, head.bias)
    expected = (cross_entropy(logits.transpose(1, 2), targets, reduction="none") * weights).sum()
    fused = losses.language_loss(hidden, as_head(head), targets, weights, rows, ids)
    torch.testing.assert_close(fused, expected)
    torch.testing.assert_close(torch.autograd.grad(3 * fused, trained), torch.autograd.grad(3 * expected, trained))


def test_family_loss_ignores_padding():
    loss = losses.family_loss(torch.tensor([[1.0, 1.0, 9.0]]), torch.tensor([[4, 7, -1]]))
    assert loss == pytest.approx(torch.log(torch.tensor(2.0)))


def test_teacher_frees_a_family_only_once_the_text_has_shown_it():
    # Tokens: a word and a slash, then the rows of he and xe. The model has moved all of he's mass to xe.
    teacher = Teacher(
        torch.ones(2), torch.tensor([1]), torch.eye(2), torch.tensor([True, False]), torch.tensor([False, True])
    )
    base = torch.tensor([0.5, 0.1, 0.4, 1e-9]).log().repeat(1, 2, 1)
    moved = torch.tensor([0.5, 0.1, 1e-9, 0.4]).log().repeat(1, 2, 1)
    word_then_xe, words = torch.tensor([[-1, 1]]), torch.tensor([[0, 0]])
    divergence, strays = teacher(moved, base, torch.tensor([0, 1]), word_then_xe, words)
    assert divergence[0, 0] > 5
    assert divergence[0, 1] == pytest.approx(0, abs=1e-5)
    assert strays[0].tolist() == pytest.approx([0.4, 0.1])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_survives_an_offset_that_all_rows_share(dtype):
    torch.manual_seed(0)
    head = torch.nn.Linear(8, 50, bias=False)
    head.weight.data += 200
    hidden, targets, weights = (
        torch.rand(40, 8, requires_grad=True),
        torch.randint(50, (40,)),
        torch.full((40,), 1 / 40),
    )
    expected = cross_entropy(head.double()(hidden.double()), targets)
    (gradient,) = torch.autograd.grad(expected, hidden)
    with torch.autocast("cpu", dtype):
        fused = losses.language_loss(hidden, as_head(head.float()), targets, weights)
    assert fused.item() == pytest.approx(expected.item(), abs=5e-3)
    torch.testing.assert_close(torch.autograd.grad(fused, hidden)[0], gradient, atol=2e-4, rtol=0.02)
