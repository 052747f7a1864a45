"""Runs the Ahmed body with both cumulant schemes on several grids, and charts drag error against time.

Runs that the folder already holds are not made again.
"""

import argparse
import json
import subprocess
from pathlib import Path

from matplotlib.figure import Figure

ROOT = Path(__file__).resolve().parents[1]
RIGHT_CD = 0.297  # See validation/ahmed_body.benchmark.
COLLISIONS = ("cumulant", "parametrized-cumulant")
CELL_SIZES = (0.02, 0.0125, 0.00625)


def measure(program: str, folder: Path, collision: str, cell_size: float) -> tuple[float, float]:
    """Gives the seconds of the time loop, and the error of Cd in percent."""
    results = folder / f"{collision}-{cell_size}"
    if not (results / "summary.json").exists():
        settings = [f"solver.collision={collision}", f"domain.cell_size={cell_size}", "run.grid_error=false"]
        settings += [f"output.{kind}=false" for kind in ("fields", "images", "surfaces", "checkpoint")]
        command = [program, "run", str(ROOT / "validation" / "ahmed_body.toml"), "--out", str(results)]
        subprocess.run(command + [word for setting in settings for word in ("--set", setting)], check=True)
    summary = json.loads((results / "summary.json").read_text())
    nx, ny, nz = summary["cells"]
    seconds = nx * ny * nz * summary["steps"] / summary["mlups"] / 1e6
    return seconds, 100 * abs(summary["bodies"]["car"]["mean"]["cd"] / RIGHT_CD - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("chart", type=Path)
    parser.add_argument("--program", default=str(ROOT / "build" / "eddyline"))
    arguments = parser.parse_args()

    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="GPU seconds", ylabel="Error of Cd (%)", xscale="log")
    for collision in COLLISIONS:
        points = [measure(arguments.program, arguments.folder, collision, size) for size in CELL_SIZES]
        axes.plot(*zip(*points, strict=True), marker="o", label=collision)
        for size, point in zip(CELL_SIZES, points, strict=True):
            axes.annotate(f"{1000 * size:g} mm", point, xytext=(4, 4), textcoords="offset points", size=8)
    axes.margins(x=0.12)
    axes.set_ylim(0, None)
    axes.legend()
    figure.savefig(arguments.chart, metadata={"Date": None})


if __name__ == "__main__":
    main()
