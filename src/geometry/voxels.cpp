#include "geometry/voxels.hpp"

#include <bit>

namespace eddyline {
namespace {

/// In voxels. It absorbs the rounding of units, so that a point on a voxel's face is always in the upper one.
constexpr double kHair = 1e-6;
/// A shadow with more voxels than this along a side is measured in coarser bins.
constexpr double kMostBins = 16384;

/// In the order of their bits.
void for_each_voxel(const Box& box, const auto& visit) {
  for (Index z = box.begin[2]; z < box.end[2]; ++z) {
    for (Index y = box.begin[1]; y < box.end[1]; ++y) {
      for (Index x = box.begin[0]; x < box.end[0]; ++x) visit(Index3{x, y, z});
    }
  }
}

}  // namespace

Index Voxels::layer_at(int axis, double coordinate) const {
  const double layer = std::floor((coordinate - origin[axis]) / size[axis] + kHair);
  return static_cast<Index>(std::clamp(layer, -1.0, static_cast<double>(counts[axis])));
}

double Voxels::porosity() const {
  double solid = 0;
  for (const std::uint64_t word : bits) solid += std::popcount(word);
  return 1 - solid / static_cast<double>(Box{{}, counts}.size());
}

double Voxels::pore_diameter() const {
  const Box all{{}, counts};
  double surface = 0;
  for (int axis = 0; axis < 3; ++axis) {
    for (const Index changes : changes_along(axis, all)) surface += static_cast<double>(changes) / size[axis];
  }
  return 4 * std::max(porosity() * static_cast<double>(all.size()), 1.0) /
         std::max(surface * 2 / 3, 1 / size[0]);
}

Cuboid Voxels::bounds() const {
  Cuboid box;
  for (int axis = 0; axis < 3; ++axis) {
    box.min[axis] = origin[axis] + size[axis] * static_cast<double>(occupied.begin[axis]);
    box.max[axis] = origin[axis] + size[axis] * static_cast<double>(occupied.end[axis]);
  }
  return box;
}

std::vector<Index> Voxels::changes_along(int axis, const Box& part) const {
  std::vector<Index> changes(part.extent(axis));
  for_each_voxel(part, [&](const Index3& voxel) {
    Index3 before = voxel;
    before[axis] = (voxel[axis] == part.begin[axis] ? part.end[axis] : voxel[axis]) - 1;
    changes[voxel[axis] - part.begin[axis]] += (*this)(voxel) != (*this)(before) ? 1 : 0;
  });
  return changes;
}

Voxels Voxels::mirrored(int axis, const Box& part) const {
  Voxels doubled{counts, {}, occupied, origin, size};
  const Index layers = part.extent(axis);
  doubled.counts[axis] = 2 * layers;
  doubled.origin[axis] += size[axis] * static_cast<double>(part.begin[axis]);
  doubled.occupied.begin[axis] = std::clamp<Index>(occupied.begin[axis] - part.begin[axis], 0, layers - 1);
  doubled.occupied.end[axis] = 2 * layers - doubled.occupied.begin[axis];
  const Box all{{}, doubled.counts};
  doubled.bits.resize(divide_up(all.size(), 64));
  Index index = 0;
  for_each_voxel(all, [&](Index3 voxel) {
    voxel[axis] = part.begin[axis] + std::min(voxel[axis], 2 * layers - 1 - voxel[axis]);
    if ((*this)(voxel)) doubled.bits[index / 64] |= std::uint64_t{1} << (index % 64);
    ++index;
  });
  return doubled;
}

double Voxels::shadow(const Vec3& direction, const Cuboid& window, bool flat) const {
  Box seen;
  Vec3 slope;  // The direction, in voxels.
  for (int axis = 0; axis < 3; ++axis) {
    const double last = std::max(window.min[axis], window.max[axis] - 2 * kHair * size[axis]);
    seen.begin[axis] = std::max<Index>(layer_at(axis, window.min[axis]), 0);
    seen.end[axis] = std::min(layer_at(axis, last) + 1, counts[axis]);
    if (seen.extent(axis) <= 0) return 0;
    slope[axis] = direction[axis] / size[axis];
  }
  const int along = dominant_axis(slope);
  slope = slope / slope[along];

  // Each voxel slides along the direction into the first layer, and darkens the bin that it lands in.
  const std::array sides{(along + 1) % 3, (along + 2) % 3};
  std::array<double, 2> least{};
  std::array<double, 2> bin_width{};
  std::array<Index, 2> bins{};
  double bin_area = std::abs(direction[along]);
  for (int i = 0; i < 2; ++i) {
    const double drift = slope[sides[i]] * static_cast<double>(seen.extent(along) - 1);
    const double width = static_cast<double>(seen.extent(sides[i])) + std::abs(drift);
    least[i] = std::min(0.0, -drift) - 0.5;
    bin_width[i] = std::ceil(width / kMostBins);
    bins[i] = static_cast<Index>(width / bin_width[i]) + 1;
    if (!flat || sides[i] != 2) bin_area *= bin_width[i] * size[sides[i]];
  }
  std::vector<bool> dark(bins[0] * bins[1]);
  Index count = 0;
  const auto darken = [&](const Index3& voxel) {
    const auto bin = [&](int i) {
      const double drift = slope[sides[i]] * static_cast<double>(voxel[along] - seen.begin[along]);
      const auto place = static_cast<double>(voxel[sides[i]] - seen.begin[sides[i]]);
      return static_cast<Index>((place - drift - least[i]) / bin_width[i]);
    };
    auto is_dark = dark[bin(0) + bins[0] * bin(1)];
    count += is_dark ? 0 : 1;
    is_dark = true;
  };
  for (Index z = seen.begin[2]; z < seen.end[2]; ++z) {
    for (Index y = seen.begin[1]; y < seen.end[1]; ++y) {
      const bool is_one_bin = along == 0 && slope[1] == 0 && slope[2] == 0;
      for (Index x = seen.begin[0]; x < seen.end[0]; ++x) {
        if (!(*this)({x, y, z})) continue;
        darken({x, y, z});
        if (is_one_bin) break;
      }
    }
  }
  return static_cast<double>(count) * bin_area;
}

}  // namespace eddyline
