#include "sampling/wall_point.hpp"

#include <algorithm>
#include <bitset>

#include "geometry/primitives.hpp"
#include "sampling/cells.hpp"

namespace eddyline {
namespace {

/// The cells within the fit's radius are at most this many from the one that holds the point.
constexpr Index kReach = 4;

/// Of a term's sum of squares. A lower limit would let a narrow pore's few cells extrapolate wildly.
constexpr double kLeastNewShare = 1e-3;

/// By how much one more order of extrapolation may magnify noise. An open wall needs about 4.
constexpr double kMostGain = 6;

constexpr int kQuadraticTerms = 10;

Vec3 end_of(const CutLink& link, const Index3& cell) {
  return Grid::center(cell) + link.fraction * link_vector_of(link.direction);
}

}  // namespace

WallPoint::WallPoint(const FlowBlock& block, const Vec3& position, const Vec3& normal,
                     std::optional<double> magic)
    : block_(block), position_(position), normal_(normal), magic_(magic), tangents_(perpendiculars(normal)) {
  if (const auto seed = nearest_fluid()) gather(*seed);
  data_.reserve(cells_.size());
  for (const Index3& cell : cells_) {
    const auto& [terms, weight] = data_.emplace_back(datum_at(Grid::center(cell)));
    fit_.add(terms, weight);
  }
}

bool WallPoint::is_in_opening() const {
  double least = HUGE_VAL;
  bool is_taken = false;
  for (const Index3& cell : cells_) {
    for (const CutLink& link : block_.links(cell)) {
      const Vec3 c = link_vector_of(link.direction);
      const Vec3 offset = end_of(link, cell) - position_;
      const double distance = dot(offset, offset) + 8 * std::pow(dot(offset, normal_), 2);
      if (dot(c, normal_) > -0.5 || distance >= least) continue;
      least = distance;
      is_taken = link.opening != 0;
    }
  }
  return is_taken;
}

// From a mean to a linear fit to a quadratic one, each only as far as the cells support it.
double WallPoint::excess_density() const {
  Fit whole = fit_;
  whole.factorize(kLeastNewShare);
  Fit::Terms dual{};  // A cell's share in the answer is its weight times its terms times these.
  for (const int count : {1, kLinearTerms, kQuadraticTerms}) {
    Fit part = whole;
    part.keep_only(count);
    Fit::Terms change = part.solve({1});
    for (int i = 0; i < count; ++i) change[i] -= dual[i];
    double gain = 0;
    for (const auto& [terms, weight] : data_) gain += weight * std::abs(Fit::dot(change, terms));
    for (int i = 0; i < count; ++i) dual[i] += kMostGain / std::max(gain, kMostGain) * change[i];
  }
  double sum = 0;
  for (std::size_t i = 0; i < cells_.size(); ++i)
    sum += data_[i].weight * Fit::dot(dual, data_[i].terms) * block_[cells_[i]].excess_density;
  return sum;
}

Vec3 WallPoint::shear_rate() const {
  const Vec3 rate = slope_of(block_);
  return rate - dot(rate, normal_) * normal_;
}

Vec3 WallPoint::slope_of(const FlowBlock& values) const {
  // The velocity is zero where links meet the wall. The point itself counts where there are none.
  Fit fit = fit_;
  fit.add({1}, 0.01);
  for (const Index3& cell : cells_) {
    for (const CutLink& link : block_.links(cell)) {
      const auto [terms, weight] = wall_datum(link, cell);
      if (link.opening == 0) fit.add(terms, weight);
    }
  }
  fit.factorize(kLeastNewShare);
  const Fit::Terms dual = fit.solve({0, 1});
  Vec3 rate;
  for (std::size_t i = 0; i < cells_.size(); ++i)
    rate += data_[i].weight * Fit::dot(dual, data_[i].terms) * values[cells_[i]].velocity;
  return rate;
}

WallPoint::OuterFlow WallPoint::outer_flow(double height) const {
  const Vec3 goal = position_ + height * normal_;
  Index3 cell = cells_.front();
  Vec3 rest = goal - Grid::center(cell);
  while (true) {
    const int axis = dominant_axis(rest);
    if (std::abs(rest[axis]) <= 0.5) break;
    if (!block_.is_open(cell, face_number(axis, rest[axis] > 0))) {
      rest = {};
      break;
    }
    const int step = rest[axis] > 0 ? 1 : -1;
    cell[axis] += step;
    rest[axis] -= step;
  }
  const VelocityGradient gradient = block_.gradient(cell);
  Vec3 velocity = block_[cell].velocity;
  for (int axis = 0; axis < 3; ++axis) velocity += rest[axis] * gradient[axis];
  return {velocity - dot(velocity, normal_) * normal_,
          std::max(dot(Grid::center(cell) + rest - position_, normal_), 0.5)};
}

/// The last two terms keep the shear's variation along the wall from smearing into its value.
WallPoint::Datum WallPoint::datum_at(const Vec3& point) const {
  const Vec3 offset = point - position_;
  const double n = dot(offset, normal_);
  const double s = dot(offset, tangents_[0]);
  const double t = dot(offset, tangents_[1]);
  return {{1, n, s, t, n * n, n * s, n * t, s * s, t * t, s * t, n * s * s, n * t * t},
          std::exp(-dot(offset, offset) / 2)};
}

/// A wall does not hold the velocity itself at zero, but its linear extrapolation along the link, plus 2/3 of
/// the magic number times its second derivative (Ginzburg, Verhaeghe and d'Humieres 2008). A fit that ignored
/// this slip would give a shear of first order.
WallPoint::Datum WallPoint::wall_datum(const CutLink& link, const Index3& cell) const {
  Datum datum = datum_at(end_of(link, cell));
  if (!magic_) return datum;
  const Fit::Terms along = datum_at(position_ + link_vector_of(link.direction)).terms;
  for (int i = kLinearTerms; i < kQuadraticTerms; ++i)
    datum.terms[i] += (4 * *magic_ / 3 - link.fraction * link.fraction) * along[i];
  return datum;
}

bool WallPoint::is_in_front(const Index3& cell, double radius) const {
  const Vec3 offset = Grid::center(cell) - position_;
  return dot(offset, normal_) > 0 && dot(offset, offset) <= radius * radius;
}

std::optional<Index3> WallPoint::nearest_fluid() const {
  std::optional<Index3> nearest;
  double least = kFarthestFluid;
  const Index3 home = cell_holding(position_);
  for (int direction = 0; direction < kDirections; ++direction) {
    const auto c = direction_vector(direction);
    const Index3 cell{home[0] + c[0], home[1] + c[1], home[2] + c[2]};
    if (!is_in_front(cell, least) || !block_.is_fluid(cell)) continue;
    least = norm(Grid::center(cell) - position_);
    nearest = cell;
  }
  return nearest;
}

/// Takes the cells that can be reached from `seed` without crossing a surface.
void WallPoint::gather(const Index3& seed) {
  constexpr Index kSide = 2 * kReach + 1;
  const Index3 home = cell_holding(position_);
  const Box near{{home[0] - kReach, home[1] - kReach, home[2] - kReach},
                 {home[0] + kReach + 1, home[1] + kReach + 1, home[2] + kReach + 1}};
  std::bitset<kSide * kSide * kSide> seen;
  seen[index_in(near, seed)] = true;
  cells_.reserve(128);
  cells_.push_back(seed);
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    const Index3 cell = cells_[i];
#pragma GCC unroll 6
    for (int face = 0; face < kFaces; ++face) {
      Index3 next = cell;
      next[face / 2] += face % 2 == 0 ? -1 : 1;
      if (!block_.is_open(cell, face) || seen[index_in(near, next)]) continue;
      seen[index_in(near, next)] = true;
      if (is_in_front(next, kFitRadius)) cells_.push_back(next);
    }
  }
}

}  // namespace eddyline
