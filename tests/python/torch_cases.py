"""Tests that import PyTorch. test_torch.py finds them an interpreter."""

import copy
import io
import pickle
from pathlib import Path

import hmax
import numpy as np
import pytest
import torch
from conftest import ROOT, crops
from hmax.torch import HMAX
from PIL import Image

PUBLISHED = ROOT / "tests/data/published"
X = torch.from_numpy(crops(3)).permute(0, 3, 1, 2) / 255


@pytest.fixture
def net(small):
    return HMAX(small)


def test_a_script_for_pytorch_hmax_gets_its_numbers_and_shapes():
    folder = PUBLISHED / "serre2007-torch"
    x = torch.from_numpy(np.load(folder / "camera.npy")).float()[None, None]  # Up to 255.
    net = HMAX("serre2007-torch", dictionary=PUBLISHED / "serre2007/dictionary.mat", by_size=True)
    wanted = np.load(folder / "camera.c2.npy").reshape(1, 4, 12)
    np.testing.assert_allclose(net.to("cpu")(x), wanted, atol=1e-4)
    s1, c1, s2, c2 = net.get_all_layers(x)
    assert [band.shape for band in s1] == [(1, 4, *x.shape[2:])] * 16
    bands = np.load(folder / "camera.c1.npz")
    for b, band in enumerate(c1):
        np.testing.assert_allclose(band[0], bands[f"band{b}"], atol=1e-4)
    np.testing.assert_allclose(np.stack(c2, 1), wanted, atol=1e-4)
    least = [np.min([band.min(axis=(2, 3)) for band in size], axis=0) for size in s2]
    np.testing.assert_allclose(np.stack(least, 1), wanted, atol=1e-4)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_classifier_after_it_learns(net, small, channels):
    x = X[:, :channels]
    assert np.array_equal(net(x), small(x.numpy(), axes="NCHW"))
    whole = torch.nn.Sequential(net, torch.nn.Linear(net(x).shape[1], 2)).double().train()
    whole(x.double()).sum().backward()
    assert whole[1].weight.grad.abs().sum() > 0
    assert [name for name, _ in whole.eval().named_modules()][2:-1] == [
        f"0.{name}" for name in small.stages
    ]


def test_one_run_exports_only_what_has_a_hook(net, small, monkeypatch):
    wanted, runs, seen = small.extract(X, ["c1", "c2"]), [], {}
    extract = hmax.Model.extract

    def watched(model, images, layers, **options):
        runs.append(layers)
        return extract(model, images, layers, **options)

    monkeypatch.setattr(hmax.Model, "extract", watched)
    hook = net.c1.register_forward_hook(lambda _, given, layer: seen.update(c1=layer))
    net.c2.register_forward_hook(lambda _, given, layer: seen.update(c2=layer))
    net(X)
    hook.remove()
    net(X)
    assert runs == [["c1", "c2"], ["c2"]]
    assert all(np.array_equal(seen[name], wanted[name]) for name in ("c1", "c2"))


@pytest.mark.parametrize("hook", [lambda _, x, layer: layer * 2, lambda _, x, layer: layer.zero_()])
def test_a_hook_cannot_change_an_inner_layer_in_vain(net, hook):
    net.c1.register_forward_hook(hook)
    with pytest.raises(hmax.UsageError, match="changed c1"):
        net(X)


def test_nor_can_it_change_what_a_stage_reads(net):
    net.s2.register_forward_pre_hook(lambda _, given: given[0] * 2)
    with pytest.raises(hmax.UsageError, match="s2"):
        net(X)


def test_copies_and_states_carry_the_prototypes(net, small):
    learned = HMAX(small.learn(X, count=6, sizes=[2]))
    for name in Path().glob("small.*"):
        name.unlink()
    for twin in (pickle.loads(pickle.dumps(learned)), copy.deepcopy(learned)):
        assert torch.equal(twin(X), learned(X))
    torch.save(torch.nn.Sequential(learned).state_dict(), file := io.BytesIO())
    assert not torch.equal(net(X), learned(X))
    torch.nn.Sequential(net).load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    assert torch.equal(net(X), learned(X))
    with pytest.raises(hmax.UsageError, match="the state is that of"):
        HMAX("colour-do").load_state_dict(net.state_dict())


def test_a_stored_state_loads():
    stored = ROOT / "tests/data/compat"
    net = HMAX(stored / "branched.json")
    net.load_state_dict(torch.load(stored / "module.pt"))
    features = hmax.load(stored / "branched_features.npz")
    pixels = np.stack([np.atleast_3d(Image.open(stored / path)) for path in features.paths])
    x = torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255
    np.testing.assert_allclose(net(x), features["both"], atol=1e-4)


def test_gradients_are_refused(net):
    before = torch.nn.Sequential(torch.nn.Conv2d(3, 3, 1), torch.nn.Sigmoid(), net)
    for request in (lambda: before(X), net.requires_grad_):
        with pytest.raises(RuntimeError, match="no gradients"):
            request()
    with torch.no_grad():
        assert len(before(X)) == 3


@pytest.mark.parametrize(
    "how", [lambda net: torch.jit.trace(net, X), torch.jit.script, torch.fx.symbolic_trace]
)
def test_tracing_is_refused(net, how):
    with pytest.raises(RuntimeError, match="cannot be traced"):
        how(torch.nn.Sequential(net))


def test_wrong_calls_name_their_cause(net):
    with pytest.raises(hmax.UsageError, match=r"not \[3, 40, 48\]"):
        net(X[0])
    with pytest.raises(hmax.UsageError, match="by itself"):
        net.c1(X)
    with pytest.raises(hmax.ImageError, match="range="):
        net(X - 0.5)
