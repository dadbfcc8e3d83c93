import numpy as np
import pytest
from scipy.special import erf

from attn_pinn.local_host import LocalHost
from attn_pinn.solver import classical
from attn_pinn.solver.classical import records, street
from attn_pinn.solver.classical.grid import PolarGrid
from attn_pinn.solver.classical.marching import March
from attn_pinn.solver.classical.operators import Operators
from attn_pinn.solver.classical.probes import Probe, WakeProbe
from attn_pinn.solver.datasets import Dataset
from attn_pinn.solver.runtime.host import InputError

X, Y = np.random.default_rng(0).uniform((1, -2), (6, 2), size=(200, 2)).T


def march(rings, angles, reynolds, dt, duration):
    """From an impulsive start, with a vortex off the axis."""
    grid = PolarGrid(rings, angles, 7.0)
    x, y = grid.points
    flow = March(Operators(grid, reynolds, "cpu"), np.exp(-((x - 2) ** 2 + (y - 0.5) ** 2) / 0.3), dt)
    flow.advance(round(duration / dt))
    return flow


@pytest.fixture
def short_spin_up(monkeypatch):
    monkeypatch.setattr(street, "SPIN_UP", 4.0)
    monkeypatch.setattr(street, "SETTLING", 1.0)


def test_interpolation_and_derivatives_are_spectral():
    operators = Operators(PolarGrid(96, 97, 7.0), 100, "cpu")
    x, y = operators.grid.points
    bump, probe = operators.tensor(np.exp(-((x - 3) ** 2) - y**2)), Probe(operators, X, Y)
    exact = np.exp(-((X - 3) ** 2) - Y**2)
    np.testing.assert_allclose(probe(bump), exact, atol=1e-8)
    np.testing.assert_allclose(probe(operators.gradient(bump)[1]), -2 * Y * exact, atol=1e-7)


def test_without_vorticity_the_flow_is_potential():
    operators = Operators(PolarGrid(64, 65, 7.0), 100, "cpu")
    fields, probe = operators.fields(operators.tensor(np.zeros((64, 65)))), Probe(operators, X, Y)
    velocity = 1 - 0.25 / (X + 1j * Y) ** 2
    np.testing.assert_allclose(probe(fields["u"]) - 1j * probe(fields["v"]), velocity, atol=1e-7)
    np.testing.assert_allclose(probe(fields["p"]), (1 - abs(velocity) ** 2) / 2, atol=1e-7)


def test_an_impulsive_start_grows_a_stokes_layer_without_slip():
    grid, viscosity, t = PolarGrid(160, 33, 7.0), 1e-2, 0.01
    flow = March(Operators(grid, 1 / viscosity, "cpu"), np.zeros((160, 33)), t / 100)
    flow.advance(100)
    gap = np.linspace(0, 0.04, 9)
    u = Probe(flow.operators, np.zeros(9), 0.5 + gap)(flow.operators.fields(flow.vorticity)["u"])
    np.testing.assert_allclose(
        u, (1 + 0.25 / (0.5 + gap) ** 2) * erf(gap / np.sqrt(4 * viscosity * t)), atol=0.06
    )
    assert abs(u[0]) < 0.01


def test_time_steps_are_third_order():
    start = march(48, 49, 40, 0.01, 1.0)
    ends = []
    for steps in (25, 50, 100):
        flow = March(start.operators, start.nodal_vorticity(), 0.5 / steps)
        flow.advance(steps)
        ends.append(flow.nodal_vorticity())
    assert np.log2(np.linalg.norm(ends[0] - ends[1]) / np.linalg.norm(ends[1] - ends[2])) > 2.7


def test_the_momentum_residual_falls_faster_than_fifth_order():
    flows = [march(rings, rings + 1, 40, 0.005, 1.5) for rings in (48, 96)]
    coarse, fine = (street.momentum_residual(flow, Probe(flow.operators, X, Y)) for flow in flows)
    assert fine < 1e-3
    assert coarse / fine > 2**5


def test_shedding_at_re_100_has_the_published_frequency_and_forces():
    flow, forces = march(112, 81, 100, 0.01, 90), []
    for _ in range(300):
        flow.advance(5)
        forces.append(flow.operators.forces(flow.vorticity).tolist())
    drag, lift = np.transpose(forces)
    rising = np.flatnonzero((lift[:-1] < 0) & (lift[1:] >= 0))
    period = 0.05 * np.diff(rising - lift[rising] / (lift[rising + 1] - lift[rising]))[-1]
    cycle = slice(*rising[-2:])
    # Posdziech and Grundmann (2007).
    assert (1 / period, drag[cycle].mean()) == pytest.approx((0.164, 1.325), rel=0.015)
    assert lift[cycle].std() == pytest.approx(0.228, rel=0.03)


def test_the_wake_is_saved_as_a_dataset_with_its_residual(short_spin_up, tmp_path):
    ticks = []
    classical.wake(100, tmp_path / "wake", "cpu", ticks.append)
    wake = Dataset.load(tmp_path / "wake")
    assert {name: tuple(wake.summary["ranges"][name]) for name in "xyt"} == classical.WINDOW
    assert wake.summary["momentum_residual"] < 2e-3
    assert ticks == sorted(ticks)
    assert ticks[-1] == pytest.approx(1, abs=0.01)

    x, y, step = 1.01 + 0.99 * (X - 1), 0.99 * Y, 1e-4
    east, west, north, south = (
        wake.interpolate(x + dx, y + dy, 1.23) for dx, dy in [(step, 0), (-step, 0), (0, step), (0, -step)]
    )
    curl = (east["v"] - west["v"] - north["u"] + south["u"]) / (2 * step)
    np.testing.assert_allclose(curl, wake.interpolate(x, y, 1.23)["vorticity"], atol=2e-3)


def test_a_poor_reference_is_refused(short_spin_up):
    with pytest.raises(InputError, match="did not resolve"):
        records.wake_window(100, refinement=0.35)


def test_histories_hold_forces_and_the_far_wake(short_spin_up):
    record = classical.histories(100, duration=0.5, refinement=0.55)
    assert record["t"].tolist() == pytest.approx(np.arange(11) * 0.05)
    assert record["vorticity"].shape == (11, len(record["y"]))
    assert record["drag"] == pytest.approx(np.full(11, 1.33), rel=0.15), "near that of the street to come"
    np.testing.assert_allclose(record["u"][:, [0, -1]], 1, atol=0.03)


def test_it_refuses_what_it_cannot_resolve_before_any_work(tmp_path):
    with pytest.raises(InputError, match="would not resolve 100000 in reasonable time"):
        classical.wake(1e5, tmp_path / "wake", "cpu", pytest.fail)


def test_tick_may_cancel(tmp_path):
    def cancel(fraction):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        classical.wake(100, tmp_path / "wake", "cpu", cancel)
    assert not (tmp_path / "wake").exists()


def test_the_quick_probe_of_many_points_agrees_with_the_exact_field():
    operators = Operators(PolarGrid(96, 97, 7.0), 100, "cpu")
    x, y = operators.grid.points
    found = WakeProbe(operators, X, Y)(operators.tensor(np.exp(-((x - 3) ** 2) - y**2)))
    np.testing.assert_allclose(found, np.exp(-((X - 3) ** 2) - Y**2), atol=1e-7)


def test_the_ladder_in_single_precision_meets_the_equations(short_spin_up, monkeypatch):
    monkeypatch.setattr(street, "DEAR_REYNOLDS", 100)
    monkeypatch.setattr(records, "DEAR_REYNOLDS", 100)
    monkeypatch.setattr(street, "LADDER", ((0.5, 0.65, 1.0), (1.0, 0.7, 1.0)))
    assert records.wake_window(150).summary["momentum_residual"] < 5e-3


def test_a_laptop_makes_a_reference_once(tmp_path, monkeypatch):
    monkeypatch.setattr("attn_pinn.local_host.user_cache_path", lambda name: tmp_path / name)
    LocalHost(tmp_path).cached("key", tmp_path / "first", lambda path: path.write_text("wake"))
    LocalHost(tmp_path).cached("key", tmp_path / "second", pytest.fail)
    assert (tmp_path / "second").read_text() == "wake"
