"""`eddyline explore`: the published designs, the search against a brute force, and bad design files."""

import itertools
import math
import random
import xml.etree.ElementTree as ET

import pytest
from support.program import ROOT, overrides

EXAMPLES = ROOT / "examples" / "accelerators"
ALEXNET, VU9P = EXAMPLES / "alexnet-vc707.toml", EXAMPLES / "vu9p.toml"
PUBLISHED, BEST = EXAMPLES / "asic-64pe.toml", EXAMPLES / "asic-best.toml"
ALVEO = EXAMPLES / "alveo-u55c.toml"
ROOMY = ["fpga.part=VU9P", "fpga.routing_ceiling=1"]


@pytest.fixture
def explore(eddyline):
    return lambda design, *settings: eddyline("explore", design, "--json", *overrides(*settings)).json


def test_the_published_asic_has_its_bound_and_pays_for_its_pipeline(explore):
    best = explore(PUBLISHED)["best"]
    assert best["bound_mlups"] == pytest.approx(38_400)
    assert best["cycles_parts"]["passes"] == 2 * 16**3
    assert 0.95 * 38_400 < best["mlups"] < 38_400
    assert best["mlups"] == pytest.approx(1200 * 64**3 / sum(best["cycles_parts"].values()))
    assert best["area_mm2"] == pytest.approx(sum(best["area_parts_mm2"].values()))
    assert best["watts"] == pytest.approx(sum(best["watts_parts"].values()))
    assert best["watts_range"][0] < 355 < best["watts_range"][1]


def test_the_figures_follow_the_inputs_and_not_the_published_ones(explore):
    usual = explore(PUBLISHED)["best"]
    assert (
        explore(PUBLISHED, "published.mlups=1", "published.area_mm2=1", "published.watts=1")["best"] == usual
    )
    assert explore(PUBLISHED, "asic.clock_mhz=600")["best"]["bound_mlups"] == pytest.approx(19_200)
    assert explore(PUBLISHED, "lbm.fold=3")["best"]["bound_mlups"] == pytest.approx(19_200)
    old = explore(PUBLISHED, "asic.node_nm=45", "asic.volts=0.9")["best"]
    for volts, energy in [(0.7, 0.126), (0.8, 0.172)]:  # Stillmaker and Baas, from 45 nm at 0.9 V.
        new = explore(PUBLISHED, f"asic.volts={volts}")["best"]
        assert new["area_parts_mm2"]["sram"] / old["area_parts_mm2"]["sram"] == pytest.approx(0.19)
        assert new["watts_parts"]["logic"] / old["watts_parts"]["logic"] == pytest.approx(energy, abs=1e-3)


def test_the_best_asic_keeps_to_its_budgets_and_beats_the_published_one(explore):
    found = explore(BEST)
    assert all(design["area_mm2"] <= 194 and design["watts"] <= 355 for design in found["pareto"])
    assert round(found["best"]["mlups"]) >= 2 * 38_400
    assert found["best"]["clock_mhz"] <= 1200


def test_the_front_holds_what_no_single_design_beats(explore):
    narrow = ["lbm.cells=[8, 12, 64]", "lbm.pe=one-pass", "lbm.precision=fp32"]
    front = explore(VU9P, *narrow, "lbm.fold=[1, 4, 16]")["pareto"]
    points = [(design["mlups"], design["resources"]["lut"]) for design in front]
    assert len(points) > 3
    assert all(a[0] > b[0] and a[1] > b[1] for a, b in itertools.pairwise(points))
    for pes, fold in itertools.product([[1, 1, 1], [2, 1, 1], [1, 1, 2]], [1, 4, 16]):
        one = explore(VU9P, *narrow, f"lbm.pes={pes}", f"lbm.fold={fold}")["best"]
        assert any(mlups >= one["mlups"] and luts <= one["resources"]["lut"] for mlups, luts in points)


def test_a_slow_dram_puts_a_design_on_the_slope_of_the_roofline(explore):
    best = explore(PUBLISHED, "asic.bandwidth_gbs=0.1")["best"]
    assert best["bound_by"] == "memory"
    assert best["mlups"] == pytest.approx(0.1e3 * 1000 / 32)
    assert best["gflops"] == pytest.approx(0.1 * best["flops_per_byte"])


def test_chips_scale_as_far_as_their_link_lets_them(explore):
    fast = explore(PUBLISHED, "link.bandwidth_gbs=1e6", "link.latency_ns=0")
    assert [row["mlups"] / fast["best"]["mlups"] for row in fast["scaling"]] == pytest.approx(
        [1, 2, 4, 8, 64]
    )
    slow = explore(PUBLISHED, "link.bandwidth_gbs=1", "link.chips=[12, 8]")["scaling"]
    assert [row["array"] for row in slow] == [[8, 1, 1], [12, 1, 1]]
    step_us = 2 * 64**2 * 9 * 65 / 8 / 1e3
    assert slow[0]["mlups"] == pytest.approx(8 * 64**3 / step_us, rel=0.01)


def test_chips_are_cut_across_their_longest_side_and_eight_published_ones_scale(explore):
    (eight,) = explore(PUBLISHED, "link.chips=8")["scaling"]
    assert eight["efficiency"] > 0.9
    assert eight["has_rtl"]
    (tall,) = explore(PUBLISHED, "link.chips=8", "lbm.cells=[32, 64, 128]", "link.bandwidth_gbs=10")[
        "scaling"
    ]
    assert (tall["array"], tall["has_rtl"]) == ([1, 1, 8], False)


def test_a_u55c_streams_a_tunnel_and_a_card_with_less_bandwidth_takes_a_cascade(explore):
    best = explore(ALVEO)["best"]
    assert best["mlups"] >= 2000
    assert best["resources"]["lut"] <= 0.4 * 1_303_680
    assert best["mlups"] == pytest.approx(300 * 512 * 256 * 256 / sum(best["cycles_parts"].values()))
    slower = explore(ALVEO, "fpga.part=U250")["best"]
    assert slower["cascade"] > best["cascade"]
    assert slower["bandwidth_gbs"] <= 77
    assert explore(ALVEO, "fpga.part=V80")["best"]["mlups"] > best["mlups"]


def test_a_stream_lies_on_the_slope_of_the_roofline_until_a_cascade_lifts_it(explore):
    starved = ["fpga.bandwidth_gbs=4", "fpga.dram_channels=1", "lbm.fold=1", "lbm.tile_rows=64"]
    one, four = (explore(ALVEO, *starved, f"lbm.cascade={depth}")["best"] for depth in (1, 4))
    assert one["bound_by"] == four["bound_by"] == "memory"
    assert one["mlups"] == pytest.approx(4e3 / 96, rel=0.03)
    assert 3.5 < four["mlups"] / one["mlups"] < 4


def test_a_grid_too_large_for_the_chip_streams(explore):
    assert explore(VU9P, "lbm.cells=[128, 128, 128]")["best"]["pe"] == "streaming"


def test_gpus_are_marked_as_measured_or_estimated(explore):
    gpus = {gpu["name"]: gpu for gpu in explore(PUBLISHED)["gpus"]}
    assert [name for name, gpu in gpus.items() if gpu["estimated"]] == ["V100, bgk"]
    assert gpus["H100, cumulant"]["mlups"] > gpus["P100, bgk"]["mlups"]


def test_alexnet_gets_the_published_shape(explore):
    found = explore(ALEXNET)
    assert (found["best"]["tm"], found["best"]["tn"], found["best"]["cycles"]) == (64, 7, 1_002_946)
    assert 0 <= found["one_shape_loss"] < 0.05
    assert found["sharing"]["to"] == {
        "input": "irrelevant",
        "weights": "independent",
        "output": "independent",
    }
    assert found["sharing"]["j"] == {"input": "dependent", "weights": "independent", "output": "irrelevant"}
    freer = explore(ALEXNET, *ROOMY, "convolution.multiply_adds=480")
    # The paper's sum has a fill of 20 cycles in each of 247 tiles, which this engine overlaps.
    assert freer["per_layer_cycles"] == 963_804 - 20 * 247
    assert 0 < freer["one_shape_loss"] < 0.05
    larger = explore(ALEXNET, *ROOMY, "convolution.multiply_adds=512")["best"]
    assert (larger["tm"], larger["tn"]) == (64, 8)


@pytest.mark.parametrize("seed", range(4))
def test_the_pruned_search_finds_what_a_brute_force_does(explore, tmp_path, seed):
    draw = random.Random(seed).randint
    layers = [(draw(3, 90), draw(3, 90), draw(14, 30), draw(3, 5)) for _ in range(3)]
    budget = draw(20, 100)
    text = f'version = 1\nconvolution = {{ precision = "fp32", multiply_adds = {budget} }}\n'
    text += 'fpga = { part = "VU9P", clock_mhz = 100, bandwidth_gbs = 1000 }\n'
    for layer in layers:
        text += "[[layer]]\ninputs = {}\noutputs = {}\nsize = {}\nkernel = {}\n".format(*layer)
    (tmp_path / "net.toml").write_text(text)
    least = min(
        sum(math.ceil(n / tn) * math.ceil(m / tm) * (size * kernel) ** 2 for n, m, size, kernel in layers)
        for tm in range(1, budget + 1)
        for tn in range(1, budget // tm + 1)
    )
    assert explore("net.toml")["best"]["cycles"] == least


def test_small_buffers_cost_bandwidth_and_a_slow_dram_costs_cycles(explore):
    usual = explore(ALEXNET)["best"]
    small = explore(ALEXNET, "fpga.bram=150")["best"]
    assert small["resources"]["bram"] <= 150
    assert small["flops_per_byte"] < usual["flops_per_byte"]
    starved = explore(ALEXNET, "fpga.bandwidth_gbs=0.2")["best"]
    assert starved["bound_by"] == "memory"
    assert starved["bandwidth_gbs"] <= 0.2
    assert starved["cycles"] > 2 * usual["cycles"]


@pytest.mark.parametrize("design", [ALEXNET, BEST])
def test_the_table_and_the_picture_keep_a_name_as_text(eddyline, tmp_path, design):
    name = "<b> & é"
    out = eddyline("explore", design, "--out", "a.svg", "--set", f"name={name}").out
    assert out.startswith(name)
    assert "Pareto front" in out
    assert "estimate" in out
    texts = [node.text for node in ET.parse(tmp_path / "a.svg").iter("{http://www.w3.org/2000/svg}text")]
    assert {f"{name}: estimates", "Pareto front", "Best", "Roofline, estimated"} <= set(texts)


@pytest.mark.parametrize(
    ("design", "settings", "words"),
    [
        (VU9P, ["lbm.cells=[128, 128, 128]", "lbm.pe=one-pass"], "URAM of 960"),
        (ALVEO, ["lbm.cells=[1024, 1024, 512]"], "GB of DRAM of 16"),
        (ALVEO, ["lbm.channels=33"], "more than the DRAM's 32"),
        (ALVEO, ["lbm.pe=one-pass"], "applies only to streaming PEs"),
        (ALVEO, ["lbm.pes=[2, 1, 1]"], "does not apply to streaming PEs"),
        (ALVEO, ["lbm.smagorinsky=false"], "lbm.wall_share: costs cycles only"),
        (ALVEO, ["lbm.cells=[8, 8, 4]", "lbm.cascade=3"], "a cascade of 3 needs 6"),
        (VU9P, ["fpga.dsp=10"], "DSP of 10"),
        (VU9P, ["fpga.routing_ceiling=0.01"], "LUT of the routing ceiling's 11,822"),
        (PUBLISHED, ["asic.area_mm2=100"], "mm2 of 100"),
        (PUBLISHED, ["asic.watts=10"], "W of 10"),
        (ALEXNET, ["convolution.tm=64", "convolution.tn=7", "fpga.bram=5"], "BRAM of 5"),
        (VU9P, ["lbm.cells=[8, 8, 2]", "lbm.pe=one-pass"], "too thin"),
        (VU9P, ["lbm.pes=[3, 1, 1]"], "lbm.pes.0: 3 PEs cannot share 32 cells evenly; use one of 1, 2, 4"),
        (VU9P, ["lbm.fould=2"], "did you mean"),
        (VU9P, ["lbm.fold=[2, 2]"], "twice"),
        (VU9P, ["lbm.fold=[]"], "a list of 1 to 64"),
        (VU9P, ["lbm.precision=16bit"], "fp64"),
        (VU9P, ["fpga.clock_mhz=250e6"], "from 1 to 10000"),
        (VU9P, ["fpga.clock_mhz=nan"], "finite"),
        (VU9P, ["asic.node_nm=16"], "one platform"),
        (VU9P, ["version=2", "later=1"], "version 1 only"),
        (VU9P, ["published.source=x", "published.area_mm2=3"], "unknown key"),
        (BEST, ["asic.node_nm=28"], "45, 32, 20"),
        (BEST, ["asic.volts_range=[0.8, 0.7]"], "from 0.8 to 0.9"),
        (BEST, ["lbm.cells=[2520, 2520, 2520]"], "its limit is 500,000"),
        (ALEXNET, ["link.latency_ns=1"], "does not apply"),
        (ALEXNET, ["convolution.tm=449"], "449 multiply-adds of 448"),
        (ALEXNET, ["layer.conv1.tile=55"], "buffer holds at most"),
        (ALEXNET, ["layer.conv1.name=conv2"], "used twice"),
        (ROOT / "examples" / "taylor_green.toml", [], "belongs to a flow's case"),
        ("absent.toml", [], "cannot read the design file"),
    ],
)
def test_a_bad_or_impossible_design_is_refused(eddyline, tmp_path, design, settings, words):
    assert words in eddyline("explore", design, *overrides(*settings), status=2).err
    assert list(tmp_path.iterdir()) == []


def test_an_error_names_its_place_and_a_windows_file_reads_the_same(eddyline, explore, tmp_path):
    path = tmp_path / "my design.toml"
    path.write_bytes(b"\xef\xbb\xbf" + PUBLISHED.read_bytes().replace(b"\n", b"\r\n"))
    assert explore(path) == explore(PUBLISHED)
    assert "names the design file" in eddyline("explore", path, "--out", path, status=2).err
    path.write_text(PUBLISHED.read_text().replace("fold = 1", "fold = 1.5"))
    assert "my design.toml:10:1: lbm.fold" in eddyline("explore", path, status=2).err
