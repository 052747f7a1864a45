"""Simulations, held against the command line."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import get_type_hints

import numpy as np
import pytest
from eddyline import Case, DivergedError, Error, InputError, MachineError, Simulation, Summary, __version__
from support.program import PROGRAM, ROOT, overrides, skip_unless_required
from support.readers import read_field

pytestmark = pytest.mark.filterwarnings("ignore::eddyline.CaseWarning")

BUILT = json.loads(subprocess.check_output([PROGRAM, "--version", "--json"]))
QUIET = {"output.fields": False, "output.images": False}
LONG = QUIET | {"run.steps": 10**7}


def settings(table):
    return overrides(*(f"{key}={json.dumps(value)}" for key, value in table.items()))


def untimed(summary):
    return {key: value for key, value in summary.items() if key not in ("mlups", "wall_seconds")}


def start(channel, table=QUIET, **options):
    return Simulation(Case(channel, table), "cpu", **options)


def test_the_version_is_the_commands():
    assert BUILT["version"] == __version__


@pytest.mark.parametrize("backend", BUILT["backends"])
def test_every_back_end_gives_the_command_lines_results(eddyline, channel, monkeypatch, drivers, backend):
    if backend == "opencl":
        monkeypatch.setenv("OCL_ICD_VENDORS", drivers)
    device = eddyline.device(backend)
    if not device["available"]:
        skip_unless_required(backend, device["detail"])
    if backend == "rtl":  # A case that it can run, on a model that other tests build too.
        table = {"domain.cell_size": 0.125, "run.steps": 12}
        case = shutil.copy(ROOT / "examples" / "rtl_cavity.toml", eddyline.folder)
    else:
        case, table = channel, {}
    expected = eddyline("run", case, "--json", "--backend", backend, *settings(table | QUIET)).json
    # In a process of its own, as OpenCL looks for its drivers only once.
    script = """if True:
        import eddyline, json, sys
        simulation = eddyline.Simulation(eddyline.Case(sys.argv[1], json.loads(sys.argv[2])), sys.argv[3])
        simulation.step(7)
        print(json.dumps([simulation.run(), (simulation.velocity() ** 2).sum(axis=-1).mean() / 2]))"""
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "build" / "python"))
    command = [sys.executable, "-c", script, case, json.dumps(table), backend]
    summary, energy = json.loads(subprocess.check_output(command))
    assert Summary.__required_keys__ <= set(summary) <= set(get_type_hints(Summary))
    assert untimed(summary) == untimed(expected)
    assert energy == pytest.approx(expected["kinetic_energy"], rel=1e-5)


def test_a_run_writes_the_command_lines_files(eddyline, channel, results, tmp_path):
    eddyline("run", channel, "--backend", "cpu")
    summary = start(channel, {}).run(tmp_path / "python")
    assert {file.name for file in (tmp_path / "python").iterdir()} == {
        file.name for file in results.iterdir()
    }
    for name in ("history.csv", "case-as-run.toml", "fields_000000100.vti", "speed.png"):
        assert (tmp_path / "python" / name).read_bytes() == (results / name).read_bytes()
    assert json.loads((tmp_path / "python" / "summary.json").read_text()) == summary


@pytest.mark.parametrize(
    ("table", "backend", "status", "kind"),
    [
        ({"fluid.viscosty": 1}, "cpu", 2, InputError),
        ({"body.0.center": [50, 0]}, "cpu", 2, InputError),
        ({}, "gpu", 2, InputError),
        ({"domain.cell_size": 1e-13}, "cpu", 4, MachineError),
        ({"run.lattice_velocity": 0.55, "fluid.viscosity": 1e-9, "run.steps": 9999}, "cpu", 3, DivergedError),
    ],
)
def test_an_exception_has_the_command_lines_message(eddyline, channel, table, backend, status, kind):
    reply = eddyline("run", channel, "--json", "--backend", backend, *settings(table), status=status)
    for go in (Simulation.run, lambda simulation: simulation.step(10**30)):
        with pytest.raises(kind) as caught:
            go(Simulation(Case(channel, table), backend))
        assert str(caught.value) == reply.json["error"]


def test_steps_end_with_the_case(channel):
    simulation = start(channel)
    assert [simulation.step(0), simulation.step(), simulation.step(np.int64(9))] == ["running"] * 3
    assert (simulation.steps, simulation.time) == (10, pytest.approx(10 * Case(channel).time_step))
    assert (simulation.step(1000), simulation.step(), simulation.steps) == ("finished", "finished", 100)
    with pytest.raises(InputError, match="cannot be -1"):
        simulation.step(-1)


def test_fields_and_forces_are_those_of_the_summary(channel):
    probe = [{"name": "p", "position": [1.0125, 0.3125]}]
    simulation = start(channel, {"probe": probe, "initial.velocity": [1, 0], "fluid.density": 3})
    summary = simulation.run()
    assert simulation.velocity()[40, 12] == pytest.approx(summary["probes"]["p"]["velocity"][:2])
    assert simulation.pressure()[40, 12] == pytest.approx(summary["probes"]["p"]["pressure"])
    body = summary["bodies"]["post"]
    assert simulation.solid().sum() * 0.025**2 == pytest.approx(body.pop("volume"))
    assert simulation.forces() == {"post": body}


def test_the_mean_fields_are_the_mean_of_those_sampled(channel):
    simulation = start(channel, {"output.mean_fields": True, "run.average_from": 0.05, "run.ramp_time": 0.04})
    with pytest.raises(InputError, match="no mean fields yet"):
        simulation.velocity(mean=True)
    samples = []
    simulation.run(callback=lambda s: samples.append((s.velocity(), s.pressure())), every=20)
    velocities, pressures = zip(*samples[1:], strict=True)
    assert simulation.velocity(mean=True) == pytest.approx(np.mean(velocities, axis=0), abs=1e-5)
    assert simulation.pressure(mean=True) == pytest.approx(np.mean(pressures, axis=0), abs=1e-3)
    speeds = np.linalg.norm(velocities, axis=-1)
    assert simulation.field("mean_speed", mean=True) == pytest.approx(speeds.mean(axis=0), abs=1e-5)
    assert simulation.field("peak_speed", mean=True) == pytest.approx(speeds.max(axis=0), abs=1e-5)


def test_any_array_of_the_field_files_can_be_had_by_name(channel, tmp_path):
    wanted = {f"output.{key}": True for key in ("mean_fields", "vorticity", "q_criterion")}
    simulation = Simulation(Case(channel, wanted | {"run.average_from": 0.05, "output.images": False}))
    simulation.run(tmp_path / "out")
    for file, mean in [("fields_000000100.vti", False), ("mean_fields.vti", True)]:
        for name, array in read_field(tmp_path / "out" / file)[1].items():
            found = simulation.field(name, mean=mean).astype(array.dtype)
            assert np.array_equal(found, array[0].swapaxes(0, 1)), name
    with pytest.raises(InputError, match=r"no field 'reynolds_stress'.*vorticity, or mean=True"):
        simulation.field("reynolds_stress")


def test_a_callback_comes_when_asked_and_changes_nothing(channel):
    for every, expected in [(7, list(range(7, 101, 7))), (None, [20, 40, 60, 80, 100])]:
        seen = []
        summary = start(channel).run(
            callback=lambda s, seen=seen: seen.append(s.summary()["steps"]), every=every
        )
        assert seen == expected
        assert untimed(summary) == untimed(start(channel).run())


def test_a_callback_stops_a_run_that_can_then_go_on(channel, tmp_path):
    whole = start(channel).run(tmp_path / "whole")
    simulation = start(channel)
    stopped = simulation.run(tmp_path / "parts", callback=lambda s: np.int64(s.steps) < 30, every=15)
    assert (stopped["status"], stopped["steps"]) == ("interrupted", 30)
    with pytest.raises(ZeroDivisionError):
        simulation.run(tmp_path / "parts", callback=lambda s: 1 / 0, every=50)
    assert json.loads((tmp_path / "parts" / "summary.json").read_text())["steps"] == 50
    assert untimed(simulation.run(tmp_path / "parts")) == untimed(whole)
    assert (tmp_path / "parts" / "history.csv").read_text() == (
        tmp_path / "whole" / "history.csv"
    ).read_text()


@pytest.mark.parametrize("steps", [0, 30, 100])
def test_results_may_be_written_after_any_steps(channel, results, steps):
    simulation = start(channel, {"body.0": {"voxels": np.ones((5, 5)), "origin": [0.5, 0.5]}})
    simulation.step(steps)
    simulation.run(results)
    assert (results / "history.csv").read_text().splitlines()[1].startswith(f"{steps},")
    assert "voxels" in (results / "report.html").read_text()


def test_a_callback_cannot_step_its_simulation(channel):
    with pytest.raises(Error, match="cannot step or run"):
        start(channel).run(callback=Simulation.step)


def test_a_saved_state_resumes_to_the_bit_here_and_on_the_command_line(eddyline, channel, results):
    simulation = start(channel)
    for _ in range(3):
        simulation.step(11)
        simulation.save(results)
    assert sorted(file.stem[-2:] for file in results.glob("*.eddy")) == ["22", "33"]
    whole = simulation.run()
    resumed = start(channel, resume=results)
    assert resumed.steps == 33
    assert untimed(resumed.run()) == untimed(whole)
    again = eddyline("run", channel, "--json", "--backend", "cpu", "--resume").json
    assert again["state_hash"] == whole["state_hash"]


def test_a_callback_may_save_into_the_runs_folder_or_another(channel, results, tmp_path):
    folders = {40: results, 80: tmp_path / "other"}
    simulation = start(channel, QUIET | {"output.checkpoint": False})
    whole = simulation.run(results, callback=lambda s: s.save(folders[s.steps]), every=40)
    for step, folder in folders.items():
        resumed = start(channel, resume=folder)
        assert (resumed.steps, resumed.run()["state_hash"]) == (step, whole["state_hash"])


def test_no_simulation_replaces_anothers_results_unasked(channel, results):
    first = start(channel)
    first.step(50)
    first.save(results)
    (results / "notes.txt").write_text("mine")
    for write in (Simulation.save, Simulation.run):
        with pytest.raises(InputError, match="holds the results of an earlier run"):
            write(start(channel), results)
    assert start(channel, resume=results).steps == 50
    start(channel).save(results, overwrite=True)
    assert start(channel, resume=results).steps == 0
    assert (results / "notes.txt").read_text() == "mine"
    with pytest.raises(InputError, match="is of another case"):
        start(channel, {"body.0.radius": 0.2}, resume=results)


def test_a_diverged_flow_can_be_read_but_not_saved(channel, results):
    simulation = start(channel, {"run.lattice_velocity": 0.55, "fluid.viscosity": 1e-9, "run.steps": 9999})
    with pytest.raises(DivergedError):
        simulation.run()
    assert (simulation.summary()["status"], simulation.velocity().shape) == ("diverged", (80, 40, 2))
    with pytest.raises(InputError, match="diverged"):
        simulation.save(results)


@pytest.mark.parametrize("writes", [False, True])
def test_ctrl_c_from_another_thread_interrupts_a_long_run(channel, results, writes):
    """The other thread needs the GIL to send it, so a run that kept the GIL would go on to its end."""
    simulation = start(channel, LONG)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        simulation.run(results) if writes else simulation.step(10**12)
    signal.signal(signal.SIGINT, earlier)
    assert simulation.summary()["status"] == "interrupted"
    if writes:
        assert start(channel, LONG, resume=results).steps == simulation.steps
    assert simulation.step() == "running"


def test_a_scheduler_ends_a_script_only_once_its_run_has_a_checkpoint(channel, results):
    script = f"""
import eddyline, os, signal
def stop(simulation):
    os.kill(os.getpid(), signal.SIGTERM)
case = eddyline.Case({str(channel)!r}, {{"run.steps": 10**9, "output.images": False}})
eddyline.Simulation(case, "cpu").run({str(results)!r}, callback=stop)
print("went on")
"""
    path = {"PYTHONPATH": os.pathsep.join(sys.path)}
    ended = subprocess.run([sys.executable, "-c", script], env=os.environ | path, capture_output=True)
    assert (ended.returncode, ended.stdout) == (-signal.SIGTERM, b""), ended.stderr
    assert start(channel, LONG, resume=results).steps > 0


def test_threads_may_share_a_simulation_or_run_their_own(channel):
    shared = start(channel)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: (shared.step(5), shared.velocity()), range(20)))
        hashes = set(pool.map(lambda _: start(channel).run()["state_hash"], range(4)))
    assert hashes == {shared.summary()["state_hash"]}


def test_a_twin_beside_the_files_gives_what_one_on_its_own_does(eddyline, channel):
    beside = eddyline.run(channel, "run.steps=700", "run.average_from=0.25")
    alone = Simulation(Case(channel, {"run.steps": 700, "run.average_from": 0.25})).run()
    assert beside["total"]["grid_error"] == alone["total"]["grid_error"]


def test_a_twin_takes_arrays_and_calls_no_callback(channel):
    case = Case(channel, {"run.average_from": 0.05, "run.steps": 200})
    x, _ = case.cell_centers()
    by_formula = Simulation(case.replace({"initial.velocity": [1, 0]})).run()
    seen = []
    by_array = Simulation(case.replace({"initial.velocity": [np.ones_like(x), 0]})).run(
        callback=lambda simulation: seen.append(simulation.steps), every=100
    )
    assert seen == [100, 200]
    assert by_array["total"]["grid_error"]["cd"] == pytest.approx(by_formula["total"]["grid_error"]["cd"])


def test_a_resumed_simulation_has_its_checkpoints_grid():
    old = ROOT / "tests" / "resume" / "fixtures" / "checkpoints_1" / "defaults"
    case = Case(old / "sample.toml")
    assert (case.shape, Simulation(case, resume=old / "sample").pressure().shape) == ((32, 12), (16, 12))


def test_each_level_has_arrays_of_its_own_cells():
    case = Case(
        {
            "fluid": {"viscosity": 0.1},
            "domain": {"size": [4, 2], "cell_size": 0.125},
            "boundary": {"x": "periodic", "y_min": "wall", "y_max": {"type": "wall", "velocity": [2, 0]}},
            "initial": {"velocity": ["y", 0]},
            "refine": [{"min": [1.5, 0.75], "max": [2.5, 1.25], "level": 1}],
            "run": {"steps": 10},
        }
    )
    simulation = Simulation(case)
    simulation.step(10)
    assert case.levels == 2
    for level, shape in enumerate([(32, 16), (16, 8)]):
        _, y = case.cell_centers(level)
        assert y.shape == simulation.solid(level=level).shape == shape
        assert np.abs(simulation.velocity(level=level)[..., 0] - y).max() < 2e-3
    with pytest.raises(InputError, match="levels 0 to 1"):
        simulation.pressure(level=2)
