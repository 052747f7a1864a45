"""Runs under mpirun, on shared memory."""

import json
import signal

import numpy as np
import pytest
from support.program import overrides, preloading, room_for, wait_until
from support.ranks import SPHERE, Ranks, run, skip_without_mpi
from support.readers import read_field, read_table
from support.tunnel import SCHEMES, Tunnel
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

NOT_FINITE_IN_ONE_CELL = "sqrt(abs(x - 1.125) + abs(y - 0.375) + abs(z - 1.275) - 0.01)"


@pytest.fixture(scope="module", autouse=True)
def mpi():
    skip_without_mpi()


@pytest.fixture
def sphere(tmp_path):
    path = tmp_path / "sphere.toml"
    path.write_text(SPHERE)
    return path


def read_surface(path):
    """Its arrays, in an order that does not depend on the ranks."""
    reader = vtkXMLPolyDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    data = reader.GetOutput().GetCellData()
    rows = np.column_stack([vtk_to_numpy(data.GetArray(i)) for i in range(data.GetNumberOfArrays())])
    return reader.GetOutput().GetNumberOfPoints(), sorted(rows.tolist())


def expect_same_fields(whole, pieces):
    for path in whole.glob("*.vti"):
        image, expected = read_field(path)
        joined, found = read_field((pieces / path.name).with_suffix(".pvti"))
        assert (joined.GetOrigin(), joined.GetSpacing()) == (image.GetOrigin(), image.GetSpacing())
        assert found.keys() == expected.keys()
        for name, array in expected.items():
            assert np.array_equal(found[name], array), (path.name, name)


@pytest.mark.parametrize("scheme", ["fp32", "16bit", "trt"])
def test_any_number_of_ranks_gives_the_same_results(eddyline, tmp_path, sphere, scheme):
    one = run(eddyline, sphere, "1", *SCHEMES[scheme])
    assert len(list((tmp_path / "1").glob("*.vti"))) == 6
    for count in (2, 3, 4):
        many = run(Ranks(tmp_path, count), sphere, str(count), *SCHEMES[scheme])
        assert (many["ranks"], many["state_hash"], many["probes"]) == (
            count,
            one["state_hash"],
            one["probes"],
        )
        for key in ("force", "torque"):
            assert many["bodies"]["ball"][key] == pytest.approx(one["bodies"]["ball"][key], abs=1e-12)
        whole, parts = tmp_path / "1", tmp_path / str(count)
        expect_same_fields(whole, parts)
        assert (parts / "fields.pvd").read_text() == (whole / "fields.pvd").read_text().replace(
            ".vti", ".pvti"
        )
        for name in ("line_across.csv", "speed.png", "vorticity.png", "mean_pressure.png", "view_3d.png"):
            assert (parts / name).read_bytes() == (whole / name).read_bytes(), name
        assert read_surface(parts / "surface_ball.vtp") == read_surface(whole / "surface_ball.vtp")
        assert len(read_table(parts / "history.csv")) == len(read_table(whole / "history.csv"))


@pytest.mark.parametrize("row", ["..#...", "...###"])
def test_ranks_agree_on_a_samples_path_permeability_and_errors(eddyline, tmp_path, row):
    (tmp_path / "a.of").write_text("".join(f"{line}\n" for line in ["######", row, "....#.", "######"]))
    (tmp_path / "a.toml").write_text("""
        fluid = { viscosity = 1 }
        domain = { size = [6, 4], cell_size = 0.25 }
        boundary = { x_min = { type = "velocity", velocity = [1e-3, 0] }, x_max = "pressure", y = "wall" }
        body = [{ voxels = "a.of", voxel_size = 1 }]
        run = { steps = 400, average_from = 2 }
        output = { fields = false, images = false }""")
    drive = ["boundary.x_min={ type = 'pressure', pressure = 0.1 }"] * (row == "...###")
    one, many = (
        run(program, "a.toml", out, *drive) for program, out in [(eddyline, "1"), (Ranks(tmp_path, 3), "3")]
    )
    assert many["sealed"] == one["sealed"] == (row == "...###")
    for key in ("permeability", "pressure_drop", "grid_error"):
        assert many[key] == pytest.approx(one[key], rel=1e-6)


def test_ranks_draw_the_same_preview(eddyline, tmp_path, sphere):
    eddyline("check", sphere, "--preview")
    Ranks(tmp_path, 3)("check", sphere, "--preview", "--out", "3")
    assert (tmp_path / "3" / "sphere-preview.png").read_bytes() == (
        tmp_path / "sphere-preview.png"
    ).read_bytes()


def test_a_centred_sphere_feels_no_side_force(tmp_path, sphere):
    force = run(Ranks(tmp_path, 4), sphere, "out", "solver.precision=fp64")["bodies"]["ball"]["force"]
    assert force[0] > 0.01
    assert force[1:] == pytest.approx([0, 0], abs=1e-12)


@pytest.mark.parametrize(
    ("case", "settings"),
    [
        ("pipe_junction", ["run.time=0.05"]),
        ("ahmed_body", ["domain.cell_size=0.03", "run.time=0.002", "run.average_from=0"]),
    ],
)
def test_ranks_voxelize_their_own_parts_of_a_mesh(eddyline, tmp_path, examples, case, settings):
    path = examples / f"{case}.toml"
    one = run(eddyline, path, "1", *settings)
    many = run(Ranks(tmp_path, 4), path, "4", *settings)
    for key in ("state_hash", "openings", "warnings"):
        assert many[key] == one[key]
    for name, body in one["bodies"].items():
        assert many["bodies"][name]["volume"] == body["volume"]
        assert many["bodies"][name]["force"] == pytest.approx(body["force"], rel=1e-9, abs=1e-12)


LOPSIDED = """
fluid = { viscosity = 1e-5 }
domain = { size = [2, 2, 2.4], cell_size = 0.05 }
body = [
  { name = "shelf", shape = "box", min = [-1, -1, 1.3], max = [3, 3, 3] },
  { name = "ledge", shape = "box", min = [-1, -1, -1], max = [3, 0.8, 0.6] },
  { name = "ball", shape = "sphere", center = [0.7, 1.3, 0.7], radius = 0.26 },
]
probe = [{ name = "across", from = [1.2, 0.9, 0], to = [1.2, 1.9, 1.2], points = 23 }]
reference = { velocity = 1, length = 0.52 }
run = { steps = 40, grid_error = false }
output = { images = false }
boundary = { x_min = { type = "velocity", velocity = [1, 0, 0] }, x_max = "outflow", y = "wall", z = "wall" }
"""
REFINED = "refine=[{ min = [0.4, 1, 0.4], max = [1.1, 1.6, 1.8], level = 1 }]"


@pytest.mark.parametrize(
    "settings",
    [[], ["solver.memory=sparse"], [REFINED, "solver.precision=16bit"]],
    ids=["one grid", "sparse", "refined"],
)
def test_ranks_share_the_fluid_and_not_the_box(eddyline, tmp_path, settings):
    (tmp_path / "a.toml").write_text(LOPSIDED)
    one = run(eddyline, "a.toml", "1", *settings)
    run(Ranks(tmp_path, 2), "a.toml", "4", *settings, "run.steps=17")
    many = run(Ranks(tmp_path, 4), "a.toml", "4", *settings, flags=["--resume"])
    assert many["state_hash"] == one["state_hash"]
    assert many["bodies"]["ball"]["force"] == pytest.approx(
        one["bodies"]["ball"]["force"], rel=1e-9, abs=1e-12
    )
    assert (tmp_path / "4/line_across.csv").read_text() == (tmp_path / "1/line_across.csv").read_text()
    if REFINED in settings:
        return
    expect_same_fields(tmp_path / "1", tmp_path / "4")
    pieces = [read_field(path)[1] for path in (tmp_path / "4").glob("fields.part*40.vti")]
    fluid = [np.count_nonzero(piece["solid"] == 0) for piece in pieces]
    assert len(fluid) == 4
    assert min(fluid) > (0.15 if settings else 0.05) * sum(fluid)  # Equal boxes would leave one with none.


def test_a_checkpoint_resumes_on_other_ranks(eddyline, tmp_path):
    tunnel = Tunnel(eddyline)
    whole = tunnel.run(out="whole").json
    Tunnel(Ranks(tmp_path, 3)).run("run.steps=71")
    assert tunnel.resume("run.steps=101").json["ranks"] == 1
    resumed = Tunnel(Ranks(tmp_path, 4)).resume().json
    assert resumed["state_hash"] == whole["state_hash"]
    assert resumed["bodies"]["ball"]["mean"]["cd"] == pytest.approx(whole["bodies"]["ball"]["mean"]["cd"])
    steps = [[row["step"] for row in read_table(tmp_path / out / "history.csv")] for out in ("out", "whole")]
    assert steps[0] == steps[1]
    assert not (tunnel.folder / "mean_fields.vti").exists()
    found, expected = (
        read_field(tmp_path / name)[1] for name in ("out/mean_fields.pvti", "whole/mean_fields.vti")
    )
    for name in ("reynolds_stress", "mean_speed", "peak_speed"):
        assert np.array_equal(found[name], expected[name]), name

    latest = tunnel.checkpoints()[-1]
    contents = bytearray(latest.read_bytes())
    contents[-100] ^= 1
    latest.write_bytes(contents)
    again = Tunnel(Ranks(tmp_path, 2)).resume()
    assert again.err.count("is damaged") == 1
    assert again.json["state_hash"] == whole["state_hash"]


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("fluid.viscosty=1", "viscosty"),
        (f"initial.pressure='{NOT_FINITE_IN_ONE_CELL}'", "on rank 2: sphere.toml: initial.pressure"),
    ],
)
def test_an_error_on_any_rank_ends_all_with_one_message(tmp_path, sphere, setting, words):
    reply = Ranks(tmp_path, 3)("run", sphere.name, "--json", "--set", setting, status=2)
    assert reply.err.count("error:") == 1
    assert words in reply.json["error"]


def test_divergence_is_reported_once(tmp_path, sphere):
    settings = overrides(
        "solver.collision=bgk", "fluid.viscosity=1e-7", "run.lattice_velocity=0.3", "run.steps=5000"
    )
    assert Ranks(tmp_path, 2)("run", sphere, *settings, status=3).err.count("the run diverged") == 1


def test_sigusr1_stops_all_ranks_with_a_checkpoint(tmp_path, channel, results):
    """No result may appear while a rank could still be killed by it."""
    ranks = Ranks(tmp_path, 2, preloading("file_calls", SLOW_RANK=1))
    with ranks.start("run", channel, "--json", "--set", "run.steps=1e9") as process:
        wait_until((results / "case-as-run.toml").exists, process)
        process.send_signal(signal.SIGUSR1)
        out, err = process.communicate()
    assert process.returncode == 0, err
    assert json.loads(out)["status"] == "interrupted"
    assert len(list(results.glob("checkpoint_*.eddy"))) == 1


@pytest.mark.parametrize("no_locks", ["", "yes"])
def test_ranks_write_a_checkpoint_under_locks_on_whole_pages(eddyline, tmp_path, sphere, no_locks):
    ranks = Ranks(tmp_path, 3, preloading("file_calls", CALL_LOG=tmp_path / "calls", NO_LOCKS=no_locks))
    quiet = ["output.images=false", "run.grid_error=false"]
    run(ranks, sphere, "out", "run.steps=30", *quiet)
    (checkpoint,) = (tmp_path / "out").glob("*.eddy")
    calls = [line.split() for line in (tmp_path / "calls").read_text().splitlines()]
    locks = np.array([call[1:] for call in calls if call[0] == "lock"], int)
    assert set(locks[:, 0]) == {0, 1, 2}
    assert not (locks[:, 1:] % 65536).any()
    locked = {page for _, start, size in locks for page in range(start, start + size, 65536)}
    assert locked >= set(range(0, checkpoint.stat().st_size, 65536))
    assert (
        "Resuming at step 30" in eddyline("run", sphere, "--out", "out", "--resume", *overrides(*quiet)).err
    )


def test_the_results_of_ranks_stand_where_their_last_checkpoint_has_no_room(eddyline, tmp_path, sphere):
    lean = overrides("output.images=false", "run.grid_error=false", "solver.precision=fp64")
    eddyline("run", sphere, *lean)
    (checkpoint,) = (tmp_path / "sphere-results").glob("*.eddy")
    # The last rank alone writes past the limit. MPI's shared memory needs files too, so it must be small.
    ranks = Ranks(tmp_path, 2, {"OMPI_MCA_btl_vader_segment_size": "2097152", "PMIX_MCA_gds": "hash"})
    reply = ranks("run", sphere, "--json", "--overwrite", *lean, preexec_fn=room_for(checkpoint, 0.9))
    assert "no checkpoint of their end" in reply.json["warnings"][-1]


def test_ranks_that_a_grid_has_no_room_for_stand_by(eddyline, tmp_path, sphere):
    tiny = ["domain.size=[0.2, 0.2, 0.2]", "boundary.x_max='outflow'", "body=[]", "probe=[]", "slice=[]"]
    reply = Ranks(tmp_path, 5)("run", sphere, "--json", *overrides(*tiny))
    assert "4 ranks run it" in reply.err
    assert reply.json["state_hash"] == run(eddyline, sphere, "one", *tiny)["state_hash"]


def test_other_commands_speak_once(tmp_path, sphere):
    ranks = Ranks(tmp_path, 2)
    assert ranks("devices", "--json").json["devices"]
    assert ranks("check", sphere, "--json").json["cells"] == [40, 30, 30]
    assert "one rank" in ranks("run", sphere, "--backend", "reference", status=2).err
    assert "one rank" in ranks("bench", "--size", "32", "--backend", "reference", status=2).err
    scenes = ("--scene", "box,duct", "--size", "32", "--halo", "host", "--seconds", "0.001")
    report = ranks("bench", "--json", *scenes).json
    assert (report["ranks"], len(report["results"]), report["failures"]) == (2, 2, [])
