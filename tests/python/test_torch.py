"""`make test-torch` installs PyTorch and runs these."""

import importlib

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kaon
from build_support import ROOT

torch = pytest.importorskip("torch")


class Tagger(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.embed = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.GELU(), torch.nn.Dropout(0.5))
        self.norm = torch.nn.BatchNorm1d(8)

    def forward(self, particles, weights, scale=2.0):
        pooled = self.norm((self.embed(particles) * weights).sum(1)) * scale
        return {"scores": pooled.softmax(-1), "best": pooled.argmax(-1)}


def test_a_module_in_training_is_exported_for_any_size_and_left_as_it_was():
    module = Tagger()
    module.norm.eval()
    sizes = {0: "jets", 1: "n"}
    example = (torch.randn(2, 5, 4), torch.rand(2, 5, 1))
    session = kaon.from_torch(module, example, {"particles": sizes, "weights": sizes}, threads=2)
    assert (module.embed.training, module.norm.training) == (True, False)
    assert session.get_inputs()[0] == kaon.NodeArg("particles", "tensor(float)", ["jets", "n", 4])

    particles, weights = torch.randn(3, 9, 4, requires_grad=True), torch.rand(3, 9, 1).double()
    scores, _ = session.run(None, {"particles": particles, "weights": weights})
    assert_allclose(
        scores, module.eval()(particles, weights.float())["scores"].detach(), rtol=1e-4, atol=1e-7
    )


def test_the_example_may_be_keywords_in_any_order_or_one_tensor():
    example = {"scale": 3.0, "weights": torch.rand(2, 5, 1), "particles": torch.randn(2, 5, 4)}
    assert [x.name for x in kaon.from_torch(Tagger(), example).get_inputs()] == ["particles", "weights"]
    session = kaon.from_torch(torch.nn.ReLU(), torch.ones(2, dtype=torch.float16))
    assert session.run(None, {"input": np.array([-1, 1])})[0].tolist() == [0, 1]


def test_an_export_that_disagrees_is_an_error():
    class Unfaithful(torch.nn.Module):
        def forward(self, x):
            return x * (1.5 if torch.compiler.is_exporting() else 1.0)

    with pytest.raises(kaon.Error, match=r"disagrees with PyTorch: the error is 0\.5 "):
        kaon.from_torch(Unfaithful(), torch.ones(3))


def test_the_gpu_reports_layers_run(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools/gpu_report")
    script = importlib.import_module("pytorch_layers")
    layers = [["linear", 5, 32], ["Relu"], ["LayerNormalization"], ["attention", 2]]
    with script.attention.sdpa_kernel(script.attention.SDPBackend.FLASH_ATTENTION):
        shapes = [call().shape for call in script.make_calls(7, layers, device="cpu")]
    assert shapes == [(7, 32)] * 3 + [(1, 2, 7, 16)]
