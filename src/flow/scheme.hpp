#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "flow/flow.hpp"
#include "physics/operators.hpp"

namespace eddyline {

// What users call the parts of a scheme, in the order of each enumeration.
inline constexpr std::array<std::string_view, 3> kLatticeNames{"D2Q9", "D3Q27", "D3Q19"};
inline constexpr auto kCollisionNames = std::apply(
    [](auto... each) {
      return std::to_array<std::string_view>({"cumulant", "parametrized-cumulant", each.kName...});
    },
    physics::Operators{});
inline constexpr std::array<std::string_view, 3> kPrecisionNames{"fp32", "fp64", "16bit"};
inline constexpr std::array<std::string_view, 5> kMemoryNames{"auto", "two-grids", "compact", "dense",
                                                              "sparse"};

constexpr std::string_view name_of(Lattice value) { return kLatticeNames[static_cast<int>(value)]; }
constexpr std::string_view name_of(Collision value) { return kCollisionNames[static_cast<int>(value)]; }
constexpr std::string_view name_of(Precision value) { return kPrecisionNames[static_cast<int>(value)]; }
constexpr std::string_view name_of(Memory value) { return kMemoryNames[static_cast<int>(value)]; }

static_assert(name_of(Collision::bgk) == physics::Bgk::kName &&
              name_of(Collision::trt) == physics::Trt::kName);

/// A part of a scheme that does not go with its collision.
struct Mismatch {
  std::string_view part;  ///< "lattice", "precision" or "memory".
  std::string reason;     ///< With the fix.
};

/// Nothing for a scheme that exists.
std::optional<Mismatch> find_mismatch(const Scheme& scheme);

}  // namespace eddyline
