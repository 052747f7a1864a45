#include <fmt/format.h>

#include <numbers>
#include <random>

#include "case/cases.hpp"
#include "case/plain_choices.hpp"
#include "flow/scheme.hpp"
#include "geometry/primitives.hpp"
#include "geometry/voxels.hpp"

// What a case gets for the settings that it leaves open.

namespace eddyline::cases {
namespace {

using std::numbers::pi;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string kTunnel = R"(fluid.viscosity = 0.01
domain = { size = [12, 8], origin = [-4, -4], cell_size = 0.05 }
boundary = { x_min = { type = "velocity", velocity = [1, 0] }, x_max = "outflow", y = "slip" }
body = [{ shape = "circle", center = [0, 0], radius = 0.25 }]
run.time = 40
)";

const std::string kPipe = R"(fluid.name = "water"
domain = { size = [0.2, 0.05, 0.05], origin = [0, -0.025, -0.025], cell_size = 0.003125 }
body = [{ shape = "cylinder", center = [0.1, 0, 0], length = 0.2, radius = 0.025, axis = "x", inside = "fluid" }]
opening = [{ center = [0, 0, 0], radius = 0.025, normal = [1, 0, 0], flow_rate = "4 L/s" },
           { center = [0.2, 0, 0], radius = 0.025, normal = [-1, 0, 0], pressure = 0 }]
run.time = 100
)";

/// A slit of 1 mm, in which water moves at 0.083 mm/s for each mm/s^2.
const std::string kSlit = R"(fluid = { viscosity = 1e-6, density = 1000, acceleration = [1e-3, 0] }
domain = { size = [0.004, 0.001], cell_size = 6.25e-5 }
boundary = { x = "periodic", y = "wall" }
run.steady = 1e-4
)";

const std::string kDuct = R"(fluid = { viscosity = 1e-6, density = 1000 }
domain = { size = [0.1, 0.01], cell_size = 5e-4 }
boundary = { x_min = { type = "velocity", velocity = [0.01, 0] }, x_max = "pressure", y = "wall" }
run.time = 60
)";

std::string models_of(const Plan& plan) {
  return fmt::format("{}{}{}", name_of(plan.flow.scheme.collision),
                     plan.flow.scheme.smagorinsky > 0 ? " smagorinsky" : "",
                     plan.flow.wall_model ? " wall" : "");
}

std::string models_of(const std::string& text, const Settings& settings = {}) {
  return models_of(plan_of(text, settings));
}

Settings pins_of(const Plan& plan) {
  Settings pins;
  for (const auto& [key, value, reason] : plan.choices) pins.push_back(fmt::format("{}={}", key, value));
  return pins;
}

TEST(Models, FollowTheReynoldsNumberOfABody) {
  EXPECT_EQ(models_of(kTunnel, {"fluid.viscosity=1"}), "trt");
  EXPECT_EQ(models_of(kTunnel), "cumulant");
  EXPECT_EQ(models_of(kTunnel, {"fluid.viscosity=5e-4"}), "parametrized-cumulant");
  EXPECT_EQ(models_of(kTunnel, {"fluid.viscosity=1e-5"}), "parametrized-cumulant smagorinsky");
  EXPECT_EQ(models_of(kTunnel, {"fluid.viscosity=1e-7"}), "parametrized-cumulant smagorinsky wall");
  EXPECT_EQ(models_of(kCavity, {"fluid.viscosity=5e-4"}), "parametrized-cumulant");
}

TEST(Models, FollowTheReynoldsNumberOfADuct) {
  const Plan turbulent = plan_of(kPipe);
  EXPECT_EQ(models_of(turbulent), "parametrized-cumulant smagorinsky wall");
  EXPECT_EQ(turbulent.flow.openings[0].profile, Profile::turbulent);
  EXPECT_NEAR(turbulent.reynolds(), 4 * 4e-3 / (pi * 0.05 * 1.002e-3 / 998.2), 1);
  const Plan laminar = plan_of(kPipe, {"opening.0.flow_rate=0.07 L/s"});
  EXPECT_EQ(models_of(laminar), "parametrized-cumulant");
  EXPECT_EQ(laminar.flow.openings[0].profile, Profile::parabolic);
  EXPECT_THAT(laminar.warnings, IsEmpty());
  EXPECT_EQ(models_of(kPipe, {"opening.0.pressure=150"}), "parametrized-cumulant smagorinsky wall");
  EXPECT_EQ(models_of(kPipe, {"opening.0.pressure=0.05"}), "parametrized-cumulant");
}

TEST(Models, IgnoreAGuessedReferenceVelocity) {
  for (const char* guess : {"reference.velocity=1e-9", "reference.velocity=1e-4", "reference.velocity=100"}) {
    const Plan plan = plan_of(kSlit, {guess});
    EXPECT_EQ(models_of(plan), "trt") << guess;
    EXPECT_DOUBLE_EQ(plan.relaxation_time(), 1) << guess;
    EXPECT_LT(plan.schedule.expected_steps, 20'000) << guess;
    EXPECT_THAT(plan.warnings, IsEmpty()) << guess;
    EXPECT_EQ(models_of(kSlit, {guess, "fluid.acceleration.0=1e4"}), "parametrized-cumulant smagorinsky wall")
        << guess;
  }
  EXPECT_NEAR(plan_of(kSlit).reference.velocity, 1e-3 * 1e-6 / 12e-6, 1e-6);
}

TEST(Models, YieldToOtherKeys) {
  EXPECT_EQ(models_of(kSlit, {"solver.precision=16bit"}), "cumulant");
  EXPECT_EQ(models_of(kSlit, {"solver.memory=compact"}), "cumulant");
  EXPECT_EQ(models_of(kSlit, {"solver.smagorinsky_constant=0.2"}), "cumulant smagorinsky");
  EXPECT_EQ(models_of(kChannel, {"solver.lattice=D3Q19"}), "trt");
  EXPECT_EQ(models_of(kPipe, {"solver.turbulence=none"}), "parametrized-cumulant");
  EXPECT_EQ(models_of(kTunnel, {"solver.wall_model=true"}), "cumulant smagorinsky wall");
  EXPECT_EQ(models_of(kPipe, {"solver={collision='auto', turbulence='auto', wall_model='auto'}"}),
            "parametrized-cumulant smagorinsky wall");
}

TEST(Models, YieldToABackEndWithTheThirdCumulantsFirst) {
  const auto retreat_from = [](const std::string& text) {
    std::vector<std::string> steps;
    for (Plan plan = plan_of(text); has_plainer_choices(plan);) {
      plan = with_plainer_choices(plan);
      EXPECT_THAT(pins_of(plan), Contains("solver.collision=cumulant"));
      steps.push_back(models_of(plan));
    }
    return steps;
  };
  EXPECT_THAT(retreat_from(kSlit), ElementsAre("cumulant"));
  EXPECT_THAT(retreat_from(kPipe),
              ElementsAre("cumulant smagorinsky wall", "cumulant smagorinsky", "cumulant"));
}

TEST(Roughness, IsKeptInCellsAsTheHeightOfSandGrains) {
  EXPECT_DOUBLE_EQ(plan_of(kPipe, {"body.0.roughness=0.3125 mm"}).bodies[0].roughness, 0.1);
  EXPECT_DOUBLE_EQ(plan_of(kPipe, {"body.0.roughness_length=0.3125 mm"}).bodies[0].roughness, 3);
  const Plan site = plan_of(kTunnel, {"fluid.viscosity=1e-7", "boundary.y_min={type='wall', roughness=0.1}"});
  EXPECT_DOUBLE_EQ(site.flow.faces[2].roughness, 2);
  EXPECT_EQ(site.flow.faces[3].roughness, 0);
}

TEST(Roughness, BringsTheWallModelToATurbulentFlow) {
  EXPECT_EQ(models_of(kTunnel, {"fluid.viscosity=1e-5", "body.0.roughness=1 mm"}),
            "parametrized-cumulant smagorinsky wall");
  EXPECT_EQ(models_of(kTunnel, {"body.0.roughness=0"}), "cumulant");
}

TEST(Roughness, IsRefusedWhereItCannotAct) {
  EXPECT_THAT(error_of(kTunnel, {"body.0.roughness=1 mm"}), HasSubstr("only through the wall model"));
  EXPECT_THAT(error_of(kPipe, {"body.0.roughness=1 mm", "solver.wall_model=false"}),
              HasSubstr("the case says so"));
  EXPECT_THAT(error_of(kPipe, {"body.0.roughness=-1 mm"}), HasSubstr("must not be negative"));
  EXPECT_THAT(error_of(kPipe, {"body.0.roughness=0.5"}), HasSubstr("at most 0.312 m"));
  EXPECT_THAT(error_of(kPipe, {"body.0.roughness=1 mm", "body.0.roughness_length=1 mm"}),
              HasSubstr("remove one of the two"));
  EXPECT_THAT(error_of(kTunnel, {"boundary.y={type='slip', roughness=0.1}"}), HasSubstr("roughness"));
}

TEST(Disturbance, IsForTurbulentFlowsUnlessItIsGiven) {
  EXPECT_EQ(plan_of(kTunnel).disturbance, 0);
  EXPECT_EQ(plan_of(kPipe).disturbance, 1e-3);
  EXPECT_EQ(plan_of(kPipe, {"run.disturbance=0"}).disturbance, 0);
  EXPECT_EQ(plan_of(kTunnel, {"run.disturbance=0.01"}).disturbance, 0.01);
  EXPECT_THAT(error_of(kTunnel, {"run.disturbance=2"}), HasSubstr("must be from 0 to 0.5"));
}

TEST(Models, TakeFp64ForAToleranceThatNeedsIt) {
  EXPECT_EQ(plan_of(kSlit, {"run.steady=1e-9"}).flow.scheme.precision, Precision::fp64);
  EXPECT_EQ(plan_of(kSlit).flow.scheme.precision, Precision::fp32);
  EXPECT_EQ(plan_of(kSlit, {"run.steady=1e-9", "run.time=9"}).flow.scheme.precision, Precision::fp32);
  EXPECT_EQ(plan_of(kSlit, {"fluid.acceleration.0=10", "domain.cell_size=2.5e-5"}).flow.scheme.precision,
            Precision::fp64);
}

TEST(Choices, AreOverridesThatChangeNothing) {
  std::mt19937 random(3);
  const auto decades = [&](double low, double high) {
    return std::pow(10, std::uniform_real_distribution(low, high)(random));
  };
  for (int trial = 0; trial < 40; ++trial) {
    const std::string& text = trial % 2 == 0 ? kDuct : kSlit;
    Settings settings{fmt::format("fluid.viscosity={}", decades(-8, -3)),
                      fmt::format("reference.velocity={}", decades(-4, 0))};
    if (trial % 4 == 0)
      settings.push_back(fmt::format("boundary.x_min.velocity.0=0.01*sin({}*t)", decades(-1, 1)));
    if (trial % 8 == 0)
      settings.insert(settings.end(), {"boundary.y.velocity=[0.01, 0]", "fluid.acceleration=[0, -9.81]"});
    SCOPED_TRACE(testing::PrintToString(settings));
    const Plan plan = plan_of(text, settings);
    const Plan pinned = replan(plan, pins_of(plan));
    EXPECT_THAT(pinned.choices, IsEmpty());
    EXPECT_EQ(pinned.units.time, plan.units.time);
    EXPECT_EQ(pinned.flow.velocity_scale, plan.flow.velocity_scale);
    EXPECT_EQ(pinned.flow.ramp_steps, plan.flow.ramp_steps);
    EXPECT_EQ(pinned.flow.faces[0].is_ramped, plan.flow.faces[0].is_ramped);
    EXPECT_EQ(models_of(pinned), models_of(plan));
    EXPECT_THAT(pinned.warnings, testing::Each(testing::Not(HasSubstr("shorten the time step"))));
  }
}

TEST(TimeStep, KeepsThePressureDropFromCompressingTheFluid) {
  EXPECT_DOUBLE_EQ(plan_of(kDuct).flow.velocity_scale, 0.05);
  for (const double viscosity : {3e-6, 1e-5, 1e-4}) {
    const Plan plan = plan_of(kDuct, {fmt::format("fluid.viscosity={}", viscosity)});
    const double poiseuille = 12 * 1000 * viscosity * 0.01 * 0.1 / 1e-4;
    EXPECT_NEAR(plan.units.density_change(poiseuille), 0.015, 0.0101) << viscosity;
  }
  EXPECT_THAT(plan_of(kDuct, {"fluid.viscosity=1e-5", "run.lattice_velocity=0.05"}).warnings,
              ElementsAre(HasSubstr("differ by about 1.2 Pa vary the density by 9%")));
}

TEST(TimeStep, StaysForARunInStepsThatMayNeverReachItsFinalSpeed) {
  const Plan plan = plan_of(kSlit, {"fluid.acceleration.0=1", "reference.velocity=0.02", "run={steps=100}"});
  EXPECT_DOUBLE_EQ(plan.flow.velocity_scale, 0.05);
  EXPECT_THAT(plan.warnings, ElementsAre(HasSubstr("Mach")));
  EXPECT_LT(plan_of(kSlit, {"fluid.acceleration.0=1", "reference.velocity=0.02"}).flow.velocity_scale, 0.02);
}

TEST(TimeStep, AllowsForAThroat) {
  const Plan plan = plan_of(kDuct, {"body=[{shape='box', min=[0.04, 0], max=[0.05, 0.008]}]"});
  EXPECT_LE(1.5 * 0.05 / plan.units.velocity(), 0.101);
  EXPECT_GE(1.5 * 0.05 / plan.units.velocity(), 0.05);
}

TEST(TimeStep, LetsSoundKeepUpWithTheForcing) {
  const std::string wave = "boundary.x_min.velocity.0=0.01*sin(2*t)";
  const Plan plan = plan_of(kDuct, {wave});
  EXPECT_NEAR(2 * 0.1 / (physics::kSoundSpeed * plan.units.velocity()), 0.13, 0.021);
  EXPECT_EQ(plan_of(kDuct, {wave, "reference.velocity=0.01", "run.steps=3"}).units.time, plan.units.time);
  EXPECT_THAT(plan_of(kDuct, {wave, "run.lattice_velocity=0.05"}).warnings,
              Contains(HasSubstr("sound is too slow")));
  // Neither a start that is over before the averaging, nor a nudge across the flow, costs any steps.
  EXPECT_DOUBLE_EQ(
      plan_of(kDuct, {"boundary.x_min.velocity.0=0.01*min(t, 1)", "run.average_from=30"}).flow.velocity_scale,
      0.05);
  EXPECT_DOUBLE_EQ(plan_of(kDuct, {"boundary.x_min.velocity.1=0.001*exp(-(t-9)^2)"}).flow.velocity_scale,
                   0.05);
}

TEST(TimeStep, RefusesAnAbsolutePressureBesideARelativeOne) {
  EXPECT_THAT(
      error_of(kDuct, {"boundary.x_min={type='pressure', pressure='1 atm'}", "reference.velocity=0.01"}),
      HasSubstr("all pressures are absolute or all relative"));
}

TEST(Start, RampsOnlyWhatJumps) {
  const std::string wave = "boundary.x_min.velocity.0=0.01*sin(t)";
  EXPECT_EQ(plan_of(kDuct, {wave}).flow.ramp_steps, 0);
  const Flow mixed = plan_of(kDuct, {wave, "boundary.y.velocity=[0.01, 0]"}).flow;
  EXPECT_TRUE(mixed.ramp_steps > 0 && mixed.faces[2].is_ramped && !mixed.faces[0].is_ramped);
  EXPECT_TRUE(plan_of(kDuct, {wave, "run.ramp_time=1"}).flow.faces[0].is_ramped);
  EXPECT_GT(plan_of(kDuct, {"boundary.x_min.velocity.0=0.01*cos(t)"}).flow.ramp_steps, 0);
  EXPECT_GT(plan_of(kDuct, {"boundary.x_min.velocity.0=t > 0 ? 0.01 : 0"}).flow.ramp_steps, 0);
}

TEST(Gravity, LeavesTheLatticeUnlessItDrivesTheFlow) {
  const Plan across = plan_of(kDuct, {"fluid.acceleration=[3, -9]"});
  EXPECT_EQ(across.flow.acceleration, Vec3());
  EXPECT_NEAR(across.units.hydrostatic_pressure({200, 0, 0.5}), 1000 * 9 * 0.005, 1e-9);
  EXPECT_EQ(across.units.time, plan_of(kDuct).units.time);

  const Plan inclined = plan_of(kDuct, {"fluid.acceleration=[1e-3, -9]", "boundary.x_min=pressure"});
  EXPECT_THAT(inclined.units.acceleration() * inclined.flow.acceleration, is_near({1e-3, 0, 0}));
  EXPECT_EQ(inclined.flow.faces[1].density.constant(), 0);

  // An outlet in the floor lies 5 mm below the middle of the inlet.
  const Plan drain =
      plan_of(kDuct, {"fluid.acceleration=[0, -0.01]", "boundary.x_min=pressure", "boundary.x_max=wall",
                      "opening=[{center=[0.09, 0], radius=0.004, normal=[0, 1], pressure=0}]"});
  EXPECT_EQ(drain.flow.acceleration, Vec3());
  EXPECT_NEAR(drain.units.si_pressure(*drain.flow.openings[0].density.constant()), -0.05, 1e-12);

  const Plan written =
      plan_of(kDuct, {"fluid.acceleration=[0, -9]", "boundary.x_max.pressure=9000*(0.01 - y)"});
  EXPECT_NEAR(written.flow.faces[1].density({200, 1, 0.5}, 0), 0, 1e-9);
  EXPECT_NEAR(written.units.pressure_zero + written.units.hydrostatic_pressure({200, 0, 0.5}), 90, 1e-9);

  EXPECT_LT(replan(across, across.version_1_settings).flow.acceleration[1], 0);
}

TEST(Fluid, HasANameOrADynamicViscosity) {
  const auto viscosity = [](const Plan& plan) { return plan.flow.viscosity * plan.units.viscosity(); };
  const Plan air = plan_of(kTunnel, {"fluid={name='air'}"});
  EXPECT_NEAR(viscosity(air), 1.51e-5, 1e-7);
  EXPECT_NEAR(air.units.density, 1.204, 1e-3);
  EXPECT_NEAR(viscosity(plan_of(kTunnel, {"fluid={name='water', viscosity='3.5 cP', density=1060}"})),
              3.5e-3 / 1060, 1e-15);
  EXPECT_NEAR(viscosity(plan_of(kTunnel, {"fluid={viscosity='0.9 kg/(m s)', density=900}"})), 1e-3, 1e-15);
  EXPECT_TRUE(air.units.has_density);
  EXPECT_FALSE(plan_of(kTunnel).units.has_density);
  EXPECT_THAT(plan_of(kTunnel, {"boundary.x_min={type='pressure', pressure='0.1 Pa'}"}).warnings,
              Contains(HasSubstr("has no density")));
}

TEST(Reference, TakesACarWhole) {
  const Plan plan = plan_of(kTunnel, {"body=[{shape='circle', center=[0, 0], radius=0.25}, "
                                      "{shape='box', min=[-0.5, 0], max=[2.5, 0.5]}]"});
  EXPECT_NEAR(plan.reference.length, 3, 1e-12);
  EXPECT_NEAR(plan.reference.total_area, 0.75, 1e-3);
  EXPECT_NEAR(replan(plan, plan.version_1_settings).reference.length, 0.5, 1e-12);
}

TEST(MapCoordinates, KeepTheDigitsThatAMeshFileHas) {
  const Folder folder;
  const Vec3 corner(412003.13, 5812003.37, 1.1);
  const Mesh box = box_mesh(corner, corner + Vec3(2, 2, 2));
  std::string obj;
  for (const Vec3& at : box.vertices) obj += fmt::format("v {} {} {}\n", at[0], at[1], at[2]);
  for (const auto& [a, b, c] : box.triangles) obj += fmt::format("f {} {} {}\n", a + 1, b + 1, c + 1);
  const auto plan_for = [&](const std::filesystem::path& mesh) {
    return plan_of(kChannel,
                   {"domain={size=[8, 8, 8], origin=[412000, 5812000, 0], cell_size=0.25}", "run.time=1e4",
                    "boundary.x_min.velocity.0=0.01", fmt::format("body=[{{mesh='{}'}}]", mesh.string())});
  };
  const Plan exact = plan_for(folder.write("box.obj", obj));
  EXPECT_THAT(bounds(exact.bodies[0].shape).min, is_near({12.52, 13.48, 4.4}, 1e-6));
  EXPECT_THAT(exact.warnings, IsEmpty());
  write_stl(box, folder.path() / "box.stl");
  EXPECT_THAT(plan_for(folder.path() / "box.stl").warnings, Contains(HasSubstr("rounds it to 2 cells")));
}

class Samples : public testing::Test {
 protected:
  [[nodiscard]] Plan plan_for(const std::string& rows, const Settings& settings = {}) const {
    const auto file = folder_.write("sample.of", rows);
    return parse_plan(R"(fluid = { viscosity = 1e-6, acceleration = [1, 0] }
domain = { size = [8e-5, 4e-5], cell_size = 1e-5 }
boundary = { x = "periodic", y = "periodic" }
body = [{ voxels = "sample.of" }]
run.steady = 1e-4
)",
                      file.parent_path(), settings);
  }

  static const Voxels& voxels_of(const Plan& plan) {
    return *std::get<std::shared_ptr<const Voxels>>(plan.bodies[0].shape);
  }

  const std::string slanted_ = "......##\n.....###\n###.....\n##......\n";
  const std::string matching_ = "########\n..##....\n........\n........\n";
  Folder folder_;
};

TEST_F(Samples, AreMirroredAlongDrivenAxesWhoseEndsDiffer) {
  const Plan plan = plan_for(slanted_);
  EXPECT_THAT(plan.flow.grid.cells, ElementsAre(16, 4, 1));
  EXPECT_THAT(plan.warnings, Contains(HasSubstr("mirrored")));
  for (Index i = 0; i < 32; ++i) {
    const bool is_solid = slanted_[i % 8 + i / 8 * 9] == '#';
    EXPECT_EQ(voxels_of(plan)({i % 8, i / 8, 0}), is_solid);
    EXPECT_EQ(voxels_of(plan)({15 - i % 8, i / 8, 0}), is_solid);
  }
  EXPECT_THAT(replan(plan, pins_of(plan)).flow.grid.cells, ElementsAre(16, 4, 1));
  EXPECT_THAT(replan(plan, plan.version_1_settings).flow.grid.cells, ElementsAre(8, 4, 1));
  EXPECT_THAT(plan_for(slanted_, {"fluid.acceleration=[0, 1]"}).flow.grid.cells, ElementsAre(8, 4, 1));
  EXPECT_THAT(plan_for(matching_).flow.grid.cells, ElementsAre(8, 4, 1));
  EXPECT_THAT(plan_for(matching_, {"body.0.mirror=xy"}).flow.grid.cells, ElementsAre(16, 8, 1));
}

TEST_F(Samples, KeepTheirSizeOnFinerCells) {
  const auto voxel = [](const Plan& plan) { return voxels_of(plan).size[0] * plan.units.length; };
  for (const char* faces : {"boundary.y=periodic", "boundary.y=wall"}) {
    const Plan plan = plan_for(matching_, {faces, "domain.cell_size=2e-5", "domain.cell_size=5 um"});
    EXPECT_NEAR(voxel(plan), 1e-5, 1e-15);
    EXPECT_NEAR(voxel(parse_plan(plan.text)), 1e-5, 1e-15);
    EXPECT_NEAR(voxel(replan(plan, {"domain.cell_size=2e-5"})), 1e-5, 1e-15);
    EXPECT_NEAR(voxel(replan(plan, plan.version_1_settings)), 5e-6, 1e-15);
  }
  EXPECT_NEAR(voxel(plan_for(matching_, {"domain.size=[24e-5, 12e-5]"})), 3e-5, 1e-15);
  EXPECT_NEAR(voxel(plan_for(matching_, {"domain.size=[24e-5, 8e-5]"})), 1e-5, 1e-15);
}

}  // namespace
}  // namespace eddyline::cases
