"""Flows with known answers, from cases that choose no setting."""

import numpy as np
import pytest
from support.program import MESHES, overrides
from support.readers import read_field, read_surface, read_table

QUIET = ("output.images=false", "output.fields=false", "run.grid_error=false")

CHANNEL = """
fluid = { viscosity = "1 mPa s", density = 1000 }
domain = { size = [0.03, 0.001], cell_size = 1e-4 }
probe = [{ name = "inlet", position = [0.002, 0.0005] }, { name = "low", position = [0.028, 0.00025] }]
run = { steady = 1e-4 }
[boundary]
x_min = { type = "velocity", velocity = ["0.03*y*(0.001 - y)/1e-6", 0] }
x_max = "outflow"
y = "wall"
"""

PULSE = """
fluid = { viscosity = "3.3 cSt", density = 1060 }
domain = { size = [0.08, 0.016], cell_size = 0.002 }
boundary = { x = "wall", y = "wall" }
run = { time = 0.6 }
[[opening]]
name = "in"
center = [0, 0.008]
radius = 0.008
normal = [1, 0]
flow_rate = "t < 0.3 ? 0.002*sin(pi*t/0.3)^2 : 0"
[[opening]]
name = "out"
center = [0.08, 0.008]
radius = 0.008
normal = [-1, 0]
pressure = 0
"""

SLOSHING = """
fluid = { name = "water" }
domain = { size = [4, 0.2], cell_size = 0.1 }
boundary = { x_min = { type = "velocity", velocity = ["0.1*sin(2*t)", 0] }, x_max = "pressure", y = "slip" }
probe = [{ name = "middle", position = [2, 0.1] }]
run = { time = 6 }
"""

SAMPLE = """
fluid = { name = "water", acceleration = [1, 0] }
domain = { size = [12e-5, 8e-5], cell_size = 1e-5 }
boundary = { x = "periodic", y = "periodic" }
body = [{ voxels = "sample.of" }]
run = { steady = 1e-5 }
"""
SLIT = ["#" * 12] * 2 + ["." * 12] * 4 + ["#" * 12] * 2
SLANT = [
    "#" * 12,
    "." * 6 + "#" * 6,
    "." * 9 + "###",
    "." * 12,
    "." * 12,
    "###" + "." * 9,
    "#" * 6 + "." * 6,
    "#" * 12,
]


@pytest.fixture
def run(eddyline, tmp_path):
    def run_text(text, *settings):
        (tmp_path / "a.toml").write_text(text)
        return eddyline.run("a.toml", *QUIET, *settings)

    return run_text


@pytest.fixture
def history(tmp_path):
    def columns():
        rows = read_table(tmp_path / "a-results" / "history.csv")
        return {name: np.array([float(row[name]) for row in rows]) for name in rows[0]}

    return columns


def test_a_long_channel_is_not_compressed(run):
    assert run(CHANNEL)["probes"]["inlet"]["velocity"][0] == pytest.approx(0.0075, rel=0.02)


def test_gravity_across_a_duct_changes_only_the_pressure(run, tmp_path):
    short = ("run={time=0.1, grid_error=false}", "output.fields=true")
    fields = []
    for gravity in ([0, 0], [0, -9.81]):
        summary = run(CHANNEL, *short, f"fluid.acceleration={gravity}")
        fields.append(read_field(tmp_path / "a-results" / f"fields_{summary['steps']:09}.vti"))
    (_, level), (_, heavy) = fields
    assert np.array_equal(level["velocity"], heavy["velocity"])
    head = (heavy["pressure"] - level["pressure"]).reshape(10, 300)
    assert np.abs(head - 9810 * (0.0005 - (np.arange(10)[:, None] + 0.5) * 1e-4)).max() < 1e-5


def test_an_absolute_pressure_costs_the_fields_no_digits(run, tmp_path):
    pressures = []
    for level in (0, 101325):
        run(CHANNEL, "run={steps=500}", "output.fields=true", f"boundary.x_max.pressure={level}")
        pressures.append(read_field(tmp_path / "a-results" / "fields_000000500.vti")[1]["pressure"] - level)
    assert pressures[0].max() > 0.01
    assert np.abs(pressures[1] - pressures[0]).max() < 1e-6


def test_gravity_drives_a_duct_between_equal_pressures(run):
    summary = run(CHANNEL, "boundary.x=pressure", "fluid.acceleration=[0.06, -9.81]")
    assert summary["mean_velocity"][0] == pytest.approx(0.06 * 1e-6 / 12e-6, rel=0.02)


def test_a_pulse_keeps_its_shape_and_does_not_ring(run, history):
    run(PULSE)
    rows = history()
    time, after = rows["time"], rows["time"] > 0.32
    wanted = np.where(time < 0.3, 0.002 * np.sin(np.pi * time / 0.3) ** 2, 0)
    assert np.abs(rows["out.flow_rate"] + wanted).max() < 0.01 * 0.002
    assert np.abs(rows["in.pressure"][after]).max() < 0.07 * rows["in.pressure"].max()


def test_a_sine_from_rest_meets_only_the_fluids_inertia(run, history):
    run(SLOSHING)
    rows = history()
    amplitude = 998.2 * 2 * 0.1 * 2
    assert np.abs(rows["middle.pressure"] - amplitude * np.cos(2 * rows["time"])).max() < 0.03 * amplitude


@pytest.mark.parametrize("guess", [[], ["reference.velocity=10"], ["reference.velocity=1e-9"]])
def test_a_slits_permeability_holds_on_finer_cells_whatever_the_guess(run, tmp_path, guess):
    (tmp_path / "sample.of").write_text("\n".join(SLIT))
    summary = run(SAMPLE, "domain.cell_size=5 um", *guess)
    assert summary["porosity"] == 0.5
    assert summary["permeability"] == pytest.approx(0.5 * 4e-5**2 / 12, rel=0.01)


def test_a_sample_whose_ends_differ_gives_what_its_mirrored_twin_does(run, tmp_path):
    (tmp_path / "sample.of").write_text("\n".join(row + row[::-1] for row in SLANT))
    by_design = run(SAMPLE, "domain.size.0=24e-5")
    assert not any("mirror" in warning for warning in by_design["warnings"])
    (tmp_path / "sample.of").write_text("\n".join(SLANT))
    assert run(SAMPLE)["permeability"] == pytest.approx(by_design["permeability"], rel=1e-4)
    assert run(SAMPLE, "body.0.mirror=false")["permeability"] < 0.8 * by_design["permeability"]


def test_check_gives_its_choices_and_the_time_that_it_expects(eddyline, run, tmp_path):
    steps = run(CHANNEL)["steps"]
    plan = eddyline("check", "a.toml", "--json").json
    assert steps / 4 < plan["expected_steps"] < 4 * steps
    assert plan["estimated_seconds"] < plan["longest_seconds"] / 100
    assert plan["reynolds"] == pytest.approx(5, rel=0.01)
    assert "solver.turbulence = none: the duct's flow is laminar" in eddyline("check", "a.toml").out
    pins = [f"{key}={choice['value']}" for key, choice in plan["choices"].items()]
    pinned = eddyline("check", "a.toml", "--json", *overrides(*pins)).json
    assert (pinned["time_step"], pinned["choices"]) == (plan["time_step"], {})


def test_a_surface_keeps_its_digits_at_map_coordinates(run, tmp_path):
    center = [412004, 5812004, 4]
    text = f"""
fluid = {{ viscosity = 0.1, acceleration = [1e-4, 0, 0] }}
domain = {{ size = [8, 8, 8], origin = [412000, 5812000, 0], cell_size = 0.25 }}
boundary = {{ x = "periodic", y = "periodic", z = "periodic" }}
body = [{{ name = "dome", shape = "sphere", center = {center}, radius = 2.5 }}]
run = {{ steps = 2 }}
"""
    run(text, "output.surfaces=true")
    points = read_surface(tmp_path / "a-results" / "surface_dome.vtp")["points"]
    assert np.abs(np.linalg.norm(points - center, axis=1) - 2.5).max() < 0.01


MIRRORED_POST = """
fluid = { viscosity = 1e-4 }
domain = { size = [12, 6], origin = [-3, -3], cell_size = 0.125 }
boundary = { x_min = { type = "velocity", velocity = [1, 0] }, x_max = "outflow", y = "slip" }
body = [{ name = "post", shape = "box", min = [-0.5, -0.5], max = [0.5, 0.5] }]
run = { time = 80 }
"""


def test_a_turbulent_wake_on_a_mirrored_grid_sheds_sooner_and_alike_in_every_run(run, history):
    lifts = []
    for settings in ([], [], ["run.disturbance=0"]):
        run(MIRRORED_POST, *settings)
        lifts.append(history()["post.cl"])
    assert np.array_equal(lifts[0], lifts[1])
    onset = np.flatnonzero(np.abs(lifts[0]) > 0.5)[0]
    assert np.abs(lifts[2][: onset + 1]).max() < 0.01


TURBULENT_PIPE = """
fluid = { viscosity = "1 cSt", density = 1000 }
domain = { size = [0.25, 0.05625, 0.05625], origin = [0, -0.0271, -0.0263], cell_size = 0.003125 }
run = { time = 0.5, average_from = 0.3 }
opening = [
  { name = "in", center = [0, 0, 0], radius = 0.025, normal = [1, 0, 0], velocity = 2 },
  { name = "out", center = [0.25, 0, 0], radius = 0.025, normal = [-1, 0, 0], pressure = 0 },
]
[[body]]
shape = "cylinder"
center = [0.125, 0, 0]
length = 0.25
radius = 0.025
axis = "x"
inside = "fluid"
"""


def test_the_ends_of_a_modelled_wall_add_no_pressure_drop(run):
    moody = 0.018 * 5 * 1000 * 2**2 / 2
    drop = run(TURBULENT_PIPE)["openings"]["in"]["mean"]["pressure"]
    assert moody < drop < 1.35 * moody  # The entrance adds to it.


ENDLESS_PIPE = """
fluid = { viscosity = 1e-6, acceleration = [0.72, 0, 0] }
domain = { size = [0.025, 0.05625, 0.05625], cell_size = 0.003125 }
boundary = { x = "periodic" }
initial = { velocity = [2, 0, 0] }
run = { steps = 4000 }
body = [{ shape = "cylinder", center = [0, 0, 0], radius = 0.025, axis = "x", inside = "fluid" }]
"""


@pytest.mark.parametrize("seed", range(4))
def test_no_cell_at_a_modelled_wall_runs_away(run, tmp_path, seed):
    y, z = -0.025 - 0.003125 * np.random.default_rng(seed).uniform(0.3, 1.3, 2)
    run(ENDLESS_PIPE, f"domain.origin=[0, {y}, {z}]", "output.fields=true")
    _, field = read_field(max((tmp_path / "a-results").glob("fields_*.vti")))
    assert field["velocity"][..., 0][field["solid"] == 0] == pytest.approx(2, rel=0.25)


RINGING_SLOT = """
fluid = { viscosity = 2e-4, acceleration = [3e-4, 0] }
domain = { size = [128, 16], cell_size = 1 }
boundary = { x = "periodic", y = "periodic" }
initial = { velocity = ["1 + 0.01*sin(pi*x/64) + 0.01*sin(pi*x/16)", 0] }
solver = { wall_model = true }
run = { steps = 20000, lattice_velocity = 0.07 }
body = [{ shape = "box", min = [-5, -5], max = [500, 2] }, { shape = "box", min = [-5, 14], max = [500, 20] }]
"""


@pytest.mark.parametrize("sliver", [-0.4, 0, 0.4])
def test_a_modelled_wall_feeds_no_sound(run, tmp_path, sliver):
    run(RINGING_SLOT, f"body.0.max.1={2 - sliver}", f"body.1.min.1={14 + sliver}", "output.fields=true")
    _, field = read_field(max((tmp_path / "a-results").glob("fields_*.vti")))
    assert np.ptp(field["velocity"][0, 2:14, :, 0].mean(axis=0)) < 0.02  # It starts at twice that.


@pytest.mark.parametrize("sliver", [0, 0.45])
def test_nor_does_a_gap_of_two_cells(run, tmp_path, sliver):
    walls = f"body.0.max.1={2 - sliver}", f"body.1.min.1={4 + sliver}"
    run(RINGING_SLOT, *walls, "fluid.acceleration.0=1.8e-3", "output.fields=true")
    _, field = read_field(max((tmp_path / "a-results").glob("fields_*.vti")))
    assert np.ptp(field["velocity"][0, 2:4, :, 0].mean(axis=0)) < 0.02


AIRFOIL = """
fluid = { viscosity = "1/6e6" }
domain = { size = [5, 4], origin = [-1.5, -2], cell_size = "1/48" }
body = [{ name = "wing", mesh = "MESH", rotate = [0, 0, -4], translate = [-0.24939, 0.01744] }]
reference = { velocity = 1, length = 1, area = 1 }
run = { time = 9, average_from = 8, lattice_velocity = 0.08 }
[boundary]
x_min = { type = "velocity", velocity = [1, 0] }
x_max = { type = "outflow", sponge = 0.7 }
y = "slip"
""".replace("MESH", str(MESHES / "naca_0012.stl"))


@pytest.mark.parametrize("shift", [0, 0.5])
def test_the_flow_leaves_a_trailing_edge_wherever_that_lies(run, shift):
    wing = run(AIRFOIL, f"domain.origin.1={shift / 48 - 2}")["bodies"]["wing"]
    assert wing["mean"]["cl"] == pytest.approx(0.43, abs=0.08)  # Ladson (1988)
