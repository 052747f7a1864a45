#pragma once

#include "boundaries/population_links.hpp"
#include "device/cuda/loops.cuh"

namespace eddyline::cuda {

/// Completes the boundaries' links once all cells have collided, on a dense grid or a sparse one.
template <class L, class Sweep, class Real>
void complete_links(const Sweep& sweep, Index time, const Real* time_coefficients, cudaStream_t stream) {
  // Thread i takes item i of each list.
  const LinkCursor& n = sweep.link_counts;
  const Index longest = std::max({n.bounce, n.interpolated, n.departure, n.probe, n.blend});
  const auto save = [=] __device__(Index i) {
    sweep.links.template save<L>({{}, sweep.link_counts, i, longest}, sweep.layout, sweep.data, time,
                                 time_coefficients);
  };
  const auto restore = [=] __device__(Index i) {
    sweep.links.restore({{}, sweep.link_counts, i, longest}, sweep.layout, sweep.data, time,
                        time_coefficients);
  };
  for_each(longest, save, stream);
  for_each(longest, restore, stream);
}

}  // namespace eddyline::cuda
