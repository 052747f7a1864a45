#pragma once

#include <vector>

#include "backends/common/drive.hpp"
#include "backends/common/wall_model_view.hpp"
#include "core/mailbox.hpp"

namespace eddyline {

/// The arrays behind a WallModelView. They are empty unless the flow has a wall model.
template <class Real>
struct WallModelTable {
  WallModelTable(const Flow& flow, const Geometry& geometry, const Layout& layout, Drive& drive);

  /// `place` takes each array to the device and returns its address there, and its allocate() gives room.
  template <class Place>
  WallModelView<Real> view(Place& place) const {
    if (!is_on) return {};
    return {place(patches),
            place(links),
            place(upstream),
            place(slides),
            place(patch_ties),
            place(node_ties),
            place(nodes),
            place(layer),
            place(body_patches),
            place(owned_patches),
            place(lots),
            place(owners),
            own_patches,
            std::ssize(nodes),
            std::ssize(lots),
            std::ssize(owners),
            std::ssize(layer),
            place.template allocate<physics::WallSample<Real>>(std::ssize(patches)),
            place.template allocate<physics::WallState<Real>>(std::ssize(nodes)),
            place.template allocate<PatchWork<Real>>(std::ssize(patches)),
            place.template allocate<Real>(std::ssize(links)),
            place.template allocate<WallBudget<Real>>(std::ssize(nodes)),
            place.template allocate<LeakSum>(std::ssize(lots)),
            place.template allocate<Real>(std::ssize(owners)),
            viscosity,
            smagorinsky,
            acceleration};
  }

  bool is_on = false;  ///< Whether any block has a patch.
  Index own_patches = 0;
  Route guests;                     ///< Its items are patches.
  std::vector<std::uint32_t> lent;  ///< Those that go out along it.

  std::vector<SlipPatch<Real>> patches;
  std::vector<SlipLink<Real>> links;
  std::vector<Slot> upstream;
  std::vector<SlideTerm<Real>> slides;
  std::vector<WallTie<Real>> patch_ties;
  std::vector<WallTie<Real>> node_ties;
  std::vector<WallNode<Real>> nodes;
  std::vector<LayerCell<Real>> layer;
  std::vector<std::uint32_t> body_patches;
  std::vector<std::uint32_t> owned_patches;
  std::vector<Run> lots;
  std::vector<Run> owners;
  std::vector<Index> first_body_patch;  ///< For each body, and one past the last.

  Real viscosity;
  Real smagorinsky;
  physics::Vector<Real> acceleration;
};

/// An estimate of a table's bytes that counts the faces of the domain but not the bodies.
double wall_model_bytes(const Flow& flow);

}  // namespace eddyline
