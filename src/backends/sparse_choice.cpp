#include "backends/sparse_choice.hpp"

#include "backends/block.hpp"
#include "backends/memory.hpp"

namespace eddyline {

bool may_be_sparse(const Backend& backend, const Flow& flow) {
  if (flow.scheme.memory != Memory::automatic) return is_sparse(flow);
  return !flow.nesting && flow.moving_area == 0 && backend.most_fluid_for_sparse(flow.scheme) > 0;
}

Flow as_likely_stored(const Backend& backend, Flow flow, double fluid_share) {
  if (may_be_sparse(backend, flow) &&
      (is_sparse(flow) || fluid_share < backend.most_fluid_for_sparse(flow.scheme))) {
    flow.scheme.memory = Memory::sparse;
    flow.fluid_share = fluid_share;
  }
  return flow;
}

void choose_sparse(const Backend& backend, PlacedGrid& grid) {
  if (!may_be_sparse(backend, grid.flow)) return;
  Communicator& comm = grid.partition.comm();
  Flow sparse = grid.flow;
  sparse.scheme.memory = Memory::sparse;
  sparse.fluid_share =
      static_cast<double>(comm.sum(count_fluid(grid.geometry.solid, grid.partition.owned()))) /
      grid.flow.grid.volume();
  const auto fits = [&](const Flow& flow) {
    return !comm.any(!flow_budget(backend, block_of(flow, grid.partition, backend)).fits());
  };
  if (is_sparse(as_likely_stored(backend, grid.flow, sparse.fluid_share)) ||
      (!fits(grid.flow) && fits(sparse)))
    grid.flow = sparse;
}

}  // namespace eddyline
