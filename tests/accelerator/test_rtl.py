"""The rtl back end as users meet it. Its grids here share their Verilator models with the C++ tests."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support.program import ROOT, overrides

CAVITY = ROOT / "examples" / "rtl_cavity.toml"
SPHERE = ROOT / "examples" / "rtl_sphere.toml"
SMALL = ("domain.cell_size=0.125", "run.steps=12")

pytestmark = pytest.mark.skipif(not shutil.which("verilator"), reason="there is no verilator on PATH")


def run(eddyline, case, *arguments, backend="rtl", out="out", **options):
    return eddyline(
        "run", case, "--backend", backend, "--out", out, *overrides(*SMALL), *arguments, **options
    )


def test_a_cavity_gives_the_usual_results_and_its_cycles(eddyline, tmp_path):
    summary = run(eddyline, CAVITY, "--json", "--clock-mhz", "300").json
    wanted = run(eddyline, CAVITY, "--json", backend="reference", out="wanted").json
    assert summary["kinetic_energy"] == pytest.approx(wanted["kinetic_energy"], rel=1e-5)
    assert summary["probes"]["middle"]["velocity"] == pytest.approx(
        wanted["probes"]["middle"]["velocity"], abs=1e-6
    )
    assert "accelerator" not in wanted

    counters = summary["accelerator"]
    assert counters["design"] == "1x1x1 one-pass PE in fp32, tile 8x8x8, fold 1"
    assert counters["cycles"] - counters["stalls"] == 12 * 512
    assert counters["mlups"] == pytest.approx(300 * 12 * 512 / counters["cycles"])
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["accelerator"] == counters
    assert f"took {counters['cycles']} cycles" in (tmp_path / "out" / "report.html").read_text()
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        path.name for path in (tmp_path / "wanted").iterdir()
    }


def test_a_sphere_feels_the_same_force_on_eight_pes_after_a_checkpoint(eddyline):
    whole = run(eddyline, SPHERE, "--json", out="whole").json
    wanted = run(eddyline, SPHERE, "--json", backend="reference", out="wanted").json
    assert whole["bodies"]["sphere"]["cd"] == pytest.approx(wanted["bodies"]["sphere"]["cd"], rel=1e-5)

    saving = overrides("output.checkpoint_every=1")
    assert "MLUPS if clocked at 250 MHz" in run(eddyline, SPHERE, *saving, *overrides("run.steps=9")).out
    rest = run(eddyline, SPHERE, *saving, "--json", "--resume", "--pes", "2x2x2").json
    assert rest["state_hash"] == whole["state_hash"]
    assert rest["accelerator"]["cycles"] - rest["accelerator"]["stalls"] == 3 * 2 * 27


def test_a_tunnel_round_a_mesh_streams_and_has_the_drag_of_the_reference(eddyline, examples):
    # With a body force, as the C++ tests' PE has one.
    case = examples / "rtl_tunnel.toml"
    brief = overrides("domain.cell_size=0.16", "run.ramp_time=0.002", "fluid.acceleration=[100, 0, 0]")
    brief += overrides("solver.split_hydrostatic=false", "output.checkpoint_every=1")

    def tunnel(steps, out, *arguments):
        return eddyline(
            "run", case, "--json", "--out", out, *brief, "--set", f"run.steps={steps}", *arguments
        ).json

    chosen = eddyline("check", case, "--backend", "rtl", "--json").json["choices"]
    assert chosen["solver.turbulence"]["value"] == "smagorinsky"
    for key, value in (("solver.collision", "cumulant"), ("solver.wall_model", "false")):
        assert chosen[key]["value"] == value
        assert "the back end lacks" in chosen[key]["reason"]

    whole = tunnel(30, "whole", "--backend", "rtl")
    plain = overrides("solver.collision=cumulant", "solver.wall_model=false")
    wanted = tunnel(30, "wanted", "--backend", "reference", *plain)
    assert whole["accelerator"]["design"] == "1 channel of 1 streaming PE in fp32, tile 20x9, fold 1"
    assert whole["bodies"]["car"]["cd"] == pytest.approx(wanted["bodies"]["car"]["cd"], rel=1e-5)
    assert whole["kinetic_energy"] == pytest.approx(wanted["kinetic_energy"], rel=1e-5)

    tunnel(17, "parts", "--backend", "rtl")
    rest = tunnel(30, "parts", "--backend", "rtl", "--resume", "--tile-rows", "4", "--dram-gbs", "5")
    assert rest["state_hash"] == whole["state_hash"]
    assert rest["bodies"]["car"]["force"] == whole["bodies"]["car"]["force"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (overrides("solver.walls=interpolated"), 'interpolated walls (set solver.walls = "staircase")'),
        (overrides("solver.collision=trt"), 'the collision "trt"'),
        (overrides("solver.lattice=D3Q19"), "D3Q19"),
        (overrides("solver.collision=cumulant", "solver.precision=16bit"), "16-bit"),
        (overrides("solver.turbulence=smagorinsky"), "Smagorinsky model with BGK"),
        (overrides("boundary.y=slip"), 'the slip face boundary.y_min with BGK (set solver.collision = "cum'),
        (["--pes", "1x1x1", *overrides("solver.collision=cumulant", "boundary.y=slip")], "(remove --pes)"),
        (["--cascade", "2"], "a grid in DRAM with BGK"),
        (["--cascade", "4", *overrides("solver.collision=cumulant")], "6 planes along z, and a cascade of 4"),
        (["--chips", "4"], "among 4 PEs; change --pes or --chips"),
        (["--link-gbs", "12"], "add --chips"),
        (["--dram-gbs", "fast"], "--dram-gbs must be a number"),
        (overrides('boundary.z={type="wall",velocity=["y",0,0]}'), "varies along the wall boundary.z_min"),
        (["--pes", "4x1x1"], "6 cells along x cannot be shared evenly among 4 PEs"),
        (["--pes", "1x1x3", *overrides("solver.collision=cumulant")], "too thin"),
        (["--pes", "2x2"], "--pes must be three counts"),
        (["--pes", "2x2x2x2"], "--pes must be three counts"),
        (["--fold", "0"], "--fold must be"),
        (["--clock-mhz", "nan"], "--clock-mhz must be"),
    ],
)
def test_what_the_hardware_cannot_run_is_named(eddyline, tmp_path, arguments, named):
    assert named in run(eddyline, SPHERE, *arguments, status=2).err
    assert not (tmp_path / "out").exists()


def test_check_names_every_missing_feature_at_once(eddyline, channel):
    refusal = eddyline("check", channel, "--backend", "rtl", "--set", "boundary.x_max=outflow", status=2).err
    assert all(part in refusal for part in ("channel.toml", "2D", "the outflow face boundary.x_max"))


def test_the_options_need_the_back_end_and_a_simulation_is_not_timed(eddyline):
    assert "add --backend rtl" in run(eddyline, SPHERE, "--fold", "2", backend="cpu", status=2).err
    assert "counts its cycles" in eddyline("bench", "--backend", "rtl", status=2).err


def test_without_verilator_it_says_what_to_install(eddyline, tmp_path):
    bare = os.environ | {"PATH": str(tmp_path)}
    assert "apt install verilator" in run(eddyline, SPHERE, status=4, env=bare).err


def test_a_damaged_model_is_built_again(eddyline, tmp_path):
    first = run(eddyline, CAVITY, "--json").json
    shutil.copytree(
        Path(os.environ["XDG_CACHE_HOME"]) / "eddyline" / "rtl",
        tmp_path / "my cache" / "eddyline" / "rtl",
        ignore=shutil.ignore_patterns("work"),
    )
    for model in tmp_path.glob("my cache/eddyline/rtl/*/model.so"):
        model.write_bytes(model.read_bytes()[:5000])
    own = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "my cache")}
    again = run(eddyline, CAVITY, "--json", out="again", env=own)
    assert "Compiling lbm_top" in again.err
    assert "Compiling lbm_pe" not in again.err
    assert again.json["state_hash"] == first["state_hash"]


def test_a_build_that_fails_points_to_its_log(eddyline, tmp_path):
    compiler = tmp_path / "broken c++"
    compiler.write_text('#!/bin/sh\necho "out of ink"\nexit 7\n')
    compiler.chmod(0o755)
    broken = os.environ | {"CXX": str(compiler), "XDG_CACHE_HOME": str(tmp_path / "caché")}
    message = run(eddyline, SPHERE, status=4, env=broken).err
    assert "status 7" in message
    assert Path(message.split("see ")[-1].strip()).read_text() == "out of ink\n"


def test_a_creeping_flow_is_not_given_the_collision_that_the_hardware_lacks(eddyline):
    creeping = overrides("fluid.viscosity=5", "solver={walls='staircase'}")
    for backend, collision in (("cpu", "trt"), ("rtl", "cumulant")):
        plan = eddyline("check", SPHERE, "--backend", backend, "--json", *creeping).json
        assert plan["choices"]["solver.collision"]["value"] == collision
