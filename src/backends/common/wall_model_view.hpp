#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "backends/common/population_slots.hpp"
#include "backends/common/tally.hpp"
#include "core/exact_sum.hpp"
#include "physics/wall_balance.hpp"

// The wall model as loops read it, on either engine. Seven loops before a step find what it will add to each
// wall link. The engine takes the step as if no wall slipped, and one more loop makes up the difference.

namespace eddyline {

using physics::PatchWork;
using physics::WallBudget;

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

/// What a sliding face adds to a link, and to the wall's velocity, for each unit of a Drive signal.
template <class Real>
struct SlideTerm {
  std::uint32_t link;
  int signal;
  Real coefficient;
  physics::Vector<Real> velocity;
};

/// One end of the tie between a patch and a node, which names the other.
template <class Real>
struct WallTie {
  std::uint32_t other;
  Real weight;
};

/// A run of some list.
struct Run {
  std::uint32_t first = 0;
  std::uint32_t end = 0;
};

template <class Real>
struct SlipPatch {
  Index place;
  Index lower_place;
  Index upper_place;
  Real upper_share;
  Real top;  ///< The matching height.
  Real area;
  Real most_share;
  physics::WallPlane<Real> plane;
  Run links;
  Run slides;
  Run ties;
  std::uint16_t owner;  ///< A body, or their number for the faces.
  bool looks_upstream;  ///< Whether any of its links has a share for upstream, or lags.
};

template <class Real>
struct WallNode {
  Real over_area;
  Real distance;
  Real top;
  Run ties;
  physics::Array<WallBudget<Real>, 4> remedies;  ///< For a unit excess of mass, and of each momentum.
};

/// A cell that gets the layer's viscosity. The first ones are the patches' own.
template <class Real>
struct LayerCell {
  Index place;
  std::uint32_t patch;
  Real height;
};

/// It is exact so that the flow does not depend on how the patches are shared out.
struct LeakSum {
  ExactSum leak;
  ExactSum pores;

  EDDYLINE_INLINE void add(const LeakSum& other) {
    leak.add(other.leak);
    pores.add(other.pores);
  }
};

/// What a tie takes from its other end: all of it, but of a patch's work only the excess.
template <class Part>
EDDYLINE_INLINE const auto& summand(const Part& part) {
  if constexpr (requires { part.excess; }) {
    return part.excess;
  } else {
    return part;
  }
}

template <class Part>
using SummandOf = std::remove_cvref_t<decltype(summand(std::declval<Part>()))>;

/// The threads that share one sum: here a single one. join() adds their parts, and is true for the one that
/// has the whole.
struct Alone {
  static constexpr std::uint32_t kSize = 1;
  std::uint32_t member = 0;

  EDDYLINE_INLINE static bool join(LeakSum& /*sum*/) { return true; }

  /// The weighted sum of the parts that a run of ties names, in the ties' order.
  template <class Part, class Real>
  EDDYLINE_INLINE static auto gather(const Part* parts, const WallTie<Real>* ties, Run run) {
    SummandOf<Part> sum{};
    for (auto k = run.first; k < run.end; ++k) sum.add(ties[k].weight, summand(parts[ties[k].other]));
    return sum;
  }
};

/// Where a block must hear from the others: after the first loop, the third and the sixth.
enum class WallPause : std::uint8_t { sampled, balanced, summed };

/// `Cells` is the engine's grid, as MomentWalls and PopulationWalls present it.
template <class Real>
struct WallModelView {
  using Vector = physics::Vector<Real>;

  const SlipPatch<Real>* patches;
  const SlipLink<Real>* links;
  const Slot*
      upstream;  ///< In the population engine, the place and number of what each link takes from there.
  const SlideTerm<Real>* slides;
  const WallTie<Real>* patch_ties;
  const WallTie<Real>* node_ties;
  const WallNode<Real>* nodes;
  const LayerCell<Real>* layer;
  const std::uint32_t* body_patches;   ///< Body by body.
  const std::uint32_t* owned_patches;  ///< Owner by owner,
  const Run* lots;                     ///< in lots that are summed apart.
  const Run* owners;                   ///< The lots of each body, and of all wall faces.
  Index patch_count;  ///< In a block its guests follow them: other blocks' patches, of which it needs some
                      ///< results.
  Index node_count;
  Index lot_count;
  Index owner_count;
  Index layer_count;

  physics::WallSample<Real>* samples;  ///< For each patch.
  physics::WallState<Real>* states;    ///< For each node.
  PatchWork<Real>* work;               ///< For each patch.
  Real* changes;  ///< For each link, what the model adds to the population that comes back, but for sweat.
  WallBudget<Real>* remedies;  ///< For each node.
  LeakSum* leaks;              ///< For each lot.
  Real* sweats;                ///< For each owner.

  Real viscosity;
  Real smagorinsky;
  Vector acceleration;

  /// The samples, or the work.
  template <class Item>
  [[nodiscard]] Item* results() const {
    return std::get<Item*>(std::pair(samples, work));
  }

  /// The first loop, over patches.
  template <class Cells>
  EDDYLINE_INLINE void sample(Index i, const Cells& cells, const Real* signals) const {
    const SlipPatch<Real>& patch = patches[i];
    Vector outer = physics::plus_scaled(Vector{}, patch.upper_share, cells.flow(patch.upper_place).velocity);
    if (patch.upper_share != 1)
      outer = physics::plus_scaled(outer, 1 - patch.upper_share, cells.flow(patch.lower_place).velocity);
    for (auto k = patch.slides.first; k < patch.slides.end; ++k)
      outer = physics::plus_scaled(outer, -signals[slides[k].signal], slides[k].velocity);
    samples[i] =
        physics::weighted_sample(patch.plane, patch.area, cells.flow(patch.place), outer, acceleration);
  }

  /// The second, over nodes.
  template <class Crew = Alone>
  EDDYLINE_INLINE void match(Index i, const Crew& crew = {}) const {
    const WallNode<Real>& node = nodes[i];
    const auto sum = crew.gather(samples, node_ties, node.ties);
    if (crew.member != 0) return;
    physics::WallSample<Real> mean{};
    mean.add(node.over_area, sum);
    states[i] = physics::match_law(mean, node.distance, node.top, viscosity, smagorinsky);
  }

  /// The third, over patches: what a wall that slips takes beyond the pressure and the law's stress.
  template <class Cells>
  EDDYLINE_INLINE void balance(Index i, const Cells& cells, const Real* signals) const {
    const SlipPatch<Real>& patch = patches[i];
    const physics::WallState<Real> state = Alone::gather(states, patch_ties, patch.ties);
    const auto [excess_density, velocity] = cells.flow(patch.place);
    const auto wall = physics::sliding_wall(patch.plane, state, excess_density, velocity, acceleration);
    PatchWork<Real> own{};
    cells.reflect(*this, patch, [&](std::uint32_t k, Real sent, Real returned_at_rest) {
      changes[k] = own.slip(wall, links[k].rule(), sent, returned_at_rest);
    });
    for (auto k = patch.slides.first; k < patch.slides.end; ++k)
      changes[slides[k].link] -= slides[k].coefficient * signals[slides[k].signal];
    own.close(wall, patch.plane, patch.most_share);
    work[i] = own;
  }

  /// The fourth, over nodes.
  template <class Crew = Alone>
  EDDYLINE_INLINE void settle(Index i, const Crew& crew = {}) const {
    const WallNode<Real>& node = nodes[i];
    const WallBudget<Real> excess = crew.gather(work, node_ties, node.ties);
    if (crew.member != 0) return;
    WallBudget<Real> remedy{};
    remedy.add(excess.mass, node.remedies[0]);
    EDDYLINE_UNROLL
    for (int a = 0; a < 3; ++a) remedy.add(excess.momentum[a], node.remedies[1 + a]);
    remedies[i] = remedy;
  }

  /// The fifth, over patches.
  EDDYLINE_INLINE void correct(Index i) const {
    const SlipPatch<Real>& patch = patches[i];
    PatchWork<Real> own = work[i];
    const WallBudget<Real> remedy = Alone::gather(remedies, patch_ties, patch.ties).along(patch.plane);
    for (auto k = patch.links.first; k < patch.links.end; ++k)
      changes[k] = own.correct(links[k].rule(), remedy, changes[k]);
    work[i].leak = own.leak;
    work[i].pores = own.pores;
  }

  /// The sixth, over lots.
  template <class Crew = Alone>
  EDDYLINE_INLINE void sum_leaks(Index i, const Crew& crew = {}) const {
    LeakSum sum{};
    for (auto k = lots[i].first + crew.member; k < lots[i].end; k += Crew::kSize) {
      sum.leak.add(work[owned_patches[k]].leak);
      sum.pores.add(work[owned_patches[k]].pores);
    }
    if (crew.join(sum)) leaks[i] = sum;
  }

  /// The seventh, over owners: each sweats what its walls would lose.
  template <class Crew = Alone>
  EDDYLINE_INLINE void seal(Index i, const Crew& crew = {}) const {
    LeakSum sum{};
    for (auto k = owners[i].first + crew.member; k < owners[i].end; k += Crew::kSize) sum.add(leaks[k]);
    if (!crew.join(sum)) return;
    sweats[i] = static_cast<Real>(physics::sealing_sweat(sum.leak.value(), sum.pores.value()));
  }

  /// After the step, over the layer's cells.
  template <class Cells>
  EDDYLINE_INLINE void amend(Index i, const Cells& cells) const {
    const LayerCell<Real> cell = layer[i];
    const PatchWork<Real>& own = work[cell.patch];
    if (own.share == 0) return;  // A resolved flow keeps its very bits.
    const Real kept = own.kept_at(cell.height, patches[cell.patch].top, viscosity);
    const auto changes_of_patch = [&](const auto& visit) { for_each_change(i, visit); };
    cells.amend(cell.place, i < patch_count, changes_of_patch, own.released, kept);
  }

  /// After the seventh loop, adds what the model changes in a body's load at one of its `body_patches`.
  EDDYLINE_INLINE void add_load(LoadSum& sum, Index entry, int body, const Layout& layout) const {
    physics::Vector<double> momentum{};
    for_each_change(body_patches[entry], [&](const SlipLink<Real>& link, Real change) {
      EDDYLINE_UNROLL
      for (int a = 0; a < 3; ++a) momentum[a] += link.body == body ? link.c[a] * double{change} : 0;
    });
    sum.add(momentum, layout.center(patches[body_patches[entry]].place));
  }

 private:
  /// Calls visit(link, what the model adds to the population that comes back along it).
  template <class Visit>
  EDDYLINE_INLINE void for_each_change(Index i, const Visit& visit) const {
    const SlipPatch<Real>& patch = patches[i];
    const Real sweat = sweats[patch.owner];
    const PatchWork<Real> own = work[i];
    for (auto k = patch.links.first; k < patch.links.end; ++k)
      visit(links[k], own.with_sweat(links[k].rule(), changes[k], sweat));
  }
};

}  // namespace eddyline
