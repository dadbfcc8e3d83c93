import numpy as np
import pytest

from attn_pinn.solver.datasets import Dataset
from attn_pinn.solver.intake.coverage import check_coverage
from attn_pinn.solver.intake.observations import observations_of
from attn_pinn.solver.intake.recipe import network_for
from attn_pinn.solver.intake.wellposed import parse_spec
from attn_pinn.solver.spec import SpecError
from tests.solver.fitting.flows import window

X, Y = np.random.default_rng(0).random((2, 20))
PIV = {"x": X, "y": Y, "u": X, "v": -Y}
DATASETS = {
    "piv": PIV,
    "full": PIV | {"p": X},
    "millimetres": PIV | {"x": 1000 * X, "y": 1000 * Y},
    "elsewhere": PIV | {"x": X + 2},
    "taps": {"x": X, "y": 0 * Y, "p": X, "t": 0 * X},
    "tracks": PIV | {"t": X + 5},
}


def spec(observations, t=None, viscosity=0.1, **training):
    return parse_spec({"problem": window(viscosity, t, observations=observations), "training": training})


@pytest.mark.parametrize(
    ("observations", "t", "pointer", "words"),
    [
        ({"dataset": "elsewhere"}, None, "", "hardly any of the domain"),
        ({"dataset": "millimetres"}, None, "", "same units"),
        ([{"dataset": "piv"}, {"dataset": "elsewhere"}], None, "/1", "hardly any of the domain"),
        ({"dataset": "tracks"}, [0, 1], "", "no observation lies in the domain"),
        ({"dataset": "tracks"}, None, "", "averaged: true"),
        ({"dataset": "tracks", "averaged": True}, None, "", "at least 10 snapshots"),
        ({"dataset": "piv"}, [0, 1], "", "no times"),
        ({"dataset": "piv", "fields": ["p"]}, None, "", "has no p"),
        ({"dataset": "taps"}, [0, 1], "", "needs u and v together"),
    ],
)
def test_unusable_observations_are_refused_at_submission(observations, t, pointer, words):
    with pytest.raises(SpecError, match=words) as refusal:
        check_coverage(spec(observations, t), lambda name: Dataset(DATASETS[name]))
    assert refusal.value.errors[0]["pointer"] == "/problem/observations" + pointer


@pytest.mark.parametrize(
    ("observations", "is_used"),
    [
        ({"dataset": "full"}, False),
        ({"dataset": "full", "fields": ["u", "p"]}, True),
        ([{"dataset": "full"}], True),
        ({"dataset": "taps"}, True),
    ],
)
def test_a_dataset_outside_a_list_keeps_its_pressure_for_a_check(observations, is_used):
    table = observations_of(spec(observations).problem, lambda source: Dataset(DATASETS[source.dataset]))
    assert (table.pressure is not None) == is_used


def test_the_dense_networks_settings_choose_it():
    assert network_for(spec({"dataset": "piv"}, tolerance=1e-4)) == "fit"
    assert network_for(spec({"dataset": "piv"}, width=16)) == "dense"


@pytest.mark.parametrize("more", [{"width": 16}, {"t": [0, 1]}, {"viscosity": {"guess": 1}}])
def test_what_a_time_mean_cannot_have_is_refused(more):
    with pytest.raises(SpecError, match=r"averaged|time mean"):
        spec({"dataset": "piv", "averaged": True}, **more)
