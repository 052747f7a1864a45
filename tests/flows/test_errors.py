"""The errors that a run states, against the true ones."""

import json
import re
import signal

import pytest
from support.program import overrides, room_for, wait_until
from support.tunnel import outcome

QUIET = ("output.fields=false", "output.images=false")

# Poiseuille's flow, with 1 m/s in the middle and a permeability of 1/12 m^2.
CHANNEL = """
fluid = { viscosity = 0.05, density = 1, acceleration = [0.4, 0] }
domain = { size = [0.25, 1], cell_size = 0.0625 }
boundary = { x = "periodic", y = "wall" }
reference = { velocity = 1 }
run = { steady = 1e-5 }
solver = { collision = "cumulant" }
probe = [{ name = "middle", position = [0.1, 0.5] }]
"""

# At Re 40 a cylinder in an unbounded stream has a Cd of 1.50.
CYLINDER = """
fluid = { viscosity = 0.025, density = 1 }
domain = { size = [15, 10], origin = [-6, -5], cell_size = 0.125 }
boundary = { x_min = { type = "velocity", velocity = [1, 0] }, x_max = "outflow", y = "slip" }
body = [{ name = "post", shape = "circle", center = [0, 0], radius = 0.5 }]
run = { time = 50, average_from = 35 }
"""


@pytest.fixture
def case(tmp_path):
    def write(text):
        (tmp_path / "a.toml").write_text(text)
        return tmp_path / "a.toml"

    return write


@pytest.mark.parametrize(("along", "across"), [(4, 16), (1, 17), (7, 23)])
def test_the_grids_error_covers_a_channels_whatever_its_counts(eddyline, case, along, across):
    grid = (f"domain.cell_size=1/{across}", f"domain.size.0={along}/{across}", "probe.0.position.0=0.01")
    summary = eddyline.run(case(CHANNEL), *grid, *QUIET)
    true_error = abs(summary["permeability"] - 1 / 12)
    assert true_error < summary["grid_error"]["permeability"] < 4 * true_error
    assert summary["twin"]["cell_size"] * summary["twin"]["cells"][1] == pytest.approx(1)


def test_the_twin_changes_no_bit_and_can_be_switched_off(eddyline, channel, results):
    settings = ("run.steps=700", "run.average_from=0.25", *QUIET)
    alone = eddyline.run(channel, "run.grid_error=false", *settings)
    history = (results / "history.csv").read_bytes()
    both = eddyline.run(channel, *settings)
    assert both["bodies"]["post"].pop("grid_error")["cd"] > 0
    assert (both["bodies"], both["state_hash"]) == (alone["bodies"], alone["state_hash"])
    assert (results / "history.csv").read_bytes() == history
    assert "twin" not in alone


def test_a_cylinders_errors_account_for_its_distance_from_open_flow(eddyline, case, tmp_path):
    out = eddyline("run", case(CYLINDER), *overrides(*QUIET)).out
    summary = json.loads((tmp_path / "a-results" / "summary.json").read_text())
    post, blockage = summary["bodies"]["post"], summary["blockage"]
    assert sum(blockage.values()) == pytest.approx(0.28, rel=0.15)
    assert abs(post["mean"]["cd"] - sum(blockage.values()) - 1.5) < post["grid_error"]["cd"] < 0.4
    assert any("blockage" in warning for warning in summary["warnings"])
    cd, error = re.search(r"Cd (\S+),", out)[1], re.search(r"grid error +\+-(\S+) in Cd", out)[1]
    assert len(cd) == len(error) <= 5

    # What the inlet adds when it comes from 6 diameters to 2, as estimated and as simulated.
    nearer = ("domain.size.0=11", "domain.origin.0=-2", "run.grid_error=false")
    near = eddyline.run(tmp_path / "a.toml", *nearer, *QUIET)
    estimated = sum(near["blockage"].values()) - sum(blockage.values())
    assert estimated == pytest.approx(near["total"]["mean"]["cd"] - post["mean"]["cd"], rel=0.5)


def test_a_body_too_small_for_the_twin_leaves_the_grids_error_unknown(eddyline, channel):
    speck = ("body.0.radius=0.01", "body.0.center=[0.6125, 0.5125]", "run.average_from=0.05")
    summary = eddyline.run(channel, *speck, *QUIET)
    assert "grid_error" not in summary["bodies"]["post"]
    assert "the grid's error is unknown" in summary["twin"]["error"]
    assert summary["twin"]["error"] in summary["warnings"]


def test_a_file_that_fails_beside_the_twin_ends_the_run_and_leaves_the_forces(eddyline, channel, results):
    settings = ("run.steps=700", "run.average_from=0.25")
    beside = eddyline.run(channel, *settings)
    (fields,) = results.glob("fields_*.vti")
    arguments = ("run", channel, "--overwrite", *overrides(*settings, "output.images=false"))
    assert fields.name in eddyline(*arguments, status=4, preexec_fn=room_for(fields)).err
    assert outcome(results)["total"]["mean"] == beside["total"]["mean"]
    assert not list(results.glob(".*.partial"))


def test_an_interrupted_twin_goes_on_from_its_checkpoint(eddyline, channel, results):
    # Its checkpoints slow the twin enough for a signal to find it at work. If not, the end is the same.
    settings = overrides("run.steps=2000", "run.average_from=1", "output.checkpoint_every=0.05", *QUIET)
    with eddyline.start("run", channel, *settings) as run:
        wait_until((results / "twin.eddy").exists, run)
        run.send_signal(signal.SIGTERM)
        assert run.wait() == 0
    assert ("twin" in outcome(results)) == (outcome(results)["status"] == "finished")
    eddyline("run", channel, "--resume", *settings)
    eddyline("run", channel, "--out", "whole", *settings)
    assert outcome(results) == outcome(results.with_name("whole"))


@pytest.mark.parametrize(("precision", "bound"), [("fp32", 1e-3), ("fp64", 1e-7), ("16bit", 1e-2)])
def test_steady_bounds_the_error_of_a_slow_mode(eddyline, case, precision, bound):
    # It takes 50 lengths of flow to decay by a factor of e.
    slow = ("fluid.viscosity=0.002", "fluid.acceleration=[0.016, 0]", "run.grid_error=false", *QUIET)
    exact = eddyline.run(case(CHANNEL), *slow, "solver.precision=fp64", "run.steady=1e-10", "run.time=2000")
    summary = eddyline.run(
        case(CHANNEL), *slow, f"solver.precision={precision}", f"run.steady={bound}", "run.time=2000"
    )
    assert summary["status"] == "steady"
    assert summary["steady_error"] < bound
    assert summary["permeability"] == pytest.approx(exact["permeability"], rel=bound)


def test_a_flow_is_not_steady_before_its_forcing_is(eddyline, case):
    late = "boundary.y_max={ type = 'wall', velocity = ['t > 60 ? 1 : 0', 0] }"
    summary = eddyline.run(case(CHANNEL), late, "run.steady=1e-3", "run.time=200", *QUIET)
    assert summary["status"] == "steady"
    assert summary["probes"]["middle"]["velocity"][0] == pytest.approx(1.5, rel=0.01)


def test_a_bound_under_the_round_off_ends_the_run_and_says_so(eddyline, case):
    summary = eddyline.run(case(CHANNEL), "solver.precision=16bit", "run.steady=1e-9", *QUIET)
    assert summary["status"] == "finished"
    assert summary["time"] < 200
    assert any("round-off" in warning for warning in summary["warnings"])


MODELLED_BLOCK = """
fluid = { viscosity = 1e-6 }
domain = { size = [8, 6], cell_size = 0.05 }
boundary = { x_min = { type = "velocity", velocity = [1, 0] }, x_max = "outflow", y = "slip" }
body = [{ name = "block", shape = "box", min = [2, 2.76], max = [4, 3.26] }]
initial = { velocity = [1, 0] }
run = { time = 8, average_from = 4 }
output = { images = false }
"""


def test_a_modelled_body_claims_no_more_than_its_outline_allows(eddyline, tmp_path):
    (tmp_path / "a.toml").write_text(MODELLED_BLOCK)
    block = eddyline.run("a.toml")["bodies"]["block"]
    assert block["grid_error"]["cd"] >= 0.399 * block["mean"]["cd"] > 0  # It is 10 cells high.
