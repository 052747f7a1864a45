"""Runs in cocotb: drives a streaming design as the manual says to, through cocotbext-axi's models of AXI4."""

import random
import struct

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiRam, AxiResp

NX, NY, NZ, CASCADE, STEPS = 7, 5, 4, 2, 3
BEAT, ROW_BEATS = 64, NX - NX // 4
PLANE_BEATS = NY * ROW_BEATS
GRIDS = (59, 1000)  # The first lies across a boundary of 4 KB.
CELL = np.dtype([("state", "<f4", 9), ("flags", "<u4", 3)])


def rows(grid, planes):
    """The place of each row in the grid and in memory."""
    for z, y in np.ndindex(planes, NY):
        yield (z % NZ, y), BEAT * (GRIDS[grid] + z * PLANE_BEATS + y * ROW_BEATS)


async def run(dut, host, ram, cells):
    dut.rst_ni.value = 0
    await ClockCycles(dut.clk_i, 4)
    dut.rst_ni.value = 1
    await ClockCycles(dut.clk_i, 2)
    for place, address in rows(0, NZ + 2 * CASCADE):
        ram.write(address, cells[place].tobytes())
    writes = [(0x10, NX), (0x14, NY), (0x18, 2), (0x20, PLANE_BEATS), (0x40, 3), (0x4C, 0)]
    writes += [(0x800, NZ), (0x804, NZ * PLANE_BEATS), (0x808, GRIDS[0]), (0x80C, GRIDS[1])]
    one_minus_omega = int.from_bytes(struct.pack("<f", -0.5), "little")
    for setting, word in [(128, one_minus_omega)] + [(0x8000 + n, 0) for n in range(10)]:
        writes += [(0x44, setting), (0x48, word)]
    for address, value in [*writes, (0x1C, STEPS)]:
        assert (await host.write(address, value.to_bytes(4, "little"))).resp == AxiResp.OKAY
    assert (await host.write(0x10, bytes([1, 0, 0, 0]))).resp == AxiResp.SLVERR  # It is busy.
    while (status := await host.read_dword(0x08)) & 1:
        await ClockCycles(dut.clk_i, 200)
    assert status == 0  # Two passes have brought it back to the first grid, and no answer was an error.
    after = np.empty_like(cells)
    for place, address in rows(0, NZ):
        after[place] = np.frombuffer(ram.read(address, NX * CELL.itemsize), CELL)
    return after


def mass_and_momentum(cells):
    state = cells["state"].reshape(-1, 9).astype(float)
    return [state[:, 0].sum(), *((1 + state[:, :1]) * state[:, 1:4]).sum(axis=0)]


@cocotb.test(timeout_time=400, timeout_unit="us")
async def a_pausing_memory_changes_nothing(dut):
    cocotb.start_soon(Clock(dut.clk_i, 4, "ns").start())
    host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk_i, dut.rst_ni, False)
    ram = AxiRam(AxiBus.from_prefix(dut, "m_axi"), dut.clk_i, dut.rst_ni, False, size=1 << 17)
    cells = np.zeros((NZ, NY, NX), CELL)
    cells["state"] = np.random.default_rng(1).uniform(-0.01, 0.01, (NZ, NY, NX, 9))
    cells["flags"][..., 2] = np.arange(cells.size).reshape(cells.shape)  # Among the bits of a cell's place.

    calm = await run(dut, host, ram, cells)
    assert np.array_equal(calm["flags"], np.roll(cells["flags"], -STEPS, axis=(0, 1, 2)))
    assert np.allclose(mass_and_momentum(calm), mass_and_momentum(cells), rtol=0, atol=1e-7)
    assert 0 < calm["state"].std() < 0.5 * cells["state"].std()

    draw = random.Random(2)
    for side in (ram, host):
        reads, writes = side.read_if, side.write_if
        for channel in (
            reads.ar_channel,
            reads.r_channel,
            writes.aw_channel,
            writes.w_channel,
            writes.b_channel,
        ):
            channel.set_pause_generator(iter(lambda: draw.random() < 0.6, None))
    ram.write(0, bytes(1 << 17))
    assert (await run(dut, host, ram, cells)).tobytes() == calm.tobytes()
