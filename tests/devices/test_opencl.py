"""The OpenCL back end as a user meets it: drivers, devices and the cache of programs."""

import os
import re
import signal

import pytest
from support.program import MPI_SETTINGS, Reply, overrides, skip_unless_required, wait_until
from support.ranks import Ranks, skip_without_mpi

BRIEFLY = overrides("run.steps=20", "output.fields=false")


@pytest.fixture
def built(eddyline, monkeypatch, drivers):
    """Lets the program see this machine's drivers, which other tests spare it."""
    monkeypatch.setenv("OCL_ICD_VENDORS", drivers)
    found = eddyline.device("opencl")
    if "not built" in found["detail"]:
        skip_unless_required("opencl", found["detail"])
    return found


@pytest.fixture
def device(built):
    if not built["available"]:
        skip_unless_required("opencl", built["detail"])
    return built


@pytest.fixture
def pocl(device):
    if "Portable Computing Language" not in device["detail"]:
        pytest.skip("the OpenCL device is not PoCL's")


def run(eddyline, case, *flags, **options):
    return eddyline("run", case, "--backend", "opencl", "--json", "--overwrite", *BRIEFLY, *flags, **options)


@pytest.mark.parametrize(
    ("variable", "words"),
    [("EDDYLINE_OPENCL_LOADER", "install ocl-icd-libopencl1"), ("OCL_ICD_VENDORS", "pocl-opencl-icd")],
)
def test_without_a_loader_or_driver_it_names_the_mend(eddyline, channel, monkeypatch, built, variable, words):
    monkeypatch.setenv(variable, str(eddyline.folder / "missing"))
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    assert words in eddyline.device("opencl")["detail"]
    assert words in run(eddyline, channel, status=4).err
    assert eddyline.run(channel, "run.steps=1")["backend"] != "opencl"


def test_a_device_is_chosen_by_number_or_name(eddyline, monkeypatch, pocl):
    monkeypatch.setenv("POCL_DEVICES", "basic pthread")
    listed = re.findall(
        r"(\d+) \((.+?)\)(?=, \d|$)", eddyline.device("opencl")["detail"].split("chooses among")[1]
    )
    assert len({name for _, name in listed}) >= 2
    for number, name in listed:
        for wanted in (number, name.upper()):
            monkeypatch.setenv("EDDYLINE_OPENCL_DEVICE", wanted)
            assert eddyline.device("opencl")["name"] == name


def test_two_devices_stop_on_ctrl_c_and_give_the_bits_of_one(eddyline, channel, results, monkeypatch, pocl):
    skip_without_mpi()
    for name, value in (MPI_SETTINGS | {"POCL_DEVICES": "basic basic"}).items():
        monkeypatch.setenv(name, value)
    endless = (
        "run",
        channel,
        "--backend",
        "opencl",
        "--json",
        "--gpus",
        "all",
        "--set",
        "run.steps=100000000",
    )
    with eddyline.start(*endless, start_new_session=True) as process:
        wait_until((results / "history.csv").exists, process)
        os.killpg(process.pid, signal.SIGINT)  # As a terminal does.
        out, err = process.communicate()
    assert process.returncode == 0, err
    two = Reply(out, err).json
    assert (two["status"], two["ranks"]) == ("interrupted", 2)
    steps = overrides(f"run.steps={two['steps'] + 5}")
    resumed = eddyline(*endless[:-2], "--resume", *steps).json
    one = eddyline("run", channel, "--backend", "opencl", "--json", "--out", "one", *steps).json
    assert resumed["state_hash"] == one["state_hash"]


@pytest.mark.parametrize("backend", ["opencl", "auto"])
def test_a_device_that_is_not_there_is_never_replaced(eddyline, channel, monkeypatch, device, backend):
    monkeypatch.setenv("EDDYLINE_OPENCL_DEVICE", "99")
    message = eddyline("run", channel, "--backend", backend, status=4).err
    assert "names no device" in message
    assert device["name"] in message


def test_auto_leaves_the_processor_to_the_cpu_back_end(eddyline, channel, pocl):
    assert eddyline.run(channel, "run.steps=1")["backend"] != "opencl"


def test_programs_are_cached_and_a_damaged_one_is_rebuilt(eddyline, channel, monkeypatch, device):
    monkeypatch.setenv("XDG_CACHE_HOME", str(eddyline.folder / "cache"))
    folder = eddyline.folder / "cache" / "eddyline" / "opencl"
    expected = run(eddyline, channel).json["state_hash"]
    files = {path: path.stat().st_ino for path in folder.iterdir()}
    assert len(files) == 3
    assert run(eddyline, channel).json["state_hash"] == expected
    assert {path: path.stat().st_ino for path in folder.iterdir()} == files

    cut, flipped, sound = files
    cut.write_bytes(cut.read_bytes()[:-1])
    contents = bytearray(flipped.read_bytes())
    contents[len(contents) // 2] ^= 1
    flipped.write_bytes(contents)
    assert run(eddyline, channel).json["state_hash"] == expected
    assert {path for path in folder.iterdir() if path.stat().st_ino == files[path]} == {sound}

    monkeypatch.setenv("XDG_CACHE_HOME", str(channel))  # No folder can be made in a file.
    assert run(eddyline, channel).json["state_hash"] == expected


def test_fp32_needs_no_doubles_and_agrees_with_the_cpu(eddyline, channel, monkeypatch, device):
    monkeypatch.setenv("EDDYLINE_OPENCL_DUMP", str(eddyline.folder))
    summary = run(eddyline, channel).json
    on_cpu = eddyline("run", channel, "--backend", "cpu", "--json", "--overwrite", *BRIEFLY).json
    assert (summary["backend"], summary["device"]) == ("opencl", device["name"])
    assert summary["bodies"]["post"]["cd"] == pytest.approx(on_cpu["bodies"]["post"]["cd"], rel=1e-4)
    programs = list(eddyline.folder.glob("*.cl"))
    assert len(programs) == 3
    for program in programs:
        code = re.sub(r"//.*", "", program.read_text())
        assert not re.search(r"double|fp64|\b\d+\.\d*(?![\dfx])", code), program.name


def test_bench_measures_it_with_any_tile(eddyline, device):
    tile = ("--tile-rows", "5", "--tile-planes", "3")
    reply = eddyline(
        "bench", "--backend", "opencl", "--size", "32", "--seconds", "0.001", "--json", *tile
    ).json
    assert (reply["backend"], reply["failures"]) == ("opencl", [])
    assert reply["copy_gbs"] > 0
    assert reply["results"][0]["mlups"] > 0


def test_ranks_on_different_devices_are_warned_of(tmp_path, channel, pocl, monkeypatch):
    skip_without_mpi()
    monkeypatch.setenv("POCL_DEVICES", "basic pthread")
    ranks = Ranks(tmp_path, 2)
    arguments = ("check", channel, "--backend", "opencl", "--json")
    assert not [warning for warning in ranks(*arguments).json["warnings"] if "rank 0" in warning]
    ranks.through("export EDDYLINE_OPENCL_DEVICE=$OMPI_COMM_WORLD_RANK")
    warnings = "\n".join(ranks(*arguments).json["warnings"])
    assert re.search("rank 0 runs on .* and rank 1 on ", warnings)


def test_bench_does_not_call_a_staged_halo_the_devices(eddyline, device):
    assert "use --halo host" in eddyline("bench", "--backend", "opencl", "--halo", "device", status=4).err
