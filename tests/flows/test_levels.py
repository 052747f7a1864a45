"""Cases with [[refine]]: the same answers and files as on one grid."""

import json

import numpy as np
import pytest
from support import ranks
from support.program import overrides
from support.readers import read_field, read_levels, read_surface, read_table

# Schaefer and Turek's steady cylinder, with 20 of the finest cells across it.
CYLINDER = """
fluid = { viscosity = 1e-3 }
domain = { size = [1.23, 0.41], cell_size = 0.0205 }
body = [{ name = "post", shape = "circle", center = [0.2, 0.2], radius = 0.05 }]
refine = [{ body = "post", distance = 0.06, level = 2 }]
reference = { velocity = 0.2, length = 0.1 }
run = { time = 10, average_from = 9, lattice_velocity = 0.05, grid_error = false }
output = { images = false }
probe = [
  { name = "front", position = [0.15, 0.2] },
  { name = "back", position = [0.25, 0.2] },
  { name = "wake", from = [0.26, 0.2], to = [1.1, 0.2], points = 40 },
]
[boundary]
x_min = { type = "velocity", velocity = ["1.2*y*(0.41-y)/0.41^2", 0] }
x_max = "outflow"
y = "wall"
"""


@pytest.fixture
def case(tmp_path):
    def write(text):
        (tmp_path / "a.toml").write_text(text)
        return "a.toml"

    return write


def test_loads_probes_and_surfaces_are_those_of_the_finest_grid(eddyline, case, tmp_path):
    def figures(*settings):
        summary = eddyline.run(case(CYLINDER), "output.surfaces=true", *settings)
        last = read_table(tmp_path / "a-results" / "history.csv")[-1]
        wake = read_table(next((tmp_path / "a-results").glob("*wake*.csv")))
        surface = read_surface(tmp_path / "a-results" / "surface_post.vtp")
        return (
            summary["bodies"]["post"]["mean"]["cd"],
            float(last["front.pressure"]) - float(last["back.pressure"]),
            np.array([float(row["velocity_x"]) for row in wake]),
            np.ptp(surface["pressure"]),
        )

    refined, uniform = figures(), figures("refine=[]", "domain.cell_size=0.0205/4")
    assert refined[0] == pytest.approx(uniform[0], rel=0.01)
    assert refined[1] == pytest.approx(uniform[1], rel=0.01)
    assert refined[2] == pytest.approx(uniform[2], abs=0.01)  # Most of it has 5 cells a diameter.
    assert refined[3] == pytest.approx(uniform[3], rel=0.01)


SHEAR = """
fluid = { viscosity = 0.1 }
domain = { size = [3, 2, 1], origin = [-1, 0, 0], cell_size = 0.125 }
boundary = { x = "periodic", y_min = "wall", y_max = { type = "wall", velocity = [2, 0, 0] }, z = "periodic" }
initial = { velocity = ["y", 0, 0] }
refine = [{ min = [0.3, 0, 0], max = [0.6, 0.4, 1], level = 2 }]
run = { steps = 20, average_from = 0, grid_error = false }
output = { mean_fields = true, vorticity = true, q_criterion = true }
slice = [{ name = "cut", axis = "z", position = 0.5 }]
"""


def test_vtk_reads_the_levels_as_one_data_set_with_no_seam(eddyline, case, tmp_path):
    summary = eddyline.run(case(SHEAR))
    folder = tmp_path / "a-results"
    (path,) = folder.glob("fields_*.vthb")
    assert path.name in (folder / "fields.pvd").read_text()
    levels = read_levels(path)
    assert [len(level["center"]) for level in levels] == [level["cells"] for level in summary["levels"]]
    assert 72 < summary["bytes_per_cell"] < 1000
    shown = sum(np.count_nonzero(~level["hidden"]) * (0.125 / 2**i) ** 3 for i, level in enumerate(levels))
    assert shown == pytest.approx(3 * 2 * 1)
    for level in levels + read_levels(folder / "mean_fields.vthb"):
        velocity = level.get("velocity", level.get("mean_velocity"))
        assert np.abs(velocity[:, 0] - level["center"][:, 1]).max() < 2e-3
    for level in levels:
        assert level["vorticity"][:, 2] == pytest.approx(-1, abs=0.03)
    image, cut = read_field(max(folder.glob("slice_cut*.vti")))
    heights = image.GetOrigin()[1] + image.GetSpacing()[1] * np.arange(image.GetDimensions()[1])
    assert np.abs(cut["velocity"][0, 4:-4, :, 0] - heights[4:-4, None]).max() < 2e-3


BALL = (
    ranks.SPHERE.replace("cell_size = 0.05", "cell_size = 0.1")
    .replace("sponge = 0.4", "sponge = 0.9")
    .replace("[boundary]", "refine = [{ min = [0.7, 0.4, 0], max = [1.2, 1.1, 1.5], level = 1 }]\n[boundary]")
)


def test_a_run_resumes_to_the_bit(eddyline, case, tmp_path):
    whole = ranks.run(eddyline, case(BALL), "whole")
    ranks.run(eddyline, "a.toml", "parts", "run.steps=21")
    parts = ranks.run(eddyline, "a.toml", "parts", flags=["--resume"])
    assert parts["bodies"]["ball"]["force"] == whole["bodies"]["ball"]["force"]
    last = sorted((tmp_path / "whole").glob("fields.part*45.vti"))
    assert len(last) == 2
    for path in last:
        assert (tmp_path / "parts" / path.name).read_bytes() == path.read_bytes()
    changed = overrides("refine.0.max.0=1.5", "run.steps=50")
    assert "refined grid 1" in eddyline("run", "a.toml", "--out", "parts", "--resume", *changed, status=2).err


def test_ranks_change_no_bit(eddyline, case, tmp_path):
    ranks.skip_without_mpi()
    alone = ranks.run(eddyline, case(BALL), "alone")
    shared = ranks.run(ranks.Ranks(tmp_path, 3), "a.toml", "shared")
    assert shared["bodies"]["ball"]["mean"]["cd"] == pytest.approx(alone["bodies"]["ball"]["mean"]["cd"])
    both = [read_levels(max((tmp_path / out).glob("fields_*.vthb"))) for out in ("alone", "shared")]
    for one, several in zip(*both, strict=True):
        order = [np.lexsort(level["center"].round(6).T) for level in (one, several)]
        for name in ("velocity", "pressure", "vorticity"):
            assert np.array_equal(one[name][order[0]], several[name][order[1]]), name


PIPE = """
fluid = { viscosity = 0.05 }
domain = { size = [4, 1], cell_size = "1/12" }
boundary = { x = "wall", y = "wall" }
opening = [
  { name = "in", center = [0, 0.5], radius = 0.6, normal = [1, 0], flow_rate = 1 },
  { name = "out", center = [4, 0.5], radius = 0.6, normal = [-1, 0], pressure = 0 },
]
refine = [{ min = [0, 0], max = [1.5, 1], level = 1 }]
run = { steady = 1e-3 }
output = { images = false }
"""


def test_openings_lie_on_different_levels(eddyline, case):
    summary = eddyline.run(case(PIPE))
    assert summary["status"] == "steady"
    assert summary["pressure_drop"] == pytest.approx(12 * 0.05 * 4, rel=0.03)
    assert abs(summary["openings"]["out"]["flow_rate"]) == pytest.approx(1, rel=0.005)
    assert 0 < summary["grid_error"]["pressure_drop"] < 0.5


def test_check_shows_each_level_of_eight(eddyline, case, tmp_path):
    settings = overrides("refine=[{ min = [0.6, 0.2], max = [0.6001, 0.2001], level = 8 }]")
    levels = eddyline("check", case(CYLINDER), "--json", "--preview", *settings).json["levels"]
    assert [level["cell_size"] for level in levels] == pytest.approx(0.0205 / 2.0 ** np.arange(9))
    assert sum(level["time_share"] for level in levels) == pytest.approx(1)
    assert all(level["memory_bytes"] > 0 for level in levels)
    assert (tmp_path / "a-preview.png").stat().st_size > 1000


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("refine.0.body=pole", 'there is no body "pole"'),
        ("refine.0.level=13", "12"),
        ("refine=[{ min = [5, 5], max = [6, 6], level = 1 }]", "outside the domain"),
        ("refine=[{ min = [0.5, 0.2], max = [0.4, 0.3], level = 1 }]", "greater than min"),
        ("solver.collision=trt", "[[refine]]"),
        ("body.0.spin={ rate = 1, axis = [1, 0, 0] }", "2D"),
        ("run.sampling_error=5", "under 1"),
    ],
)
def test_a_mistake_is_named(eddyline, case, setting, words):
    assert words in eddyline("check", case(CYLINDER), *overrides(setting), status=2).err


COUETTE = """
fluid = { viscosity = 0.05, density = 1 }
domain = { size = [4.5, 4.5], origin = [-2.27, -2.24], cell_size = 0.125 }
boundary = { x = "wall", y = "wall" }
body = [
  { name = "rotor", shape = "circle", center = [0, 0], radius = 1, spin = { rate = "30/pi rpm" } },
  { name = "casing", shape = "circle", center = [0, 0], radius = 2, inside = "fluid" },
]
refine = [{ min = [-1.2, -1.2], max = [0.3, 1.2], level = 1 }]
run = { time = 16 }
output = { images = false }
"""


def test_a_spinning_rotor_has_couettes_torque(eddyline, case):
    torque = 4 * np.pi * 0.05 * 4 / 3
    bodies = eddyline.run(case(COUETTE), "refine.0.max.0=1.2")["bodies"]
    assert bodies["rotor"]["torque"][-1] == pytest.approx(-torque, rel=0.01)
    assert bodies["casing"]["torque"][-1] == pytest.approx(torque, rel=0.01)
    # Across two levels the rotor drives the same flow. Its own load has a cell's error at each seam.
    bodies = eddyline.run("a.toml")["bodies"]
    assert bodies["casing"]["torque"][-1] == pytest.approx(torque, rel=0.01)
    assert bodies["rotor"]["torque"][-1] == pytest.approx(-torque, rel=0.06)


def test_the_twins_flow_spares_the_start(eddyline, case):
    settled = eddyline.run(case(CYLINDER))["bodies"]["post"]["mean"]["cd"]
    early = eddyline.run("a.toml", "run.start=twin", "run.time=1.5", "run.average_from=0.5")
    assert early["bodies"]["post"]["mean"]["cd"] == pytest.approx(settled, rel=0.02)
    # The steady pressure spans about 0.14 m^2/s^2. The pulse of the start does not count.
    assert early["density_variation"] == pytest.approx(3 * 0.14 * (0.05 / 0.2) ** 2, rel=0.05)


def test_averaging_stops_once_its_error_is_small(eddyline, case, tmp_path):
    eddyline.run(case(CYLINDER), "run.time=1000", "run.average_from=4", "run.sampling_error=0.01")
    summary = json.loads((tmp_path / "a-results" / "summary.json").read_text())
    assert 9 <= summary["time"] < 100
    assert summary["total"]["mean_error"]["cd"] < 0.01 * summary["total"]["mean"]["cd"]
