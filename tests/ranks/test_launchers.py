"""The program under launchers: what ranks must agree on, when MPI starts, and how tasks share a node."""

import json
import os
import re
import resource
import shlex
import shutil
import subprocess
import sys
import textwrap

import pytest
from support.program import CHANNEL, MPI_SETTINGS, PROGRAM, ROOT, wait_until
from support.ranks import Ranks, skip_without_mpi

RANK = "$OMPI_COMM_WORLD_RANK"
BRIEFLY = "--set run.steps=4 --set output.images=false --set output.fields=false"
CORES = sorted(os.sched_getaffinity(0))
TETRAHEDRON = "v 0.5 0.3 -1\nv {} 0.3 -1\nv 0.5 0.7 -1\nv 0.5 0.3 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"

HYDRA = {"PMI_RANK": "0", "PMI_SIZE": "4", "MPI_LOCALRANKID": "0", "MPI_LOCALNRANKS": "4"}
BATCH = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "4", "SLURM_PROCID": "0", "SLURM_LOCALID": "0"}
SRUN = BATCH | {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "4", "SLURM_STEP_TASKS_PER_NODE": "2(x2)"}

two_cores = pytest.mark.skipif(len(CORES) < 2, reason="it needs two cores")


@pytest.fixture(autouse=True)
def default_threads(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.fixture
def script(tmp_path, channel):
    """Gives a function that runs a shell script as each task of mpirun. `$E` is the program."""
    skip_without_mpi()

    def run(text, status=0, tasks=2):
        done = subprocess.run(
            [*Ranks(tmp_path, tasks).launcher, "--bind-to", "none", "sh", "-ec", text],
            cwd=tmp_path,
            env=os.environ | MPI_SETTINGS | {"E": str(PROGRAM)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        return done

    return run


def threads_in(text):
    return [int(count) for count in re.findall(r"(?m)^cpu .*?(\d+) threads?,", text)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            f"$E run channel.toml --set fluid.viscosity=0.0$((1 + {RANK}))",
            'on rank 0 and "fluid.viscosity=0.02"',
        ),
        (f"$E run {RANK}/a.toml --out out", "fluid.viscosity is 0.01 on rank 0 and 0.02 on rank 1"),
        (
            f"$E run {RANK}/b.toml --out out",
            r'body.0.mesh is ".*/0/m.obj" \(checksum .* on rank 0 and ".*/1/m.obj"',
        ),
        (f"$E run channel.toml --out out{RANK}", '--out is ".*/out0" on rank 0 and ".*/out1" on rank 1'),
        (f"cd {RANK}; exec $E run same.toml", 'CASE is ".*/0/same.toml" on rank 0'),
        ("$E run channel.toml $(cat $R/flag)", "--overwrite is not given on rank 0 and given on rank 1"),
        ("exec $E $(cat $R/command)", "the command is run on rank 0 and devices on rank 1"),
        (f"$E bench --size $((32 + {RANK}))", '--size is "32" on rank 0 and "33" on rank 1'),
    ],
    ids=["override", "case", "mesh", "out", "folder", "flag", "command", "bench"],
)
def test_ranks_that_were_given_different_things_are_refused(script, tmp_path, text, words):
    for rank in (0, 1):
        files = {
            "same.toml": CHANNEL,
            "a.toml": CHANNEL.replace("0.01", f"0.0{1 + rank}"),
            "b.toml": re.sub('shape = "circle"\n.*\n.*\n', 'mesh = "m.obj"\n', CHANNEL),
            "m.obj": TETRAHEDRON.format(0.9 + rank / 1000),
            "flag": ["", "--overwrite"][rank],
            "command": ["run channel.toml", "devices"][rank],
        }
        (tmp_path / str(rank)).mkdir()
        for name, contents in files.items():
            (tmp_path / str(rank) / name).write_text(contents)
    before = set(tmp_path.rglob("*"))
    message = script(f"R={RANK}; {text}", status=2).stderr
    assert message.count("error:") == 1
    assert re.search(words, message)
    assert "EDDYLINE_MPI=off" in message
    assert set(tmp_path.rglob("*")) == before


def test_each_rank_may_read_its_own_copy_of_a_case(script, tmp_path):
    for rank in (0, 1):
        (tmp_path / str(rank)).mkdir()
        case = re.sub('shape = "circle"\n.*\n.*\n', 'mesh = "m.obj"\n', CHANNEL)
        (tmp_path / f"{rank}/a.toml").write_text(f"# Copy {rank}\n{case}")
        (tmp_path / f"{rank}/m.obj").write_text(TETRAHEDRON.format(0.9))
    done = script(f"$E run {RANK}/a.toml --out {RANK}/../out --json {BRIEFLY}")
    assert json.loads(done.stdout)["ranks"] == 2


def test_ranks_of_different_builds_are_refused(script, tmp_path, results):
    (tmp_path / "0").symlink_to(PROGRAM)
    shutil.copy(PROGRAM, tmp_path / "1")
    with (tmp_path / "1").open("ab") as file:
        file.write(b"\0")
    assert "different builds" in script(f"./{RANK} run channel.toml", status=2).stderr
    assert not results.exists()


def test_with_mpi_off_each_task_runs_its_own_case(eddyline, script, tmp_path):
    viscosity = f"--set fluid.viscosity=0.0$((1 + {RANK}))"
    script(
        f"EDDYLINE_MPI=off exec $E run channel.toml {viscosity} --out {RANK} --json {BRIEFLY} > {RANK}.json"
    )
    summaries = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1)]
    assert [summary["ranks"] for summary in summaries] == [1, 1]
    alone = eddyline("run", "channel.toml", "--json", "--set", "fluid.viscosity=0.02", *BRIEFLY.split()).json
    assert summaries[0]["state_hash"] != summaries[1]["state_hash"] == alone["state_hash"]
    assert (
        "use on, off or auto"
        in eddyline("devices", env=os.environ | HYDRA | {"EDDYLINE_MPI": "of"}, status=2).err
    )


def test_a_tasks_script_may_call_the_program_many_times(script, tmp_path):
    (tmp_path / "m.obj").write_text(TETRAHEDRON.format(0.9))
    others = f"$E --version; $E run --help; $E new m.obj --cells 1e6 > {RANK}.toml"
    others += "; $E check channel.toml; $E devices"
    script(f"({others}) > /dev/null; $E run channel.toml {BRIEFLY}; {others}; exec $E check channel.toml")
    assert json.loads((tmp_path / "channel-results/summary.json").read_text())["ranks"] == 2
    assert (tmp_path / "0.toml").read_text() == (tmp_path / "1.toml").read_text() != ""


def test_a_second_run_in_a_task_is_refused_unless_the_task_is_alone(script, tmp_path):
    both = f"$E run channel.toml --out a --overwrite {BRIEFLY}; exec $E run channel.toml --out b {BRIEFLY}"
    message = script(both, status=2).stderr
    assert "can start only once in a task" in message
    assert "MPI_Init" not in message
    assert not (tmp_path / "b").exists()
    script(both, tasks=1)
    assert (tmp_path / "b/summary.json").exists()


def test_each_tasks_script_learns_of_an_error(script, tmp_path):
    script(f"$E run missing.toml || echo $? > {RANK}")
    assert [(tmp_path / rank).read_text() for rank in "01"] == ["2\n", "2\n"]


def test_check_joins_the_ranks_from_a_script_if_told_to(script):
    assert script("EDDYLINE_MPI=on $E check channel.toml; true").stdout.count("Reynolds number") == 1


def test_the_version_is_printed_once(tmp_path):
    skip_without_mpi()
    assert Ranks(tmp_path, 2)("--version", "--json").json["mpi"]


@pytest.mark.parametrize(
    ("variables", "launcher"),
    [
        (HYDRA, "mpiexec"),
        (HYDRA | {"PMI_RANK": "3"}, "mpiexec"),
        (SRUN | HYDRA, "mpiexec"),
        (SRUN, "srun"),
        (SRUN | {"PMI_RANK": "0", "PMI_SIZE": "4"}, "srun"),
    ],
    ids=["hydra", "hydra-last", "hydra-in-slurm", "srun", "srun-pmi2"],
)
def test_a_launcher_that_does_not_fit_starts_no_lone_copies(eddyline, channel, results, variables, launcher):
    has_mpi = eddyline("--version", "--json").json["mpi"]
    if has_mpi and not re.search(rb"ompi_mpi_comm_world", PROGRAM.read_bytes()):
        pytest.skip("these launchers are made up, and may fit an MPI other than Open MPI")
    launched = os.environ | MPI_SETTINGS | variables
    message = eddyline("run", channel, env=launched, status=4).err
    assert f"{launcher} started 4 tasks" in message
    assert ("srun --mpi=pmix" if has_mpi else "build from source") in message
    assert not results.exists()
    assert eddyline("devices", env=launched).out
    eddyline("run", channel, *BRIEFLY.split(), env=launched | {"EDDYLINE_MPI": "off"})


@pytest.mark.parametrize(
    "variables",
    [BATCH, SRUN | {"SLURM_STEP_NUM_TASKS": "1"}, HYDRA | {"PMI_SIZE": "1"}],
    ids=["batch-script", "srun", "hydra"],
)
def test_one_task_needs_no_mpi(eddyline, channel, variables):
    assert eddyline("run", channel, "--json", *BRIEFLY.split(), env=os.environ | variables).json["ranks"] == 1


def test_what_is_typed_in_an_interactive_step_runs_alone(eddyline, channel):
    keyboard, terminal = os.openpty()
    with os.fdopen(keyboard), os.fdopen(terminal) as typed:
        eddyline("check", channel, env=os.environ | SRUN | {"SLURM_PTY_PORT": "1"}, stdin=typed)


@two_cores
@pytest.mark.parametrize("mpi", ["auto", "off"])
def test_unbound_tasks_share_out_the_cores(script, mpi):
    found = threads_in(script(f"EDDYLINE_MPI={mpi} exec $E devices").stdout)
    assert found == [len(CORES) // 2] * (1 if mpi == "auto" else 2)


@two_cores
@pytest.mark.parametrize("binding", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}], ids=str)
def test_bound_threads_of_unbound_ranks_have_cores_of_their_own(tmp_path, channel, results, binding):
    skip_without_mpi()
    ranks = Ranks(tmp_path, 2, binding)
    ranks.launcher += ["--bind-to", "none"]
    with ranks.through(f"echo $$ > {RANK}.pid").start("run", channel, "--set", "run.steps=1e9") as process:
        try:
            wait_until((results / "history.csv").exists, process)
            first, second = (os.sched_getaffinity(int((tmp_path / f"{r}.pid").read_text())) for r in (0, 1))
        finally:
            process.terminate()
    assert not first & second


@two_cores
def test_bound_threads_are_set_free_where_nothing_tells_who_shares_their_cores(eddyline, channel, results):
    launched = {"PMI_RANK": "1", "PMI_SIZE": "2", "EDDYLINE_MPI": "off", "OMP_PROC_BIND": "true"}
    with eddyline.start("run", channel, "--set", "run.steps=1e9", env=os.environ | launched) as process:
        try:
            wait_until((results / "history.csv").exists, process)
            assert sorted(os.sched_getaffinity(process.pid)) == CORES
        finally:
            process.kill()


@pytest.fixture
def container(tmp_path):
    """Gives a function that runs a command where the control groups are a made-up set of files."""
    isolated = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"], capture_output=True).returncode:
        pytest.skip("user namespaces are not allowed here")

    def run(files, *command, **variables):
        for name, text in files.items():
            (tmp_path / "groups" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "groups" / name).write_text(text)
        enter = [*isolated, "sh", "-c", 'mount --bind groups /sys/fs/cgroup && exec "$@"', "sh"]
        settings = os.environ | MPI_SETTINGS | variables
        return subprocess.check_output(
            [*enter, *command], cwd=tmp_path, env=settings, text=True, stdin=subprocess.DEVNULL
        )

    return run


@two_cores
@pytest.mark.parametrize(
    "files",
    [
        {"cpu.max": "100000 100000\n"},
        {"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"},
    ],
    ids=["v2", "v1"],
)
def test_a_cpu_quota_sets_the_default_threads(container, files):
    assert threads_in(container(files, PROGRAM, "devices")) == [1]
    assert threads_in(container(files, PROGRAM, "devices", OMP_NUM_THREADS="2")) == [2]


@two_cores
def test_a_cpu_quota_holds_for_each_of_pythons_threads(container, channel):
    pytest.importorskip("eddyline")
    code = textwrap.dedent("""
        import concurrent.futures, ctypes, eddyline
        run = eddyline.Simulation(eddyline.Case("channel.toml"), backend="cpu")
        threads = ctypes.CDLL("libgomp.so.1").omp_get_max_threads
        other = concurrent.futures.ThreadPoolExecutor(1)
        other.submit(run.step).result()
        print(threads(), other.submit(threads).result())
    """)
    files = {"cpu.max": "100000 100000\n"}
    assert container(files, sys.executable, "-c", code, PYTHONPATH=str(ROOT / "build/python")).split() == [
        "1",
        "1",
    ]


def test_a_limit_on_the_address_space_is_each_ranks_own(eddyline, tmp_path, channel):
    """The grid needs about 1.4 times the limit, and so each of three ranks needs half of it."""
    skip_without_mpi()
    limit = 10**9
    if eddyline.device("cpu")["free_bytes"] < 2 * limit:
        pytest.skip("it needs 2 GB of free memory")
    arguments = ("check", channel, "--backend", "cpu", "--json")
    arguments += ("--set", "domain.cell_size=0.00025", "--set", "solver.memory=two-grids", "--set", "body=[]")
    options = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit))}
    assert "GB are available" in eddyline(*arguments, status=4, **options).err
    ranks = Ranks(tmp_path, 3, {"OMP_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"})
    found = ranks.through(f"ulimit -v {limit // 1024}")(*arguments).json
    assert limit < 3 * found["memory_bytes"]


def test_the_manuals_slurm_script_goes_on_until_the_run_has_finished(eddyline, tmp_path):
    """Each job but the last runs out of time at once."""
    (job,) = re.findall(
        r"```sh\n(#!/bin/bash\n#SBATCH.*?)```", (ROOT / "docs/clusters.md").read_text(), re.DOTALL
    )
    (tmp_path / "car.toml").write_text(CHANNEL + "[output]\nimages = false\n")
    stand_ins = f"""
        srun() {{ while [ "$1" != eddyline ]; do shift; done; shift; {shlex.quote(str(PROGRAM))} "$@"; }}
        scontrol() {{ echo "scontrol $*"; }}
        SLURM_JOB_ID=7 SLURM_CPUS_PER_TASK=1
    """

    def requeues(seconds):
        text = stand_ins + re.sub(r"--max-wall-time \S+", f"--max-wall-time {seconds}", job)
        return "scontrol requeue 7" in subprocess.check_output(["bash", "-c", text], cwd=tmp_path, text=True)

    assert [requeues(seconds) for seconds in (0.001, 0.001, 1000, 1000)] == [True, True, False, False]
    resumed = json.loads((tmp_path / "car-results/summary.json").read_text())
    whole = eddyline("run", "car.toml", "--out", "whole", "--json").json
    assert (resumed["status"], resumed["state_hash"]) == ("finished", whole["state_hash"])
