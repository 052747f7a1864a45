#include "case/tunnel/wind_tunnel.hpp"

#include <random>

#include "case/cases.hpp"
#include "geometry/nests.hpp"
#include "geometry/primitives.hpp"

namespace eddyline::cases {
namespace {

using testing::HasSubstr;

double cells_of(std::span<const Flow> flows) {
  double cells = 0;
  for (const Flow& flow : flows) cells += static_cast<double>(interior_of(flow).size());
  return cells;
}

std::vector<Flow> flows_of(const Plan& plan) {
  const std::vector<Nest> nests = lay_out_nests(plan.flow, plan.refinements);
  std::vector<Flow> flows;
  flows.reserve(nests.size());
  for (std::size_t i = 0; i < nests.size(); ++i) flows.push_back(flow_of_nest(plan.flow, nests, i));
  return flows;
}

/// It updates 100 million cells a second.
MachineCosts steady_machine(std::span<const Flow> flows) {
  MachineCosts costs{.an_update = 1e-8};
  for (const Flow& flow : flows) costs.a_step += std::ldexp(1e-8 * flow.grid.volume(), level_of(flow));
  return costs;
}

class WindTunnel : public testing::Test {
 protected:
  NewCase case_for(const Mesh& mesh, TunnelOptions options = {}, const std::string& name = "car.stl") {
    write_stl(mesh, folder_.path() / name);
    options.machine = steady_machine;
    return wind_tunnel_case({folder_.path() / name}, options);
  }

  std::string tunnel_for(const Mesh& mesh, const TunnelOptions& options = {},
                         const std::string& name = "car.stl") {
    return case_for(mesh, options, name).text;
  }

  Folder folder_;
};

TEST_F(WindTunnel, SuitsACar) {
  const Plan plan = plan_of(tunnel_for(ahmed_body_mesh(25), {.velocity = "60", .ground = "fixed"}));
  EXPECT_THAT(plan.warnings, testing::IsEmpty());
  EXPECT_EQ(plan.flow.faces[face_number(2, false)].kind, FaceKind::wall);
  EXPECT_NEAR(plan.reynolds(), 60 * 1.044 / 1.5e-5, 1);
  EXPECT_EQ(plan.flow.scheme.smagorinsky, 0.1);
  EXPECT_GT(plan.schedule.average_from.value_or(0), plan.schedule.convective_steps);
}

TEST_F(WindTunnel, FillsTheMinutesThatItIsGiven) {
  for (const double minutes : {2, 5, 100}) {
    const Plan plan = plan_of(tunnel_for(ahmed_body_mesh(25), {.minutes = minutes}));
    const double stepping = steady_machine(flows_of(plan)).a_step * static_cast<double>(plan.schedule.steps);
    EXPECT_THAT(stepping / 60 / minutes, testing::AllOf(testing::Gt(0.4), testing::Lt(1))) << minutes;
  }
}

TEST_F(WindTunnel, ModelsTheWallOnlyIfItsLayerIsTurbulent) {
  EXPECT_TRUE(plan_of(tunnel_for(ahmed_body_mesh(25))).flow.wall_model);
  EXPECT_FALSE(plan_of(tunnel_for(ahmed_body_mesh(25), {.unit = "m", .velocity = "5"})).flow.wall_model);
}

TEST_F(WindTunnel, HoldsAnyBodyOnItsFinestLevelAndCanBeRefined) {
  std::mt19937 random(1);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 20; ++trial) {
    const double scale = std::pow(10, between(-3, 1));
    const Vec3 corner = scale * Vec3{between(-9, 9), between(-9, 9), between(-9, 9)};
    const Vec3 extents = scale * Vec3{between(0.01, 1), between(0.1, 1), between(0.1, 1)};
    TunnelOptions options{.unit = "m", .cells = std::pow(10, between(5.5, 9))};
    if (trial % 2 == 1) {
      options.ground = "moving";
      options.ground_height = testing::PrintToString(corner[2] - between(0, 0.3) * extents[2]);
    }
    const std::string text = tunnel_for(box_mesh(corner, corner + extents), options);
    SCOPED_TRACE(text);
    const Plan plan = plan_of(text);
    const Index3& cells = plan.flow.grid.cells;
    const std::vector<Nest> nests = lay_out_nests(plan.flow, plan.refinements);
    EXPECT_EQ(level_holding(plan.flow.grid, nests, bounds(plan.bodies.at(0).shape)), nests.back().level);
    EXPECT_LT(extents[1] * extents[2] / plan.units.area() / static_cast<double>(cells[1] * cells[2]), 0.01);
    EXPECT_NEAR(cells_of(flows_of(plan)) / options.cells.value_or(0), 0.8, 0.3);
    const Plan finer =
        plan_of(text, {"domain.cell_size=" + testing::PrintToString(plan.units.length) + "/2"});
    EXPECT_EQ(finer.flow.grid.size(), 8 * plan.flow.grid.size());
  }
}

TEST_F(WindTunnel, GuessesMillimetresUnlessToldAndSaysSo) {
  const Mesh mesh = box_mesh({}, {4000, 1800, 1400});
  EXPECT_THAT(case_for(mesh).notes, testing::Contains(HasSubstr("--unit")));
  EXPECT_EQ(plan_of(tunnel_for(mesh)).reference.length, 4);
  const Plan told = plan_of(tunnel_for(mesh, {.unit = "cm", .velocity = "72 km/h"}));
  EXPECT_EQ(told.reference.length, 40);
  EXPECT_EQ(told.reference.velocity, 20);
}

TEST_F(WindTunnel, FindsTheAxlesOfWheelsAndRollsThemOnTheGround) {
  constexpr double kRadius = 0.3;
  std::vector<std::string> wheels;
  for (const double x : {0.0, 2.7}) {
    // A sphere that is flattened along y stands in for a wheel.
    Mesh wheel = sphere_mesh({}, kRadius, 3);
    transform(wheel, {1, 0.4, 1}, {}, {x, 1, kRadius});
    wheels.push_back((folder_.path() / ("wheel" + std::to_string(wheels.size()) + ".stl")).string());
    write_stl(wheel, wheels.back());
  }
  const Plan plan = plan_of(tunnel_for(box_mesh({-1, -0.8, 0.15}, {3.5, 0.8, 1.4}),
                                       {.velocity = "30", .ground = "moving", .wheels = wheels}));
  ASSERT_EQ(plan.bodies.size(), 3);
  const Face& ground = plan.flow.faces[face_number(2, false)];
  for (const Body& wheel : std::span(plan.bodies).subspan(1)) {
    const auto [pivot, rate, drift] = wheel.spin.value_or(Spin{});
    EXPECT_NEAR(pivot[2] * plan.units.length, kRadius, 0.01);
    const Vec3 tread = cross(rate, Vec3(0, 0, -pivot[2]));
    EXPECT_LT(norm(tread - Vec3(ground.velocity[0]({}, 0), 0, 0)), 0.02 * norm(tread));
  }
}

TEST_F(WindTunnel, KeepsTheMeshsPathAsText) {
  const std::string name = "a \"b\" \\t {c} #é";
  EXPECT_EQ(plan_of(tunnel_for(box_mesh({}, {1, 1, 1}), {}, name + ".stl")).bodies.at(0).name, name);
  EXPECT_EQ(plan_of(wind_tunnel_case({"tests/case/fixtures/tetrahedron.stl"}, {.cells = 1e5}).text)
                .reference.length,
            0.2);
}

TEST_F(WindTunnel, RefusesBadOptions) {
  const auto error_with = [&](const TunnelOptions& options) {
    return error_from([&] { tunnel_for(box_mesh({}, {1, 1, 1}), options); });
  };
  EXPECT_THAT(error_with({.unit = "parsec"}), HasSubstr("--unit: unknown unit"));
  EXPECT_THAT(error_with({.unit = "m", .velocity = "-3"}), HasSubstr("--velocity: must be positive"));
  EXPECT_THAT(error_with({.unit = "m", .cells = 0}), HasSubstr("--cells"));
  EXPECT_THAT(error_with({.minutes = -1}), HasSubstr("--minutes"));
  EXPECT_THAT(error_with({.ground = "rolling"}), HasSubstr("--ground"));
}

}  // namespace
}  // namespace eddyline::cases
