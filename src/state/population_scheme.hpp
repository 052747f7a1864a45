#pragma once

#include "flow/flow.hpp"
#include "physics/operators.hpp"

// From a Scheme to the types of the population engine. Each function calls `visit.operator()<Type>()`.

namespace eddyline {

#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <std::size_t Number = std::tuple_size_v<physics::Operators>, class Visit>
EDDYLINE_INLINE auto with_operator(Collision collision, const Visit& visit) {
  if constexpr (Number > 1) {
    if (static_cast<std::size_t>(collision) + 1 != static_cast<std::size_t>(Collision::bgk) + Number)
      return with_operator<Number - 1>(collision, visit);
  }
  return visit.template operator()<std::tuple_element_t<Number - 1, physics::Operators>>();
}

template <class Visit>
[[gnu::always_inline]] inline auto with_lattice(Lattice lattice, const Visit& visit) {
  if (lattice == Lattice::d2q9) return visit.template operator()<physics::D2Q9>();
  if (lattice == Lattice::d3q19) return visit.template operator()<physics::D3Q19>();
  return visit.template operator()<physics::D3Q27>();
}

/// This one calls `visit.operator()<Operator, Extras>()`, with no more extras than the flow needs.
template <class Visit>
[[gnu::always_inline]] inline auto with_collision(const Flow& flow, const Visit& visit) {
  using physics::Extras;
  const bool forced = flow.acceleration[0] != 0 || flow.acceleration[1] != 0 || flow.acceleration[2] != 0;
  return with_operator(flow.scheme.collision, [&]<class Operator>() {
    if (viscosity_law(flow) != physics::ViscosityLaw::constant)
      return visit.template operator()<Operator, Extras::all>();
    if (forced) return visit.template operator()<Operator, Extras::force>();
    return visit.template operator()<Operator, Extras::none>();
  });
}

/// This one calls `visit.operator()<Real, Lattice>()`.
template <class Visit>
auto with_cell_type(const Scheme& scheme, const Visit& visit) {
  return with_lattice(scheme.lattice, [&]<class L>() {
    if (scheme.precision == Precision::fp64) return visit.template operator()<double, L>();
    return visit.template operator()<float, L>();
  });
}

}  // namespace eddyline
