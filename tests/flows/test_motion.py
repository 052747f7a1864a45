"""Bodies that move. `eddyline validate` holds their forces to published figures."""

import math

import numpy as np
import pytest
from support import ranks
from support.program import overrides
from support.readers import read_field, read_surface, read_table

TANK = """
fluid = { density = 1000, viscosity = 0.02, gravity = [0, -1] }
domain = { size = [4, 5], cell_size = 0.1 }
boundary = { x = "wall", y = "wall" }
run = { time = 6 }
output = { images = false, fields = false }
[[body]]
name = "disc"
shape = "circle"
center = [2.03, 2.51]
radius = 0.5
motion = { free = ["x", "y", "rotation"], density = 2000 }
"""

PADDLE = """
fluid = { density = 1, viscosity = 0.02 }
domain = { size = [4, 4], origin = [-2, -2], cell_size = 0.1 }
boundary = { x = "wall", y = "wall" }
run = { time = 3 }
output = { images = false }
[[body]]
name = "paddle"
shape = "box"
min = [-1, -0.01]
max = [1, 0.01]
motion = { rate = 1 }
"""

STREAM = 'boundary={ x_min = { type = "velocity", velocity = [1, 0] }, x_max = "outflow", y = "slip" }'


@pytest.fixture
def history(tmp_path):
    def column(name):
        return np.array([float(row[name]) for row in read_table(tmp_path / "a-results" / "history.csv")])

    return column


def test_a_rotor_is_where_its_rate_puts_it_and_its_files_show_it_there(run, history, tmp_path):
    summary = run(PADDLE)
    paddle = summary["bodies"]["paddle"]
    assert paddle["angle"] == pytest.approx(math.degrees(summary["time"]))
    assert history("paddle.angle") == pytest.approx(np.degrees(history("time")))
    assert paddle["power"] == pytest.approx(-paddle["torque"][2] * paddle["rate"])
    assert paddle["power"] > 0
    assert abs(summary["mass_drift"]) < 1e-4
    assert summary["warnings"] == []
    points = read_surface(tmp_path / "a-results" / "surface_paddle.vtp")["points"]
    across = points[:, 1] * math.cos(summary["time"]) - points[:, 0] * math.sin(summary["time"])
    assert np.abs(across).max() == pytest.approx(0.01, abs=1e-4)
    assert "Power of paddle" in (tmp_path / "a-results" / "report.html").read_text()


def test_a_thin_paddles_torque_holds_on_finer_cells_shorter_steps_and_a_level(run):
    def torque(*settings):
        summary = run(PADDLE, "run.time=8", "run.average_from=5", "run.grid_error=false", *settings)
        return summary["bodies"]["paddle"]["mean"]["torque"][2]

    usual = torque("domain.cell_size=0.05", "run.ramp_time=2")
    assert torque("domain.cell_size=0.025", "run.ramp_time=2") == pytest.approx(usual, rel=0.05)
    assert torque("domain.cell_size=0.05", "run.ramp_time=2", "run.lattice_velocity=0.025") == pytest.approx(
        usual, rel=0.01
    )
    level = 'refine=[{ body = "paddle", distance = 0.6, level = 1 }]'
    assert torque(level, "run.ramp_time=2") == pytest.approx(usual, rel=0.01)


@pytest.mark.parametrize(("density", "height"), [(2000, 0.5), (500, 4.5), (100, 4.5)])
def test_a_free_body_comes_to_rest_at_a_wall(run, history, density, height):
    disc = run(TANK, f"body.disc.motion.density={density}", "run.time=15")["bodies"]["disc"]
    path = 2.51 + history("disc.displacement_y")
    assert path.min() > 0.5
    assert path.max() < 4.5
    assert path[-1] == pytest.approx(height, abs=0.015)
    assert abs(disc["velocity"][1]) < 1e-3


def test_a_light_body_shortens_the_step_and_leaves_the_estimate_of_its_speed_alone(eddyline, tmp_path):
    def plan(density):
        return eddyline("check", "a.toml", "--json", "--set", f"body.disc.motion.density={density}").json

    (tmp_path / "a.toml").write_text(TANK)
    # Both are 900 kg/m3 from the fluid, and so have one terminal speed.
    light, heavy = plan(100), plan(1900)
    assert light["reynolds"] == pytest.approx(heavy["reynolds"])
    assert math.sqrt(5) <= heavy["time_step"] / light["time_step"] < 1.3 * math.sqrt(5)


def test_free_bodies_come_to_rest_on_each_other_and_on_a_fixed_one(run):
    more = """
[[body]]
name = "upper"
shape = "circle"
center = [2.03, 4]
radius = 0.5
motion = { free = ["y"], density = 3000 }
[[body]]
name = "shelf"
shape = "box"
min = [1, 0.5]
max = [3, 1.23]
"""
    bodies = run(TANK + more, 'body.disc.motion.free=["y"]', "run.time=12")["bodies"]
    assert 2.51 + bodies["disc"]["displacement"][1] == pytest.approx(1.73, abs=0.02)
    assert 4 + bodies["upper"]["displacement"][1] == pytest.approx(2.73, abs=0.04)


def test_a_released_body_starts_with_the_acceleration_that_its_added_mass_allows(run, history):
    wide = [
        "domain.size=[16, 16]",
        "body.disc.center=[8, 8]",
        "domain.cell_size=0.05",
        "fluid.viscosity=1e-3",
    ]
    run(TANK, *wide, "body.disc.motion.density=500", "run.time=0.8", "run.lattice_velocity=0.02")
    speed = history("disc.velocity_y")[-1]
    assert 0.8 < speed / (0.8 * (1 - 0.5) / (0.5 + 1)) < 1  # Viscosity takes some more.


def test_a_spring_holds_a_body_where_it_bears_the_weight(run):
    motion = 'body.disc.motion={ free = ["y"], density = 2000, stiffness = 2000, damping = 3000 }'
    disc = run(TANK, motion, "run.time=20")["bodies"]["disc"]
    assert disc["displacement"][1] == pytest.approx(-1000 * math.pi / 4 / 2000, rel=0.01)


def test_a_free_cylinder_in_shear_turns_at_half_its_rate(run):
    shear = (
        'boundary={ x = "periodic", y_min = { type = "wall", velocity = [-1, 0] }, '
        'y_max = { type = "wall", velocity = [1, 0] } }'
    )
    settings = [
        "domain.size=[8, 8]",
        "body.disc.center=[4.03, 4]",
        "fluid.viscosity=1",
        "fluid.gravity=[0, 0]",
        "run.time=40",
    ]
    disc = run(TANK, shear, *settings, 'body.disc.motion={ free = ["rotation"], density = 1000 }')["bodies"][
        "disc"
    ]
    assert disc["rate"] == pytest.approx(-0.25 / 2, rel=0.04)


def test_a_free_body_that_reaches_an_outlet_ends_the_run_with_its_results(run, tmp_path):
    summary = run(TANK, STREAM, "fluid.gravity=[0, 0]", "run.time=30", "output.fields=true")
    assert summary["status"] == "finished"
    assert summary["time"] < 10
    assert summary["bodies"]["disc"]["displacement"][0] == pytest.approx(4 - 2.03 - 0.5, abs=0.07)
    assert any('"disc" reached the face x_max' in warning for warning in summary["warnings"])
    (file,) = (tmp_path / "a-results").glob("fields_*.vti")
    assert read_field(file)[1]["solid"].sum() == pytest.approx(math.pi * 25, rel=0.1)


def test_bodies_may_pass_through_each_other_and_through_a_fixed_one(run):
    more = """
[[body]]
name = "gear"
shape = "box"
min = [0.2, -0.2]
max = [1.6, 0.2]
motion = { rate = -1.3 }
[[body]]
name = "post"
shape = "circle"
center = [-0.9, 0.3]
radius = 0.3
"""
    summary = run(PADDLE + more, "run.time=13")
    assert summary["status"] == "finished"
    assert abs(summary["mass_drift"]) < 2e-3


def test_ranks_and_a_resumed_run_change_no_bit(eddyline, run, tmp_path):
    settings = [
        "refine=[{ min = [1, 0], max = [3, 5], level = 1 }]",
        "run.average_from=0.5",
        "run.grid_error=false",
    ]
    whole = run(TANK, *settings, "run.time=2")
    run(TANK, *settings, "run.time=1.1")
    resumed = eddyline("run", "a.toml", "--resume", "--json", *overrides(*settings, "run.time=2")).json
    assert resumed["state_hash"] == whole["state_hash"]
    assert resumed["bodies"] == whole["bodies"]
    ranks.skip_without_mpi()
    shared = ranks.Ranks(tmp_path, 2).run(
        "a.toml", *settings, "run.time=2", "output.images=true", "output.fields=true"
    )
    assert shared["state_hash"] == whole["state_hash"]


@pytest.mark.parametrize("levels", ["[]", "[{ min = [1, 0], max = [3, 5], level = 1 }]"])
def test_a_body_stays_where_it_was_when_a_run_resumes_with_another_motion(eddyline, run, levels):
    settings = [f"refine={levels}", "reference.velocity=1"]
    before = run(TANK, *settings, "run.time=2")["bodies"]["disc"]
    assert before["displacement"][1] < -0.2
    changes = overrides(*settings, "run.time=2.1", "body.disc.motion.density=2100")
    after = eddyline("run", "a.toml", "--resume", "--json", *changes).json["bodies"]["disc"]
    moved = after["displacement"][1] - before["displacement"][1]
    assert moved == pytest.approx(0.1 * before["velocity"][1], rel=0.1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["body.paddle.motion={ velocity = [1, 0] }"], "leaves the domain through x_max at t = 1.05"),
        (["refine=[{ min = [-1.5, -0.5], max = [1.5, 0.5], level = 1 }]"], 'body = "paddle", distance = 0'),
        (['body.paddle.motion={ angle = "90 * (t > 1)" }', "reference.velocity=1"], "remove any jump"),
        (['body.paddle.motion={ rate = "sqrt(1 - t)" }'], "not finite at t = 1"),
        (['body.paddle.motion={ rate = "x" }'], "may depend on t alone"),
        (['body.paddle.motion={ rate = 1, angle = "t" }'], "both say how the body moves"),
        (["body.paddle.motion={ rate = 1, density = 5 }"], "applies only to a free body"),
        (['body.paddle.motion={ free = ["y"] }'], "density is missing"),
        (['body.paddle.motion={ free = ["z"], density = 2 }'], "unknown value"),
        (
            ['body.paddle.motion={ free = ["y"], density = 2 }', "fluid={ viscosity = 1 }"],
            "needs the fluid's density",
        ),
        (["body.paddle.spin={ rate = 1 }"], "and spin both turn the body"),
        (["solver.collision=trt"], "cannot run a body with motion"),
        (["solver.walls=staircase"], "needs interpolated walls"),
    ],
)
def test_what_cannot_be_run_is_refused_before_the_run(eddyline, tmp_path, settings, message):
    (tmp_path / "a.toml").write_text(PADDLE)
    assert message in eddyline("check", "a.toml", *overrides(*settings), status=2).err


def test_opencl_refuses_a_moving_body_by_name(eddyline, tmp_path, drivers, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", drivers)
    (tmp_path / "a.toml").write_text(PADDLE)
    refusal = eddyline("check", "a.toml", "--backend", "opencl", status=2).err
    assert "the opencl back end cannot run the moving bodies" in refusal
