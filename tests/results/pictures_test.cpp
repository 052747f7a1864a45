#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "parallel/thread_communicator.hpp"
#include "results/pictures/cell_faces.hpp"
#include "results/pictures/flow_sample.hpp"
#include "results/pictures/streamlines.hpp"

namespace eddyline {
namespace {

constexpr const char* kBrick = R"toml(
fluid = { viscosity = 0.1 }
domain = { size = [38, 29, 23], cell_size = 1 }
boundary = { x = "periodic", y = "periodic", z = "wall" }
body = [{ shape = "box", min = [6, 6, -1], max = [30, 18, 12] }]
reference = { velocity = 1 }
run = { steps = 1 }
solver = { precision = "fp64" }
)toml";

/// A rotation about a line along z, whose Q criterion is its rate squared.
constexpr double kRate = 0.01;
Vec3 rotation_at(const Vec3& position) { return cross({0, 0, kRate}, position - Vec3(19, 14, 0)); }

/// A solver that holds that rotation, in m/s.
std::unique_ptr<Solver> rotating(const eddyline::Setup& setup) {
  auto solver = setup.make_solver();
  const Box owned = setup.grids[0].partition.owned();
  std::vector<CellState> cells(owned.size());
  for (Index i = 0; i < owned.size(); ++i)
    cells[i].flow.velocity = rotation_at(Grid::center(cell_in(owned, i))) / setup.plan.units.velocity();
  solver->write(owned, cells);
  return solver;
}

TEST(Pictures, AnyGridIsThinnedToTheLimit) {
  for (const Index3& cells : {Index3{1472, 1440, 1416}, {1'000'000'000, 4, 4}, {256, 256, 256}}) {
    StridedBox sample = thinned({{}, cells}, 25'000'000);
    EXPECT_LE((Box{{}, sample.points()}.size()), 25'000'000);
    if (--sample.stride == 0) continue;
    EXPECT_GT((Box{{}, sample.points()}.size()), 25'000'000);
  }
}

TEST(Pictures, AnyRanksSampleTheSameCells) {
  const Case brick = Case::parse(kBrick);
  for (const int ranks : {1, 3, 8}) {
    test::ThreadCommunicator::run(ranks, [&](Communicator& comm) {
      const eddyline::Setup setup(brick, "cpu", comm);
      const auto solver = rotating(setup);
      for (const Index stride : {1, 3, 20}) {
        const StridedBox cells{{{3, 1, 2}, {37, 29, 22}}, stride};
        const FlowSample sample = sample_flow(setup, setup.sampler(*solver), cells, 0);
        EXPECT_EQ(std::ssize(sample.items), comm.leads() ? sample.points.size() : 0);
        if (!comm.leads()) continue;
        int faults = 0;
        for (Index i = 0; i < sample.points.size(); ++i) {
          const Index3 cell = cells.cell(cell_in(sample.points, i));
          const bool is_solid = Box{{6, 6, 0}, {30, 18, 12}}.contains(cell);
          const Vec3 exact = is_solid ? Vec3() : rotation_at(Grid::center(cell));
          faults += sample.items[i].velocity[0] != static_cast<float>(exact[0]) ||
                    sample.items[i].velocity[1] != static_cast<float>(exact[1]) ||
                    sample.items[i].is_solid != is_solid;
        }
        EXPECT_EQ(faults, 0);
        EXPECT_NEAR(std::ranges::max(sample.q_criterion()), stride < 20 ? kRate * kRate : 0, 1e-9);
      }
    });
  }
}

TEST(Pictures, FewerFacesStillCoverABody) {
  const Case brick = Case::parse(kBrick);
  test::ThreadCommunicator::run(4, [&](Communicator& comm) {
    const eddyline::Setup setup(brick, "cpu", comm);
    for (const Index most : {100'000, 1000}) {
      const auto [faces, map, stride] = cell_faces(setup.plan, setup.grids[0], most);
      EXPECT_EQ(stride, most > 1000 ? 1 : 3);
      EXPECT_EQ(std::ssize(faces) * stride * stride, comm.leads() ? 2 * (2 * 24 * 12 + 12 * 12) : 0);
    }
  });
}

TEST(Pictures, StreamlinesOfARotationAreCircles) {
  const eddyline::Setup setup(Case::parse(kBrick, ".", {"body=[]"}), "cpu", solo());
  const FlowSample sample =
      sample_flow(setup, setup.sampler(*rotating(setup)), {setup.plan.flow.grid.box()}, 0);
  const std::vector<Streamline> lines = trace_streamlines(sample, 3);
  EXPECT_GT(lines.size(), 20U);
  const auto radius = [&](const Vec3& place) { return norm(rotation_at(sample.position_of(place))) / kRate; };
  for (const Streamline& line : lines) EXPECT_NEAR(radius(line.front()), radius(line.back()), 0.01);
}

}  // namespace
}  // namespace eddyline
