"""Checkpoints of format versions 2 and 3, which hold the stages' memories in different ways."""

import shutil

import numpy as np
import pytest
from support.program import ROOT, overrides
from support.readers import read_field

FIXTURES = ROOT / "tests" / "resume" / "fixtures" / "stages"
# Only a case with no opening has its chambers' mass regulated.
SETTINGS = {"chamber": "opening=[]", "vent": "output.mean_fields=false", "sparse": "solver.memory=sparse"}
LATE_START = "the checkpoint has no mean_speed or peak_speed, so they start at t = 5.05 s (step 101)."


def run_stages(eddyline, kind, *settings, version=None):
    """Runs the case from that version's checkpoint, or from the start. Gives its folder and warnings."""
    out = eddyline.folder / f"{kind}_{version}"
    if version:
        shutil.copytree(FIXTURES / out.name, out)
    flags = [*(["--resume"] if version else []), *overrides(SETTINGS[kind], *settings)]
    return out, eddyline("run", FIXTURES / "case.toml", "--json", "--out", out, *flags).json["warnings"]


@pytest.mark.parametrize("kind", ["chamber", "vent"])
def test_each_version_resumes_to_the_flow_of_an_unbroken_run(eddyline, kind):
    whole, _ = run_stages(eddyline, kind)
    for version in (2, 3):
        out, warnings = run_stages(eddyline, kind, version=version)
        starts_late = (kind, version) == ("chamber", 2)
        assert (LATE_START in warnings) == starts_late
        for file in ["fields_000000200.vti", *(["mean_fields.vti"] if kind == "chamber" else [])]:
            found = read_field(out / file)[1]
            for name, expected in read_field(whole / file)[1].items():
                # Not bit for bit, as the processor that wrote the checkpoint may round otherwise.
                is_same = np.allclose(found[name], expected, rtol=0, atol=1e-10)
                assert is_same != (starts_late and name.endswith("_speed")), (version, file, name)


def test_speeds_that_a_checkpoint_lacks_start_with_its_own_flow(eddyline):
    out, warnings = run_stages(eddyline, "chamber", "run.steps=101", version=2)
    assert LATE_START in warnings
    speed = np.linalg.norm(read_field(out / "fields_000000101.vti")[1]["velocity"], axis=-1)
    assert speed.max() > 0.5
    mean = read_field(out / "mean_fields.vti")[1]
    for name in ("mean_speed", "peak_speed"):
        assert mean[name] == pytest.approx(speed, abs=1e-12)


def test_a_sparse_checkpoint_resumes_to_the_flow_of_an_unbroken_run(eddyline):
    whole, _ = run_stages(eddyline, "sparse")
    out, _ = run_stages(eddyline, "sparse", version=3)
    for file in ["fields_000000200.vti", "mean_fields.vti"]:
        found = read_field(out / file)[1]
        for name, expected in read_field(whole / file)[1].items():
            assert np.allclose(found[name], expected, rtol=0, atol=1e-10), (file, name)
