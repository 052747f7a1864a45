#include <numbers>

#include "geometry/support.hpp"

namespace eddyline::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const Grid kGrid = make_grid({28, 26, 24});
constexpr Vec3 kCenter{13.3, 12.6, 11.5};

Mesh ball() { return sphere_mesh(kCenter, 9, 3); }

Geometry place(const Mesh& mesh) { return voxelize_shapes(kGrid, {shared(mesh)}); }

Mesh joined(Mesh mesh, const Mesh& part) {
  append(mesh, part);
  return mesh;
}

Mesh inverted(Mesh mesh) {
  for (Triangle& triangle : mesh.triangles) std::swap(triangle[0], triangle[1]);
  return mesh;
}

/// Keeps the triangles whose centres pass a test.
template <class Test>
Mesh where(Mesh mesh, const Test& test) {
  std::erase_if(mesh.triangles, [&](const Triangle& triangle) {
    const auto [a, b, c] = mesh.corners(triangle);
    return !test((a + b + c) / 3);
  });
  return mesh;
}

/// Gives each triangle its own corners, each a little out of place.
Mesh shaken(const Mesh& mesh, double distance) {
  Random random(4);
  Mesh soup;
  for (const Triangle& triangle : mesh.triangles) {
    Mesh single{{}, {{0, 1, 2}}};
    for (const Vec3& corner : mesh.corners(triangle)) {
      single.vertices.push_back(corner + random.vector(-distance, distance));
    }
    append(soup, single);
  }
  return soup;
}

double exact_winding_number(const Mesh& mesh, const Vec3& point) {
  double sum = 0;
  for (const Triangle& triangle : mesh.triangles) {
    auto [a, b, c] = mesh.corners(triangle);
    for (Vec3* corner : {&a, &b, &c}) *corner = (*corner - point) / norm(*corner - point);
    sum += std::atan2(dot(a, cross(b, c)), 1 + dot(a, b) + dot(b, c) + dot(c, a));
  }
  return sum / (2 * std::numbers::pi);
}

void expect_repaired(const Mesh& damaged, const Mesh& sound, const std::string& warning) {
  const Geometry geometry = place(damaged);
  expect_same(kGrid, geometry, place(sound));
  EXPECT_THAT(geometry.warnings, ElementsAre(HasSubstr(warning)));
}

void expect_nearly_repaired(const Mesh& damaged, const Mesh& sound, Index wrong_cells) {
  const Geometry geometry = place(damaged);
  EXPECT_LE(count_different_cells(kGrid, geometry, place(sound)), wrong_cells);
  EXPECT_EQ(geometry.warnings.size(), 1);
  expect_invariants(kGrid, geometry);
}

TEST(Defects, ASoundMeshGetsNoWarning) {
  EXPECT_THAT(place(shaken(ball(), 0)).warnings, IsEmpty());
  Mesh with_needle = ball();
  with_needle.triangles.push_back({0, 0, 1});
  EXPECT_THAT(place(with_needle).warnings, IsEmpty());
}

TEST(Defects, FlippedTrianglesAreTurned) {
  expect_repaired(inverted(ball()), ball(), "1280 flipped triangles");
  Mesh mesh = ball();
  for (std::size_t i = 0; i < 1280; i += 2) std::swap(mesh.triangles[i][0], mesh.triangles[i][1]);
  expect_repaired(mesh, ball(), "640 flipped triangles");
}

TEST(Defects, DuplicatesAreDropped) {
  Mesh some = ball();
  some.triangles.resize(7);
  expect_repaired(joined(ball(), some), ball(), "7 duplicate triangles");
  expect_repaired(joined(inverted(some), ball()), ball(), "7 duplicate triangles");
  expect_repaired(joined(ball(), ball()), ball(), "1280 duplicate triangles");
  expect_repaired(joined(inverted(ball()), ball()), ball(), "1280 duplicate triangles");
}

TEST(Defects, FlatHolesAreClosedExactly) {
  Mesh pierced = ball();
  pierced.triangles.pop_back();
  expect_repaired(pierced, ball(), "3 open edges");
  for (int axis = 0; axis < 3; ++axis) {
    const Mesh cylinder = cylinder_mesh(kCenter, 8, axis, 7.1, 40);
    const Mesh tube = where(cylinder, [&](const Vec3& at) { return std::abs(at[axis] - kCenter[axis]) < 3; });
    expect_repaired(tube, cylinder, "80 open edges");
  }
}

/// The surface that a line of (radius, height) sweeps about the z axis. One that rises faces outwards.
Mesh turned(const std::vector<std::array<double, 2>>& profile) {
  constexpr std::uint32_t kSegments = 32;
  Mesh mesh;
  for (const auto& [radius, height] : profile) {
    const auto ring = static_cast<std::uint32_t>(mesh.vertices.size());
    for (std::uint32_t i = 0; i < kSegments; ++i) {
      const double angle = 2 * std::numbers::pi * i / kSegments;
      mesh.vertices.emplace_back(kCenter[0] + radius * std::cos(angle), kCenter[1] + radius * std::sin(angle),
                                 height);
      if (ring == 0) continue;
      const std::uint32_t next = ring + (i + 1) % kSegments;
      mesh.triangles.push_back({ring + i - kSegments, next - kSegments, next});
      mesh.triangles.push_back({ring + i - kSegments, next, ring + i});
    }
  }
  return mesh;
}

Index solid_cells(const Mesh& mesh, bool is_duct = false) {
  return voxelize(kGrid, std::array{Body{"tube", shared(mesh), {}, is_duct}}).solid_cells();
}

TEST(Defects, FlangesDoNotChangeATubesInside) {
  const Index rod = solid_cells(turned({{5, 4.2}, {5, 20.2}}));
  EXPECT_NEAR(static_cast<double>(rod), std::numbers::pi * 25 * 16, 40);
  for (const auto [lower, upper] : {std::array{12.0, 12.0}, {8.0, 12.0}, {5.01, 11.0}, {7.0, 7.0}}) {
    const Mesh flanged = turned({{lower, 4.2}, {5, 4.2}, {5, 20.2}, {upper, 20.2}});
    for (const Mesh& mesh : {flanged, inverted(flanged)}) {
      EXPECT_EQ(solid_cells(mesh), rod) << lower;
      EXPECT_EQ(solid_cells(mesh, true), kGrid.size() - rod) << lower;
    }
  }
}

TEST(Defects, AnOpenTubeThatFacesInwardsInAnotherIsItsBore) {
  for (const double top : {7.2, 20.2}) {
    const Mesh outer = turned({{10, 4.2}, {10, top}});
    const Index wall = solid_cells(outer) - solid_cells(turned({{5, 4.2}, {5, top}}));
    for (const double beyond : {0.0, 0.2, -0.2}) {
      const Mesh pipe = joined(outer, turned({{5, top + beyond}, {5, 4.2 - beyond}}));
      EXPECT_EQ(solid_cells(pipe), wall) << top << " " << beyond;
      EXPECT_EQ(solid_cells(inverted(pipe)), wall) << top << " " << beyond;
      EXPECT_EQ(solid_cells(pipe, true), kGrid.size() - wall) << top << " " << beyond;
    }
  }
  const Mesh sleeve = turned({{10, 8.2}, {10, 16.2}});
  EXPECT_EQ(solid_cells(joined(sleeve, turned({{5, 19.2}, {5, 5.2}}))),
            solid_cells(sleeve) - solid_cells(turned({{5, 8.2}, {5, 16.2}})));
}

TEST(Defects, RaggedHolesAreBridged) {
  Random random(5);
  const Mesh moth_eaten = where(ball(), [&](const Vec3& /*at*/) { return random.below(10) != 0; });
  expect_nearly_repaired(moth_eaten, ball(), 15);
  expect_nearly_repaired(inverted(moth_eaten), ball(), 15);
}

TEST(Defects, HolesAreBridgedWhereTheWindingNumberIsAHalf) {
  // The second ball sticks out of the grid, hole and all.
  for (const Vec3& center : {kCenter, Vec3{2.3, 12.6, 11.5}}) {
    const Mesh bitten = where(sphere_mesh(center, 10, 1),
                              [&](const Vec3& at) { return at[0] > center[0] || at[1] > center[1]; });
    const Geometry geometry = place(bitten);
    for (Index index = 0; index < kGrid.size(); ++index) {
      const double winding = exact_winding_number(bitten, Grid::center(kGrid.cell(index)));
      if (std::abs(winding - 0.5) < 0.02) continue;
      ASSERT_EQ(geometry.solid(kGrid.cell(index)), winding > 0.5) << index;
    }
  }
}

TEST(Defects, HolesInAMeshOnTheGridLeaveNoStreaks) {
  Random random(6);
  for (int trial = 0; trial < 40; ++trial) {
    Cuboid box;
    for (int axis = 0; axis < 3; ++axis) {
      box.min[axis] = 0.5 * static_cast<double>(random.below(16)) - 2;
      box.max[axis] = box.min[axis] + 12 + 0.5 * static_cast<double>(random.below(24));
    }
    Mesh mesh = box_mesh(box.min, box.max);
    for (int hole = 0; hole < 3; ++hole) {
      std::swap(mesh.triangles[random.below(mesh.triangles.size())], mesh.triangles.back());
      mesh.triangles.pop_back();
    }
    const Geometry geometry = place(mesh);
    int missed = 0;
    for (Index index = 0; index < kGrid.size(); ++index) {
      const Vec3 point = Grid::center(kGrid.cell(index));
      if (geometry.solid(kGrid.cell(index))) {
        ASSERT_FALSE(intersection(box, {point, point}).empty()) << trial << " " << index;
      } else if (!intersection(box, {point, point}).empty()) {
        // Just off the centre, as the centre may be on the surface.
        missed += exact_winding_number(mesh, point + Vec3{1e-3, 2e-3, 3e-3}) > 0.55 ? 1 : 0;
      }
    }
    // Where two holes meet, a tip of a cell or two may be lost.
    EXPECT_LE(missed, 4) << trial;
  }
}

TEST(Defects, ALooseLidOrABlisterIsPartOfTheSolid) {
  const double rim = kCenter[2] + 6;
  const Mesh pot =
      where(cylinder_mesh(kCenter, 11, 2, 12, 40), [&](const Vec3& at) { return at[2] < rim - 1; });
  const Mesh lid{{{7, 7, rim}, {19, 7, rim}, {19, 19, rim}, {7, 19, rim}, {13, 13, rim + 4}},
                 {{0, 1, 4}, {1, 2, 4}, {2, 3, 4}, {3, 0, 4}}};
  EXPECT_FALSE(place(lid).solid({13, 13, 19}));
  EXPECT_TRUE(place(joined(pot, lid)).solid({13, 13, 19}));
  EXPECT_TRUE(place(joined(box_mesh({2, 2, 2}, {24, 24, rim + 1}), lid)).solid({13, 13, 19}));
}

TEST(Defects, CracksAreClosed) {
  expect_nearly_repaired(shaken(ball(), 1e-4), ball(), 0);
  EXPECT_THAT(place(shaken(ball(), 1e-4)).warnings, ElementsAre(HasSubstr("hairline cracks")));
  expect_nearly_repaired(shaken(ball(), 0.03), ball(), 15);

  // The gap between these halves holds a whole layer of cell centres.
  const Mesh whole = cylinder_mesh(kCenter, 8, 2, 10.2, 40);
  const auto half = [](double side) {
    const Mesh closed = cylinder_mesh(kCenter + Vec3{0, 0, 2.575 * side}, 8, 2, 5.05, 40);
    return where(closed, [&](const Vec3& at) { return std::abs(at[2] - kCenter[2]) > 0.1; });
  };
  expect_nearly_repaired(joined(half(1), half(-1)), whole, 2);
}

TEST(Defects, OverlappingPartsGiveTheirUnion) {
  const Mesh box = box_mesh({2.2, 3.3, 4.4}, {12.1, 13.2, 14.3});
  Geometry expected = voxelize_shapes(kGrid, {shared(ball()), shared(box)});
  for (CutLink& link : expected.links) link.body = 0;
  expect_same(kGrid, place(joined(ball(), box)), expected);
  expect_same(kGrid, place(joined(ball(), inverted(box))), expected);
  expect_same(kGrid, place(joined(inverted(ball()), box)), expected);
}

TEST(Defects, TouchingPartsGiveTheirUnion) {
  Mesh blocks;
  for (int direction = 0; direction < kDirections; ++direction) {
    const auto [x, y, z] = direction_vector(direction);
    const Vec3 corner{10.25 + 4 * x, 10.5 + 4 * y, 10.0 + 4 * z};
    append(blocks, box_mesh(corner, corner + Vec3{4, 4, 4}));
  }
  expect_repaired(blocks, box_mesh({6.25, 6.5, 6}, {18.25, 18.5, 18}), "shared by more than two");
}

TEST(Defects, ACavityStaysFluid) {
  const Mesh core = sphere_mesh(kCenter, 5, 2);
  const Index wall = place(ball()).solid.count() - place(core).solid.count();
  EXPECT_EQ(place(joined(ball(), inverted(core))).solid.count(), wall);
  EXPECT_EQ(place(joined(inverted(ball()), core)).solid.count(), wall);
  EXPECT_EQ(place(joined(ball(), core)).solid.count(), place(ball()).solid.count());
}

TEST(Defects, ThinPlatesBlockEveryLinkThroughThem) {
  const Mesh sheet{{{0, -99, -99}, {0, 99, -99}, {0, 99, 99}, {0, -99, 99}}, {{0, 1, 2}, {0, 2, 3}}};
  for (Mesh plate : {sheet, box_mesh({0, -99, -99}, {1e-3, 99, 99})}) {
    transform(plate, {1, 1, 1}, {0, 0, 45}, {13.1, 13.2, 0});
    const Geometry geometry = place(plate);
    EXPECT_EQ(geometry.solid.count(), 0);
    EXPECT_THAT(geometry.warnings, Contains(HasSubstr("thin wall")));
    const auto is_behind = [](const Index3& cell) { return cell[0] + cell[1] > 25; };
    for (Index index = 0; index < kGrid.size(); ++index) {
      const Index3 cell = kGrid.cell(index);
      for (int direction = 0; direction < kDirections; ++direction) {
        const auto arrival = kGrid.follow(cell, direction);
        if (!arrival) continue;
        ASSERT_EQ(find_link(kGrid, geometry, cell, direction) != nullptr,
                  is_behind(cell) != is_behind(arrival->cell));
      }
    }
  }
}

TEST(Defects, SheetsEncloseNothing) {
  Mesh fins = where(ball(), [](const Vec3& at) { return at[2] > kCenter[2] + 6; });
  for (const double z : {3.1, 6.1, 9.1}) {
    append(fins, {{{2, 2, z}, {25, 2, z}, {25, 24, z}, {2, 24, z}}, {{0, 1, 2}, {0, 2, 3}}});
  }
  EXPECT_EQ(place(fins).solid.count(), 0);
}

}  // namespace
}  // namespace eddyline::testing
