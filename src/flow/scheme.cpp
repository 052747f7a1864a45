#include "flow/scheme.hpp"

#include <fmt/format.h>

namespace eddyline {

std::optional<Mismatch> find_mismatch(const Scheme& scheme) {
  if (!scheme.stores_populations()) {
    if (scheme.lattice != Lattice::d3q19) return std::nullopt;
    return Mismatch{"lattice",
                    R"(D3Q19 cannot hold the cumulant collision, which is the default; choose the collision )"
                    R"("trt" or "bgk", or use "D3Q27", which is faster)"};
  }
  const std::string_view collision = name_of(scheme.collision);
  if (scheme.precision == Precision::fixed16) {
    return Mismatch{"precision", fmt::format(R"(16-bit storage is for the cumulant collision, not "{}"; use )"
                                             R"("fp32", or the collision "cumulant")",
                                             collision)};
  }
  if (scheme.memory == Memory::two_grids || scheme.memory == Memory::compact) {
    return Mismatch{"memory",
                    fmt::format(R"(only the cumulant collision has "{}" memory, as "{}" always runs )"
                                R"(in one grid; use "auto", "dense" or "sparse")",
                                name_of(scheme.memory), collision)};
  }
  return std::nullopt;
}

}  // namespace eddyline
