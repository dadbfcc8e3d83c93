import numpy as np
import pytest
import torch

from attn_pinn.solver import weighting
from attn_pinn.solver.spec.methods import WEIGHTINGS


def batch(seed, n=1024):
    """Places, and a residual that is large in a band about x = 0.5."""
    rng = np.random.default_rng(seed)
    places = rng.uniform(-1, 1, (n, 4))
    size = 1e-6 * (0.05 + np.exp(-(((places[:, :1] - 0.5) / 0.1) ** 2)))
    return places, size * rng.normal(size=(n, 2))


def taught(name, steps=60, **options):
    weights = weighting.make(name, **options)
    for step in range(steps):
        weights.learn(*batch(step))
    return weights


@pytest.mark.parametrize("name", WEIGHTINGS)
@pytest.mark.parametrize("n", [1, 7, 1000])
@pytest.mark.parametrize("xp", [np, torch])
def test_weights_have_mean_one_above_the_floor_whatever_the_residual(name, n, xp):
    weights = weighting.make(name)
    if xp is torch:
        weights.to("cpu")
    places, residual = map(xp.asarray, batch(0, n))
    for factor in (0, 1, 1e40, float("nan")):
        weights.learn(places, factor * residual)
        found = weights(places)
        assert found.dtype == places.dtype
        assert found.mean().item() == pytest.approx(1, abs=1e-5)
        assert found.min() >= weighting.FLOOR


@pytest.mark.parametrize(("name", "keys"), [("attention", 256), ("attention", 1024), ("rba", 256)])
def test_weight_gathers_where_the_residual_is(name, keys):
    places, _ = batch(1000)
    found = taught(name, keys=keys)(places)
    distance = abs(places[:, 0] - 0.5)
    assert found[distance < 0.05].mean() > 2 * found[distance > 0.4].mean()


def test_attention_learns_along_which_direction_the_residual_changes():
    places, _ = batch(1000)
    band = abs(places[:, 0] - 0.5) < 0.05
    assert taught("attention", 200)(places)[band].mean() > 1.5 * taught("attention", 1)(places)[band].mean()


@pytest.mark.parametrize("name", WEIGHTINGS)
def test_a_packed_weighting_goes_on_as_the_original(name):
    original = taught(name, 5)
    copy = weighting.unpack(*weighting.pack(original))
    places, residual = batch(9)
    for weights in (original, copy):
        weights.learn(places, residual)
    assert np.array_equal(original(places), copy(places))
    assert np.allclose(original.field(places)[:10], copy.field(places[:10]))


@pytest.mark.parametrize("name", WEIGHTINGS)
def test_a_weighting_learns_the_same_from_tensors_as_from_arrays(name):
    on_arrays = taught(name, 5)
    on_tensors = weighting.unpack(*weighting.pack(on_arrays))
    on_tensors.to("cpu")
    for step in range(5, 8):
        on_arrays.learn(*batch(step))
        on_tensors.learn(*map(torch.tensor, batch(step)))
    places, _ = batch(9)
    np.testing.assert_allclose(on_tensors(torch.tensor(places)), on_arrays(places), rtol=2e-3)


@pytest.mark.parametrize("wrong", [{"memory": np.zeros((1, 5))}, {"other": np.zeros(1)}])
def test_arrays_that_do_not_fit_a_weighting_are_refused(wrong):
    description, arrays = weighting.pack(weighting.make("attention"))
    with pytest.raises(ValueError, match="not those of the weighting"):
        weighting.unpack(description, arrays | wrong)


def test_the_gradient_of_attention_is_that_of_autograd():
    attention, (places, residual) = taught("attention", 5), batch(9, 50)
    known, itself = np.column_stack([places, np.log(1e6 * abs(residual[:, 0]))]), np.eye(50, 256, dtype=bool)
    maps, memory = (torch.tensor(each).double() for each in (attention.maps, attention.memory))
    query, key = torch.tensor(places) @ maps.requires_grad_()[0, :-1] + maps[0, -1], memory @ maps[1]
    scores = (-0.5 * (query[:, None] - key).square().sum(2)).masked_fill(torch.tensor(itself), -torch.inf)
    predicted = scores.softmax(1) @ memory[:, -1].exp()
    (torch.tensor(known[:, -1]).exp() / predicted + predicted.log()).mean().backward()
    np.testing.assert_allclose(
        attention.gradient(known, itself), maps.grad, atol=1e-4 * maps.grad.abs().max()
    )


def test_gradnorm_evens_out_the_gradients_and_skips_an_absent_term():
    weights = weighting.make("gradnorm")
    weights.to("cpu")
    for _ in range(200):
        weights.balance(torch.tensor([2.0, 4.0, 0.1, 0.0]))
    assert weights.factors.tolist() == pytest.approx([1, 0.5, 20, 1], rel=1e-3)
