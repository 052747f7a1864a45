import pytest

BRIEFLY = ("--size", "32", "--seconds", "0.001")


def test_json_has_a_result_for_each_combination(eddyline):
    reply = eddyline("bench", "--backend", "cpu", "--precision", "fp32,16bit", "--json", *BRIEFLY).json
    assert reply["failures"] == []
    assert [result["bytes_per_update"] for result in reply["results"]] == [72, 36]
    for result in reply["results"]:
        assert 0 < result["min_mlups"] <= result["mlups"] <= result["max_mlups"]
        assert result["gbs"] == pytest.approx(result["mlups"] * result["bytes_per_update"] / 1000)
        assert result["roof_share"] == pytest.approx(result["gbs"] / reply["copy_gbs"])


def test_the_table_names_what_ran(eddyline):
    reply = eddyline("bench", "--backend", "cpu", "--scene", "tunnel", *BRIEFLY)
    assert "tunnel 85x32x32 D3Q27 cumulant fp32" in reply.out
    assert "Cd" in reply.err


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (("--seconds", "nan"), 2, "--seconds"),
        (("--seconds", "2s"), 2, "--seconds"),
        (("--shared-kib", "-1"), 2, "--shared-kib must be from 0"),
        (("--halo-axes", "z"), 2, "needs --halo"),
        (("--halo", "host", "--halo-axes", "w"), 2, "made of x, y and z"),
        (("--collision", "bgk", "--precision", "16bit"), 2, "16-bit storage is for the cumulant"),
        (("--study", "--precision", "fp32"), 2, "only --size and --seconds"),
        (("--baseline", "--study"), 2, "only --size and --seconds"),
        (("--size", "100000"), 4, "smaller --size"),
    ],
)
def test_what_cannot_be_measured_is_refused(eddyline, arguments, status, words):
    assert words in eddyline("bench", *arguments, status=status).err


@pytest.mark.parametrize("table", ["--baseline", "--study"])
def test_the_two_grid_kernels_say_that_they_need_a_gpu(eddyline, monkeypatch, table):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "need the cuda back end" in eddyline("bench", table, status=4).err
