#pragma once

#include <algorithm>

#include "flow/flow.hpp"

namespace eddyline {

/// Whether any face or opening imposes a velocity or a flow rate.
inline bool imposes_a_flow(const Flow& part) {
  const Flow& flow = domain_of(part);
  return std::ranges::count(flow.openings, OpeningKind::pressure, &Opening::kind) <
             std::ssize(flow.openings) ||
         std::ranges::count(flow.faces, FaceKind::velocity, &Face::kind) > 0;
}

}  // namespace eddyline
