"""report.html, as a browser shows it."""

import csv
import io
import re

import numpy as np
import pytest
from PIL import Image
from support.browser import PROGRAM, Browser
from support.program import overrides, wait_until

NAME = '<b>&"x"'
NO_FILES = ("output.fields=false", "output.images=false")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not PROGRAM:
        pytest.skip("there is no Chromium")
    opened = Browser(tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


def curves_in(browser, title):
    """The points of each line in the chart of that title, in pixels."""
    figures = browser.each("figure:has(svg)", "[it.querySelector('[font-weight]').textContent, it.innerHTML]")
    paths = re.findall(r'<path d="([^"]*)" fill="none"', dict(figures)[title])
    return [np.array(re.findall(r"[ML](\S+) ([^ML]+)", path), dtype=float) for path in paths]


def facts_in(browser):
    return dict(browser.each(".facts tr", "[...it.cells].map(cell => cell.textContent)"))


def test_a_report_stands_alone_and_keeps_names_as_text(eddyline, browser, channel, tmp_path):
    text = channel.read_text().replace('"post"', f"'{NAME}'")
    case = tmp_path / "<i>é &amp; #1.toml"
    case.write_text(f"{text}\n[[probe]]\nname = '</svg></pre><b>'\nposition = [1, 0.5]\n")
    settings = [
        "run.steps=2400",
        "run.average_from=2",
        "output.images_every=2",
        "boundary.x_max=outflow",
        "body.0.radius=0.09",
    ]
    summary = eddyline("run", case, "--json", "--out", "out", *overrides(*settings)).json
    report = (tmp_path / "out" / "report.html").rename(tmp_path / "moved.html")
    browser.open(report)

    urls = {event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")}
    assert {url for url in urls if not url.startswith("data:image/png")} == {report.as_uri()}
    assert browser.seen("Log.entryAdded") == []
    assert browser.each("script, i, b:not(.bars b)") == []
    assert browser.each("h1") == [case.stem]
    assert browser.each("h2") == [
        "Forces",
        "On the surface",
        "Probes",
        "Convergence",
        "Pictures",
        "Speed",
        "Set-up",
    ]
    assert any("<b>&" in warning for warning in summary["warnings"])
    assert browser.each(".warning") == [f"Warning: {warning}" for warning in summary["warnings"]]
    assert browser.each("pre") == [(tmp_path / "out" / "case-as-run.toml").read_text()]
    assert facts_in(browser)["Reynolds number"] == "25"
    assert facts_in(browser)["x_min"] == "velocity, 1 m/s"

    body = summary["bodies"][NAME]
    name, when, cd = browser.each("#forces tbody tr:first-child > *")[:3]
    assert (name, when) == (NAME, "mean")
    value, sampling, grid = map(
        float, re.fullmatch(r"(\S+) ± (\S+) \(sampling\) ± (\S+) \(grid\)", cd).groups()
    )
    assert value == pytest.approx(body["mean"]["cd"], abs=max(sampling, grid) / 5)
    assert (sampling, grid) == pytest.approx((body["mean_error"]["cd"], body["grid_error"]["cd"]), rel=0.17)
    drag, mean = curves_in(browser, f"Drag on {NAME}")
    assert np.ptp(mean[:, 0]) / np.ptp(drag[:, 0]) == pytest.approx(1 / 3, abs=0.01)
    assert np.interp(np.linspace(*mean[:, 0]), *drag.T).mean() == pytest.approx(mean[0, 1], abs=1)
    running, mean = curves_in(browser, f"Running mean of the drag on {NAME}")
    assert running[-1] == pytest.approx(mean[-1], abs=2)

    pictures = dict(browser.each("img", "it.decode().then(() => [it.alt, it.naturalWidth])"))
    assert pictures == dict.fromkeys(
        ["speed.png", "pressure.png", "vorticity.png", "animated_vorticity.png"], 1720
    )
    measured, _, roof = (float(text.split()[0].replace(",", "")) for text in browser.each(".bars b"))
    assert measured == pytest.approx(summary["mlups"], rel=0.01)
    share = re.search(r"(\d+)% of the estimated roof", browser.each("#speed")[0])[1]
    assert float(share) == pytest.approx(100 * measured / roof, rel=0.02, abs=1)

    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")
    shown = np.asarray(Image.open(io.BytesIO(browser.screenshot())).convert("RGB"))
    assert (np.ptp(shown, axis=-1) > 60).mean() > 0.05


def test_a_report_tells_how_the_run_ended(eddyline, browser, channel, results):
    wild = ["fluid.viscosity=1e-7", "solver.collision=bgk", "run.lattice_velocity=0.3", "run.steps=9000"]
    summary = eddyline.run(channel, *wild, *NO_FILES, status=3)
    browser.open(results / "report.html")
    assert browser.each("#status") == ["diverged"]
    assert browser.each(".error") == [f"Error: {summary['error']}"]
    assert browser.each(".card, #forces table") == []
    assert len(curves_in(browser, "Drag on post")[0]) > 2

    settings = overrides(*NO_FILES, "run.steps=100000", "run.steady=1e-3", "boundary.x_max=outflow")
    eddyline("run", channel, "--overwrite", "--max-wall-time", "0.001", *settings)
    browser.open(results / "report.html")
    assert browser.each("#status") == ["interrupted"]
    assert "of 100,000" in browser.each(".interruption")[0]

    # Each part adds to the table of changes.
    eddyline("run", channel, "--resume", *settings, "--set", "run.steps=650")
    eddyline("run", channel, "--resume", *settings)
    eddyline("run", channel, "--out", "whole", *settings)
    changes = (results / "convergence.csv").read_text()
    assert changes == (results.with_name("whole") / "convergence.csv").read_text()
    values = [float(row["error"] or "inf") for row in csv.DictReader(io.StringIO(changes))]
    assert values[-1] < 1e-3 < values[-2]
    browser.open(results / "report.html")
    assert (browser.each("#status"), browser.each(".interruption")) == (["steady"], [])
    change, error, threshold, *_legend = curves_in(browser, "Change of the velocity field")
    assert len(change) == len(values)
    assert error[-1, 1] > threshold[0, 1]


def test_a_long_history_makes_no_long_report(eddyline, channel, results):
    pulsing = ['boundary.x_min.velocity=["1 + sin(300 * t) / 5", 0]', "reference.drag_direction=[1, 0]"]
    settings = ["domain.cell_size=0.125", "run.steps=20000", "output.history_every=1e-9"]
    eddyline.run(channel, *pulsing, *settings, *NO_FILES)
    assert (results / "history.csv").stat().st_size > 2e6
    assert (results / "report.html").stat().st_size < 1e5


def test_a_report_of_the_users_is_not_replaced(eddyline, channel, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "report.html" in eddyline("run", channel, "--out", ".", status=2).err
    assert (tmp_path / "report.html").read_text() == "mine"


def test_the_report_is_there_while_the_run_goes_on(eddyline, channel, results):
    with eddyline.start("run", channel, "--set", "run.steps=1e9") as process:
        wait_until((results / "report.html").exists, process)
        page = (results / "report.html").read_text()
        process.kill()
    assert "<svg" in page
    assert "Forces" in page
