import pytest
import torch

from pronoun_parity.models import matmul


@pytest.fixture(autouse=True)
def on_onednn(monkeypatch):
    if not hasattr(torch.ops.mkldnn, "_linear_pointwise"):
        pytest.skip("this build of PyTorch has no oneDNN")
    monkeypatch.setattr(matmul, "_onednn_is_faster", lambda: True)
    monkeypatch.setattr(matmul, "_TILE", 16)
    torch.manual_seed(0)


def test_faster_layers_give_the_same_outputs_and_gradients():
    model = torch.nn.Sequential(torch.nn.Linear(8, 24), torch.nn.Tanh(), torch.nn.Linear(24, 5, bias=False))
    inputs = torch.randn(3, 7, 8, requires_grad=True)

    def gradients():
        return torch.autograd.grad(model(inputs).square().sum(), [inputs, *model.parameters()])

    with matmul.faster_layers(model):
        found, kind = gradients(), type(model(inputs).grad_fn)
    torch.testing.assert_close(found, gradients())
    assert kind is not type(model(inputs).grad_fn)


@pytest.mark.parametrize(("rows", "inner"), [(50, 7), (7, 50)])
def test_products_by_tiles(rows, inner):
    left, right, total = torch.randn(inner, rows).T, torch.randn(inner, 9), torch.randn(rows, 9)
    torch.testing.assert_close(matmul.write_product(torch.empty(rows, 9), left, right), left @ right)
    expected = total + left @ right
    matmul.add_product(total, left, right)
    torch.testing.assert_close(total, expected)
