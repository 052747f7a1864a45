"""The streaming design's ports against a model of AXI4 that is not ours."""

import re
from pathlib import Path

import pytest
from support.program import ROOT, long_check, overrides

DESIGN = ROOT / "examples" / "accelerators" / "alveo-u55c.toml"
SMALL = ["cells=[8, 8, 8]", "channels=1", "cascade=2", "fold=4", "smagorinsky=false", "wall_share=0"]


def bench_for(top):
    """A module round lbm_top with the names that the models look for, and the IDs that they need.

    It has no ports, as Verilator would overwrite what the models write to its copies of those.
    """
    ports = re.findall(r"^  (?:in|out)put +logic +(\[.*\])? *(\w+)", top, re.MULTILINE)
    plain = {name: re.sub(r"^([ms]_axi.*)_[io]$", r"\1", name) for _, name in ports}
    return f"""module bench;
  localparam int Channels = 1, BeatW = 512;
  {" ".join(f"logic {bits} {plain[name]};" for bits, name in ports)}
  logic m_axi_arid = 0, m_axi_awid = 0, m_axi_rid, m_axi_bid;
  lbm_top u_top ({", ".join(f".{name}({wire})" for name, wire in plain.items())});
endmodule
"""


@long_check
@pytest.mark.filterwarnings("ignore:Python runners")
def test_the_ports_work_with_cocotbext_axi(eddyline, tmp_path, monkeypatch):
    pytest.importorskip("cocotbext.axi")
    cocotb_runner = pytest.importorskip("cocotb.runner")
    settings = overrides(*(f"lbm.{setting}" for setting in SMALL), "link.chips=1")
    files = eddyline("synthesize", DESIGN, "--export-only", "--json", "--out", "rtl", *settings).json["files"]
    folder = tmp_path / "rtl"
    (folder / "bench.sv").write_text(bench_for((folder / "lbm_top.sv").read_text()))
    (folder / "bench.vlt").write_text('`verilator_config\npublic_flat_rw -module "bench" -var "*"\n')
    sources = [folder / name for name in [*files, "bench.sv"] if name.endswith(".sv")]

    monkeypatch.syspath_prepend(Path(__file__).parent)
    runner = cocotb_runner.get_runner("verilator")
    options = [str(folder / "bench.vlt"), "--no-public-flat-rw", "--timescale", "1ns/1ps", "-Wno-fatal"]
    runner.build(sources=sources, hdl_toplevel="bench", build_dir=tmp_path / "model", build_args=options)
    results = runner.test(test_module="axi_bench", hdl_toplevel="bench")
    assert cocotb_runner.get_results(results) == (1, 0)
