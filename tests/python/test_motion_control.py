"""Reading and setting a body's motion between steps."""

import math

import numpy as np
import pytest
from eddyline import Case, CaseWarning, InputError, Simulation

BOX = {
    "fluid": {"viscosity": 0.05},
    "domain": {"size": [4, 3], "cell_size": 0.1},
    "boundary": {"x": "periodic", "y": "wall"},
    "body": [
        {"name": "bar", "shape": "box", "min": [3, 1.3], "max": [3.8, 1.7], "motion": {"velocity": [0, 0]}},
        {"name": "post", "shape": "circle", "center": [2, 0.3], "radius": 0.5},
    ],
    "reference": {"velocity": 1},
    "run": {"time": 2},
}


def test_a_body_follows_what_is_set_through_a_periodic_face_and_a_checkpoint(tmp_path):
    simulation = Simulation(Case(BOX))
    simulation.step(40)
    simulation.set_motion("bar", velocity=[0.5, 0], rate=math.pi / 2)
    simulation.step(100)
    simulation.save(tmp_path / "saved")
    resumed = Simulation(Case(BOX), resume=tmp_path / "saved")
    for each in (simulation, resumed):
        each.step(100)
    assert resumed.summary()["state_hash"] == simulation.summary()["state_hash"]
    assert list(simulation.motions()) == ["bar"]
    now = simulation.motions()["bar"]
    assert now["displacement"] == pytest.approx([0.5, 0, 0])
    assert now["angle"] == pytest.approx(90)
    assert simulation.forces()["bar"]["power"] > 0
    # It now stands upright, from x = 3.7 to 4.1.
    columns, rows = np.nonzero(simulation.solid()[:, 8:])
    assert (set(columns), set(rows + 8)) == ({37, 38, 39, 0}, set(range(11, 19)))


def test_a_body_that_is_steered_out_of_the_domain_ends_the_run():
    simulation = Simulation(Case(BOX))
    simulation.set_motion("bar", velocity=[0, 1])
    with pytest.warns(CaseWarning) as warnings:
        assert simulation.step(1000) == "finished"
    assert any("reached the face y_max" in str(warning.message) for warning in warnings)
    assert simulation.time == pytest.approx(1.35, abs=0.01)


@pytest.mark.parametrize(
    ("body", "rates", "message"),
    [
        ("bat", {"rate": 1}, "there is no body"),
        ("post", {"rate": 1}, "is fixed"),
        ("bar", {}, "give a velocity"),
        ("bar", {"velocity": [1]}, "needs 2 components"),
        ("bar", {"velocity": [0, 0, 1]}, "cannot move along z"),
        ("bar", {"velocity": [9, 0]}, "this time step allows 6 m/s"),
        ("bar", {"rate": math.nan}, "this time step allows"),
    ],
)
def test_what_a_body_cannot_do_is_refused(body, rates, message):
    with pytest.raises(InputError, match=message):
        Simulation(Case(BOX)).set_motion(body, **rates)
