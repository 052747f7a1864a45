#pragma once

#include "state/population_slots.hpp"

// The population engine's slots on a sparse grid, streamed in place in the A-A pattern of Bailey et al.
// (2009, doi:10.1109/ICPP.2009.38). A cell has a slot for each of its links. It uses those in even steps, and
// in odd steps the ones at the links' other ends. A link with no cell at its other end keeps its slot, which
// bounces back at no cost.

namespace eddyline {

/// Neighbouring cells are stored link after link, in blocks of this many.
inline constexpr std::uint32_t kListedBlock = 32;

/// Of a cell's k-th number, where each has `width`.
EDDYLINE_INLINE Index listed_offset(std::uint32_t place, int k, int width) {
  return Index{place / kListedBlock} * (width * kListedBlock) + (k * kListedBlock + place % kListedBlock);
}

/// Of a cell's entry in ListedLayout::partners, for a link that moves.
EDDYLINE_INLINE Index partner_offset(std::uint32_t place, int link, int links) {
  return listed_offset(place, link - (link > links / 2 ? 1 : 0), links - 1);
}

/// The slots as they are dealt in one step. It has the functions of Slots.
template <class Real>
struct ListedSlots {
  Real* data;
  const std::uint32_t* partners;  ///< Null in even steps.
  int links;

  /// The place whose slot a link uses in this step, or zero for the cell's own.
  [[nodiscard]] EDDYLINE_INLINE std::uint32_t partner(std::uint32_t place, int link) const {
    return partners != nullptr && link != links / 2 ? partners[partner_offset(place, link, links)] : 0;
  }
  [[nodiscard]] EDDYLINE_INLINE Real& at(std::uint32_t place, int link, std::uint32_t partner) const {
    return data[listed_offset(partner != 0 ? partner : place, partner != 0 ? links - 1 - link : link, links)];
  }
  [[nodiscard]] EDDYLINE_INLINE Real& at(Index place, int link) const {
    const auto own = static_cast<std::uint32_t>(place);
    return at(own, link, partner(own, link));
  }
  EDDYLINE_INLINE Real& operator[](Slot slot) const { return at(slot.location(), slot.link()); }

  template <class L>
  [[nodiscard]] EDDYLINE_INLINE physics::Cell<Real, L> arrived(Index place) const {
    physics::Cell<Real, L> f;
    EDDYLINE_UNROLL
    for (int link = 0; link < L::kSize; ++link) f[L::opposite(link)] = of<L>().at(place, link);
    return f;
  }
  template <class L>
  EDDYLINE_INLINE void set_arrived(Index place, const physics::Cell<Real, L>& f) const {
    EDDYLINE_UNROLL
    for (int link = 0; link < L::kSize; ++link) of<L>().at(place, link) = f[L::opposite(link)];
  }

  /// The same, with a count of links that the compiler knows.
  template <class L>
  [[nodiscard]] EDDYLINE_INLINE ListedSlots of() const {
    return {data, partners, L::kSize};
  }
};

/// What boundary links need of a SlotLayout.
struct ListedLayout {
  const std::uint32_t* partners;  ///< For each link that moves, the place at its other end, or zero.
  int links;

  [[nodiscard]] EDDYLINE_INLINE static Index locate(Index padded) { return padded; }

  template <class Real>
  [[nodiscard]] EDDYLINE_INLINE ListedSlots<Real> slots(Real* data, Index time) const {
    return {data, time % 2 == 0 ? nullptr : partners, links};
  }
};

}  // namespace eddyline
