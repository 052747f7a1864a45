#include "geometry/opening_donors.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace eddyline {
namespace {

struct Candidate {
  int step;
  Vec3 aside;               ///< From the link's far end, across the normal.
  double distance_squared;  ///< From there.
};

using Triple = std::array<const Candidate*, 3>;

class Search {
 public:
  void try_line(const Candidate& a, const Candidate& b) {
    const Vec3 side = b.aside - a.aside;
    const double along =
        dot(side, side) > kFlat ? std::clamp(-dot(a.aside, side) / dot(side, side), 0.0, 1.0) : 0;
    offer({&a, &b, &b}, along, 0);
  }

  void try_triangle(const Candidate& a, const Candidate& b, const Candidate& c, const Vec3& normal) {
    // No mixture costs less than its nearest corner.
    if (std::min({a.distance_squared, b.distance_squared, c.distance_squared}) >= least_cost_) return;
    const double area = dot(normal, cross(b.aside - a.aside, c.aside - a.aside));
    if (std::abs(area) < kFlat) return;
    const double of_b = dot(normal, cross(c.aside, a.aside)) / area;
    const double of_c = dot(normal, cross(a.aside, b.aside)) / area;
    if (of_b > 0 && of_c > 0 && of_b + of_c < 1) offer({&a, &b, &c}, of_b, of_c);
  }

  [[nodiscard]] std::vector<Donor> best() const {
    std::vector<Donor> donors;
    for (int i = 0; i < 3; ++i) {
      if (shares_[i] != 0) donors.push_back({best_[i]->step, static_cast<float>(shares_[i])});
    }
    return donors;
  }

 private:
  static constexpr double kFlat = 1e-6;
  /// How much worse it is to miss sideways than to be far away.
  static constexpr double kMissPenalty = 1000;

  void offer(const Triple& triple, double second, double third) {
    // Such weights add up without rounding.
    const auto rounded = [](double share) { return std::round(share * 1024) / 1024; };
    const Vec3 shares(1 - rounded(second + third), rounded(second),
                      rounded(second + third) - rounded(second));
    Vec3 miss;
    double cost = 0;
    for (int i = 0; i < 3; ++i) {
      miss += shares[i] * triple[i]->aside;
      cost += shares[i] * triple[i]->distance_squared;
    }
    cost += kMissPenalty * dot(miss, miss);
    if (cost >= least_cost_) return;
    least_cost_ = cost;
    best_ = triple;
    shares_ = shares;
  }

  double least_cost_ = std::numeric_limits<double>::infinity();
  Triple best_{};
  Vec3 shares_;
};

}  // namespace

std::vector<Donor> find_donors(const Vec3& normal, int direction, std::uint32_t reachable) {
  std::vector<Candidate> candidates;

  for (int step = 0; step < kDirections; ++step) {
    if (step != kRestDirection && (reachable >> step & 1U) == 0) continue;
    const Vec3 offset = link_vector_of(step) - link_vector_of(direction);
    candidates.push_back({step, offset - dot(offset, normal) * normal, dot(offset, offset)});
  }
  Search search;
  for (auto a = candidates.begin(); a != candidates.end(); ++a) {
    for (auto b = a; b != candidates.end(); ++b) {
      search.try_line(*a, *b);
      for (auto third = b + 1; third != candidates.end(); ++third)
        search.try_triangle(*a, *b, *third, normal);
    }
  }
  return search.best();
}

float outward_share(const OpeningSection& section, const Index3& cell, int direction,
                    std::span<const Donor> donors) {
  const auto next_to = [&](int step) { return Grid::center(cell) + link_vector_of(step); };
  double lent = 0;
  for (const auto& [step, share] : donors) lent += share * section.profile(next_to(step));
  // From bounce-back to a quarter more than a copy.
  const double ratio = std::clamp(section.continued_profile(next_to(direction)) / lent, -1.0, 1.25);
  return static_cast<float>(std::round(128 * (1 - ratio)) / 256);
}

}  // namespace eddyline
