"""Ducts, openings and voxels, through the real program."""

import gzip

import numpy as np
import pytest
from support.ranks import SPHERE, Ranks, run, skip_without_mpi

SLIT = """
fluid = { viscosity = 1e-6, acceleration = [1e-6, 0, 0] }
domain = { size = ["2 mm", "2 mm", "10 mm"], cell_size = "1 mm" }
boundary = { x = "periodic", y = "periodic" }
body = [{ voxels = "fente é.raw", dimensions = [2, 2, 10], voxel_size = "1 mm" }]
reference = { velocity = 5e-6 }
run = { steps = 3000, relaxation_time = 1 }
solver = { collision = "trt", precision = "fp64" }
output = { fields = false, images = false }
"""


@pytest.mark.parametrize(("cell_size", "relaxation_time"), [(1e-3, 0.7), (1e-3, 2), (5e-4, 1)])
def test_a_slit_of_voxels_has_its_exact_permeability(eddyline, tmp_path, cell_size, relaxation_time):
    (tmp_path / "fente é.raw").write_bytes(bytes([9] * 4 + [0] * 32 + [200] * 4))
    (tmp_path / "slit.toml").write_text(SLIT, encoding="utf-8")
    summary = eddyline.run(
        "slit.toml",
        f"domain.cell_size={cell_size}",
        f"run.relaxation_time={relaxation_time}",
    )
    assert summary["porosity"] == pytest.approx(0.8)
    # The second term is what the cells' centres add to the mean of a parabola.
    assert summary["permeability"] == pytest.approx(0.8 * (8e-3**2 / 12 + cell_size**2 / 24), rel=1e-6)
    assert summary["warnings"] == []


def test_the_voxel_examples_see_their_files(eddyline, examples):
    grains = np.fromfile(examples / "meshes" / "grain_pack.raw", dtype=np.uint8)
    summary = eddyline.run(examples / "porous_medium.toml", "run.steps=8", "output.fields=false")
    assert summary["porosity"] == pytest.approx(np.mean(grains == 0))
    assert summary["permeability"] > 0

    obstacle = (examples / "meshes" / "100_100_130_ring.of").read_bytes()
    assert len(obstacle) == 100 * 100 * 130 + 101 * 130
    overview = eddyline("check", examples / "obstacle_cavity.toml", "--json").json
    assert overview["bodies"]["obstacle"]["volume"] == obstacle.count(b"#")
    assert overview["time_step"] == pytest.approx(1)
    assert overview["warnings"] == []
    channel = eddyline("check", examples / "obstacle_channel.toml", "--json").json
    assert (channel["cells"], channel["time_step"]) == (overview["cells"], pytest.approx(1))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("opening.wide.normal=[40, 30, 0]", 'opening "wide" takes no link, as its normal points out'),
        ("opening.inlet.center=[-40, 0, 0]", 'opening "inlet" takes no link: no surface faces it'),
        ("domain.size.2=16 mm", "z_max is missing, and fluid touches that face"),
        ("body.junction.unit=m", "Check the mesh's unit"),
    ],
)
def test_a_faulty_duct_is_refused(eddyline, examples, setting, message):
    reply = eddyline("check", examples / "pipe_junction.toml", "--set", setting, status=2)
    assert message in reply.err


def test_all_that_enters_the_junction_leaves_it(eddyline, examples):
    coarse = ("domain.cell_size=2 mm", "output.fields=false", "output.images=false")
    summary = eddyline.run(examples / "pipe_junction.toml", *coarse)
    inlet, wide, narrow = (summary["openings"][name]["flow_rate"] for name in ("inlet", "wide", "narrow"))
    assert summary["status"] == "steady"
    assert inlet == pytest.approx(1e-3 / 60, rel=1e-5)
    assert -(wide + narrow) == pytest.approx(inlet, rel=0.01)
    # The branches are about as long, so Hagen and Poiseuille divide the flow as their radii to the fourth.
    assert wide / narrow == pytest.approx((6 / 5) ** 4, rel=0.15)


# A pyramid with half its floor missing, which any cut between two ranks goes through.
PYRAMID = """
v 0.52 0.33 0.41\nv 1.43 0.41 0.37\nv 0.61 1.12 0.43\nv 1.52 1.21 0.62\nv 0.93 0.77 1.16
g front\nf 3 1 5\ng sides\nf 1 2 5\nf 4 3 5\ng back\nf 2 4 5\ng floor\nf 1 3 2
"""


def test_a_meshs_groups_get_the_same_loads_on_two_ranks_and_through_a_resume(eddyline, tmp_path):
    skip_without_mpi()
    (tmp_path / "pyramid.obj.gz").write_bytes(gzip.compress(PYRAMID.encode()))
    (tmp_path / "case.toml").write_text(SPHERE)
    settings = (
        "body=[{mesh = 'pyramid.obj.gz', groups = true}]",
        "probe=[]",
        "domain.cell_size=0.1",
        "boundary.x_max=outflow",
        "run={steps = 20}",
        "solver.precision=fp64",
        "output={images = false, checkpoint_every = 0.05}",
    )
    whole = run(eddyline, "case.toml", "whole", *settings)["bodies"]
    run(eddyline, "case.toml", "parts", *settings, "run.steps=10")
    parts = run(Ranks(tmp_path, 2), "case.toml", "parts", *settings, flags=["--resume"])["bodies"]
    assert list(parts) == list(whole) == ["front", "sides", "back", "floor"]
    for name, body in whole.items():
        assert parts[name]["volume"] == body["volume"]
        assert parts[name]["force"] == pytest.approx(body["force"], rel=1e-9, abs=1e-12)
        assert np.linalg.norm(body["force"]) > 0
