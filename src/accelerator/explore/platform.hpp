#pragma once

#include <array>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "grid/grid.hpp"

// What a circuit takes of an FPGA or of silicon. It knows nothing of what the circuit computes.

namespace eddyline::explore {

inline constexpr double kUnlimited = std::numeric_limits<double>::infinity();

/// Of an UltraScale+ FPGA, where a BRAM has 36 Kbit, and of the OSU 180 nm cell library.
struct Resources {
  double lut = 0;
  double ff = 0;
  double dsp = 0;
  double bram = 0;
  double uram = 0;
  double cell_um2 = 0;

  friend constexpr Resources operator+(const Resources& a, const Resources& b) {
    return {a.lut + b.lut,   a.ff + b.ff,     a.dsp + b.dsp,
            a.bram + b.bram, a.uram + b.uram, a.cell_um2 + b.cell_um2};
  }
  friend constexpr Resources operator*(double n, const Resources& a) {
    return {n * a.lut, n * a.ff, n * a.dsp, n * a.bram, n * a.uram, n * a.cell_um2};
  }
  constexpr Resources& operator+=(const Resources& other) { return *this = *this + other; }
};

struct FpgaResource {
  std::string_view key;
  std::string_view name;
  double Resources::* member;
};

inline constexpr std::array<FpgaResource, 5> kFpgaResources{{{"lut", "LUT", &Resources::lut},
                                                             {"ff", "FF", &Resources::ff},
                                                             {"dsp", "DSP", &Resources::dsp},
                                                             {"bram", "BRAM", &Resources::bram},
                                                             {"uram", "URAM", &Resources::uram}}};

/// The DRAM beside a chip.
struct DramSystem {
  double bandwidth_gbs = 0;
  Index channels = 1;  ///< Which share that equally, and are used independently.
  double gb = kUnlimited;
  double latency_ns = 200;
};

struct FpgaPart {
  std::string_view name;
  Resources capacity;
  std::optional<DramSystem> dram{};  ///< Of a card.
};

inline constexpr std::array<FpgaPart, 5> kFpgaParts{
    {{"VU9P", {1'182'240, 2'364'480, 6'840, 2'160, 960}},
     {"VX485T", {303'600, 607'200, 2'800, 1'030, 0}},
     {"U55C", {1'303'680, 2'607'360, 9'024, 2'016, 960}, {{460, 32, 16}}},
     {"U250", {1'728'000, 3'456'000, 12'288, 2'688, 1'280}, {{77, 4, 64}}},
     {"V80", {2'600'000, 5'200'000, 10'848, 3'754, 1'923}, {{820, 64, 32}}}}};

struct Fpga {
  std::string part{kFpgaParts[0].name};
  Resources capacity = kFpgaParts[0].capacity;
  double routing_ceiling = 0.4;  ///< The share of the LUTs above which routing is taken to fail.
  double static_watts = 10;
};

struct Asic {
  int node_nm = 16;
  double volts = 0.75;                  ///< At which the platform's clock holds.
  std::array<double, 2> volts_range{};  ///< That the search may choose from.
  double area_mm2 = kUnlimited;
  double watts = kUnlimited;
};

inline constexpr std::array kNodes{45, 32, 20, 16, 14, 10, 7};
inline constexpr std::array kVoltsRange{0.6, 0.9};

/// Published energies of an operation differ by this much. The least are Horowitz's.
inline constexpr std::array kEnergyFactorRange{1.0, 19.0};

struct Platform {
  std::variant<Fpga, Asic> chip;
  double clock_mhz = 0;
  DramSystem dram{};
  double energy_factor = 14.5;  ///< The middle of the other published energies, 10 to 19 times Horowitz's.

  [[nodiscard]] const Fpga* fpga() const { return std::get_if<Fpga>(&chip); }
  [[nodiscard]] const Asic* asic() const { return std::get_if<Asic>(&chip); }
};

struct Supply {
  double volts = 0;
  double clock_mhz = 0;
};

/// Those that a search may choose from. An FPGA has one.
std::vector<Supply> supplies(const Platform& platform);

/// Memories of one shape, each with a read port and a write port.
struct Rams {
  double count = 0;  ///< A block has its part of those that all share.
  Index depth = 0;
  Index width = 0;
  double accesses = 0;  ///< Reads and writes a cycle, on average, of all together.
};

/// One of several equal blocks.
struct Circuit {
  Index blocks = 1;
  Resources logic{};
  std::vector<Rams> rams{};
  double operator_pj = 0;  ///< A cycle, on average, by Horowitz's figures for 45 nm.
  double glue_pj = 0;      ///< Likewise, of all other logic.
  double halo_wires = 0;   ///< To neighbouring blocks.
  double halo_bits = 0;    ///< That they carry a cycle, on average.
  double dram_gb = 0;      ///< Of all blocks.
};

/// Memories no deeper than this are made of LUTs.
inline constexpr Index kDeepestLutRam = 64;
inline constexpr Index kNoUram = std::numeric_limits<Index>::max();

struct Parts {
  double logic = 0;
  double sram = 0;
  double wires = 0;

  [[nodiscard]] double total() const { return logic + sram + wires; }
};

struct Budget {
  std::string_view name;
  double needed = 0;
  double available = 0;

  [[nodiscard]] double share() const { return needed > 0 ? needed / available : 0; }
};

struct Footprint {
  Resources resources{};
  Index uram_depth = kNoUram;  ///< Memories this deep or deeper go to URAM.
  Parts area_mm2{};            ///< Of an ASIC.
  Parts power{};               ///< In watts, less an FPGA's static power.
  double watts = 0;
  std::array<double, 2> watts_range{};  ///< Over kEnergyFactorRange.
  double size = 0;                      ///< What the Pareto front trades for speed: LUTs, or mm2.
  std::array<Budget, 6> budgets{};

  /// The largest share of a budget that it needs.
  [[nodiscard]] double fullness() const;
  [[nodiscard]] bool fits() const { return fullness() <= 1; }
  /// Such as "needs 1,200 URAM of 960".
  [[nodiscard]] std::string shortages() const;
};

Footprint assess(const Platform& platform, const Supply& supply, const Circuit& circuit);

std::array<Budget, 6> budgets_of(const Fpga& fpga, const Resources& resources);

/// With separators, and three digits at least.
std::string figure(double value);

}  // namespace eddyline::explore
