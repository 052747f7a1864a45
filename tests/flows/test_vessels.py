"""Outlets, fluids, porous zones and wall shear, in channels whose answers are known."""

import math
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from support import ranks
from support.program import overrides
from support.readers import read_surface, read_table

# Its resistance is 12 mu L / h^3 = 2.4.
CHANNEL = """
fluid = { density = 1, viscosity = 0.1 }
domain = { size = [2, 1], cell_size = 0.0625 }
boundary = { y = "wall" }
run = { steady = 1e-4, grid_error = false }
output = { images = false, fields = false }
[[opening]]
name = "in"
center = [0, 0.5]
radius = 0.5
normal = [1, 0]
flow_rate = 1
[[opening]]
name = "out"
center = [2, 0.5]
radius = 0.5
normal = [-1, 0]
pressure = 0
"""

FORK = (
    CHANNEL
    + """
[[opening]]
name = "side"
center = [1, 1]
radius = 0.3
normal = [0, -1]
pressure = 0
"""
)

SLIT = """
fluid = { density = 1, viscosity = 0.1, acceleration = [1, 0] }
domain = { size = [0.125, 1], cell_size = 0.03125 }
boundary = { x = "periodic", y = "wall" }
run = { steady = 1e-4, grid_error = false }
output = { images = false, fields = false }
"""

SWINGING = """
fluid = { viscosity = "3.3 cSt", density = 1060 }
domain = { size = ["10 mm", "10 mm"], cell_size = "0.25 mm" }
boundary.x_min = { type = "pressure", pressure = "10*cos(2*pi*t)" }
boundary.x_max = { type = "pressure", pressure = 0 }
body = [{ name = "vessel", shape = "box", min = ["-10 mm", 0], max = ["50 mm", "10 mm"], inside = "fluid" }]
reference.velocity = 0.2
run = { time = 5, average_from = 3, grid_error = false }
output = { mean_fields = true, images = false }
"""

WINDKESSEL = "opening.out.windkessel={ proximal = 100, compliance = 0.002, distal = 1000 }"


def test_a_resistance_sets_the_pressure_and_does_not_shorten_the_step(run):
    plain = run(CHANNEL)
    loaded = run(CHANNEL, "opening.out.resistance=1e5", "opening.out.distal_pressure=700")
    assert loaded["openings"]["out"]["pressure"] == pytest.approx(1e5 + 700, rel=1e-4)
    assert loaded["pressure_drop"] == pytest.approx(2.4, rel=0.02)
    assert loaded["time"] / loaded["steps"] == pytest.approx(plain["time"] / plain["steps"])


def test_a_pressure_drives_the_flow_through_a_resistance_too(run):
    summary = run(CHANNEL, "opening.in.pressure=6", "opening.out.resistance=3.6")
    assert summary["openings"]["in"]["flow_rate"] == pytest.approx(1, rel=0.02)


@pytest.mark.parametrize(
    "outlets",
    [
        ["opening.out.flow_split=0.7", "opening.side.flow_split=0.3"],
        ["opening.side.flow_split=0.3"],
        ["opening.out.resistance=3e4", "opening.side.resistance=7e4"],
    ],
)
def test_outlets_share_the_flow_as_asked(run, outlets):
    openings = run(FORK, *outlets)["openings"]
    assert [openings[name]["flow_rate"] for name in ("out", "side")] == pytest.approx([-0.7, -0.3], rel=0.005)


def test_a_windkessel_empties_as_its_equation_says(run, tmp_path):
    settings = [WINDKESSEL, "opening.out.windkessel.initial=5000", "run={ time = 4, ramp_time = 0 }"]
    run(CHANNEL, *settings, 'initial.velocity=["6*y*(1-y)", 0]')
    for row in read_table(tmp_path / "a-results" / "history.csv")[5:]:
        wanted = 1100 + 4000 * math.exp(-float(row["time"]) / 2)
        assert float(row["out.pressure"]) == pytest.approx(wanted, rel=0.01)


def test_ranks_and_a_resumed_run_change_no_bit(eddyline, run, tmp_path):
    settings = [
        WINDKESSEL,
        "opening.side.resistance=2000",
        "opening.in.flow_rate=1-cos(30*t)",
        'fluid.rheology={ model = "casson", plastic_viscosity = 0.05, yield_stress = 0.02 }',
        "porous=[{ min = [0.4, 0.2], max = [1.3, 0.7], permeability = 0.01, forchheimer = 3 }]",
        "reference.velocity=3",
        "run={ lattice_velocity = 0.05, ramp_time = 0.1, steps = 900 }",
    ]
    whole = run(FORK, *settings)
    run(FORK, *settings, "run.steps=411")
    resumed = eddyline("run", "a.toml", "--resume", "--json", *overrides(*settings)).json
    assert (resumed["state_hash"], resumed["openings"]) == (whole["state_hash"], whole["openings"])
    ranks.skip_without_mpi()
    assert ranks.Ranks(tmp_path, 2).run("a.toml", *settings)["state_hash"] == whole["state_hash"]


@pytest.mark.parametrize(
    ("law", "viscosity"),
    [
        ('model = "power-law", consistency = "0.2 Pa s^n", index = 0.5', lambda rate: 0.2 * rate**-0.5),
        ('model = "power-law", consistency = 0.05, index = 1.5', lambda rate: 0.05 * rate**0.5),
        (
            'model = "carreau-yasuda", zero_shear_viscosity = 0.5, infinite_shear_viscosity = 0.03, '
            "time_constant = 3, index = 0.36",
            lambda rate: 0.03 + 0.47 * (1 + (3 * rate) ** 2) ** -0.32,
        ),
        (
            'model = "casson", plastic_viscosity = 0.05, yield_stress = 0.08',
            lambda rate: (0.05**0.5 + (0.08 / rate) ** 0.5) ** 2,
        ),
    ],
    ids=["thinning", "thickening", "carreau", "casson"],
)
def test_a_slit_carries_what_the_fluids_law_gives(run, law, viscosity):
    rates = np.logspace(-8, 3, 4000)
    y = (np.arange(1000) + 0.5) / 2000
    wanted = np.mean(y * np.interp(y, rates * viscosity(rates), rates))
    summary = run(SLIT, f"fluid.rheology={{ {law} }}")
    assert summary["status"] == "steady"
    assert summary["mean_velocity"][0] == pytest.approx(wanted, rel=0.02)


@pytest.mark.parametrize(
    "grid", ["domain.cell_size=0.0625", "refine=[{ min = [0.75, 0], max = [1.5, 1], level = 1 }]"]
)
def test_a_porous_plug_takes_the_pressure_of_darcy_and_forchheimer(run, grid):
    plug = (
        'porous=[{ min = [0.52, -1], max = [1.03, 2], permeability = [0.01, 1e-4], forchheimer = "4 1/m" }]'
    )
    summary = run(CHANNEL, plug, "boundary.y=slip", "opening.in.velocity=1.5", grid)
    assert summary["pressure_drop"] == pytest.approx(0.51 * (0.1 * 1.5 / 0.01 + 4 * 1.5**2), rel=0.02)


def test_a_swinging_flow_has_stokess_mean_shear_and_no_direction(run, tmp_path):
    run(SWINGING, "output.surfaces_every=2.5")
    surface = read_surface(tmp_path / "a-results" / "surface_vessel.vtp")
    wavenumber = np.sqrt(2j * math.pi / 3.3e-6)
    wanted = 2 / math.pi * abs(1000 * np.tanh(wavenumber * 0.005) / wavenumber)
    assert np.median(surface["tawss"]) == pytest.approx(wanted, rel=0.03)
    assert np.median(surface["osi"]) == pytest.approx(0.5, abs=0.04)
    series = ElementTree.parse(tmp_path / "a-results" / "surface_vessel.pvd").findall(".//DataSet")
    assert [float(item.get("timestep")) for item in series][-2:] == pytest.approx([2.5, 5], rel=1e-3)
    assert "wall_shear" in read_surface(tmp_path / "a-results" / series[0].get("file"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["opening.out.flow_split=0.5", "opening.side.flow_split=0.3"], "add up to 0.8; make that 1"),
        (["opening.out.flow_split=30"], "for 30%, write 0.3"),
        (["opening.out.resistance=1 Pa"], "a resistance"),
        (["opening.out.distal_pressure=3"], "applies only with windkessel or resistance"),
        ([WINDKESSEL, "opening.out.windkessel.initial=periodic", "run={ time = 1 }"], "no other outlet"),
        ([WINDKESSEL, "refine=[{ min = [0.5, 0], max = [1, 0.5], level = 1 }]"], "remove [[refine]]"),
        (['fluid.rheology={ model = "casson", index = 1 }'], "index"),
        (["porous=[{ min = [3, 0], max = [4, 1], permeability = 1 }]"], "outside the domain along x"),
        (["porous=[{ min = [0, 0], max = [1, 1] }]"], "nothing resists the flow"),
    ],
)
def test_what_cannot_be_is_refused(eddyline, tmp_path, settings, message):
    (tmp_path / "a.toml").write_text(FORK)
    assert message in eddyline("check", "a.toml", *overrides(*settings), status=2).err
