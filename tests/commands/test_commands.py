"""The commands, as a user meets them."""

import math
import os
import pty
import re
import signal

import pytest


def test_version_and_help(eddyline):
    version = eddyline("--version", "--json").json
    devices = eddyline("devices", "--json").json["devices"]
    built = [device["backend"] for device in devices if not device["detail"].startswith("not built in")]
    assert version["backends"] == built
    assert eddyline("--version").out.splitlines() == [
        f"eddyline {version['version']}",
        f"Back ends: {', '.join(built)}",
        f"MPI: {'yes' if version['mpi'] else 'no'}",
    ]
    assert all(name in eddyline("--help").out for name in ("run", "check", "new", "devices"))
    assert "--out" in eddyline("run", "--help").out


@pytest.mark.parametrize(
    "arguments", [[], ["fly"], ["run"], ["devices", "--fast"], ["new", "a.stl", "--cells", "many"]]
)
def test_wrong_arguments_are_bad_input_in_json_too(eddyline, arguments):
    assert "--help" in eddyline(*arguments, "--json", status=2).json["error"]


def test_devices_lists_every_back_end(eddyline):
    devices = {device["backend"]: device for device in eddyline("devices", "--json").json["devices"]}
    assert devices["cpu"]["available"]
    assert devices["reference"]["available"]
    assert devices["cuda"]["detail"] in eddyline("devices").out


def test_check_describes_the_run_and_writes_nothing(eddyline, channel, results):
    check = eddyline("check", channel, "--json").json
    assert check["cells"] == [80, 40, 1]
    assert check["reynolds"] == pytest.approx(25)
    assert check["time_step"] == pytest.approx(0.05 * 0.025)
    assert check["mach"] == pytest.approx(0.05 * math.sqrt(3))
    assert check["relaxation_time"] == pytest.approx(0.56)
    assert check["bodies"]["post"]["volume"] == pytest.approx(math.pi * 0.125**2, rel=0.03)
    text = eddyline("check", channel).out
    assert all(word in text for word in ("80 x 40", "Reynolds", "Mach", "Memory", "estimate", "post"))
    assert not results.exists()


def test_run_names_its_back_end_and_the_drag(eddyline, channel):
    reply = eddyline("run", "--set", "run.steps=7", channel)
    assert re.search(r"on (cpu|cuda) ", reply.err)
    assert "finished at step 7" in reply.out
    assert "Cd" in reply.out


def test_new_then_check_then_run(eddyline, examples, tmp_path):
    mesh = (examples / "meshes" / "ahmed_body.stl").rename(tmp_path / "my càr.stl")
    arguments = ("new", mesh.name, "--cells", "4e4", "--velocity", "108 km/h", "--unit", "m")
    text = eddyline(*arguments).out
    assert eddyline(*arguments, "--json").json["case"] == text
    (tmp_path / "car.toml").write_text(text)
    check = eddyline("check", "car.toml", "--json").json
    summary = eddyline.run("car.toml")
    assert summary["status"] == "finished"
    assert summary["cells"] == check["cells"]
    assert summary["mean_velocity"][0] == pytest.approx(30, rel=0.05)
    (body,) = summary["bodies"].values()
    assert 0.2 < body["mean"]["cd"] < 2
    assert (tmp_path / "car-results" / "speed.png").exists()


@pytest.mark.parametrize("request_to_stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_run_cleanly(eddyline, channel, results, request_to_stop):
    with eddyline.start("run", channel, "--set", "run.steps=1000000000") as process:
        assert any("MLUPS" in line and "left" in line for line in process.stderr)
        process.send_signal(request_to_stop)
        out, _ = process.communicate()
    assert process.returncode == 0
    step = re.search(r"interrupted at step (\d+)", out)[1]
    assert (results / "history.csv").read_text().splitlines()[-1].startswith(f"{step},")
    assert '"interrupted"' in (results / "summary.json").read_text()
    assert (results / "fields.pvd").exists()


def test_progress_stays_on_one_line_of_a_terminal(eddyline, channel):
    screen, terminal = pty.openpty()
    with eddyline.start("run", channel, "--set", "run.steps=1000000000", stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while shown.count(b" left") < 2:
            shown += os.read(screen, 1000)
        process.terminate()
    os.close(screen)
    assert b"\n" not in shown[shown.index(b"MLUPS") : shown.rindex(b"MLUPS")]


def test_check_and_run_say_when_memory_is_compact(eddyline, channel):
    compact = ("--backend", "cpu", "--set", "solver.memory=compact")
    for command in (["check"], ["run", "--overwrite"]):
        assert eddyline(*command, channel, "--json").json["compact_memory"] is False
        assert eddyline(*command, channel, "--json", *compact).json["compact_memory"] is True
        assert "compact memory" in eddyline(*command, channel, *compact).out
