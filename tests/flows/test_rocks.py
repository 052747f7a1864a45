"""Scans, from the file to the permeability."""

import tomllib

import numpy as np
import pytest
from PIL import Image

QUIET = ("output.fields=false", "output.images=false", "run.grid_error=false")

# A slit along x and z, 8 voxels wide, and a sealed pore in the rock beside it. The order is z, y, x.
ROCK = np.ones((4, 16, 6), bool)
ROCK[:, 2:10] = ROCK[1:3, 12:14, 2:4] = False
GREY = (np.where(ROCK, 40000, 9000) + np.random.default_rng(5).integers(-4000, 4000, ROCK.shape)).astype(
    "<u2"
)


def save_stack(path, volume, **options):
    first, *rest = map(Image.fromarray, volume)
    first.save(path, save_all=True, append_images=rest, **options)


def save_slices(path, volume):
    path.mkdir()
    for number, layer in enumerate(volume, 8):
        Image.fromarray(layer).save(path / f"slice{number}.tif")


SCANS = {
    "grey.tif": (lambda path: save_stack(path, GREY), []),
    "packed.TIFF": (lambda path: save_stack(path, (GREY >> 8).astype("u1"), compression="tiff_lzw"), []),
    "bits.tif": (lambda path: save_stack(path, ROCK), []),
    "real.tif": (lambda path: save_stack(path, GREY.astype("f4") / 65535), []),
    "slices": (lambda path: save_slices(path, GREY), []),
    "mask.npy": (lambda path: np.save(path, ROCK), []),
    "columns.npy": (lambda path: np.save(path, np.asfortranarray(GREY.astype(">i4"))), []),
    "negative.npy": (lambda path: np.save(path, -1.0 * GREY), ["--pores", "bright"]),
    "labels.npy": (lambda path: np.save(path, np.where(ROCK, 1, 2 + GREY % 2)), ["--pores", "2,3"]),
    "big.raw": (GREY.astype(">u2").tofile, ["--dimensions", "6x16x4"]),
    "grey.raw": (GREY.tofile, ["--dimensions", "6x16x4", "--threshold", "25000"]),
}


@pytest.fixture
def new(eddyline, tmp_path):
    def write(name, *options):
        text = eddyline("new", name, "--sample", "--voxel-size", "5 um", *options).out
        (tmp_path / "a.toml").write_text(text)
        return tomllib.loads(text)

    return write


@pytest.mark.parametrize("name", SCANS)
def test_any_scan_of_a_slit_gives_its_permeability(eddyline, new, tmp_path, name):
    save, options = SCANS[name]
    save(tmp_path / name)
    new(name, *options)
    summary = eddyline.run("a.toml", *QUIET)
    assert summary["porosity"] == pytest.approx(1 - ROCK.mean())
    assert summary["connected_porosity"] == pytest.approx(0.5)
    assert summary["tortuosity"] == pytest.approx(1, abs=1e-3)
    assert summary["permeability"] == pytest.approx(0.5 * 40e-6**2 / 12, rel=0.01)
    assert summary["permeability_darcy"] == pytest.approx(summary["permeability"] / 9.869233e-13)


def test_a_sealed_pore_is_not_computed(eddyline, new, tmp_path):
    np.save(tmp_path / "mask.npy", ROCK)
    new("mask.npy")
    summary = eddyline.run("a.toml", "solver.memory=sparse", *QUIET)
    assert summary["levels"][0]["updated_cells"] == 4 * 8 * 6
    assert summary["porosity"] == pytest.approx(1 - ROCK.mean())


def test_no_path_crosses_the_slit(eddyline, new, tmp_path):
    np.save(tmp_path / "mask.npy", ROCK)
    new("mask.npy")
    summary = eddyline.run("a.toml", "sample.axis=y", *QUIET)
    assert (summary["sealed"], summary["permeability"], summary["connected_porosity"]) == (True, 0, 0)


def test_slanted_slits_are_as_tortuous_as_they_are_long(eddyline, new, tmp_path):
    y, x = np.indices((40, 40))
    np.save(tmp_path / "slant.npy", (x - y) % 40 < 16)
    new("slant.npy")
    assert eddyline.run("a.toml", *QUIET)["tortuosity"] == pytest.approx(2**0.5, rel=0.01)


def test_a_sandstones_relaxation_time_is_chosen_and_does_not_change_the_answer(eddyline, examples):
    own = eddyline.run(examples / "sandstone.toml", *QUIET)
    other = eddyline.run(examples / "sandstone.toml", "run.relaxation_time=0.65", *QUIET)
    assert own["status"] == "steady"
    assert 0.51 < float(own["choices"]["run.relaxation_time"]["value"]) < 0.6
    assert own["permeability"] == pytest.approx(other["permeability"], rel=0.005)
    usual = eddyline.run(
        examples / "sandstone.toml", "run.relaxation_time=1", f"run.steps={3 * own['steps']}", *QUIET
    )
    assert usual["status"] == "finished"  # It is not yet steady after three times the steps.


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ([], "threshold"),
        (["body.0.threshold=25000", "boundary.x=wall"], "does not go with [sample]"),
        (["body.0.threshold=25000", "body.0.bits=16"], "applies only to a raw volume"),
        (["body.0.voxels=cut.npy"], "cut.npy"),
        (["body.0.voxels=cut.tif", "body.0.threshold=25000"], "cut.tif"),
    ],
)
def test_a_scan_that_cannot_be_read_as_asked_is_refused(eddyline, tmp_path, settings, message):
    np.save(tmp_path / "grey.npy", GREY)
    save_stack(tmp_path / "grey.tif", GREY)
    for kind in ("npy", "tif"):
        (tmp_path / f"cut.{kind}").write_bytes((tmp_path / f"grey.{kind}").read_bytes()[:700])
    (tmp_path / "a.toml").write_text('sample = {}\nbody = [{ voxels = "grey.npy", voxel_size = 1e-6 }]')
    words = [word for setting in settings for word in ("--set", setting)]
    assert message in eddyline("check", "a.toml", *words, status=2).err
