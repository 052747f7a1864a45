"""Times the cavity and channel modes of SPEC's 470.lbm, as examples/obstacle_*.toml have them.

On CUDA it also gives the time that the two-grid baseline takes for as many updates of an empty box.
"""

import argparse
import functools
import json
import math
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
NO_FILES = [f"output.{kind}=false" for kind in ("fields", "images", "surfaces", "checkpoint")]


def call(program: str, *arguments: str) -> Any:
    return json.loads(
        subprocess.run([program, *arguments, "--json"], check=True, stdout=subprocess.PIPE).stdout
    )


@functools.cache
def baseline_mlups(program: str) -> float:
    """That of D3Q19 in FP32, pushing or pulling."""
    rows = call(program, "bench", "--baseline", "--size", "100x100x130")["results"]
    return float(
        max(row["mlups"] for row in rows if row["lattice"] == "D3Q19" and "two-grid" in row["kernel"])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--program", default=str(ROOT / "build" / "eddyline"))
    arguments = parser.parse_args()

    print("Mode     Precision  Steps   MLUPS  Seconds  Baseline")
    for mode in ("cavity", "channel"):
        for precision in ("fp64", "fp32"):
            settings = [
                word for key in [*NO_FILES, f"solver.precision={precision}"] for word in ("--set", key)
            ]
            with tempfile.TemporaryDirectory() as folder:
                case = str(ROOT / "examples" / f"obstacle_{mode}.toml")
                run = call(
                    arguments.program, "run", case, "--backend", arguments.backend, "--out", folder, *settings
                )
            updates = 1e-6 * math.prod(run["cells"]) * run["steps"]
            has_baseline = run["backend"] == "cuda" and precision == "fp32"
            baseline = f"{updates / baseline_mlups(arguments.program):8.3f}" if has_baseline else "       -"
            seconds = updates / run["mlups"]
            print(f"{mode:8} {precision:9} {run['steps']:6} {run['mlups']:7.0f} {seconds:8.3f}  {baseline}")


if __name__ == "__main__":
    main()
