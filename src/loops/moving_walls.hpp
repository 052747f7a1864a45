#pragma once

#include <atomic>
#include <bit>

#ifdef __CUDACC__
#include <cooperative_groups.h>
#include <cooperative_groups/scan.h>
#endif

#include "boundaries/moving_wall_view.hpp"
#include "loops/cells.hpp"
#include "physics/moving_wall.hpp"

// The passes of a moving body (method.md, "Moving bodies"), for the CPU and CUDA. The sweep streams through
// the body as if it were fluid. These then trade what crossed its surface for what a wall returns.

namespace eddyline {

template <class Cells>
struct MovingWall {
  using Real = typename Cells::Real;
  using State = typename Cells::State;
  using Vector = physics::Vector<Real>;
  using Entry = SurfaceCell<Real>;
  using Change = typename Entry::Change;
  static constexpr int D = Cells::kDimensions;
  static constexpr int kOrder = physics::kOrderOf<D, Cells::kNumbers>;
  static constexpr int kLinks = physics::kLinks<D>;
  static constexpr int kRest = kLinks / 2;

  Cells cells;
  MovingWallView<Real> view;

  /// Cells along y that one look at the field can pass over together.
  static constexpr Index kRun = 8;
  static_assert(kRun - 1 <= 2 * FieldFormat::kBrick * FieldFormat::kSpacing);

  /// Lists those of a run's cells that are at the surface. If it `covers`, it also ends the step for them.
  EDDYLINE_INLINE void locate_run(const Index3& cell, bool covers) const {
    Vector middle = view.own.now.offset_of(in_whole(cell));
    middle[1] += Real(0.5 * (kRun - 1));
    if (view.own.now.period[1] == 0 && view.own.now.is_far(middle)) return;
    physics::Array<Real, kRun> distances;
    unsigned outside = 0;
    unsigned inside = 0;
    for (int k = 0; k < kRun; ++k) {
      const Index3 own = shifted(cell, {0, k, 0});
      distances[k] = own[1] < view.box.end[1] ? locate(own, covers) : kUnlisted;
      if (distances[k] != kUnlisted) ++(distances[k] < 0 ? inside : outside);
    }
    outside = reserved(view.counts->outside, outside);
    inside = reserved(view.counts->inside, inside);
    for (int k = 0; k < kRun; ++k) {
      if (distances[k] == kUnlisted) continue;
      const unsigned count = distances[k] < 0 ? inside++ : outside++;
      if (count >= view.capacity) continue;
      Entry& entry = view.list[distances[k] < 0 ? view.capacity - 1 - count : count];
      entry.cell = {static_cast<int>(cell[0]), static_cast<int>(cell[1]) + k, static_cast<int>(cell[2])};
      entry.distance = distances[k];
    }
  }

  EDDYLINE_INLINE void reflect(Index place) const {
    if (place >= view.counts->outside) return;
    Entry& entry = view.list[place];
    entry.change = Change::none;
    const Site site = site_of(entry);
    if (others_covering(site.whole, false) == 0) reflect_links(site, entry);
  }

  EDDYLINE_INLINE void uncover(Index from_end) const {
    if (from_end >= view.counts->inside) return;
    Entry& entry = view.list[view.capacity - 1 - from_end];
    entry.change = Change::none;
    const Index3 whole = in_whole(cell_of(entry));
    // Of the bodies that cover a cell, the first refills it.
    if (!is_covered_next(whole) && (others_covering(whole, false) & below_own()) == 0)
      refill(site_of(entry), entry);
  }

  EDDYLINE_INLINE void apply(Index place) const {
    if (!has_change(place)) return;
    Entry& entry = view.list[place];
    const Index padded = cells.layout.dense_index(cell_of(entry));
    State state;
    if (entry.change == Change::replace) {
      EDDYLINE_UNROLL
      for (int k = 0; k < Cells::kNumbers; ++k) state[k] = entry.numbers[k];
    } else {
      state = corrected(cells.get(padded), entry);
      const Real kept =
          entry.change == Change::cover
              ? 0
              : physics::smaller(physics::larger(state[0], Real(-kMostSqueeze)), Real(kMostSqueeze));
      entry.leak += kept - state[0];
      state[0] = kept;
    }
    cells.set(padded, state, view.dither_time);
  }

  EDDYLINE_INLINE void add(Exchange& sum, Index place) const {
    if (!has_change(place)) return;
    const Entry& entry = view.list[place];
    EDDYLINE_UNROLL
    for (int a = 0; a < 3; ++a) {
      sum.force[a].add(entry.force[a]);
      sum.torque[a].add(entry.torque[a]);
    }
    sum.leak.add(entry.leak);
    sum.weight.add(entry.weight);
  }

 private:
  static constexpr Real kUnlisted = 8;

  struct Site {
    Index padded;
    Index3 cell;
    Index3 whole;
    Vector offset;
    Real distance;
    std::uint32_t walled;  ///< A bit for each link that a body at rest cuts.
  };

  /// Where a link leads.
  struct Neighbour {
    bool exists;  ///< If not, a closed face or a body at rest has the link.
    Index3 cell;
    int sent_back;  ///< The link of that cell whose population comes here.
    Vector way;     ///< The link, less what a slip or pressure face takes back.
  };

  [[nodiscard]] EDDYLINE_INLINE static Real dot(const Vector& a, const Vector& b) {
    return physics::inner_product(a, b);
  }
  [[nodiscard]] EDDYLINE_INLINE static Vector plus(const Vector& a, Real factor, const Vector& b) {
    return physics::plus_scaled(a, factor, b);
  }
  [[nodiscard]] EDDYLINE_INLINE static Vector along_wall(const Vector& v, const Vector& normal) {
    return plus(v, -dot(v, normal), normal);
  }
  [[nodiscard]] EDDYLINE_INLINE static Vector vector_of(int link) {
    return {Real(physics::component(link, 0)), Real(physics::component(link, 1)),
            Real(D == 3 ? physics::component(link, 2) : 0)};
  }
  /// 1 / physics::doubling(), and the link's weight.
  [[nodiscard]] EDDYLINE_INLINE static Real undoubling(const Vector& c) {
    const Real square = dot(c, c);
    return square == 0 ? 1 : square == 1 ? Real(0.5) : square == 2 ? Real(0.25) : Real(0.125);
  }
  [[nodiscard]] EDDYLINE_INLINE static Real weight_of(const Vector& c) {
    return Real(physics::weight<D>(kRest)) * undoubling(c) * undoubling(c);
  }

  /// Adds to a count, and gives what it was. Additions to one number wait for each other, so a GPU's
  /// neighbouring threads make one together.
  [[nodiscard]] EDDYLINE_INLINE static unsigned reserved(unsigned& count, unsigned more) {
    if (more == 0) return 0;
#ifdef __CUDA_ARCH__
    const auto group = cooperative_groups::coalesced_threads();
    const unsigned before = cooperative_groups::exclusive_scan(group, more);
    const unsigned last = group.size() - 1;
    return before + group.shfl(group.thread_rank() == last ? atomicAdd(&count, before + more) : 0, last);
#else
    return std::atomic_ref(count).fetch_add(more, std::memory_order_relaxed);
#endif
  }

  [[nodiscard]] EDDYLINE_INLINE static int lowest_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __ffs(static_cast<int>(bits)) - 1;
#else
    return std::countr_zero(bits);
#endif
  }

  [[nodiscard]] EDDYLINE_INLINE static Index3 cell_of(const Entry& entry) {
    return {entry.cell[0], entry.cell[1], entry.cell[2]};
  }

  [[nodiscard]] EDDYLINE_INLINE bool has_change(Index place) const {
    return (place < view.counts->outside || place + view.counts->inside >= view.capacity) &&
           view.list[place].change != Change::none;
  }

  [[nodiscard]] EDDYLINE_INLINE std::uint64_t below_own() const {
    return (std::uint64_t{1} << view.number) - 1;
  }
  [[nodiscard]] EDDYLINE_INLINE Index3 in_whole(const Index3& cell) const {
    return shifted(cell, view.first);
  }

  [[nodiscard]] EDDYLINE_INLINE Vector wall_velocity(const Vector& offset) const {
    return plus(view.own.velocity, 1, physics::cross_product(view.own.angular_velocity, offset));
  }

  [[nodiscard]] EDDYLINE_INLINE State state_of(Real excess_density, const Vector& velocity,
                                               State rest = {}) const {
    return physics::state_with_motion<D>(rest, {excess_density, velocity}, cells.fluid.acceleration);
  }
  [[nodiscard]] EDDYLINE_INLINE Vector velocity_of(const State& state) const {
    return physics::motion_of_state<D>(state, cells.fluid.acceleration).velocity;
  }

  /// Gives a cell's distance if it belongs on the list, or else kUnlisted.
  [[nodiscard]] EDDYLINE_INLINE Real locate(const Index3& cell, bool covers) const {
    const Vector offset = view.own.now.offset_of(in_whole(cell));
    const Real distance = view.own.now.distance(offset);
    if (distance >= view.own.now.band) return kUnlisted;
    const Index padded = cells.layout.dense_index(cell);
    if (cells.solid(padded)) return kUnlisted;
    if (covers && distance < 0) cells.set(padded, state_of(0, wall_velocity(offset)), view.dither_time);
    if (covers && distance >= 0 && view.has_wall_model) add_eddy_viscosity(padded, offset);
    const bool is_at_surface = distance >= Real(-2 * kFastestSurface) &&
                               distance <= Real((D == 3 ? 1.74 : 1.42) + view.own.now.kSlack);
    return is_at_surface ? distance : kUnlisted;
  }

  [[nodiscard]] EDDYLINE_INLINE Vector normal_at(const Site& site) const {
    Vector normal;
    static_cast<void>(view.own.now.distance(site.offset, &normal));
    return normal;
  }

  [[nodiscard]] EDDYLINE_INLINE Site site_of(const Entry& entry) const {
    const Index3 cell = cell_of(entry);
    const Index padded = cells.layout.dense_index(cell);
    Site site{padded, cell, in_whole(cell), view.own.now.offset_of(in_whole(cell)), entry.distance, 0};
    Index low = 0;
    for (Index high = view.walled_count; low < high;) {
      const Index middle = (low + high) / 2;
      view.walled_cells[middle] < padded ? low = middle + 1 : high = middle;
    }
    if (low < view.walled_count && view.walled_cells[low] == padded) site.walled = view.walled_links[low];
    return site;
  }

  [[nodiscard]] EDDYLINE_INLINE Neighbour neighbour(const Site& site, int link) const {
    Neighbour next{(site.walled >> link & 1U) == 0, site.cell, physics::reverse<D>(link), vector_of(link)};
    EDDYLINE_UNROLL
    for (int a = 0; a < D; ++a) {
      const int c = physics::component(link, a);
      next.cell[a] += c;
      if (next.cell[a] >= 0 && next.cell[a] < view.cells[a]) continue;
      const Ghost ghost = view.ghosts[face_number(a, c > 0)];
      next.exists = next.exists && ghost.from >= 0;
      next.cell[a] = ghost.from;
      if (view.own.now.period[a] == 0) next.way[a] = 0;
      if (ghost.sign < 0) next.sent_back += 2 * c * physics::stride(a);
    }
    next.exists = next.exists && !cells.solid(cells.layout.dense_index(next.cell));
    return next;
  }

  [[nodiscard]] EDDYLINE_INLINE bool is_neighbour(int other) const {
    return (view.neighbours >> other & 1U) != 0;
  }
  [[nodiscard]] EDDYLINE_INLINE bool has_neighbours_from(int other) const {
    return other < 64 && view.neighbours >> other != 0;
  }

  /// A bit for each other body that covers a cell of the whole grid, now or after the step.
  [[nodiscard]] EDDYLINE_INLINE std::uint64_t others_covering(const Index3& whole, bool next) const {
    std::uint64_t covering = 0;
    for (int other = 0; has_neighbours_from(other); ++other) {
      const PlacedField<Real>& field = next ? view.surfaces[other].next : view.surfaces[other].now;
      if (is_neighbour(other) && field.distance(field.offset_of(whole)) < 0)
        covering |= std::uint64_t{1} << other;
    }
    return covering;
  }

  [[nodiscard]] EDDYLINE_INLINE bool is_covered_next(const Index3& whole) const {
    return view.own.next.distance(view.own.next.offset_of(whole)) < 0 || others_covering(whole, true) != 0;
  }

  /// The least fraction at which another body cuts a link from a fluid cell. Of two bodies that cut it at one
  /// point, the first has it.
  [[nodiscard]] EDDYLINE_INLINE Real others_fraction(const Index3& whole, const Vector& way, Real own,
                                                     bool next) const {
    Real least = Real(kUncut);
    for (int other = 0; has_neighbours_from(other); ++other) {
      if (!is_neighbour(other)) continue;
      const PlacedField<Real>& field = next ? view.surfaces[other].next : view.surfaces[other].now;
      const Vector offset = field.offset_of(whole);
      const Real fraction = field.cut_fraction(offset, field.distance(offset), way);
      if (fraction != own || other < view.number) least = physics::smaller(least, fraction);
    }
    return least;
  }

  /// The links of a fluid cell that this body is the first to cut.
  struct Cuts {
    std::uint32_t links = 0;                 ///< A bit for each.
    physics::Array<Real, kLinks> fractions;  ///< Of those alone.
    bool is_pocket = true;                   ///< No link along an axis leads to other fluid.
  };

  [[nodiscard]] EDDYLINE_INLINE Cuts cuts_of(const Site& site) const {
    const PlacedField<Real>& field = view.own.now;
    bool is_at_face = false;
    EDDYLINE_UNROLL
    for (int a = 0; a < D; ++a)
      is_at_face = is_at_face || site.cell[a] == 0 || site.cell[a] == view.cells[a] - 1;
    const auto way_of = [&](int link) { return is_at_face ? neighbour(site, link).way : vector_of(link); };

    std::uint32_t in_reach = 0;
    Cuts cuts;
    auto& far_distances = cuts.fractions;  // Until those are known.
    for (int link = 0; link < kLinks; ++link) {
      if (link == kRest) continue;
      far_distances[link] = field.far_distance(site.offset, site.distance, way_of(link));
      if (far_distances[link] != Real(field.kOutOfReach)) in_reach |= 1U << link;
    }

    // Each thread of a GPU takes its own next link, so that few of them wait.
    std::uint32_t blocked = 0;
    for (; in_reach != 0; in_reach &= in_reach - 1) {
      const int link = lowest_bit(in_reach);
      const Vector way = way_of(link);
      const Real q = field.cut_fraction(site.offset, site.distance, far_distances[link], way);
      if (q > 1) continue;
      blocked |= 1U << link;
      if (others_fraction(site.whole, way, q, false) <= q) continue;
      cuts.links |= 1U << link;
      cuts.fractions[link] = q;
    }

    for (int face = 0; face < 2 * D && cuts.is_pocket; ++face) {
      const int link = kRest + (face % 2 == 0 ? -1 : 1) * physics::stride(face / 2);
      if ((blocked >> link & 1U) != 0) continue;
      const Neighbour next = neighbour(site, link);
      cuts.is_pocket = !next.exists || dot(next.way, next.way) != 1 ||
                       others_fraction(site.whole, next.way, Real(kUncut), false) <= 1;
    }
    return cuts;
  }

  EDDYLINE_INLINE void reflect_links(const Site& site, Entry& entry) const {
    const Cuts cuts = cuts_of(site);
    const bool is_taken = view.own.next.distance(view.own.next.offset_of(site.whole)) < 0;
    if (cuts.links == 0 && !is_taken) return;
    const State state = cells.get(site.padded);
    const Real density = 1 + state[0];
    const auto after = cells.collided(state);
    const auto before = physics::to_populations<D>(physics::raw_moments<D>(state, Real{1}));
    const Real lag = physics::wall_lag(cells.fluid.rate.tau);
    const Vector slip = view.has_wall_model ? slip_of(site, state) : Vector{};

    physics::Populations<Real, D> gained{};
    Vector force{};
    Vector torque{};
    Real leak = 0;
    Real weight = 0;
    for (std::uint32_t left = cuts.links; left != 0; left &= left - 1) {
      const int link = lowest_bit(left);
      const Neighbour next = neighbour(site, link);
      if (!next.exists) continue;
      const Vector c = vector_of(link);
      const Real q = cuts.fractions[link];
      const int back = physics::reverse<D>(link);
      const Real undouble = undoubling(c);
      const Real w = weight_of(c);
      const Real push = 3 * w * density * dot(c, cells.fluid.acceleration);
      const physics::LinkPopulations<Real> own{undouble * after[link], undouble * after[back] + push,
                                               undouble * before[link], undouble * before[back] + push};
      // A rigid body's speed along a link is the same all along it. In the middle, a stream that moves with
      // it gives no torque.
      const Vector middle = plus(site.offset, Real(0.5), c);
      const Vector wall = wall_velocity(middle);
      const Real displaced = physics::pumped<D>(c, wall);
      const Real returned = own.returned(q, lag, density * physics::pumped<D>(c, plus(wall, 1, slip)));
      const State beyond = cells.get(cells.layout.dense_index(next.cell));
      const Real streamed = physics::population<D>(
          physics::collide<D>(beyond, cells.fluid.rate, cells.fluid.law), next.sent_back);
      gained[back] = (returned - streamed) / undouble;

      // Momentum exchange in the wall's frame (Wen et al. 2014, doi:10.1016/j.jcp.2014.02.018).
      const Vector given =
          plus(plus(plus({}, own.sent + returned, c), returned - own.sent, wall), density * displaced, slip);
      force = plus(force, 1, given);
      torque = plus(torque, 1, physics::cross_product(middle, given));
      leak += returned - own.sent - displaced;
      weight += w;
    }

    if (weight == 0 && !is_taken) return;
    gained[kRest] += view.mass_source * weight;

    entry.force = force;
    entry.torque = torque;
    entry.weight = weight;
    entry.leak = leak + view.mass_source * weight;
    entry.change = is_taken ? Change::cover : Change::correct;
    const auto correction = physics::to_correction<D, kOrder>(physics::to_moments<D>(gained));
    EDDYLINE_UNROLL
    for (int k = 0; k < physics::kCorrectionSize<D, kOrder>; ++k) entry.numbers[k] = correction[k];
    if (!cuts.is_pocket) return;
    // Fluid with no way out would be squeezed without bound.
    replace(entry, state_of(is_taken ? 0 : state[0], wall_velocity(site.offset)));
    entry.leak = is_taken ? -state[0] : 0;
  }

  EDDYLINE_INLINE static void replace(Entry& entry, const State& state) {
    entry.change = Change::replace;
    EDDYLINE_UNROLL
    for (int k = 0; k < Cells::kNumbers; ++k) entry.numbers[k] = state[k];
  }

  /// The sweep's result, with the entry's correction.
  [[nodiscard]] EDDYLINE_INLINE State corrected(State state, const Entry& entry) const {
    EDDYLINE_UNROLL
    for (int a = 0; a < D; ++a) state[1 + a] -= cells.fluid.acceleration[a];
    auto moments =
        physics::to_moments<D>(physics::to_populations<D>(physics::raw_moments<D>(state, Real{1})));
    physics::BoundaryCorrection<Real, D, kOrder> correction;
    EDDYLINE_UNROLL
    for (int k = 0; k < physics::kCorrectionSize<D, kOrder>; ++k) correction[k] = entry.numbers[k];
    physics::add_correction<D>(moments, correction);
    return physics::to_state<D, kOrder>(moments, cells.fluid.acceleration);
  }

  /// A cell that the body is about to uncover takes the mean of the fluid cells that it will have links to.
  /// Its velocity lies between theirs and the wall's.
  EDDYLINE_INLINE void refill(const Site& site, Entry& entry) const {
    const PlacedField<Real>& field = view.own.next;
    const Vector offset = field.offset_of(site.whole);
    const Real distance = field.distance(offset);
    State mean{};
    Vector relative{};
    Real height = 0;
    Real weights = 0;
    for (int link = 0; link < kLinks; ++link) {
      const Neighbour next = neighbour(site, link);
      if (!next.exists || dot(next.way, next.way) == 0) continue;
      const Vector there = plus(site.offset, 1, next.way);
      const Real its_height = view.own.now.distance(there);
      if (its_height < 0 || field.cut_fraction(offset, distance, next.way) <= 1 ||
          others_covering(in_whole(next.cell), false) != 0 ||
          others_fraction(site.whole, next.way, 0, true) <= 1)
        continue;
      const Real w = weight_of(vector_of(link));
      const State state = cells.get(cells.layout.dense_index(next.cell));
      mean = physics::plus_scaled(mean, w, state);
      relative = plus(relative, w, plus(velocity_of(state), -1, wall_velocity(there)));
      height += w * its_height;
      weights += w;
    }
    Vector velocity = wall_velocity(site.offset);
    if (weights > 0) {
      mean = physics::plus_scaled(State{}, 1 / weights, mean);
      relative = plus({}, 1 / weights, relative);
      const Vector slip = along_wall(relative, normal_at(site));
      const Real share =
          view.has_wall_model ? physics::modelled_share(std::sqrt(dot(slip, slip)), view.viscosity) : 0;
      velocity = plus(plus(velocity, share, slip), distance / physics::larger(height / weights, Real(0.5)),
                      plus(relative, -share, slip));
    }
    replace(entry, state_of(mean[0], velocity, mean));
    entry.force = entry.torque = {};
    entry.leak = mean[0];
    entry.weight = 0;
  }

  /// What the wall model adds to the wall's velocity. The law of the wall is matched in a cell up the normal,
  /// or in this one if that is not in open fluid.
  [[nodiscard]] EDDYLINE_INLINE Vector slip_of(const Site& site, const State& state) const {
    const PlacedField<Real>& field = view.own.now;
    const Vector normal = normal_at(site);
    Index3 cell = site.cell;
    Vector offset = site.offset;
    bool is_open = true;
    EDDYLINE_UNROLL
    for (int a = 0; a < D; ++a) {
      const Real cells_up = std::rint((Real(physics::kMovingMatchHeight) - site.distance) * normal[a]);
      offset[a] += cells_up;
      cell[a] += static_cast<Index>(cells_up);
      if (field.period[a] > 0) cell[a] = wrapped(cell[a], view.cells[a]);
      is_open = is_open && cell[a] >= 0 && cell[a] < view.cells[a];
    }
    const Real height = field.distance(offset);
    if (!is_open || height < Real(physics::kMovingMatchHeight / 2) ||
        cells.solid(cells.layout.dense_index(cell)) || others_covering(in_whole(cell), false) != 0) {
      const Vector own = along_wall(plus(velocity_of(state), -1, wall_velocity(site.offset)), normal);
      return slip_under(own, physics::larger(site.distance, Real(0.5)));
    }
    const Vector velocity = velocity_of(cells.get(cells.layout.dense_index(cell)));
    const Vector outer = along_wall(plus(velocity, -1, wall_velocity(offset)), normal);
    const Real speed = std::sqrt(dot(outer, outer));
    if (speed == 0) return {};
    // A stream with no vorticity is faster at a convex wall than above it, and turns against a body that
    // turns.
    const Real curvature = field.distance(plus(offset, 1 / speed, outer)) +
                           field.distance(plus(offset, -1 / speed, outer)) - 2 * height;
    const Real most = Real(physics::kMostBend);
    const Real bend = physics::smaller(physics::larger(curvature * height, -most), most);
    return slip_under(plus(plus({}, 1 / (1 - bend), outer), 2 * height,
                           physics::cross_product(view.own.angular_velocity, normal)),
                      height);
  }

  [[nodiscard]] EDDYLINE_INLINE Vector slip_under(const Vector& outer, Real height) const {
    const Real speed = std::sqrt(dot(outer, outer));
    if (physics::modelled_share(speed, view.viscosity) == 0) return {};
    return plus({}, physics::slip_speed(speed, height, view.viscosity, view.roughness) / speed, outer);
  }

  EDDYLINE_INLINE void add_eddy_viscosity(Index padded, const Vector& offset) const {
    Vector normal;
    const Real height = view.own.now.distance(offset, &normal);
    if (height >= Real(physics::kMovingMatchHeight + 1)) return;
    const Vector sliding = along_wall(plus(cells.motion(padded).velocity, -1, wall_velocity(offset)), normal);
    const Real added =
        physics::moving_layer_viscosity(std::sqrt(dot(sliding, sliding)), height, view.viscosity);
    cells.scale_stress(padded, physics::stress_kept(added));
  }
};

template <class Loops, class Cells>
void run_moving_pass(const Loops& loops, MovingPass pass, const MovingWallView<typename Cells::Real>& view,
                     const Cells& cells) {
  const MovingWall<Cells> wall{cells, view};
  const bool covers = pass == MovingPass::cover_and_list;
  Box runs = view.box;
  runs.begin[1] = 0;
  runs.end[1] = divide_up(view.box.extent(1), wall.kRun);
  // The list fills only the ends of its room, which a CPU's threads must share.
  const auto for_each_place = [&](const auto& body) {
    Loops::kOnHost ? loops.for_each_list(view.capacity, body) : loops.for_each_item(view.capacity, body);
  };
  switch (pass) {
    case MovingPass::list:
    case MovingPass::cover_and_list:
      return loops.for_each_cell(
          runs, EDDYLINE_LAMBDA(Index /*i*/, const Index3& run) {
            wall.locate_run({run[0], wall.view.box.begin[1] + wall.kRun * run[1], run[2]}, covers);
          });
    case MovingPass::reflect:
      for_each_place(EDDYLINE_LAMBDA(Index i) { wall.reflect(i); });
      return for_each_place(EDDYLINE_LAMBDA(Index i) { wall.uncover(i); });
    case MovingPass::apply:
      return for_each_place(EDDYLINE_LAMBDA(Index i) { wall.apply(i); });
    case MovingPass::sum:
      return loops.sum(
          view.capacity, EDDYLINE_LAMBDA(Exchange & sum, Index i) { wall.add(sum, i); }, view.exchange);
  }
}

}  // namespace eddyline
