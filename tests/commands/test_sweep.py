"""`eddyline sweep`."""

import signal
import xml.etree.ElementTree as ElementTree

import pytest
from support.program import overrides, wait_until
from support.readers import read_table

VARY = ("--vary", "body.0.center=[0.6, 0.5],[0.6, 0.4]")
SHORT = overrides("output.images=false", "run.steps=400")


def test_each_row_is_the_run_with_that_value(eddyline, channel):
    runs = eddyline("sweep", channel, *VARY, *SHORT, "--json").json["runs"]
    folder = channel.with_name("channel-sweep")
    rows = read_table(folder / "sweep.csv")
    assert [row["body.0.center"] for row in rows] == ["[0.6, 0.5]", "[0.6, 0.4]"]
    alone = eddyline("run", channel, *SHORT, "--set", "body.0.center.1=0.4", "--json").json
    assert float(rows[1]["cl"]) == runs[1]["cl"] == alone["total"]["cl"] != runs[0]["cl"]
    assert (folder / runs[1]["folder"] / "report.html").exists()
    assert "body.0.center" in "".join(ElementTree.parse(folder / "sweep.svg").getroot().itertext())


def test_it_goes_on_where_it_was_stopped(eddyline, channel):
    arguments = (
        "sweep",
        channel,
        "--vary",
        "run.steps=20,12000,30",
        "--set",
        "output.images=false",
        "--json",
    )
    folder = channel.with_name("channel-sweep")
    with eddyline.start(*arguments) as process:
        wait_until((folder / "at_12000" / "history.csv").exists, process)
        process.send_signal(signal.SIGTERM)
        process.communicate()
    assert [row["status"] for row in read_table(folder / "sweep.csv")] == [
        "finished",
        "interrupted",
        "waiting",
    ]
    written = (folder / "at_20" / "summary.json").stat().st_mtime_ns
    assert [run["summary"]["steps"] for run in eddyline(*arguments).json["runs"]] == [20, 12000, 30]
    assert (folder / "at_20" / "summary.json").stat().st_mtime_ns == written


def test_it_mixes_no_two_cases(eddyline, channel):
    eddyline("sweep", channel, *VARY, *SHORT)
    other = ("sweep", channel, *VARY, *SHORT, "--set", "fluid.viscosity=0.02")
    assert "another case" in eddyline(*other, status=2).err
    eddyline(*other, "--overwrite")


@pytest.mark.parametrize(
    ("vary", "words"),
    [
        ("fluid.viscosity", "no values"),
        ("fluid.viscosity=0.01,,0.02", "empty value"),
        ("fluid.viscosity=0.01,0.01", "twice"),
        ("fluid.viscosity=0.01,-1", "positive"),
        ("fluid.viscocity=0.01", "viscosity"),
    ],
)
def test_a_bad_value_is_refused_before_any_run(eddyline, channel, vary, words):
    assert words in eddyline("sweep", channel, "--vary", vary, status=2).err
    assert not channel.with_name("channel-sweep").exists()
