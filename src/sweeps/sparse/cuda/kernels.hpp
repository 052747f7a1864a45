#pragma once

#include "sweeps/moments/cuda/cells.hpp"
#include "sweeps/populations/cuda/kernels.hpp"
#include "sweeps/sparse/columns.hpp"

// The kernels of a sparse grid, as the host launches them.

namespace eddyline::cuda {

/// A block has a thread for each cell across a column.
template <int D>
inline constexpr ColumnSection kColumnSection{D == 3 ? 16 : 32, D == 3 ? 16 : 1};

/// One step of the moment engine.
template <class F, int D>
struct ColumnStep {
  typename CellKernels<F, D>::Cells from;
  typename F::Stored* to;
  const Column* columns;
  Index column_count;
  const std::uint32_t* places;
  Mirrors mirrors;
  Coding coding;
  const typename F::Real* corrections;
  const typename F::Real* time_coefficients;
  const Index* first_time;  ///< Of the batch,
  Index step;               ///< and how far into that.
};

template <class F, int D>
void sweep_columns(const ColumnStep<F, D>& step, cudaStream_t stream);

/// What stays the same in the population engine from step to step.
template <class Real>
struct ListedPopulations {
  Real* data;
  ListedLayout layout;
  std::uint32_t end;  ///< As in CellList.
  physics::Fluid<Real> fluid;
  PopulationLinks<Real> links;
  LinkCursor link_counts;
};

/// Only the parity of `time` counts.
template <class Real, class L>
struct ListedKernels {
  static void step(const Flow& flow, const ListedPopulations<Real>& sweep, Index time,
                   const Real* time_coefficients, cudaStream_t stream);
  static void copy_halo(const ListedPopulations<Real>& sweep, Index time, const HaloCopy& copy,
                        cudaStream_t stream);
};

}  // namespace eddyline::cuda
