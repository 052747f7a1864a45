"""The 3D view, animations and the preview, read back with Pillow."""

import os
import re

import numpy as np
import pytest
from PIL import Image, ImageSequence
from support.program import overrides, room_for

# A straight vortex along x, whose Q criterion is exp(-2 r^2) (1 - 2 r^2) / s^2. It is seen along its axis.
TUBE = """
fluid = { viscosity = 0.01 }
domain = { size = [0.5, 5, 5], origin = [0, -2.5, -2.5], cell_size = 0.0625 }
boundary = { x = "periodic", y = "periodic", z = "periodic" }
reference = { velocity = 1, length = 2 }
run = { steps = 0 }
output = { fields = false, view_from = [1, 0, 0] }
[initial]
velocity = [0, "-(z - 0.5) * exp(-(y+0.75)^2 - (z-0.5)^2)", "(y + 0.75) * exp(-(y+0.75)^2 - (z-0.5)^2)"]
"""

BRICK = """
fluid = { viscosity = 0.01 }
domain = { size = [2, 1, 1], cell_size = 0.0625 }
body = [{ shape = "box", min = [0.5, 0.25, 0.25], max = [1, 0.75, 0.5] }]
run = { steps = 60, ramp_time = 0.05 }
output = { fields = false }
[boundary]
x_min = { type = "velocity", velocity = [1, 0, 0] }
x_max = "outflow"
y = "periodic"
z_min = "wall"
z_max = "slip"
"""

BLUE, VERMILION, GREEN, YELLOW = (0, 114, 178), (213, 94, 0), (0, 158, 115), (230, 159, 0)


@pytest.fixture
def brick(tmp_path):
    path = tmp_path / "brick.toml"
    path.write_text(BRICK)
    return path


def pixels_of(path):
    return np.asarray(Image.open(path).convert("RGB")).astype(int)


def where(pixels, color):
    return (pixels == color).all(axis=-1)


def plot_of(view):
    """Without the heading, the compass and the colour bar."""
    return pixels_of(view)[62:-100, :-160]


def is_coloured(pixels):
    return np.ptp(pixels, axis=-1) > 30


@pytest.mark.parametrize("radius", [0.35, 0.55])
def test_a_vortex_is_drawn_where_q_has_its_threshold(eddyline, tmp_path, radius):
    (tmp_path / "tube.toml").write_text(TUBE)
    q = np.exp(-2 * radius**2) * (1 - 2 * radius**2)
    eddyline.run("tube.toml", f"output.vortex_threshold={4 * q}")
    plot = plot_of(tmp_path / "tube-results" / "view_3d.png")
    rows, columns = np.nonzero(plot.min(axis=-1) < 250)
    pixels_a_metre = np.ptp(columns) / 5
    corner = np.array([rows.min(), columns.min()])
    disc = np.argwhere(is_coloured(plot))
    assert np.sqrt(len(disc) / np.pi) / pixels_a_metre == pytest.approx(radius, rel=0.04)
    assert (disc.mean(axis=0) - corner) / pixels_a_metre == pytest.approx([2, 1.75], abs=0.02)


def test_the_view_shows_the_body_and_does_not_depend_on_the_threads(eddyline, brick, tmp_path):
    settings = overrides("output.view_from=[0, -1, 0]", "output.vortex_threshold=1e20")
    for threads in "13":
        eddyline("run", brick, "--out", threads, *settings, env=os.environ | {"OMP_NUM_THREADS": threads})
    assert (tmp_path / "1" / "view_3d.png").read_bytes() == (tmp_path / "3" / "view_3d.png").read_bytes()
    plot = plot_of(tmp_path / "1" / "view_3d.png")
    body = np.argwhere(plot.max(axis=-1) < 250)
    height, width = np.ptp(body, axis=0) + 1
    assert width / height == pytest.approx(2, rel=0.05)
    assert len(body) == pytest.approx(width * height, rel=0.05)
    assert not is_coloured(plot).any()


def test_a_flow_without_vortices_shows_its_streamlines(eddyline, tmp_path):
    (tmp_path / "tube.toml").write_text(TUBE)
    eddyline.run("tube.toml", 'initial.velocity=[0, "0.6 + z / 10", 0]', "domain.cell_size=0.125")
    lines = is_coloured(plot_of(tmp_path / "tube-results" / "view_3d.png"))
    assert lines.any(axis=1).sum() > 30
    assert lines.sum() == pytest.approx(lines.any(axis=1).sum() * lines.any(axis=0).sum(), rel=0.1)


@pytest.mark.parametrize(
    ("setting", "mend"), [("view_from=[0, 0, 0]", "direction"), ("vortex_threshold=-1", "positive")]
)
def test_a_bad_view_is_refused(eddyline, brick, channel, setting, mend):
    assert mend in eddyline("check", brick, "--set", f"output.{setting}", status=2).err
    assert "this case is 2D" in eddyline("check", channel, "--set", f"output.{setting}", status=2).err


def frames_in(path):
    still, *frames = (np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(Image.open(path)))
    assert np.array_equal(still, frames[-1])
    return frames


def test_an_animation_holds_every_frame_even_after_a_resume(eddyline, brick, tmp_path):
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    settings = overrides("output.images=false", "output.images_every=0.09375", "output.checkpoint_every=1")
    eddyline("run", brick, "--out", whole, *settings)
    stills = sorted(whole.glob("view_3d_0*.png"))
    assert len(stills) == 3
    assert np.array_equal(frames_in(whole / "animated_view_3d.png"), [pixels_of(path) for path in stills])

    eddyline("run", brick, "--out", parts, *settings, "--set", "run.steps=45")
    eddyline("run", brick, "--out", parts, *settings, "--resume")
    for name in ("view_3d", "speed", "pressure", "vorticity"):
        assert (parts / f"animated_{name}.png").read_bytes() == (whole / f"animated_{name}.png").read_bytes()

    # A frame that was spoilt, or replaced by another picture, is left out.
    (parts / stills[0].name).write_bytes(stills[0].read_bytes()[:-20])
    Image.new("RGB", (5, 5)).save(parts / "speed_000000030.png")
    eddyline("run", brick, "--out", parts, *settings, "--resume")
    assert np.array_equal(frames_in(parts / "animated_view_3d.png"), [pixels_of(path) for path in stills[1:]])
    assert len(frames_in(parts / "animated_speed.png")) == 2


FRAMES = overrides(
    "run.steps=60", "output.images_every=0.0125", "output.fields=false", "output.checkpoint=false"
)


def test_frames_that_are_drawn_side_by_side_are_the_same(eddyline, channel, tmp_path):
    def pictures(threads):
        eddyline("run", channel, "--out", threads, *FRAMES, env=os.environ | {"OMP_NUM_THREADS": threads})
        return {path.name: path.read_bytes() for path in (tmp_path / threads).glob("*.png")}

    alone = pictures("1")
    assert len(set(alone.values())) > 20
    assert pictures("16") == alone


def test_a_frame_that_finds_no_room_ends_the_run_and_leaves_no_part(eddyline, channel, results):
    eddyline("run", channel, *FRAMES)
    fill_disk = room_for(max(results.glob("*_0*.png"), key=lambda path: path.stat().st_size))
    reply = eddyline("run", channel, "--overwrite", *FRAMES, status=4, preexec_fn=fill_disk)
    assert re.search(r"cannot write \S+_\d+\.png", reply.err)
    assert not list(results.glob(".*.partial"))
    for path in results.glob("*.png"):
        Image.open(path).load()


def test_the_preview_shows_each_boundary_on_its_side_and_the_bodys_cells(eddyline, channel, tmp_path):
    overview = eddyline("check", channel, "--preview", "--json").json
    assert sorted(path.name for path in tmp_path.iterdir()) == ["channel-preview.png", "channel.toml"]
    pixels = pixels_of(tmp_path / overview["preview"])[:, :1040]
    rows, columns = np.nonzero(where(pixels, GREEN))
    assert np.ptp(columns) / np.ptp(rows) == pytest.approx(2, rel=0.03)
    assert np.nonzero(where(pixels, BLUE))[1].max() < columns.min() + 60
    assert np.nonzero(where(pixels, VERMILION))[1].min() > columns.max() - 10
    close_up = (np.abs(pixels[rows.max() + 140 : -80] - 200) < 20).all(axis=-1)
    pixels_a_cell = (close_up.sum(axis=1).max() + 2) / 10
    assert close_up.sum() / pixels_a_cell**2 == pytest.approx(
        overview["bodies"]["post"]["solid_cells"], abs=1
    )


def test_the_preview_in_3d_shows_faces_and_openings(eddyline, brick, examples, tmp_path):
    assert "new/brick-preview.png" in eddyline("check", brick, "--preview", "--out", "new").out
    pixels = pixels_of(tmp_path / "new" / "brick-preview.png")[:, :1040]
    assert all(where(pixels, color).sum() > 200 for color in (BLUE, VERMILION, GREEN, YELLOW))
    eddyline("check", examples / "pipe_junction.toml", "--preview")
    pixels = pixels_of(examples / "pipe_junction-preview.png")[:, :1040]
    inlet = np.nonzero(pixels[..., 2] - pixels[..., 0] > 80)[1]
    outlets = np.nonzero(pixels[..., 0] - pixels[..., 2] > 80)[1]
    assert min(len(inlet), len(outlets)) > 500
    assert inlet.max() < outlets.min()


def test_a_preview_with_nowhere_to_go_is_an_error(eddyline, channel):
    assert "--preview" in eddyline("check", channel, "--out", "new", status=2).err
    assert "cannot write" in eddyline("check", channel, "--preview", "--out", channel, status=4).err


@pytest.mark.parametrize(
    "setting",
    [
        "domain.size=[2, 0.25, 0.25]",
        "domain.size=[60, 0.0625, 1]",
        "body.0.max=[1, 9, 0.5]",
        "body.0.max=[9, 0.26, 9]",
        "output.view_from=[0, 0, -1]",
        "reference.lift_direction=[0, -1, -1]",
    ],
)
def test_an_awkward_case_still_gets_its_pictures(eddyline, brick, tmp_path, setting):
    settings = overrides("body.0.min=[0.5, 0.01, 0.1]", "run.steps=10", setting)
    eddyline("check", brick, "--preview", *settings)
    assert where(pixels_of(tmp_path / "brick-preview.png")[:, :1040], VERMILION).any()
    cells = eddyline("run", brick, "--json", *settings).json["cells"]
    view = tmp_path / "brick-results" / "view_3d.png"
    assert view.exists() == (min(cells) >= 4)
    assert not view.exists() or (plot_of(view) < 250).any(axis=-1).sum() > 500
