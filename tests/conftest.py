"""The fixtures of all Python tests. Their other helpers are in the package `support`."""

import os
import shutil
import subprocess

import pytest

pytest.register_assert_rewrite("support")

from support.program import CHANNEL, PROGRAM, ROOT, Eddyline  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def drivers(tmp_path_factory):
    """Where OpenCL's drivers are listed. Loading one slows every start, so tests must ask for them."""
    listed = os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")
    os.environ["OCL_ICD_VENDORS"] = str(tmp_path_factory.mktemp("no_drivers"))
    # As for the C++ tests, whose compiled programs these share.
    os.environ["XDG_CACHE_HOME"] = str(PROGRAM.with_name("cache"))
    os.environ["POCL_CACHE_DIR"] = str(PROGRAM.with_name("cache") / "pocl")
    os.environ["POCL_WORK_GROUP_SPECIALIZATION"] = "0"
    return listed


@pytest.fixture
def eddyline(tmp_path):
    return Eddyline(tmp_path)


@pytest.fixture
def run(eddyline, tmp_path):
    """Runs the text of a case as a.toml, and gives its summary."""

    def go(text, *settings, **options):
        (tmp_path / "a.toml").write_text(text)
        return eddyline.run("a.toml", *settings, **options)

    return go


@pytest.fixture
def channel(tmp_path):
    """A small 2D case with a body."""
    path = tmp_path / "channel.toml"
    path.write_text(CHANNEL)
    return path


@pytest.fixture
def results(tmp_path):
    """Where the channel's results go."""
    return tmp_path / "channel-results"


@pytest.fixture
def examples(tmp_path):
    """A copy of the example cases, with their meshes."""
    folder = tmp_path / "examples"
    subprocess.run([PROGRAM.with_name("make_example_meshes"), folder / "meshes"], check=True)
    for file in (ROOT / "examples").iterdir():
        if file.is_file():
            shutil.copy(file, folder)
    return folder
