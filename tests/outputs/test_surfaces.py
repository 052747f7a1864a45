"""Pressure and shear on bodies, against exact solutions and the force by momentum exchange."""

import numpy as np
import pytest
from support.program import MESHES, ROOT
from support.readers import read_surface, read_table
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersSources import vtkSphereSource

# The mesh is a sheet between two walls that slide at different speeds.
PLATE = """
fluid = { viscosity = 0.1, density = 3 }
domain = { size = [0.6, 1, 0.4], origin = [2, 0, 0], cell_size = 0.05 }
reference = { velocity = 1, length = 1, area = 1 }
run = { time = 8 }
body = [{ name = "plate", mesh = "plate.obj", unit = "mm" }]
[boundary]
x = "periodic"
y_min = { type = "wall", velocity = [0, 0, -0.5] }
y_max = { type = "wall", velocity = [1, 0, 0] }
z = "periodic"
"""

# Stokes' flow past a sphere of unit radius, as the initial state.
R = "sqrt(x^2 + y^2 + z^2)"
RADIAL = f"0.75*x*(1/{R}^5 - 1/{R}^3)"
STOKES = f"""
fluid = {{ viscosity = 0.5, density = 2 }}
domain = {{ size = [3, 3, 3], origin = [-1.51, -1.52, -1.53], cell_size = 0.05 }}
boundary = {{ x = "slip", y = "slip", z = "slip" }}
reference = {{ velocity = 1, length = 2 }}
run = {{ steps = 0 }}
output = {{ fields = false, images = false, surfaces = true }}
body = [{{ name = "ball", mesh = "ball.obj" }}]
[initial]
velocity = ["x*{RADIAL} + 1 - 0.75/{R} - 0.25/{R}^3", "y*{RADIAL}", "z*{RADIAL}"]
pressure = "-1.5*x/max({R}, 0.9)^3"
""".replace(R, "max(0.5, " + R + ")")

PIPE = """
fluid = { viscosity = 0.2, acceleration = [0.8, 0, 0] }
domain = { size = [0.25, 2.25, 2.25], origin = [0, -1.11, -1.13], cell_size = 0.0625 }
boundary = { x = "periodic" }
reference = { velocity = 1, length = 2 }
run = { time = 6 }
solver = { collision = "trt" }
body = [{ name = "pipe", shape = "cylinder", axis = "x", center = [0, 0, 0], radius = 1, inside = "fluid" }]
"""

# The logarithmic law in the same pipe, with a friction velocity of 0.04 m/s.
TURBULENT = (
    "fluid.viscosity=2e-6",
    "fluid.acceleration.0=0.0032",
    'initial.velocity=["0.04*(log(max(1, 20000*(1 - sqrt(y^2 + z^2))))/0.41 + 5.2)", 0, 0]',
    "solver.collision=cumulant",
    "solver.turbulence=smagorinsky",
    "solver.wall_model=true",
)

SLOT = """
fluid = { viscosity = 0.1, acceleration = [0.8, 0, 0] }
domain = { size = [0.4, 1.2, 0.2], cell_size = 0.1 }
boundary = { x = "periodic", y = "periodic", z = "periodic" }
reference = { velocity = 1, length = 1, area = 1 }
run = { time = 12 }
solver = { collision = "trt" }
body = [{ name = "rock", voxels = "rock.raw", dimensions = [4, 12, 2], solid = [1], voxel_size = 0.1 }]
"""

BLOCKS = """
fluid = { viscosity = 0.1 }
domain = { size = [2, 2, 2], cell_size = 0.05 }
boundary = { x = "wall", y = "wall", z = "wall" }
reference = { velocity = 1, length = 1 }
initial = { pressure = "101325 + x" }
run = { steps = 0 }
solver = { precision = "fp64" }
output = { fields = false, images = false, surfaces = true }
body = [
  { name = "step", shape = "box", min = [0.5, 0.5, 0], max = [1.5, 1.5, 0.5] },
  { name = "dome", shape = "sphere", center = [1, 1, 0.5], radius = 0.4 },
  { name = "hidden", shape = "sphere", center = [1, 1, 0.5], radius = 0.1 },
]
"""


def force_on(surface, prefix=""):
    stress = surface[prefix + "wall_shear"] - surface[prefix + "pressure"][:, None] * surface["normal"]
    return surface["size"] @ stress


@pytest.fixture
def surface_of(eddyline, tmp_path):
    def run(text, body, *settings):
        (tmp_path / "a.toml").write_text(text)
        summary = eddyline.run("a.toml", *settings)
        return read_surface(tmp_path / "a-results" / f"surface_{body}.vtp"), summary["bodies"][body]

    return run


def test_a_coarse_sheet_is_cut_up_and_has_couette_shear_on_each_side(surface_of, tmp_path):
    corners = [(-9000, -9000), (9000, -9000), (9000, 9000), (-9000, 9000)]
    (tmp_path / "plate.obj").write_text("".join(f"v {x} 410 {z}\n" for x, z in corners) + "f 1 2 3 4\n")
    plate, body = surface_of(PLATE, "plate")
    assert plate["size"].max() < 0.05**2
    for side, shear in [(1, (0.3 / 0.59, 0, 0)), (-1, (0, 0, -0.15 / 0.41))]:
        face = plate["normal"][:, 1] == side
        assert plate["size"][face].sum() == pytest.approx(0.24, rel=1e-4)
        assert np.abs(plate["wall_shear"][face] - shear).max() < 2e-3
    assert force_on(plate) == pytest.approx(body["force"], abs=1e-3)


def test_stokes_stresses_on_a_mesh_with_flipped_triangles(surface_of, tmp_path):
    source = vtkSphereSource(radius=1, theta_resolution=160, phi_resolution=80)
    source.Update()
    points = vtk_to_numpy(source.GetOutput().GetPoints().GetData())
    triangles = vtk_to_numpy(source.GetOutput().GetPolys().GetConnectivityArray()).reshape(-1, 3) + 1
    triangles[::7] = triangles[::7, ::-1]
    lines = [f"v {x} {y} {z}" for x, y, z in points] + [f"f {a} {b} {c}" for a, b, c in triangles]
    (tmp_path / "ball.obj").write_text("\n".join(lines))
    ball, _ = surface_of(STOKES, "ball")
    assert (len(ball["size"]), len(ball["points"])) == (len(triangles), len(points))
    out = ball["center"] / np.linalg.norm(ball["center"], axis=1)[:, None]
    assert np.abs(ball["pressure"] + 1.5 * out[:, 0]).max() < 0.01 * 1.5
    assert ball["cp"] == pytest.approx(ball["pressure"], abs=1e-5)
    assert np.abs(ball["wall_shear"] - 1.5 * ([1, 0, 0] - out[:, :1] * out)).max() < 0.03 * 1.5
    assert force_on(ball) == pytest.approx([6 * np.pi, 0, 0], abs=0.015 * 6 * np.pi)


def test_poiseuille_shear_inside_a_pipe(surface_of):
    pipe, _ = surface_of(PIPE, "pipe")
    assert pipe["size"].sum() == pytest.approx(2 * np.pi * 0.25, rel=1e-3)
    assert (np.einsum("ij,ij->i", pipe["normal"], pipe["center"]) < -0.99).all()
    assert np.average(pipe["wall_shear"][:, 0], weights=pipe["size"]) == pytest.approx(0.4, rel=0.02)
    # The solver's own error at the wall scatters single values by a few percent, so give it the exact flow.
    pipe, _ = surface_of(PIPE, "pipe", "run.steps=0", 'initial.velocity=["1 - y^2 - z^2", 0, 0]')
    assert np.abs(pipe["wall_shear"] - [0.4, 0, 0]).max() < 0.005 * 0.4


def test_with_the_wall_model_the_shear_is_that_of_the_law_of_the_wall(surface_of):
    pipe, _ = surface_of(PIPE, "pipe", *TURBULENT, "run.steps=0")
    assert np.abs(pipe["wall_shear"] - [0.04**2, 0, 0]).max() < 0.01 * 0.04**2
    pipe, body = surface_of(PIPE, "pipe", *TURBULENT, "run.steps=5000")
    assert force_on(pipe)[0] == pytest.approx(body["force"][0], rel=0.03)


def test_a_rough_wall_has_the_shear_of_a_wind_profile(surface_of):
    profile = 'initial.velocity=["0.04/0.41*log(1 + max(0, 1 - sqrt(y^2 + z^2))/0.002)", 0, 0]'
    pipe, _ = surface_of(PIPE, "pipe", *TURBULENT, profile, "body.pipe.roughness_length=2 mm", "run.steps=0")
    assert np.abs(pipe["wall_shear"] - [0.04**2, 0, 0]).max() < 0.02 * 0.04**2


def test_a_duct_is_left_open_at_its_openings(surface_of):
    ends = [
        f"{{ center = [{x}, 0, 0], normal = [{1 - 2 * x}, 0, 0], radius = 1, pressure = 0 }}" for x in (0, 1)
    ]
    duct = PIPE.replace('boundary = { x = "periodic" }', f"opening = [{', '.join(ends)}]")
    placing = ("domain.size.0=1.25", "domain.origin.0=-0.11", "body.pipe.center.0=0.5", "body.pipe.length=1")
    pipe, _ = surface_of(duct, "pipe", "run.steps=0", *placing)
    assert not pipe["normal"][:, 0].any()
    assert pipe["size"].sum() == pytest.approx(2 * np.pi, rel=0.01)


def test_voxels_give_their_faces_when_asked(surface_of, eddyline, tmp_path):
    rock = np.zeros((2, 12, 4), np.uint8)
    rock[:, :2] = 1
    rock.tofile(tmp_path / "rock.raw")
    walls, _ = surface_of(SLOT, "rock", "output.surfaces=true")
    assert walls["size"].sum() == pytest.approx(2 * 0.08)
    assert np.abs(walls["wall_shear"] - [0.4, 0, 0]).max() < 1e-3
    eddyline.run("a.toml", "run.steps=0")
    assert not list(tmp_path.glob("a-results/*.vtp"))


def test_only_what_the_fluid_touches_is_written(surface_of, tmp_path):
    step, _ = surface_of(BLOCKS, "step")
    dome = read_surface(tmp_path / "a-results" / "surface_dome.vtp")
    # Where two bodies meet, each goes on under the other for about a cell.
    seam = 2 * np.pi * 0.4 * 0.05
    assert 0 < step["size"].sum() - (3 - np.pi * 0.4**2) < 1.5 * seam
    assert 0 < dome["size"].sum() - 2 * np.pi * 0.4**2 < 1.5 * seam
    for part in (step, dome):
        assert np.abs(part["pressure"] - 101325 - part["center"][:, 0]).max() < 1e-6
    assert len(read_surface(tmp_path / "a-results" / "surface_hidden.vtp")["size"]) == 0


def test_the_outline_in_2d_sums_to_the_force_and_so_does_its_mean(surface_of, channel):
    swinging = 'boundary.x_min.velocity=["1 + 0.2*sin(2*pi*t)", 0]'
    settings = ("domain.cell_size=0.0125", "run.steps=4800", "run.average_from=2", "output.mean_fields=true")
    quick = ("run.lattice_velocity=0.05", "output.images=false")
    post, body = surface_of(channel.read_text(), "post", swinging, *settings, *quick)
    assert post["size"].sum() == pytest.approx(np.pi * 0.25, rel=1e-3)
    assert not post["points"][:, 2].any()
    assert body["force"][0] != pytest.approx(body["mean"]["force"][0], rel=0.2)
    assert force_on(post)[0] == pytest.approx(body["force"][0], rel=0.03)
    assert force_on(post, "mean_")[0] == pytest.approx(body["mean"]["force"][0], rel=0.03)


def test_on_a_modelled_round_nose_the_surface_sums_to_the_force(surface_of):
    case = (ROOT / "validation" / "nose.toml").read_text().replace("meshes/", f"{MESHES}/")
    slab, body = surface_of(case, "slab", "domain.cell_size=0.005", "run.grid_error=false")
    assert force_on(slab)[0] == pytest.approx(body["force"][0], rel=0.03)


def test_the_drag_along_a_body_adds_up_to_its_force(eddyline, tmp_path):
    case = ROOT / "examples" / "schaefer_turek_2d.toml"
    (body,) = (
        eddyline("run", case, "--out", "a", "--set", "run.grid_error=false", "--json").json["bodies"].values()
    )
    rows = read_table(tmp_path / "a" / "drag_along_length.csv")
    assert [float(rows[i]["position"]) for i in (0, -1)] == pytest.approx([0.15, 0.25], abs=1e-3)
    assert [float(rows[i]["cd"]) for i in (0, -1)] == pytest.approx([0, body["cd"]], rel=0.02)
    assert float(rows[-1]["cd_shear"]) == pytest.approx(body["cd"] / 3, rel=0.1)
