#pragma once

#include <vector>

#include "boundaries/forcing.hpp"
#include "boundaries/spin_loads.hpp"
#include "boundaries/wall_model_view.hpp"
#include "device/device.hpp"
#include "parallel/message_exchange.hpp"

namespace eddyline {

/// The arrays behind a WallModelView.
template <class Real>
struct WallModelTable {
  WallModelTable(const Flow& flow, const Geometry& geometry, const Layout& layout, BoundaryForcing& forcing);

  [[nodiscard]] WallModelView<Real> view(const Flow& flow, Device& device) const;

  std::vector<Index> cells;                 ///< Of its own patches and then the remote, in the whole grid.
  ExchangePattern remote;                   ///< Its items are patches.
  std::vector<std::uint32_t> sent_patches;  ///< Those that go out along it.

  std::vector<SlipPatch<Real>> patches;  ///< Its own.
  std::vector<SlipLink<Real>> links;
  std::vector<Slot> upstream;
  std::vector<SlideTerm<Real>> slides;
  std::vector<NodeWeight<Real>> node_weights;
  std::vector<PatchWeight<Real>> patch_weights;
  std::vector<WallNode<Real>> nodes;
  std::vector<LayerCell<Real>> layer;
  std::vector<std::uint32_t> body_patches;
  std::vector<SpinLoad> spin_loads;        ///< Of its patches, each of which loses its share of them.
  std::vector<Index> first_body_patch{0};  ///< For each body, and one past the last.

  std::vector<std::uint32_t> slipping_links;  ///< These two are as in SlipArrays.
  std::vector<Real> slip_numbers;
};

/// An estimate of a table's bytes that counts the faces of the domain but not the bodies.
double wall_model_bytes(const Flow& flow);

}  // namespace eddyline
