#include "boundaries/population_table.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "boundaries/moment_table.hpp"
#include "state/population_scheme.hpp"

namespace eddyline {
namespace {

/// A lattice as it is known at run time, by direction.
struct Directions {
  std::vector<int> moving;
  std::array<int, kDirections> link{};
  std::array<double, kDirections> weight{};

  template <class L>
  static Directions of() {
    Directions result;
    for (int link = 0; link < L::kSize; ++link) {
      if (link != L::kRest) result.moving.push_back(L::direction(link));
      result.link[L::direction(link)] = link;
      result.weight[L::direction(link)] = L::weight(link);
    }
    return result;
  }
};

/// Visits the fluid cells that touch a slip face, in the grid's order.
template <class Visit>
void for_each_at_slip_face(const Grid& grid, const SolidMask& solid, const Visit& visit) {
  const auto touches = [&](const Index3& cell, int axis) {
    return (cell[axis] == 0 && grid.seams[face_number(axis, false)] == Seam::mirror) ||
           (cell[axis] == grid.cells[axis] - 1 && grid.seams[face_number(axis, true)] == Seam::mirror);
  };
  for (Index row = 0; row < grid.size(); row += grid.cells[0]) {
    Index3 cell = grid.cell(row);
    const bool whole_row = touches(cell, 1) || touches(cell, 2);
    for (; cell[0] < grid.cells[0]; cell[0] += whole_row ? 1 : std::max<Index>(grid.cells[0] - 1, 1)) {
      if ((whole_row || touches(cell, 0)) && !solid(cell)) visit(cell);
    }
  }
}

/// Gathers items in any order, and sorts them by row and then by link, so that neighbours in a list are
/// neighbours in memory.
template <class Item>
class RowList {
 public:
  void add(Index row, int link, const Item& item) { entries_.push_back({row, link, item}); }

  /// Sets `position` of each cursor to where that row starts.
  std::vector<Item> finish(std::vector<LinkCursor>& rows, std::uint32_t LinkCursor::* position) && {
    std::vector<Item> items(checked_count(entries_.size()));
    std::vector<std::uint32_t> order(items.size());
    std::iota(order.begin(), order.end(), 0);
    order = sorted(order, kDirections, [&](std::uint32_t i) { return entries_[i].link; });
    order = sorted(order, rows.size(), [&](std::uint32_t i) { return entries_[i].row; });
    for (std::size_t i = 0; i < items.size(); ++i) {
      items[i] = entries_[order[i]].item;
      ++(rows[entries_[order[i]].row + 1].*position);
    }
    for (std::size_t row = 1; row < rows.size(); ++row) rows[row].*position += rows[row - 1].*position;
    entries_ = std::vector<Entry>();
    return items;
  }

 private:
  struct Entry {
    Index row : 56;
    Index link : 8;
    Item item;
  };

  /// A counting sort, which keeps the order of equals.
  template <class Key>
  static std::vector<std::uint32_t> sorted(const std::vector<std::uint32_t>& order, std::size_t keys,
                                           const Key& key) {
    std::vector<std::uint32_t> next(keys + 1);
    for (const std::uint32_t i : order) ++next[key(i) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    std::vector<std::uint32_t> result(order.size());
    for (const std::uint32_t i : order) result[next[key(i)]++] = i;
    return result;
  }

  std::vector<Entry> entries_;
};

template <class Real>
class PopulationTableBuilder {
 public:
  PopulationTableBuilder(const Flow& flow, const Geometry& geometry, const SlotLayout& layout,
                         BoundaryForcing& forcing, PopulationTable<Real>& table)
      : grid_(flow.grid),
        layout_(layout),
        collision_(flow.scheme.collision),
        directions_(with_lattice(flow.scheme.lattice, []<class L>() { return Directions::of<L>(); })),
        forcing_(forcing),
        table_(table),
        bodies_(geometry.bodies.size()) {}

  void add_boundary_cell(const Index3& cell, std::span<const BoundaryLink> links) {
    std::uint32_t closed = 0;
    for (const BoundaryLink& link : links) closed |= 1U << link.direction;
    closed_links_.emplace_back(grid_.index(cell), closed);
    padded_ = layout_.padded_index(cell);
    probed_.clear();
    const BoundaryForcing::MassReturn mass = forcing_.mass_return(cell, links);
    if (mass.time_coefficient) resting_[*mass.time_coefficient] = 1;
    for (const BoundaryLink& link : links) {
      if (directions_.weight[link.direction] == 0) continue;
      if (link.rule == LinkRule::body) {
        add_cut_link(cell, link, (closed >> opposite(link.direction) & 1U) != 0, mass.is_local);
      } else {
        add_face_link(cell, link);
      }
    }
    if (!resting_.empty() || !withheld_.empty()) make_up_mass(cell);
  }

  /// Call it after all boundary cells, whose links take precedence.
  void add_slip_cell(const Index3& cell) {
    const auto found = std::ranges::lower_bound(closed_links_, std::pair(grid_.index(cell), 0U));
    const bool listed = found != closed_links_.end() && found->first == grid_.index(cell);
    for (const int direction : directions_.moving) {
      if (listed && (found->second >> direction & 1U) != 0) continue;
      if (!grid_.follow(cell, direction)) continue;  // Of an outermost ghost.
      const Arrival from = source(cell, direction);
      if (from.direction == opposite(direction)) continue;
      add_term(departure(from), 1);
      finish_blend(cell, direction);
    }
  }

  void finish() && {
    auto& rows = table_.first_of_row;
    rows.resize(1 + (layout_.is_sparse() ? divide_up(layout_.padded_size(), kListedRow)
                                         : layout_.rows * layout_.planes));
    table_.bounces = std::move(bounces_).finish(rows, &LinkCursor::bounce);
    table_.interpolated_links = std::move(interpolated_links_).finish(rows, &LinkCursor::interpolated);
    table_.departures = std::move(departures_).finish(rows, &LinkCursor::departure);
    table_.probes = std::move(probes_).finish(rows, &LinkCursor::probe);
    table_.blends = std::move(blends_).finish(rows, &LinkCursor::blend);
    table_.first_body_cell = {0};
    for (const BodyLinks& body : bodies_) finish_body(body);
    table_.body_cells.push_back({0, checked_count(table_.body_links.size()), 0});
  }

 private:
  struct BodyLinks {
    std::vector<BodyCell> cells;
    std::vector<BodyLink<Real>> links;
  };

  void add_bounce(const Index3& cell, int direction) {
    if (!layout_.is_sparse()) bounces_.add(row(cell), link(direction), slot(cell, direction));
  }

  void add_cut_link(const Index3& cell, const BoundaryLink& cut, bool in_gap, bool keeps_mass) {
    const int along = cut.direction;
    const int away = opposite(along);
    const auto shares = wall_shares(collision_, cut.fraction, in_gap);
    const physics::WallShares<Real> rounded{static_cast<Real>(shares.opposite),
                                            static_cast<Real>(shares.upstream)};
    const Arrival upstream = shares.upstream != 0 ? source(cell, away) : Arrival{cell, along};
    const bool is_half_way = shares.opposite == 0 && shares.upstream == 0;
    if (grid_.owned().contains(cell)) {
      auto& [cells, links] = bodies_[cut.body];
      if (cells.empty() || cells.back().padded != padded_)
        cells.push_back({padded_, checked_count(links.size()), 0});
      if (is_half_way) {
        cells.back().half_way |= 1U << link(along);
      } else {
        links.push_back(
            {layout_.padded_index(upstream.cell), rounded, link(along), link(upstream.direction)});
      }
    }

    if (keeps_mass && !is_half_way) {
      withhold({cell, along}, double{rounded.opposite} + rounded.upstream);
      withhold({cell, away}, -rounded.opposite);
      withhold(upstream, -rounded.upstream);
    }
    if (is_half_way) {
      add_bounce(cell, along);
    } else if (upstream.direction == along) {
      interpolated_links_.add(row(cell), link(along), {slot(cell, along), slot(cell, away), rounded});
    } else {  // The sweep does not bring what a slip face reflects.
      add_term(departure({cell, along}), 1 - shares.opposite - shares.upstream);
      add_term(departure({cell, away}), shares.opposite);
      add_term(departure(upstream), shares.upstream);
      finish_blend(cell, along);
    }
  }

  /// Also for the links of openings.
  void add_face_link(const Index3& cell, const BoundaryLink& face) {
    forcing_terms_.clear();
    forcing_.add_terms(cell, face, directions_.weight[face.direction], forcing_terms_);
    const std::size_t undamped = forcing_terms_.size();
    forcing_.add_damping(cell, face, directions_.weight[face.direction], forcing_terms_);
    for (const ForcingTerm& term : std::span(forcing_terms_).subspan(undamped))
      resting_[term.time_coefficient] -= term.coefficient;
    if (forcing_terms_.empty() && face.donors.empty()) return add_bounce(cell, face.direction);
    for (const DonatedShare& donor : face.donors) add_term(departure(donor.from), donor.share);
    if (face.donors.empty())
      add_term(departure(face.rule == LinkRule::pressure_face ? *face.source : Arrival{cell, face.direction}),
               1);
    for (const ForcingTerm& term : forcing_terms_)
      add_term(source_of(cell, term.time_coefficient), term.coefficient);
    finish_blend(cell, face.direction);
  }

  /// Terms keep the order of the links, which unlike that of the cells is the same in any block.
  void withhold(const Arrival& from, double share) {
    if (share != 0) withheld_.emplace_back(from, share);
  }

  void make_up_mass(const Index3& cell) {
    add_term(departure({cell, kRestDirection}), 1);
    for (const auto& [time_coefficient, coefficient] : std::exchange(resting_, {}))
      add_term(source_of(cell, time_coefficient), coefficient);
    for (const auto& [from, share] : std::exchange(withheld_, {})) add_term(departure(from), share);
    finish_blend(cell, kRestDirection);
  }

  void finish_body(const BodyLinks& body) {
    for (const auto& [padded, first_link, half_way] : body.cells)
      table_.body_cells.push_back({padded, checked_count(table_.body_links.size() + first_link), half_way});
    table_.body_links.insert(table_.body_links.end(), body.links.begin(), body.links.end());
    table_.first_body_cell.push_back(std::ssize(table_.body_cells));
  }

  void add_term(std::int32_t from, double coefficient) {
    table_.terms.push_back({from, static_cast<Real>(coefficient)});
  }

  /// Takes the terms added since the last blend.
  void finish_blend(const Index3& cell, int direction) {
    const std::uint32_t end = checked_count(table_.terms.size());
    blends_.add(row(cell), link(direction), {slot(cell, direction), std::exchange(first_term_, end), end});
  }

  std::int32_t departure(const Arrival& from) {
    departures_.add(row(from.cell), link(from.direction), {slot(from.cell, from.direction), saved_});
    return next_saved();
  }

  std::int32_t source_of(const Index3& cell, int time_coefficient) {
    return time_coefficient < 0 ? probe(cell, time_coefficient) : ~time_coefficient;
  }

  std::int32_t probe(const Index3& cell, int time_coefficient) {
    const auto [found, is_new] = probed_.try_emplace(time_coefficient);
    if (is_new) {
      probes_.add(row(cell), 0, {layout_.padded_index(cell), saved_, time_coefficient});
      found->second = next_saved();
    }
    return found->second;
  }

  std::int32_t next_saved() {
    checked_count(std::size_t{2} * saved_);  // A term's source has a sign.
    return static_cast<std::int32_t>(saved_++);
  }

  /// The population that comes back along a link by rule 4.
  [[nodiscard]] Arrival source(const Index3& cell, int direction) const {
    const Arrival end = *grid_.follow(cell, direction);
    return {end.cell, opposite(end.direction)};
  }

  [[nodiscard]] Index row(const Index3& cell) const {
    return layout_.is_sparse() ? layout_.padded_index(cell) / kListedRow : cell[1] + layout_.ny * cell[2];
  }
  [[nodiscard]] std::uint8_t link(int direction) const {
    return static_cast<std::uint8_t>(directions_.link[direction]);
  }
  [[nodiscard]] Slot slot(const Index3& cell, int direction) const {
    if (layout_.is_sparse()) return {layout_.padded_index(cell), link(direction)};
    return {layout_.locate(cell[0], cell[1], cell[2])(direction), link(direction)};
  }

  const Grid& grid_;
  const SlotLayout& layout_;
  Collision collision_;
  Directions directions_;
  BoundaryForcing& forcing_;
  PopulationTable<Real>& table_;

  RowList<Slot> bounces_;
  RowList<InterpolatedLink<Real>> interpolated_links_;
  RowList<Departure> departures_;
  RowList<CellProbe> probes_;
  RowList<Blend> blends_;
  std::vector<BodyLinks> bodies_;
  Index padded_ = 0;                                           ///< Of the latest boundary cell.
  std::vector<std::pair<Index, std::uint32_t>> closed_links_;  ///< A bit for each direction, by cell.
  std::vector<ForcingTerm> forcing_terms_;
  std::map<int, std::int32_t> probed_;                ///< Where each measure of the latest cell is saved.
  std::map<int, double> resting_;                     ///< Its rest population's gain, by time coefficient.
  std::vector<std::pair<Arrival, double>> withheld_;  ///< Likewise, of populations that leave.
  std::uint32_t saved_ = 0;
  std::uint32_t first_term_ = 0;
};

}  // namespace

template <class Real>
PopulationTable<Real>::PopulationTable(const Flow& flow, const Geometry& geometry, const SlotLayout& layout,
                                       BoundaryForcing& forcing)
    : segments(make_segments(layout, geometry.solid, {})),
      own_segments(without_ghosts(flow, layout, segments)) {
  PopulationTableBuilder<Real> builder(flow, geometry, layout, forcing, *this);
  for_each_boundary_cell(flow, geometry, forcing,
                         [&](const Index3& cell, std::span<const BoundaryLink> links) {
                           builder.add_boundary_cell(cell, links);
                         });
  for_each_at_slip_face(flow.grid, geometry.solid, [&](const Index3& cell) { builder.add_slip_cell(cell); });
  std::move(builder).finish();
}

template struct PopulationTable<float>;
template struct PopulationTable<double>;

double population_bytes(const Flow& flow, const SlotLayout& layout, int real_bytes) {
  const double rows = static_cast<double>(layout.rows) * static_cast<double>(layout.planes);
  double bytes = rows * (static_cast<double>(layout.row_stride) * real_bytes + sizeof(LinkCursor) +
                         static_cast<double>(layout.pitch) * sizeof(Segment) / Segment::kCells);
  const int crossing = layout.links == physics::D3Q19::kSize ? 5 : layout.links / 3;
  for (int face = 0; face < 2 * flow.grid.dimensions; ++face) {
    const FaceKind kind = flow.faces[face].kind;
    if (kind == FaceKind::periodic || kind == FaceKind::cut) continue;
    const double cells =
        rows * static_cast<double>(layout.nx) / static_cast<double>(flow.grid.cells[face / 2]);
    const std::size_t blend = sizeof(Blend) + sizeof(Departure) + 6 * real_bytes;  // Two terms, saved twice.
    bytes +=
        cells * crossing * static_cast<double>(kind == FaceKind::wall ? sizeof(Slot) + real_bytes : blend);
  }
  return bytes;
}

}  // namespace eddyline
