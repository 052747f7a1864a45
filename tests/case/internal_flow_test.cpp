#include <numbers>

#include "case/cases.hpp"

// Ducts, openings and voxels in a case.

namespace eddyline::cases {
namespace {

using std::numbers::pi;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Plan junction(const Settings& settings = {}) {
  return load_plan("tests/case/fixtures/internal_flow.toml", settings);
}

const std::string kNozzle = R"(fluid.viscosity = 0.01
domain = { size = [4, 1], cell_size = 0.025 }
body = [{ shape = "box", min = [0, 0.1], max = [4, 0.9], inside = "fluid" }]
opening = [{ name = "in", center = [0, 0.5], radius = 0.4, normal = [1, 0], flow_rate = 0.8 },
           { name = "out", center = [4, 0.5], radius = 0.2, normal = [-1, 0], pressure = 7 }]
run.steps = 5000
)";

TEST(InternalFlow, ReadsEveryKey) {
  const Plan plan = junction();
  const Flow& flow = plan.flow;
  EXPECT_THAT(plan.opening_names, ElementsAre("pump", "side", "opening"));
  EXPECT_EQ(plan.missing_faces, 63);
  EXPECT_FALSE(plan.staircase);
  EXPECT_TRUE(junction({"solver.walls=staircase"}).staircase);
  EXPECT_EQ(plan.units.pressure_zero, 1e5);
  EXPECT_DOUBLE_EQ(plan.reference.velocity, 2 * 1e-5 / (pi * 64e-6));
  EXPECT_EQ(flow.ramp_steps, 624);

  const double speed = plan.units.velocity();
  EXPECT_NEAR(*flow.openings[0].flow_rate.constant() * speed * 1e-6, 1e-5, 1e-17);
  EXPECT_EQ(flow.openings[0].profile, Profile::parabolic);
  EXPECT_THAT(flow.openings[1].center, is_near({45, 34, 10}));
  EXPECT_THAT(flow.openings[1].normal, is_near({-0.6, -0.8, 0}));
  EXPECT_NEAR(*flow.openings[1].velocity[1].constant() * speed, -0.016, 1e-15);
  EXPECT_EQ(flow.openings[1].profile, Profile::uniform);
  EXPECT_EQ(flow.openings[2].density.constant(), 0);

  const Geometry geometry = voxelize(flow.grid, plan.bodies, plan.surface_options());
  EXPECT_THAT(geometry.warnings, testing::IsEmpty());
  EXPECT_EQ(plan.bodies[2].name, "grains");
  EXPECT_EQ(geometry.bodies[2].solid_cells, 16 * 8);
  EXPECT_EQ(geometry.bodies[3].solid_cells, 4 * 16);
  EXPECT_NEAR(plan.reference.areas[2], 6 * 4e-6, 1e-15);
  EXPECT_EQ(plan_of(plan.text).text, plan.text);
}

TEST(InternalFlow, TakesItsScalesFromTheOpenings) {
  const Plan plan = plan_of(kNozzle);
  EXPECT_DOUBLE_EQ(plan.reference.velocity, 2);  // Through the narrower outlet.
  EXPECT_DOUBLE_EQ(plan.reference.length, 0.8);
  EXPECT_EQ(plan.units.pressure_zero, 7);
  EXPECT_NEAR(*plan.flow.openings[0].flow_rate.constant(), 32 * 0.025, 1e-12);
  EXPECT_THAT(plan.warnings, testing::IsEmpty());
  // At least the pressure drop of a plane Poiseuille flow.
  EXPECT_GT(plan.flow.largest_excess_density, 3 * 12 * plan.flow.viscosity * 0.025 * 160 / (32 * 32));
  EXPECT_EQ(plan_of(kNozzle, {"boundary.y_max={type=\"pressure\", pressure=3}"}).units.pressure_zero, 3);

  const Plan pulsed = plan_of(kNozzle, {"opening.in.flow_rate=0.8*t", "reference.velocity=10"});
  EXPECT_NEAR(pulsed.flow.openings[0].flow_rate({}, 1 / pulsed.units.time), 32 * 0.005, 1e-12);
}

TEST(InternalFlow, Warns) {
  EXPECT_THAT(plan_of(kNozzle, {"reference.velocity=0.4", "run.lattice_velocity=0.05"}).warnings,
              Contains(HasSubstr("Mach")));
  EXPECT_THAT(plan_of(kNozzle, {"opening.out.velocity=0"}).warnings,
              Contains(HasSubstr("give one opening pressure")));
  EXPECT_THAT(plan_of(kNozzle, {"opening.out.flow_rate=-0.79"}).warnings,
              Contains(HasSubstr("more fluid in than out")));
  EXPECT_THAT(plan_of(kNozzle, {"opening.out.flow_rate=-0.8"}).warnings, testing::IsEmpty());
  EXPECT_THAT(plan_of(kNozzle, {"opening.out.radius=0.05"}).warnings,
              Contains(HasSubstr("\"out\" is under-resolved")));

  const auto of_trt = Contains(HasSubstr("use solver.collision = \"trt\""));
  EXPECT_THAT(junction({"fluid.viscosity=1e-3"}).warnings, Not(of_trt));
  EXPECT_THAT(junction({"fluid.viscosity=1e-3", "solver.collision=cumulant"}).warnings, of_trt);
  EXPECT_THAT(junction({"fluid.viscosity=1e-5", "solver.collision=cumulant"}).warnings, Not(of_trt));
  EXPECT_THAT(junction().warnings, Not(Contains(HasSubstr("line up"))));
  EXPECT_THAT(junction({"body.2.voxel_size=1.5 mm"}).warnings, Contains(HasSubstr("line up")));
}

TEST(InternalFlow, SaysWhatIsWrong) {
  const std::pair<const char*, const char*> faults[] = {
      {"opening.pump.flow_rate=x", "not on x, y or z"},
      {"opening.pump.flow_rate=2 m/s", "a flow rate"},
      {"opening.pump.normal=[0, 0, 0]", "has no direction"},
      {"opening.side.velocity=sqrt(-x)", "opening.1.velocity: the formula is not finite"},
      {"opening.2.profile=uniform", "applies only with velocity or flow_rate"},
      {"opening.2={center=[0, 0, 0], radius=1, normal=[1, 0, 0]}", "nothing drives it"},
      {"opening.2={center=[0, 0, 0], radius=1, normal=[1, 0, 0], pressure=0, velocity=1}", "remove one"},
      {"opening.side.name=pump", "used twice"},
      {"body.main.inside=liquid", "unknown value"},
      {"body.2.inside=fluid", "does not apply to voxels"},
      {"body.2.solid=1", "does not apply to a .of file"},
      {"body.2.dimensions=[4, 4, 3]", "holds 4 x 4 x 2"},
      {"body.2.voxels=grains.raw", "dimensions is missing"},
      {"body.bytes.dimensions=[2, 2, 3]", "grains.raw: the file has 8 bytes"},
      {"body.bytes.solid=[256]", "from 0 to 255"}};
  for (const auto& fault : faults)
    EXPECT_THAT(error_from([&] { junction({fault.first}); }), HasSubstr(fault.second));
}

}  // namespace
}  // namespace eddyline::cases
