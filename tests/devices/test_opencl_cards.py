"""Other makers' GPUs, as their drivers describe them, through a loader that only answers questions."""

import os
import re
import struct

import pytest
from support.program import MPI_SETTINGS, PROGRAM, overrides, skip_unless_required
from support.ranks import Ranks, skip_without_mpi

GB = 10**9
BOX = """
fluid = { viscosity = 0.01 }
domain = { size = [1, 1, 1], cell_size = 0.005 }
boundary = { x = "periodic", y = "periodic", z = "periodic" }
initial = { velocity = ["sin(2*pi*y)", 0, 0] }
reference = { velocity = 1, length = 1 }
run = { steps = 10 }
solver = { precision = "fp32", memory = "two-grids" }
"""


def gpu(name, vendor, units, gigabytes, unified=False, more=None):
    """The answers to clGetDeviceInfo, by its numbers for the questions."""
    return {
        0x1000: struct.pack("Q", 4),  # A GPU.
        0x1002: struct.pack("I", units),
        0x100C: struct.pack("I", 2100),  # MHz
        0x101F: struct.pack("Q", int(gigabytes * GB)),
        0x1010: struct.pack("Q", int(gigabytes * GB)),  # In one allocation.
        0x1026: struct.pack("I", 1),  # Little-endian,
        0x1027: struct.pack("I", 1),  # available,
        0x1028: struct.pack("I", 1),  # and with a compiler.
        0x102B: name,
        0x102C: vendor,
        0x102D: "1.0",
        0x1030: "cl_khr_fp64",
        0x1035: struct.pack("I", unified),
        0x103D: "OpenCL C 2.0",
    } | (more or {})


def amd(chip, board, units, gigabytes, bus=3, unified=False):
    topology = struct.pack("I17x3B", 1, bus, 0, 0)
    return gpu(
        chip, "Advanced Micro Devices, Inc.", units, gigabytes, unified, {0x4037: topology, 0x4038: board}
    )


def intel(name, units, gigabytes, bus=3, uuid=1):
    more = {0x410F: struct.pack("4I", 0, bus, 0, 0), 0x106A: bytes([uuid] * 16)}
    return gpu(name, "Intel(R) Corporation", units, gigabytes, more=more)


RX_7600 = amd("gfx1102", "AMD Radeon RX 7600", 16, 8)
BUILT_IN = amd("gfx1036", "AMD Radeon Graphics", 1, 16, bus=9, unified=True)
MI300X = amd("gfx942:sramecc+:xnack-", "AMD Instinct MI300X", 304, 192)
MI300A = amd("gfx942:sramecc+:xnack+", "AMD Instinct MI300A", 228, 96, unified=True)
ARC = intel("Intel(R) Arc(TM) A770 Graphics", 512, 16)


@pytest.fixture
def install(eddyline, tmp_path, monkeypatch):
    """Gives a function that makes a node with those devices, and returns the folder that describes it."""
    loader = PROGRAM.with_name("libmock_opencl.so")
    if not loader.exists() or "opencl" not in eddyline("--version", "--json").json["backends"]:
        skip_unless_required("opencl", "the back end or its mock loader is not built")
    monkeypatch.setenv("EDDYLINE_OPENCL_LOADER", str(loader))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    (tmp_path / "box.toml").write_text(BOX)

    def make(*devices, node="node"):
        for number, answers in enumerate([{0x902: "Mock platform"}, *devices], start=-1):
            folder = tmp_path / node / str(number)
            folder.mkdir(parents=True)
            for question, value in answers.items():
                (folder / f"{question:x}").write_bytes(
                    value.encode() + b"\0" if isinstance(value, str) else value
                )
        monkeypatch.setenv("MOCK_OPENCL", str(tmp_path / node))

    return make


@pytest.mark.parametrize(
    ("wanted", "name"),
    [
        ("", "AMD Radeon RX 7600 (gfx1102)"),
        ("radeon", "AMD Radeon RX 7600 (gfx1102)"),
        ("7600", "AMD Radeon RX 7600 (gfx1102)"),
        ("Advanced Micro", "AMD Radeon RX 7600 (gfx1102)"),
        ("gfx1036", "AMD Radeon Graphics (gfx1036)"),
        ("0", "AMD Radeon Graphics (gfx1036)"),
        ("gfx1030", "AMD Radeon (gfx1030)"),
        ("arc", "Intel(R) Arc(TM) A310 Graphics"),
    ],
)
def test_a_card_is_found_by_what_is_on_its_box(eddyline, install, monkeypatch, wanted, name):
    install(
        BUILT_IN, intel("Intel(R) Arc(TM) A310 Graphics", 96, 4), RX_7600, amd("gfx1030", "", 30, 6, bus=5)
    )
    monkeypatch.setenv("EDDYLINE_OPENCL_DEVICE", wanted)
    assert eddyline.device("opencl")["name"] == name


@pytest.mark.parametrize(
    ("device", "threads", "backend"),
    [
        (RX_7600, 32, "opencl"),
        (ARC, 16, "opencl"),
        (MI300X, 384, "opencl"),
        (MI300A, 192, "opencl"),
        (BUILT_IN, 2, "cpu"),
    ],
    ids=["rx7600", "arc", "mi300x", "mi300a", "built-in"],
)
def test_auto_takes_a_gpu_that_beats_the_processor(eddyline, install, monkeypatch, device, threads, backend):
    install(device)
    monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
    desktop = sorted(os.sched_getaffinity(0))[:16]  # A larger processor may well beat an RX 7600.
    arguments = ("check", "box.toml", "--json", "--set", "domain.cell_size=0.01")
    assert (
        eddyline(*arguments, preexec_fn=lambda: os.sched_setaffinity(0, desktop)).json["backend"] == backend
    )


@pytest.mark.parametrize(
    ("device", "least", "most"), [(RX_7600, 3, 9), (MI300X, 1.5, 2)], ids=["rx7600", "mi300x"]
)
def test_fp64_is_reckoned_slow_on_a_card_for_graphics(eddyline, install, device, least, most):
    """Twice the bytes take twice the time. An RX 7600's arithmetic takes longer still."""
    install(device)
    single, double = (
        eddyline(
            "check", "box.toml", "--json", "--backend", "opencl", "--set", f"solver.precision={name}"
        ).json["estimated_seconds"]
        for name in ("fp32", "fp64")
    )
    assert least < double / single < most


# Each has room for half of the box, and not for all.
ROOM = 0.45
PAIRS = {
    "amd": [amd("gfx90a", "AMD Instinct MI210", 104, ROOM, bus) for bus in (3, 4)],
    "one bus in two domains": [amd("gfx942", "AMD Instinct MI300A", 228, ROOM, unified=True)] * 2,
    "intel": [intel("Intel(R) Arc(TM) A770 Graphics", 512, ROOM, bus, uuid=0) for bus in (3, 4)],
    "tiles": [intel("Intel(R) Data Center GPU Max 1550", 512, ROOM, uuid=uuid) for uuid in (1, 2)],
    "no address": [gpu("Some card", "Some maker", 64, ROOM)] * 2,
}
ON_OPENCL = ("check", "box.toml", "--json", "--backend", "opencl")


@pytest.mark.parametrize("cards", PAIRS.values(), ids=PAIRS)
def test_each_card_of_a_node_has_its_own_memory(tmp_path, install, cards):
    skip_without_mpi()
    install(*cards)
    found = Ranks(tmp_path, 2)(*ON_OPENCL).json
    assert ROOM * GB / 2 < found["memory_bytes"] < found["available_bytes"] == ROOM * GB


@pytest.mark.parametrize(("kind", "second", "status"), [("amd", 1, 0), ("tiles", 1, 0), ("amd", 0, 4)])
def test_ranks_that_each_see_one_card_know_whether_it_is_the_same(tmp_path, install, kind, second, status):
    skip_without_mpi()
    install(PAIRS[kind][0], node="0")
    install(PAIRS[kind][second], node="1")
    ranks = Ranks(tmp_path, 2).through("export MOCK_OPENCL=$OMPI_COMM_WORLD_RANK")
    reply = ranks(*ON_OPENCL, status=status)
    assert bool(re.search(r"need 0\.\d GB of memory", reply.err)) == (status == 4)


@pytest.mark.parametrize("gpus", ["2", "all"])
def test_gpus_spreads_a_grid_that_one_card_cannot_hold(eddyline, install, gpus):
    skip_without_mpi()
    install(BUILT_IN, *PAIRS["amd"])
    assert "of memory" in eddyline("check", "box.toml", "--gpus", "1", status=4).err
    found = eddyline("check", "box.toml", "--json", "--gpus", gpus, env=os.environ | MPI_SETTINGS).json
    assert found["backend"] == "opencl"
    assert ROOM * GB / 2 < found["memory_bytes"] < ROOM * GB


@pytest.mark.parametrize(
    ("cards", "arguments", "variables", "status", "message"),
    [
        (2, ["--gpus", "3"], {}, 4, "--gpus 3 is more than the 2"),
        (0, ["--gpus", "all"], {}, 4, "finds no GPU card"),
        (2, ["--gpus", "0"], {}, 2, "whole number from 1, or all"),
        (2, ["--gpus", "2x"], {}, 2, "whole number from 1, or all"),
        (2, ["--gpus", "2", "--backend", "cpu"], {}, 2, "not cpu"),
        (2, ["--gpus", "2"], {"EDDYLINE_MPI": "off"}, 2, "EDDYLINE_MPI is off"),
        (2, ["--gpus", "2"], {"EDDYLINE_MPIEXEC": "/missing"}, 4, "cannot start /missing|not built in"),
    ],
)
def test_gpus_is_refused_with_the_reason(eddyline, install, cards, arguments, variables, status, message):
    install(BUILT_IN, *PAIRS["amd"][:cards])
    environment = os.environ | MPI_SETTINGS | variables
    assert re.search(
        message,
        eddyline("run", "box.toml", "--json", *arguments, status=status, env=environment).json["error"],
    )


def test_gpus_must_agree_with_a_launcher_and_give_each_rank_a_card(tmp_path, install):
    skip_without_mpi()
    install(*PAIRS["amd"], node="0")
    assert "Leave out the launcher" in Ranks(tmp_path, 2)(*ON_OPENCL, "--gpus", "1", status=2).err
    install(*reversed(PAIRS["amd"]), node="1")
    ranks = Ranks(tmp_path, 2).through("export MOCK_OPENCL=$OMPI_COMM_WORLD_RANK")
    assert "two have the same" in ranks(*ON_OPENCL, "--gpus", "2", status=4).err


def test_a_number_names_one_card_on_any_rank(tmp_path, install):
    skip_without_mpi()
    install(*[amd("gfx90a", "AMD Instinct MI210", 104, ROOM, bus) for bus in (3, 4, 5)])
    ranks = Ranks(tmp_path, 2).through("export EDDYLINE_OPENCL_DEVICE=$((2 - OMPI_COMM_WORLD_RANK))")
    ranks(*ON_OPENCL, *overrides("run.steps=1"))
