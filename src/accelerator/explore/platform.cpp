#include "accelerator/explore/platform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/separators.hpp"

namespace eddyline::explore {
namespace {

/// Stillmaker and Baas's fits for high-performance transistors, in the order of kNodes. The polynomials are
/// in the supply voltage, from the highest power down.
struct Node {
  double area;  ///< Relative to 45 nm.
  std::array<double, 4> delay;
  std::array<double, 3> energy;
};

constexpr std::array<Node, kNodes.size()> kScaling{{
    {1, {-501.6, 1567, -1619, 566.1}, {1.018, -0.3107, 0.1539}},
    {0.46, {-1047, 2982, -2797, 873.5}, {0.8367, -0.4341, 0.1701}},
    {0.21, {0, 34.63, -66.37, 41.15}, {0.373, -0.1582, 0.04104}},
    {0.19, {0, 24.8, -47.52, 28.87}, {0.2958, -0.1241, 0.03024}},
    {0.17, {-40.66, 109.2, -100.6, 35.92}, {0.2363, -0.09675, 0.02239}},
    {0.1, {-34.95, 93.65, -85.99, 30.4}, {0.2068, -0.09311, 0.02375}},
    {0.059, {-28.58, 76.6, -70.26, 24.69}, {0.1776, -0.09097, 0.02447}},
}};
constexpr double kAreaFrom180To45 = 0.053;
constexpr double kVoltsStep = 0.025;

// At 45 nm.
constexpr double kHorowitzVolts = 0.9;
constexpr double kSramPj = 20;  // For 64 bits from 32 KB. It goes as the root of the size.
constexpr double kSramUm2ABit = 600 * 0.045 * 0.045;
constexpr double kSramLeakWattsABit = 82e-9;

// Assumptions.
constexpr Index kPeripheryRows = 8;  // What a memory's sense amplifiers and output register are worth.
constexpr double kWirePitchInNodes = 5;
constexpr double kBusLayers = 4;
constexpr double kWirePfAMm = 0.2;
constexpr double kChargesABit = 0.25;  // Random data rises in one cycle of four.

// An FPGA's power is that of the same circuit in this silicon, times Kuon and Rose's ratio.
constexpr int kFpgaNode = 16;
constexpr double kFpgaVolts = 0.85;
constexpr double kFpgaPowerRatio = 12;

const Node& scaling_of(int node_nm) { return kScaling[std::ranges::find(kNodes, node_nm) - kNodes.begin()]; }

double polynomial(const auto& coefficients, double x) {
  double sum = 0;
  for (const double coefficient : coefficients) sum = sum * x + coefficient;
  return sum;
}

/// Shallower ones are registers among the logic, and need no bus.
bool is_in_ring(const Rams& rams) { return rams.depth > kDeepestLutRam; }

/// One block as a square, with its logic in the centre and its SRAM in a ring.
struct Floor {
  Parts area_mm2;
  double memory_bus_mm;
  double halo_bus_mm;
};

Floor lay_out(const Circuit& circuit, int node_nm) {
  const double scale = 1e-6 * scaling_of(node_nm).area;
  Parts area{.logic = circuit.logic.cell_um2 * kAreaFrom180To45 * scale};
  double memory_wires = 0;
  for (const Rams& rams : circuit.rams) {
    area.sram += rams.count * (rams.depth + kPeripheryRows) * rams.width * kSramUm2ABit * scale;
    if (is_in_ring(rams)) memory_wires += 2.0 * rams.count * rams.width;
  }
  const double side = std::sqrt(area.total());
  const double to_ring = (std::sqrt(area.logic) + side) / 4;
  const double pitch_mm = 1e-6 * kWirePitchInNodes * node_nm;
  area.wires = (memory_wires * to_ring + circuit.halo_wires * side) * pitch_mm / kBusLayers;
  return {area, to_ring, side};
}

/// Of all blocks. Glue, wires and leakage do not depend on whose energies of an operation one believes.
Parts power_of(const Circuit& circuit, int node_nm, const Supply& supply, double energy_factor) {
  const Floor floor = lay_out(circuit, node_nm);
  const double scale = polynomial(scaling_of(node_nm).energy, supply.volts) /
                       polynomial(kScaling.front().energy, kHorowitzVolts);
  double sram_pj = 0;
  double leak_watts = 0;
  double bit_mm = circuit.halo_bits * floor.halo_bus_mm;
  for (const Rams& rams : circuit.rams) {
    sram_pj += rams.accesses * kSramPj * rams.width / 64 * std::sqrt(rams.depth / 4096.0);
    leak_watts += rams.count * rams.depth * rams.width * kSramLeakWattsABit * scale;
    if (is_in_ring(rams)) bit_mm += rams.accesses * rams.width * floor.memory_bus_mm;
  }
  const double watts_a_pj = 1e-6 * supply.clock_mhz * circuit.blocks;
  return {(circuit.operator_pj * energy_factor + circuit.glue_pj) * scale * watts_a_pj,
          sram_pj * scale * energy_factor * watts_a_pj + leak_watts * circuit.blocks,
          bit_mm * kWirePfAMm * kChargesABit * supply.volts * supply.volts * watts_a_pj};
}

/// A memory deeper than its primitives is cut into slices, which are read through a multiplexer.
double read_multiplexer_luts(Index slices, Index width) {
  return static_cast<double>(width * (slices <= 4 ? std::min<Index>(slices - 1, 1) : divide_up(slices, 2)));
}

/// Slices can share a primitive's width, a byte each, as every byte has its own write enable.
double primitives(Index slices, Index width, Index byte, Index bytes_a_port) {
  return static_cast<double>(divide_up(slices * divide_up(width, byte), bytes_a_port));
}

Resources as_block_ram(Index depth, Index width) {
  constexpr double kLutsABram = 256;  // About what Yosys would pay in multiplexers to save one.
  Resources best{.bram = kUnlimited};
  for (const Index port : {72, 36, 18, 9, 4, 2, 1}) {
    for (const double size : {1.0, 0.5}) {
      if (port == 72 && size < 1) continue;
      const auto rows = static_cast<Index>(size * (port >= 9 ? 36'864 : 32'768)) / port;
      const Index slices = divide_up(depth, rows);
      const Index byte = std::min<Index>(port, 9);
      const Resources mapped{.lut = read_multiplexer_luts(slices, width),
                             .bram = size * primitives(slices, width, byte, port / byte)};
      const auto price = [&](const Resources& r) { return r.bram + r.lut / kLutsABram; };
      if (price(mapped) < price(best)) best = mapped;
    }
  }
  return best;
}

Resources as_fpga_ram(Index depth, Index width, Index uram_depth) {
  if (depth <= kDeepestLutRam) {
    const Index bits_in_8_luts = depth == 1 ? 16 : depth <= 32 ? 14 : 7;
    return {.lut = 8.0 * divide_up(width, bits_in_8_luts), .ff = static_cast<double>(width)};
  }
  if (depth < uram_depth) return as_block_ram(depth, width);
  const Index slices = divide_up(depth, 4096);
  return {.lut = read_multiplexer_luts(slices, width),
          .uram = std::min(primitives(slices, width, 8, 9), primitives(slices, width, 9, 8))};
}

/// Tries each depth as the least that goes to URAM, and takes that which best balances URAM and BRAM.
void map_to_fpga(const Fpga& fpga, const Circuit& circuit, Footprint& footprint) {
  double least = kUnlimited;
  const auto consider = [&](Index uram_depth) {
    Resources block = circuit.logic;
    for (const Rams& rams : circuit.rams)
      block += rams.count * as_fpga_ram(rams.depth, rams.width, uram_depth);
    const Resources all = circuit.blocks * block;
    const double share = std::max(Budget{{}, all.bram, fpga.capacity.bram}.share(),
                                  Budget{{}, all.uram, fpga.capacity.uram}.share());
    if (uram_depth != kNoUram && share >= least) return;
    least = share;
    footprint.resources = all;
    footprint.uram_depth = uram_depth;
  };
  consider(kNoUram);
  for (const Rams& rams : circuit.rams) {
    if (rams.depth > kDeepestLutRam) consider(rams.depth);
  }
  footprint.size = footprint.resources.lut;
  footprint.budgets = budgets_of(fpga, footprint.resources);
}

}  // namespace

std::vector<Supply> supplies(const Platform& platform) {
  const Asic* asic = platform.asic();
  if (asic == nullptr) return {{kFpgaVolts, platform.clock_mhz}};
  const auto& delay = scaling_of(asic->node_nm).delay;
  const auto [low, high] = asic->volts_range;
  const auto steps = static_cast<int>(std::ceil((high - low) / kVoltsStep - 1e-9));
  std::vector<Supply> all;
  for (int step = 0; step <= steps; ++step) {
    const double volts = step == steps ? high : std::round(1e6 * (low + step * kVoltsStep)) / 1e6;
    all.push_back({volts, platform.clock_mhz * (polynomial(delay, asic->volts) / polynomial(delay, volts))});
  }
  return all;
}

double Footprint::fullness() const { return std::ranges::max(budgets, {}, &Budget::share).share(); }

std::string Footprint::shortages() const {
  std::string text;
  for (const Budget& budget : budgets) {
    if (budget.share() <= 1) continue;
    text +=
        fmt::format("{}{} {} of {}{}", text.empty() ? "needs " : ", and ", figure(budget.needed), budget.name,
                    budget.name == "LUT" ? "the routing ceiling's " : "", figure(budget.available));
  }
  return text;
}

std::array<Budget, 6> budgets_of(const Fpga& fpga, const Resources& resources) {
  std::array<Budget, 6> budgets;
  std::ranges::transform(kFpgaResources, budgets.begin(), [&](const FpgaResource& kind) {
    const double ceiling = kind.member == &Resources::lut ? fpga.routing_ceiling : 1;
    return Budget{kind.name, resources.*kind.member, std::floor(ceiling * fpga.capacity.*kind.member)};
  });
  return budgets;
}

Footprint assess(const Platform& platform, const Supply& supply, const Circuit& circuit) {
  const Fpga* fpga = platform.fpga();
  const auto power_at = [&](double energy_factor) {
    if (fpga == nullptr) return power_of(circuit, platform.asic()->node_nm, supply, energy_factor);
    Parts power = power_of(circuit, kFpgaNode, supply, energy_factor);
    power.logic *= kFpgaPowerRatio;
    power.wires *= kFpgaPowerRatio;
    return power;
  };
  const double idle = fpga != nullptr ? fpga->static_watts : 0;
  Footprint footprint{.power = power_at(platform.energy_factor)};
  footprint.watts = idle + footprint.power.total();
  footprint.watts_range = {idle + power_at(kEnergyFactorRange[0]).total(),
                           idle + power_at(kEnergyFactorRange[1]).total()};
  const Budget dram{"GB of DRAM", circuit.dram_gb, platform.dram.gb};
  if (fpga != nullptr) {
    map_to_fpga(*fpga, circuit, footprint);
    footprint.budgets.back() = dram;
    return footprint;
  }
  const Asic& asic = *platform.asic();
  const auto [logic, sram, wires] = lay_out(circuit, asic.node_nm).area_mm2;
  footprint.resources = circuit.blocks * circuit.logic;
  footprint.area_mm2 = {circuit.blocks * logic, circuit.blocks * sram, circuit.blocks * wires};
  footprint.size = footprint.area_mm2.total();
  footprint.budgets = {{{"mm2", footprint.size, asic.area_mm2}, {"W", footprint.watts, asic.watts}, dram}};
  return footprint;
}

std::string figure(double value) {
  return value >= 100 && value < 1e18 ? with_separators(std::llround(value)) : fmt::format("{:.3g}", value);
}

}  // namespace eddyline::explore
