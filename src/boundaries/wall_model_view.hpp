#pragma once

#include <cstdint>

#include "boundaries/slip_arrays.hpp"
#include "physics/wall_balance.hpp"
#include "state/population_slots.hpp"
#include "state/sums.hpp"

// The wall model's tables as loops read them, on either engine, and what each of its passes does for one
// item. stages/wall_model.cpp runs the passes.

namespace eddyline {

/// A link along which a wall slips.
template <class Real>
struct SlipLink {
  static constexpr std::uint16_t kFace = 0xFFFF;

  physics::WallShares<Real> shares;
  Real weight;
  Real lag;
  std::uint16_t body;                ///< Or kFace.
  std::uint8_t number;               ///< In the engine's lattice.
  physics::Array<std::int8_t, 3> c;  ///< Its components,
  std::uint8_t length;               ///< and how many of them are not zero.

  [[nodiscard]] EDDYLINE_INLINE physics::Vector<Real> vector() const {
    return {static_cast<Real>(c[0]), static_cast<Real>(c[1]), static_cast<Real>(c[2])};
  }
  [[nodiscard]] EDDYLINE_INLINE physics::WallLink<Real> rule() const {
    return {vector(), weight, shares, lag};
  }
};

/// What a sliding face adds to a link, and to the wall's velocity, for each unit of a time coefficient.
template <class Real>
struct SlideTerm {
  std::uint32_t link;
  int time_coefficient;
  Real coefficient;
  physics::Vector<Real> velocity;
};

/// A node in a patch's list.
template <class Real>
struct NodeWeight {
  std::uint32_t node;
  Real weight;
};

/// A patch in a node's list, as physics::WallBudget takes it.
template <class Real>
struct PatchWeight {
  std::uint32_t patch;
  Real weight;
  physics::Vector<Real> slope;
  physics::Vector<Real> inert;
  physics::Vector<Real> spill;
  Real lee_weight;
};

/// A range of some list.
struct IndexRange {
  std::uint32_t first = 0;
  std::uint32_t end = 0;
};

template <class Real>
struct SlipPatch {
  Index padded;
  Index padded_lower;
  Index padded_upper;
  Real upper_share;
  Real area;
  Real sliver;
  Real most_share;
  Real over_weight;  ///< Of all its links.
  IndexRange links;
  IndexRange slides;
  IndexRange weights;
  std::uint32_t entry;  ///< In the SlipArrays.
  bool looks_upstream;  ///< Whether any of its links has a share for upstream, or lags.
};

template <class Real>
struct WallNode {
  physics::WallWindow<Real> window;
  IndexRange weights;
};

/// A cell that gets the layer's viscosity, or a patch's own cell, which keeps a share of its third cumulants:
/// its height, up to 1.
template <class Real>
struct LayerCell {
  Index padded;
  std::uint32_t patch;
  Real height;
  Real top;  ///< The patch's matching height, or 0 for its own cell.
};

enum class WallPass : std::uint8_t {
  // The balance,
  sample,
  match,
  hold,
  // and what it sends to other ranks.
  pack_samples,
  pack_friction_velocities,
  relax_layer,
  // The population engine's slip, before and after a step. The moment engine's sweeps do it themselves.
  find_changes,
  apply_changes
};

/// `Cells` is a view of loops/cells.hpp.
template <class Real>
struct WallModelView {
  using Vector = physics::Vector<Real>;
  using Slip = physics::Slip<Real>;
  using SlidingCell = physics::SlidingCell<Real>;

  const SlipPatch<Real>* patches;
  const SlipLink<Real>* links;
  const Slot* upstream;  ///< In the population engine, the padded index and link of what comes from there.
  const SlideTerm<Real>* slides;
  const NodeWeight<Real>* node_weights;
  const PatchWeight<Real>* patch_weights;
  const WallNode<Real>* nodes;
  const LayerCell<Real>* layer;
  const std::uint32_t* body_patches;  ///< Body by body.
  Index patch_count;                  ///< Other ranks' patches follow them, for their results.
  Index node_count;
  Index layer_count;

  SlipArrays slips;
  Real* friction_velocities;           ///< For each patch.
  physics::WallSample<Real>* samples;  ///< Likewise.
  physics::WallDemand<Real>* demands;  ///< For each node.
  Real* changes;                       ///< In the population engine, what each link gains.

  const std::uint32_t* sent_patches;  ///< Those whose results other ranks need,
  Index sent_count;
  void* outbox;  ///< and room for these.

  Real viscosity;
  Vector acceleration;

  template <class Item>
  EDDYLINE_INLINE void pack(Index i, const Item* results) const {
    static_cast<Item*>(outbox)[i] = results[sent_patches[i]];
  }

  /// One item a patch: what its links will exchange in the next step, and the flow at the matching point.
  template <class Cells>
  EDDYLINE_INLINE void sample(Index i, const Cells& cells, const Real* time_coefficients) const {
    const SlipPatch<Real>& patch = patches[i];
    const Slip slip = slips.at<Real>(patch.entry);
    const physics::Motion<Real> motion = cells.motion(patch.padded);
    const auto cell = SlidingCell::of(slip, motion);
    physics::WallSample<Real> own{};
    own.outer = physics::plus_scaled(Vector{}, patch.upper_share, cells.motion(patch.padded_upper).velocity);
    if (patch.upper_share != 1)
      own.outer =
          physics::plus_scaled(own.outer, 1 - patch.upper_share, cells.motion(patch.padded_lower).velocity);
    cells.reflect(*this, patch, [&](std::uint32_t k, Real sent, Real returned_at_rest) {
      own.add(links[k].rule(), cell, sent, returned_at_rest, acceleration);
    });
    for (auto k = patch.slides.first; k < patch.slides.end; ++k) {
      const SlideTerm<Real>& slide = slides[k];
      const Real value = time_coefficients[slide.time_coefficient];
      own.outer = physics::plus_scaled(own.outer, -value, slide.velocity);
      if (links[slide.link].body == SlipLink<Real>::kFace)
        own.belt = physics::plus_scaled(own.belt, value, slide.velocity);
      own.momentum = physics::plus_scaled(own.momentum, (slip.share - 1) * value * slide.coefficient,
                                          links[slide.link].vector());
    }
    own.close(slip, motion, patch.area, patch.sliver, acceleration);
    samples[i] = own;
  }

  /// One item a node: what its window takes beyond the law of the wall.
  EDDYLINE_INLINE void match(Index i) const {
    const WallNode<Real> node = nodes[i];
    physics::WallBudget<Real> budget{};
    for (auto k = node.weights.first; k < node.weights.end; ++k) {
      const PatchWeight<Real>& own = patch_weights[k];
      budget.add(samples[own.patch], own.weight, own.slope, own.inert, own.spill, own.lee_weight,
                 node.window);
    }
    demands[i] = budget.demand(node.window, viscosity);
  }

  /// One item a patch: its share and source until the next balance.
  EDDYLINE_INLINE void hold(Index i) const {
    const SlipPatch<Real>& patch = patches[i];
    const Slip slip = slips.at<Real>(patch.entry);
    physics::WallDemand<Real> mean{};
    for (auto k = patch.weights.first; k < patch.weights.end; ++k) {
      const auto [node, weight] = node_weights[k];
      mean.add(weight, demands[node], nodes[node].window, slip);
    }
    slips.hold(patch.entry, mean.applied_to(slip, samples[i].mass, patch.area, patch.most_share));
    friction_velocities[i] = patch.most_share * mean.friction_velocity;
  }

  /// One item a cell of the layer.
  template <class Cells>
  EDDYLINE_INLINE void relax_layer(Index i, const Cells& cells) const {
    const LayerCell<Real> cell = layer[i];
    const Real friction_velocity = friction_velocities[cell.patch];
    if (friction_velocity == 0) return;  // A resolved flow keeps its very bits.
    const bool is_patch = cell.top == 0;
    if (is_patch) cells.scale_third_cumulants(cell.padded, cell.height);
    const Real kept = is_patch ? physics::stress_kept_at_wall(cell.height)
                               : physics::stress_kept(physics::layer_viscosity(friction_velocity, cell.height,
                                                                               cell.top, viscosity));
    if (kept != 1) cells.scale_stress(cell.padded, kept);
  }

  /// One item a patch, as is the next.
  template <class Cells>
  EDDYLINE_INLINE void find_changes(Index i, const Cells& cells, const Real* time_coefficients) const {
    const SlipPatch<Real>& patch = patches[i];
    const Slip slip = slips.at<Real>(patch.entry);
    const auto cell = SlidingCell::of(slip, cells.motion(patch.padded));
    for (auto k = patch.links.first; k < patch.links.end; ++k) changes[k] = links[k].rule().change(cell);
    for (auto k = patch.slides.first; k < patch.slides.end; ++k)
      changes[slides[k].link] -=
          slip.share * slides[k].coefficient * time_coefficients[slides[k].time_coefficient];
  }

  template <class Cells>
  EDDYLINE_INLINE void apply_changes(Index i, const Cells& cells) const {
    using L = typename Cells::Lattice;
    const SlipPatch<Real>& patch = patches[i];
    auto f = physics::with_source<L>(cells.get(patch.padded), slips.at<Real>(patch.entry));
    for (auto k = patch.links.first; k < patch.links.end; ++k) {
      f[L::opposite(links[k].number)] += changes[k];
      f[L::kRest] -= changes[k];
    }
    cells.set(patch.padded, f, 0);
  }

  /// Adds what the model changes in a body's load at one of its `body_patches`.
  template <class Cells>
  EDDYLINE_INLINE void add_load(LoadSum& sum, Index entry, int body, const Cells& cells) const {
    const SlipPatch<Real>& patch = patches[body_patches[entry]];
    const Slip slip = slips.at<Real>(patch.entry);
    const auto cell = SlidingCell::of(slip, cells.motion(patch.padded));
    Vector momentum{};
    for (auto k = patch.links.first; k < patch.links.end; ++k) {
      if (links[k].body != body) continue;
      momentum = physics::plus_scaled(momentum, Real{1},
                                      links[k].rule().load(slip, cell, links[k].weight * patch.over_weight));
    }
    sum.add(momentum, cells.layout.center(patch.padded));
  }
};

}  // namespace eddyline
