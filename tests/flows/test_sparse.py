"""Sparse grids, from the choice to the files."""

import numpy as np
import pytest
from support.program import overrides
from support.ranks import Ranks, run, skip_without_mpi
from support.readers import read_field, read_levels

# A thin pipe that lies obliquely in its box.
PIPE = """
fluid = { viscosity = 0.01 }
domain = { size = [4, 5, 4], cell_size = 0.1 }
probe = [{ name = "middle", position = [2, 1.5, 1.5] }]
slice = [{ name = "cut", axis = "z", position = 1.5, stride = 2 }]
run = { steps = 60, average_from = 0.05, steady = 1e-9, grid_error = false }
output = { mean_fields = true, vorticity = true, images = false }

[[body]]
shape = "cylinder"
center = [2, 1.5, 1.5]
axis = [2, 1, 1]
radius = 0.42
length = 3.674235
inside = "fluid"

[[opening]]
name = "in"
center = [0.5, 0.75, 0.75]
normal = [2, 1, 1]
radius = 0.42
flow_rate = 0.3

[[opening]]
name = "out"
center = [3.5, 2.25, 2.25]
normal = [-2, -1, -1]
radius = 0.42
pressure = 0
"""
DENSE = "solver.memory=dense"


@pytest.fixture
def pipe(tmp_path):
    path = tmp_path / "pipe.toml"
    path.write_text(PIPE)
    return path


def checkpoint_bytes(folder):
    return max(folder.glob("*.eddy")).stat().st_size


@pytest.mark.parametrize("collision", ["cumulant", "trt"])
def test_a_thin_pipe_is_stored_sparsely_with_the_same_results(eddyline, pipe, tmp_path, collision):
    scheme = f"solver.collision={collision}"
    sparse = run(eddyline, pipe, "sparse", scheme)
    dense = run(eddyline, pipe, "dense", scheme, DENSE)
    assert (sparse["sparse_memory"], dense["sparse_memory"]) == (True, False)
    for key in ("state_hash", "openings", "probes"):
        assert sparse[key] == dense[key]
    assert sparse["bytes_per_cell"] < 0.5 * dense["bytes_per_cell"]
    assert checkpoint_bytes(tmp_path / "sparse") < 0.1 * checkpoint_bytes(tmp_path / "dense")
    images = sorted((tmp_path / "dense").glob("*.vti"))
    assert len(images) == 4
    for image in images:
        expected, found = read_field(image)[1], read_field(tmp_path / "sparse" / image.name)[1]
        assert all(np.array_equal(found[name], expected[name]) for name in expected)


@pytest.mark.parametrize(("first", "second"), [("sparse", "dense"), ("dense", "sparse")])
def test_a_checkpoint_resumes_on_either_kind_of_grid(eddyline, pipe, tmp_path, first, second):
    whole = run(eddyline, pipe, "whole")
    run(eddyline, pipe, "parts", f"solver.memory={first}", "run.steps=31")
    resumed = run(eddyline, pipe, "parts", f"solver.memory={second}", flags=["--resume"])
    assert resumed["state_hash"] == whole["state_hash"]
    expected, found = (read_field(tmp_path / name / "mean_fields.vti")[1] for name in ("whole", "parts"))
    assert np.array_equal(found["velocity"], expected["velocity"])


def test_ranks_resume_what_one_wrote_and_write_the_same_arrays(eddyline, pipe, tmp_path):
    skip_without_mpi()
    whole = run(eddyline, pipe, "whole")
    run(eddyline, pipe, "parts", "run.steps=31")
    resumed = run(Ranks(tmp_path, 3), pipe, "parts", flags=["--resume"])
    assert (resumed["sparse_memory"], resumed["state_hash"]) == (True, whole["state_hash"])
    tails = [max((tmp_path / name).glob("*.eddy")).read_bytes()[-50000:] for name in ("whole", "parts")]
    assert tails[0] == tails[1]


def test_a_box_that_is_nearly_all_solid_is_written_in_blocks(eddyline, pipe, tmp_path):
    pipe.write_text(PIPE.replace("steps = 60,", "steps = 60, ramp_time = 0.1, lattice_velocity = 0.05,"))
    small = run(eddyline, pipe, "small")
    large = run(
        eddyline, pipe, "large", "domain.size=[44, 44, 40]", "domain.origin=[-11, -11, -11]", "slice=[]"
    )
    assert large["openings"]["out"]["flow_rate"] == pytest.approx(
        small["openings"]["out"]["flow_rate"], rel=1e-4
    )
    assert large["bytes_per_cell"] < 0.05
    (blocks,) = read_levels(next((tmp_path / "large").glob("fields_*.vthb")))
    image = read_field(next((tmp_path / "small").glob("fields_*.vti")))[1]
    fluid = blocks["solid"] == 0
    assert fluid.sum() == (image["solid"] == 0).sum() > 0.05 * len(fluid)
    x, y, z = np.floor(blocks["center"][fluid] / 0.1).astype(int).T
    assert blocks["velocity"][fluid] == pytest.approx(image["velocity"][z, y, x], abs=1e-4)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("refine=[{ min = [0.3, 0.2], max = [1, 0.8], level = 1 }]", "levels on a sparse grid"),
        ("body.0.motion={ displacement = ['0.1*t', 0] }", "a body that moves on a sparse grid"),
    ],
)
def test_what_a_sparse_grid_cannot_do_is_refused_by_name(eddyline, channel, setting, message):
    reply = eddyline("check", channel, *overrides(setting, "solver.memory=sparse"), status=2)
    assert message in reply.err
