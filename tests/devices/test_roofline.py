import itertools
import math
import tomllib
from xml.etree import ElementTree

import pytest
from support.program import ROOT, skip_unless_required

FIXTURE = ROOT / "tests" / "perf" / "fixtures" / "machine_version_1.toml"
BRIEFLY = ("--seconds", "0.001")
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    """Where probes are saved, apart from those of other tests."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "eddyline" / "machines"


def expect_whole(probe):
    assert probe["levels"][-1]["name"] == "memory"
    assert probe["bandwidth_gbs"] == probe["levels"][-1]["copy_gbs"]
    assert probe["peak_gflops"]["fp32"] > 0
    for level in probe["levels"]:
        rates = [level[key] for key in ("read_gbs", "copy_gbs", "in_place_gbs")]
        assert min(rates) > 0
        assert level["bytes_in_flight"] == pytest.approx(max(rates) * level["latency_ns"])
    assert [stride["bytes"] for stride in probe["strides"] if stride["gbs"] > 0] == [4 << i for i in range(7)]


def test_a_probe_serves_roofline_and_check(eddyline, channel, saved, tmp_path):
    check = ("check", channel, "--backend", "cpu")
    assert "a rough estimate" in eddyline(*check).out
    probe = eddyline("probe", "--backend", "cpu", "--out", "mine.toml", "--json", *BRIEFLY).json
    expect_whole(probe)
    (file,) = saved.iterdir()
    assert file.read_text() == (tmp_path / "mine.toml").read_text()
    assert tomllib.loads(file.read_text())["measured"]["fp64_gflops"] == pytest.approx(
        probe["peak_gflops"]["fp64"], rel=1e-5
    )
    assert "from the device's probe" in eddyline(*check).out

    # So slow a machine leaves nothing else to the estimate.
    slow = 'version = 1\nname = "slow"\nbackend = "cpu"\n[measured]\nsource = "a test"\n'
    file.write_text(slow + "bandwidth_gbs = 1e3\nfp32_gflops = 1e-3")
    asked = ("--lattice", "D2Q9", "--size", "32", "--backend", "cpu", "--json", *BRIEFLY)
    roofline = eddyline("roofline", *asked).json
    (kernel,) = roofline["kernels"]
    assert kernel["measured_mlups"] > 0
    assert "above its roof" in roofline["warnings"][0]
    # The tiles' margins depend on the grid, so this is the roofline's: as many cells as 32 cubed.
    updates = 181 * 181 * 100
    estimate = eddyline(*check, "--json", "--set", "domain.size=[4.525, 4.525]").json["estimated_seconds"]
    assert estimate == pytest.approx(updates / kernel["predicted_mlups"] / 1e6, rel=0.01)

    file.write_text("version = ")
    assert "eddyline probe --backend cpu" in eddyline(*check, status=2).err


@pytest.mark.parametrize(("backend", "more"), [("cuda", ("--reuse",)), ("opencl", ())])
def test_other_devices_are_probed_alike(eddyline, drivers, monkeypatch, backend, more):
    if backend == "opencl":
        monkeypatch.setenv("OCL_ICD_VENDORS", drivers)
    device = eddyline.device(backend)
    if not device["available"]:
        assert device["detail"] in eddyline("probe", "--backend", backend, status=4).err
        skip_unless_required(backend, device["detail"])
    probe = eddyline("probe", "--backend", backend, "--json", *more, *BRIEFLY).json
    expect_whole(probe)
    assert len(probe["landmarks"]) == (6 if more else 0)
    assert bool(probe["kernels"]) == (backend == "cuda")
    assert all(0 < kernel["occupancy"] <= 1 and kernel["limited_by"] for kernel in probe["kernels"])


def test_the_p40s_memory_roof_is_800_mlups(eddyline):
    asked = ("--machine", "p40", "--collision", "bgk", "--precision", "fp64")
    (kernel,) = eddyline("roofline", *asked, "--json").json["kernels"]
    assert kernel["memory_roof_mlups"] == pytest.approx(800, rel=0.01)
    assert kernel["measured_mlups"] is None
    assert "347" in eddyline("roofline", *asked).out


def test_the_picture_keeps_text_as_text_and_its_numbers_apart(eddyline, tmp_path):
    every = (
        "--lattice",
        "D2Q9,D3Q19,D3Q27",
        "--collision",
        "cumulant,bgk,trt",
        "--precision",
        "fp32,fp64,16bit",
    )
    kernels = eddyline("roofline", "--machine", FIXTURE, "--json", *every).json["kernels"]
    texts = list(ElementTree.parse(tmp_path / "roofline.svg").iter(f"{SVG}text"))
    assert texts[0].text == "Café <7> & co"
    numbers = [
        text for text in texts if (text.get("font-weight"), text.get("text-anchor")) == ("bold", "middle")
    ]
    assert len(numbers) == len(kernels) + 1 == 19
    places = [(float(text.get("x")), float(text.get("y"))) for text in numbers]
    assert min(itertools.starmap(math.dist, itertools.combinations(places, 2))) > 10


def test_the_docs_picture_is_up_to_date(eddyline, tmp_path):
    """If not, draw it again with --out docs/roofline-h100.svg, and mend the table beside it."""
    eddyline("roofline", "--machine", "h100")
    assert (tmp_path / "roofline.svg").read_text() == (ROOT / "docs" / "roofline-h100.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (("roofline", "--machine", "absent.toml"), 2, "absent.toml: cannot read the machine file"),
        (("roofline", "--machine", "h100", "--backend", "cpu"), 2, "leave out --backend"),
        (("roofline", "--machine", "h100", "--out", "."), 2, "name an ordinary file"),
        (("roofline", "--machine", "h100", "--out", "no/such.svg"), 4, "no/such.svg"),
        (("roofline", "--size", "8"), 2, "--size must be"),
        (("probe", "--seconds", "nan"), 2, "--seconds"),
        (("probe", "--backend", "reference"), 2, "use cpu, cuda or opencl"),
        (("probe", "--backend", "cpu", "--reuse"), 4, "use --backend cuda"),
    ],
)
def test_what_cannot_be_done_is_refused(eddyline, tmp_path, arguments, status, words):
    assert words in eddyline(*arguments, status=status).err
    assert list(tmp_path.iterdir()) == []
