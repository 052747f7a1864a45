#pragma once

#include <cstdint>

#include "boundaries/time_coefficients.hpp"
#include "physics/motion.hpp"
#include "state/listed_slots.hpp"

// The population engine's boundaries, as kernels read them. The sweep streams as if there were none. Once a
// cell has collided, save() copies aside what boundaries need of it; and once its neighbours have too,
// restore() overwrites what arrived along its boundary links. Both touch that cell's slots alone.

namespace eddyline {

/// A link that a body cuts elsewhere than half way.
template <class Real>
struct InterpolatedLink {
  Slot along;
  Slot away;  ///< The cell's opposite link.
  physics::WallShares<Real> shares;
};

/// A population that has left a cell, for a Blend.
struct Departure {
  Slot slot;
  std::uint32_t saved_at;
};

/// A quantity of a cell, named as in time_coefficients.hpp, for a Blend.
struct CellProbe {
  Index padded;
  std::uint32_t saved_at;
  std::int32_t time_coefficient;
};

template <class Real>
struct BlendTerm {
  std::int32_t
      source;  ///< The index of a saved number; or if negative, the complement of a time coefficient's.
  Real coefficient;
};

/// A link along which a weighted sum comes back. This serves every rule; the other kinds of link are quicker.
struct Blend {
  Slot slot;
  std::uint32_t first_term;
  std::uint32_t end_term;
};

/// A position in each of the lists, which are sorted by the row of their cells.
struct LinkCursor {
  std::uint32_t bounce = 0;
  std::uint32_t interpolated = 0;
  std::uint32_t departure = 0;
  std::uint32_t probe = 0;
  std::uint32_t blend = 0;
};

/// The part of the lists that one thread takes: every `stride`-th item from `first` + `offset` up to `end`.
struct LinkSlice {
  LinkCursor first;
  LinkCursor end;
  Index offset = 0;
  Index stride = 1;
};

template <class Real>
struct PopulationLinks {
  const Slot* bounces;  ///< Half-way walls at rest. A sparse grid needs none.
  const InterpolatedLink<Real>* interpolated_links;
  const Departure* departures;
  const CellProbe* probes;
  const Blend* blends;
  const BlendTerm<Real>* terms;
  const physics::Sensor<Real>* sensors;

  Real* bounced;
  Real* own_parts;
  /// In even steps and in odd, as a cell may save anew before its neighbour has restored.
  Real* saved_in_even;
  Real* saved_in_odd;

  /// Call it after the collision of step `time`, with that step's coefficients. The layout is a SlotLayout or
  /// a ListedLayout.
  template <class L, class AnyLayout>
  EDDYLINE_INLINE void save(const LinkSlice& slice, const AnyLayout& layout, Real* data, Index time,
                            const Real* time_coefficients) const {
    const auto f = layout.slots(data, time);
    Real* const saved = time % 2 == 0 ? saved_in_even : saved_in_odd;
    const auto [first, end, offset, stride] = slice;
    for (Index i = first.bounce + offset; i < end.bounce; i += stride) bounced[i] = f[bounces[i]];
    for (Index i = first.interpolated + offset; i < end.interpolated; i += stride) {
      const InterpolatedLink<Real> link = interpolated_links[i];
      own_parts[i] = link.shares.own_part(f[link.along], f[link.away]);
    }
    for (Index i = first.departure + offset; i < end.departure; i += stride) {
      saved[departures[i].saved_at] = f[departures[i].slot];
    }
    for (Index i = first.probe + offset; i < end.probe; i += stride) {
      const CellProbe probe = probes[i];
      saved[probe.saved_at] = measure<L>({f.template arrived<L>(layout.locate(probe.padded))},
                                         probe.time_coefficient, time_coefficients);
    }
  }

  /// Completes step `time`, with that step's coefficients.
  template <class AnyLayout>
  EDDYLINE_INLINE void restore(const LinkSlice& slice, const AnyLayout& layout, Real* data, Index time,
                               const Real* time_coefficients) const {
    const auto f = layout.slots(data, time + 1);
    const Real* const saved = time % 2 == 0 ? saved_in_even : saved_in_odd;
    const auto [first, end, offset, stride] = slice;
    for (Index i = first.bounce + offset; i < end.bounce; i += stride) f[bounces[i]] = bounced[i];
    for (Index i = first.interpolated + offset; i < end.interpolated; i += stride) {
      const InterpolatedLink<Real> link = interpolated_links[i];
      // With no upstream weight, the opposite link may be a boundary link that another thread is writing.
      f[link.along] = link.shares.returned(own_parts[i], link.shares.upstream != 0 ? f[link.away] : 0);
    }
    for (Index i = first.blend + offset; i < end.blend; i += stride) {
      const Blend blend = blends[i];
      Real sum = 0;
      for (auto k = blend.first_term; k < blend.end_term; ++k) {
        const auto [source, coefficient] = terms[k];
        sum = physics::mul_add(coefficient, source < 0 ? time_coefficients[~source] : saved[source], sum);
      }
      f[blend.slot] = sum;
    }
  }

 private:
  template <class L>
  EDDYLINE_INLINE Real measure(const physics::Departed<Real, L>& cell, int time_coefficient,
                               const Real* time_coefficients) const {
    if (time_coefficient == kOwnDensity) return cell.excess_density();
    const auto [sensor, stress] = SensorName::named(time_coefficient);
    const Real reading =
        sensors[sensor].read(cell.excess_density(), cell.velocity(), time_coefficients[kAgeCoefficient]);
    return stress == 0 ? reading : physics::damped_stress<L::kDimensions>(reading, cell.stress(), stress);
  }
};

/// An interpolated link, as the force monitor needs it.
template <class Real>
struct BodyLink {
  Index padded_upstream;
  physics::WallShares<Real> shares;
  std::uint8_t link;
  std::uint8_t upstream_link;  ///< Along which the upstream cell sends its population.
};

/// A cell and its links to one body. Its BodyLinks end where the next one's begin.
struct BodyCell {
  Index padded;
  std::uint32_t first_link;
  std::uint32_t half_way;  ///< A bit for each link that needs no BodyLink.
};

}  // namespace eddyline
