#pragma once

#include <array>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "accelerator/rtl/design.hpp"
#include "accelerator/rtl/netlist.hpp"

// What a PE computes, traced from src/physics.

namespace eddyline::hardware {

/// The links that move along two axes or three, which are those that a sliding wall can push.
inline constexpr std::array kDiagonals{0, 1, 2, 3, 5, 6, 7, 8, 9, 11, 15, 17, 18, 19, 20, 21, 23, 24, 25, 26};

/// One generated module.
struct Arithmetic {
  std::string_view module;
  std::string_view purpose;
  Netlist netlist;
  std::optional<int> first_setting{};  ///< Where the host writes its coefficients, as in the RTL's packages.
};

/// In the order that a cell passes them.
std::vector<Arithmetic> arithmetic_of(const Design& design);

/// In lattice units.
struct FluidSettings {
  double viscosity = 0.1;
  Vec3 acceleration{};
  double smagorinsky = 0;  ///< Its constant.
};

/// The bits of all coefficients, by their places among the settings.
std::map<int, std::uint64_t> coefficient_settings(const Design& design, const FluidSettings& fluid);

/// The factor by which a link's population is too large as it passes the walls.
double population_scale(const Design& design, int link);

}  // namespace eddyline::hardware
