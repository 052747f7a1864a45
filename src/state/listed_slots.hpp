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

/// For each link that moves, the place at its other end. Those of a block's cells along one link make a row.
/// They lie close together, so a byte for each says how far it is from the row's base.
struct Partners {
  /// Besides zero, for a link with no partner. A row that is too wide for bytes has this for all its others.
  static constexpr std::uint8_t kFar = 255;

  const std::uint8_t* steps = nullptr;
  const std::uint32_t* bases = nullptr;
  const std::uint32_t* far_rows =
      nullptr;  ///< The places of the wide rows, whose bases count these rows instead.

  EDDYLINE_INLINE static Index row_of(std::uint32_t place, int link, int links) {
    return Index{place / kListedBlock} * (links - 1) + (link - (link > links / 2 ? 1 : 0));
  }

  /// Zero if there is none.
  [[nodiscard]] EDDYLINE_INLINE std::uint32_t at(Index row, std::uint32_t lane) const {
    return from(steps[row * kListedBlock + lane], bases[row], lane);
  }
  [[nodiscard]] EDDYLINE_INLINE std::uint32_t from(std::uint32_t step, std::uint32_t base,
                                                   std::uint32_t lane) const {
    if (step == kFar) return far_rows[Index{base} * kListedBlock + lane];
    return step == 0 ? 0 : base + step;
  }
};

/// The slots as they are dealt in one step. It has the functions of Slots.
template <class Real>
struct ListedSlots {
  Real* data;
  Partners partners;  ///< None in even steps.
  int links;

  /// The place whose slot a link uses in this step, or zero for the cell's own.
  [[nodiscard]] EDDYLINE_INLINE std::uint32_t partner(std::uint32_t place, int link) const {
    if (partners.steps == nullptr || link == links / 2) return 0;
    return partners.at(Partners::row_of(place, link, links), place % kListedBlock);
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
  Partners partners;
  int links;

  [[nodiscard]] EDDYLINE_INLINE static Index locate(Index padded) { return padded; }

  template <class Real>
  [[nodiscard]] EDDYLINE_INLINE ListedSlots<Real> slots(Real* data, Index time) const {
    return {data, time % 2 == 0 ? Partners{} : partners, links};
  }
};

}  // namespace eddyline
