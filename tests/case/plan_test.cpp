#include <numbers>

#include "case/cases.hpp"

// What a good case means.

namespace eddyline::cases {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Plan, PutsTheChannelInLatticeUnits) {
  const Plan plan = plan_of(kChannel);
  EXPECT_THAT(plan.flow.grid.cells, ElementsAre(500, 82, 82));
  EXPECT_DOUBLE_EQ(plan.units.time, 0.00125);
  EXPECT_DOUBLE_EQ(plan.flow.viscosity, 0.05);
  EXPECT_DOUBLE_EQ(plan.reynolds(), 20);
  EXPECT_NEAR(plan.flow.faces[0].velocity[0]({0, 41, 41}, 0), 0.45 / 4, 1e-14);
  EXPECT_EQ(plan.flow.faces[1].kind, FaceKind::pressure);
  EXPECT_THAT(plan.flow.grid.seams, testing::Each(Seam::closed));
  EXPECT_EQ(plan.flow.scheme.smagorinsky, 0);
  EXPECT_FALSE(plan.flow.wall_model);
  EXPECT_EQ(plan.flow.ramp_steps, 5196);
  EXPECT_EQ(plan.schedule.steps, 12800);
  EXPECT_EQ(plan.schedule.convective_steps, 400);
  EXPECT_EQ(plan.schedule.history_every, 20);
  EXPECT_THAT(plan.bodies.at(0).moment_center, is_near({100, 40, 41}));
  EXPECT_NEAR(plan.reference.areas.at(0), 0.041, 1e-4);
  EXPECT_EQ(plan.reference.drag_direction, Vec3(1, 0, 0));
  EXPECT_EQ(plan.reference.lift_direction, Vec3(0, 0, 1));
  EXPECT_THAT(plan.warnings, IsEmpty());
}

TEST(Plan, TwoNumbersMakeA2DCase) {
  const Plan plan = plan_of(kCavity);
  EXPECT_THAT(plan.flow.grid.cells, ElementsAre(50, 50, 1));
  EXPECT_EQ(plan.flow.scheme.lattice, Lattice::d2q9);
  EXPECT_EQ(plan.flow.grid.seams[4], Seam::periodic);
  EXPECT_THAT(plan.units.si_position({50, 0, 0.5}), is_near({1, 0, 0}));
  EXPECT_EQ(plan.flow.faces[2].velocity[0].constant(), 0);
  EXPECT_DOUBLE_EQ(*plan.flow.faces[3].velocity[0].constant(), 0.05);
  EXPECT_EQ(plan.reference.lift_direction, Vec3(0, 1, 0));
  EXPECT_DOUBLE_EQ(plan.reynolds(), 100);
  EXPECT_EQ(plan.schedule.history_every, 31);
  EXPECT_THAT(plan.warnings, IsEmpty());
}

TEST(Plan, ReadsEveryKeyOfVersion1) {
  const Plan plan = load_plan("tests/case/fixtures/version_1.toml");
  const Flow& flow = plan.flow;
  EXPECT_THAT(flow.grid.cells, ElementsAre(200, 100, 50));
  EXPECT_DOUBLE_EQ(plan.units.time, 4e-4);
  EXPECT_DOUBLE_EQ(plan.units.density, 1000);
  EXPECT_EQ(plan.units.pressure_zero, 1e5);
  EXPECT_DOUBLE_EQ(flow.viscosity, 1e-4);
  EXPECT_THAT(plan.units.hydrostatic_acceleration / plan.units.acceleration(), is_near({0, 0, -4e-6}, 1e-18));
  EXPECT_EQ(flow.scheme.precision, Precision::fp64);
  EXPECT_EQ(flow.scheme.smagorinsky, 0.17);
  EXPECT_TRUE(flow.wall_model);
  EXPECT_EQ(flow.ramp_steps, 500);
  EXPECT_DOUBLE_EQ(flow.faces[0].velocity[0]({}, 2500), 0.04 * (1 - std::exp(-1)));
  EXPECT_EQ(flow.faces[1].density.constant(), 0);
  EXPECT_EQ(flow.grid.seams[2], Seam::mirror);
  EXPECT_DOUBLE_EQ(*flow.faces[4].velocity[0].constant(), 0.04);
  EXPECT_DOUBLE_EQ(plan.initial->velocity[0]({0, 0, 25}, 0), 0.01);
  EXPECT_NEAR(plan.units.si_pressure(plan.initial->density({150, 0, 0}, 0)), 100020, 1e-9);

  ASSERT_EQ(plan.bodies.size(), 4);
  EXPECT_EQ(plan.bodies[0].name, "Keil ü");
  EXPECT_THAT(bounds(plan.bodies[0].shape).min, is_near({40, 50, 10}));
  EXPECT_THAT(bounds(plan.bodies[0].shape).max, is_near({50, 70, 25}));
  EXPECT_THAT(plan.bodies[0].moment_center, is_near({50, 50, 0}));
  EXPECT_THAT(bounds(plan.bodies[1].shape).max, is_near({110, 60, 35}));
  EXPECT_THAT(bounds(plan.bodies[2].shape).max, is_near({155, 60, 30}));
  EXPECT_THAT(plan.bodies[3].moment_center, is_near({175, 50, 5}));
  EXPECT_THAT(plan.reference.areas, ElementsAre(0.05, 0.05, 0.05, 0.05));
  EXPECT_THAT(plan.reference.drag_direction, is_near({0.6, 0.8, 0}));
  EXPECT_THAT(plan.reference.lift_direction, is_near({0, 0, -1}));

  const Schedule& schedule = plan.schedule;
  EXPECT_EQ(schedule.steps, 4000);
  EXPECT_EQ(schedule.steady, 1e-7);
  EXPECT_EQ(schedule.average_from, 2500);
  EXPECT_EQ(schedule.fields_every, 1000);
  EXPECT_EQ(schedule.images_every, 500);
  EXPECT_EQ(schedule.history_every, 10);
  EXPECT_FALSE(schedule.final_fields || schedule.final_images);
  EXPECT_THAT(plan.probes.at(0).points, ElementsAre(is_near({25, 50, 25})));
  EXPECT_TRUE(plan.probes.at(1).is_line);
  EXPECT_THAT(plan.probes[1].points, ElementsAre(Vec3(200, 0, 0), Vec3(200, 50, 25), Vec3(200, 100, 50)));
}

TEST(Plan, ReadsEvery2DKeyOfVersion1) {
  const Plan plan = load_plan("tests/case/fixtures/version_1_2d.toml");
  EXPECT_THAT(plan.flow.grid.cells, ElementsAre(200, 100, 1));
  EXPECT_DOUBLE_EQ(plan.relaxation_time(), 0.53);
  EXPECT_NEAR(plan.units.time, std::pow(std::numbers::pi / 100, 2), 1e-15);
  EXPECT_NEAR(plan.reference.length, std::numbers::pi / 5, 1e-12);
  EXPECT_EQ(plan.flow.ramp_steps, 0);
  EXPECT_THAT(plan.reference.areas, ElementsAre(0.3, 0.3));
  EXPECT_THAT(plan.bodies.at(0).moment_center, is_near({50, 50, 0.5}));
  EXPECT_EQ(plan.bodies.at(1).name, "tetrahedron");
  const Cuboid box = bounds(plan.bodies[1].shape);
  EXPECT_THAT(plan.bodies[1].moment_center, is_near({90, 40, 0.5}));
  EXPECT_THAT(0.5 * (box.min + box.max), is_near({90, 40, 0.5}));
}

TEST(Plan, ReadsEveryKeyOfOutputs) {
  const Plan plan = load_plan("tests/case/fixtures/version_1_outputs.toml");
  EXPECT_TRUE(plan.flow.average_fields && plan.schedule.vorticity && plan.schedule.q_criterion);
  const auto extract = [&](std::size_t i) {
    const Extract& one = plan.extracts.at(i);
    return std::tuple(one.kind + " " + one.name, one.cells.box.begin, one.cells.box.end, one.cells.stride,
                      one.every);
  };
  EXPECT_EQ(extract(0), std::tuple("slice across", Index3{13, 0, 0}, Index3{14, 10, 5}, 1, 10));
  EXPECT_EQ(extract(1), std::tuple("slice slice", Index3{0, 0, 4}, Index3{20, 10, 5}, 2, 0));
  EXPECT_EQ(extract(2), std::tuple("region wake", Index3{10, 0, 1}, Index3{15, 3, 4}, 3, 50));
}

TEST(Plan, TheDocumentedExampleIsSound) {
  std::ifstream page("docs/case-file.md");
  std::string line;
  std::string example;
  while (std::getline(page, line) && line != "```toml") continue;
  while (std::getline(page, line) && line != "```") example += line + '\n';
  EXPECT_DOUBLE_EQ(plan_of(example).reynolds(), 20);
  EXPECT_THAT(plan_of(example).warnings, IsEmpty());
}

TEST(Plan, ItsTextIsTheSameCaseFromAnyFolder) {
  const Plan plan = load_plan("tests/case/fixtures/version_1.toml",
                              {"body.1.name=a \"b\" \\ c", "fluid.viscosity=1.2345678912345e-4"});
  const Plan again = parse_plan(plan.text, "/nowhere");
  EXPECT_EQ(again.text, plan.text);
  EXPECT_EQ(again.flow.viscosity, plan.flow.viscosity);
  EXPECT_EQ(again.bodies.at(1).name, "a \"b\" \\ c");
  EXPECT_EQ(bounds(again.bodies[0].shape).max, bounds(plan.bodies[0].shape).max);
  EXPECT_TRUE(plan_of(plan_of(kChannel + "[initial]\n").text).initial);
}

TEST(Plan, LowersTheDefaultTimeStepUntilTheRelaxationTimeIs1) {
  const Plan plan = plan_of(kChannel, {"fluid.viscosity=1"});
  EXPECT_DOUBLE_EQ(plan.relaxation_time(), 1);
  EXPECT_DOUBLE_EQ(plan.flow.velocity_scale, 0.001 / 6);
  EXPECT_EQ(plan.schedule.history_every, 200);
}

TEST(Plan, TheFirstPressureFaceIsTheZero) {
  const Plan plan = plan_of(
      kChannel, {"boundary.x_min={type=\"pressure\", pressure=101325}", "boundary.x_max.pressure=101324.9"});
  EXPECT_EQ(plan.units.pressure_zero, 101325);
  EXPECT_EQ(plan.flow.faces[0].density.constant(), 0);
  EXPECT_NEAR(*plan.flow.faces[1].density.constant(), -0.3 / 16, 1e-10);
  EXPECT_EQ(plan.flow.ramp_steps, 5196);
  EXPECT_EQ(plan_of(kCavity, {"initial.pressure=1 atm"}).units.pressure_zero, 101325);
  EXPECT_EQ(plan_of(kCavity, {"initial.pressure=cos(2*pi*x)"}).units.pressure_zero, 0);
}

TEST(Plan, RampsOnlyFromRestAndWhateverTheRunsLength) {
  EXPECT_EQ(plan_of(kChannel, {"run.steps=10"}).flow.ramp_steps, 5196);
  EXPECT_EQ(plan_of(kChannel, {"initial.pressure=0"}).flow.ramp_steps, 0);
  EXPECT_EQ(plan_of(kChannel, {"run.ramp_time=0"}).flow.ramp_steps, 0);
  EXPECT_EQ(plan_of(kChannel, {"boundary.x_min=wall", "boundary.x_max.pressure=1 atm"}).flow.ramp_steps, 0);
}

TEST(Plan, DerivesTheReference) {
  const std::string bare = replaced(kChannel, "velocity = 0.2\nlength = 0.1\n", "");
  const Plan plan = plan_of(bare);
  EXPECT_EQ(plan.reference.velocity, 0.45);
  EXPECT_NEAR(plan.reference.length, 0.1, 1e-12);
  EXPECT_NEAR(plan_of(bare, {"body=[]"}).reference.length, 0.41, 1e-12);
  EXPECT_THAT(error_of(bare, {"boundary.x_min=wall"}), HasSubstr("reference: velocity is missing"));
  EXPECT_EQ(plan_of(bare, {"boundary.x_min.velocity.0=1+t"}).reference.velocity, 17);
  EXPECT_THAT(error_of(bare, {"boundary.x_min.velocity.0=1+t", "run.steps=9"}),
              HasSubstr("reference: velocity is missing"));
}

TEST(Plan, DragFollowsTheInflowAndLiftStandsAcrossIt) {
  const Reference slanted = plan_of(kChannel, {"boundary.x_min.velocity=[0.16, 0, 0.12]"}).reference;
  EXPECT_THAT(slanted.drag_direction, is_near({0.8, 0, 0.6}));
  EXPECT_THAT(slanted.lift_direction, is_near({-0.6, 0, 0.8}));
  const Reference falling =
      plan_of(kChannel, {"boundary.x=wall", "boundary.z_min=pressure", "boundary.z_max=velocity",
                         "boundary.z_max.velocity=[0, 0, -0.2*sin(t/6)]"})
          .reference;
  EXPECT_THAT(falling.drag_direction, is_near({0, 0, -1}));
  EXPECT_THAT(falling.lift_direction, is_near({0, 1, 0}));
  const Reference nudged =
      plan_of(kChannel, {"boundary.x_min.velocity=[0.2, t < 1 ? 0.05 : 0, 0]"}).reference;
  EXPECT_THAT(nudged.drag_direction, is_near({1, 0, 0}));
}

TEST(Plan, NamesWhatHasNoName) {
  const std::string probe = "[[probe]]\nposition = [1, 1]\n";
  const Plan plan =
      plan_of(kCavity + probe + probe + "name = \"probe_2\"\n[[probe]]\nfrom = [0, 0]\nto = [1, 0]\n");
  EXPECT_EQ(plan.probes.at(0).name, "probe");
  EXPECT_EQ(plan.probes.at(2).name, "probe_3");
  EXPECT_EQ(plan.probes[2].points.size(), 51);
}

TEST(Plan, ReadsEveryPartOfAScheme) {
  const Scheme small = plan_of(kChannel, {"solver.precision=16bit", "solver.memory=compact"}).flow.scheme;
  EXPECT_EQ(small.precision, Precision::fixed16);
  EXPECT_EQ(small.memory, Memory::compact);
  const Scheme porous = plan_of(kChannel, {"solver.lattice=d3q19", "solver.collision=TRT"}).flow.scheme;
  EXPECT_EQ(porous.lattice, Lattice::d3q19);
  EXPECT_EQ(porous.collision, Collision::trt);
  EXPECT_EQ(plan_of(kCavity, {"solver.collision=bgk"}).flow.scheme.collision, Collision::bgk);
  EXPECT_EQ(plan_of(kCavity, {"solver.memory=two-grids"}).flow.scheme.memory, Memory::two_grids);
}

TEST(Plan, ExpectsTheImposedSpeedsAndPressures) {
  const Plan plan = plan_of(
      kCavity, {"reference.velocity=1", "fluid.viscosity=0.1", "boundary.x_min={type='pressure', pressure=3}",
                "boundary.x_max={type='pressure', pressure=1}"});
  EXPECT_DOUBLE_EQ(plan.flow.largest_speed, 2 * plan.flow.velocity_scale);
  EXPECT_DOUBLE_EQ(plan.units.si_pressure(plan.flow.largest_excess_density) - plan.units.pressure_zero, 2);
}

TEST(Plan, ExpectsTheViscousDropBehindAnInlet) {
  const Plan plan = plan_of(kCavity, {"domain.size.0=20", "boundary.y_max=wall",
                                      "boundary.x_min={type='velocity', velocity=[0.1, 0]}",
                                      "boundary.x_max={type='pressure', pressure=0}"});
  const double poiseuille_drop = 12 * 0.02 * 0.1 * 20;
  EXPECT_NEAR(plan.units.si_pressure(plan.flow.largest_excess_density) / poiseuille_drop, 1, 0.1);
}

TEST(Plan, SteadyAloneEndsAfterAThousandCrossings) {
  EXPECT_EQ(plan_of(replaced(kCavity, "run.time = 10", "run.steady = 1e-5")).schedule.steps, 1'000'000);
}

TEST(Plan, HugeGridsNeitherAllocateNorOverflow) {
  EXPECT_EQ(
      plan_of(kChannel, {"domain.size=[500, 500, 500]", "boundary.x_min.velocity.0=0.2"}).flow.grid.size(),
      1'000'000'000'000'000);
  EXPECT_THROW(plan_of(kChannel, {"domain.cell_size=1 nm"}), MachineError);
  EXPECT_THROW(plan_of(kChannel, {"domain.size=[1e30, 1e30, 1e30]", "domain.cell_size=1e-30"}), MachineError);
}

TEST(Plan, ASpongeIsWholeCellsAtAnOpenFace) {
  const Plan plan = plan_of(kChannel, {"boundary.x_max.sponge=201 mm"});
  EXPECT_EQ(plan.flow.faces[1].sponge, 40);
  EXPECT_EQ(plan.flow.faces[0].sponge, 0);
  EXPECT_THAT(plan.warnings, IsEmpty());
  EXPECT_THAT(error_of(kChannel, {"boundary.x_max.sponge=0.03"}), HasSubstr("at least 0.04 m"));
  EXPECT_THAT(error_of(kChannel, {"boundary.x_max.sponge=40"}), HasSubstr("at most 1.25 m"));
  EXPECT_THAT(error_of(kChannel, {"boundary.y={type='wall', sponge=0.1}"}), HasSubstr("this type of face"));
  EXPECT_THAT(plan_of(kChannel, {"boundary.x_min.sponge=0.5"}).warnings,
              ElementsAre(HasSubstr("\"post\" reaches into the sponge layer of x_min")));
  EXPECT_THAT(plan_of(kChannel, {"boundary.x_min={type='pressure', pressure=1e-3, sponge=0.1}"}).warnings,
              ElementsAre(HasSubstr("no face is an inlet")));
}

TEST(Overrides, ReachEveryKindOfKey) {
  const Plan plan = plan_of(
      kChannel, {"run.steps=200", "solver.precision=fp64", "body.post.radius=60 mm", "body.0.center.0 = 1",
                 "domain.size=[3 m, 41 cm, 0.41]", "boundary.y.velocity=[min(0.1, x), 0, 0]",
                 "boundary.z_max=slip", "output.fields=false", "run.steps=300"});
  EXPECT_EQ(plan.schedule.steps, 300);
  EXPECT_EQ(plan.flow.scheme.precision, Precision::fp64);
  EXPECT_NEAR(bounds(plan.bodies[0].shape).max[0], 212, 1e-9);
  EXPECT_THAT(plan.flow.grid.cells, ElementsAre(600, 82, 82));
  EXPECT_DOUBLE_EQ(plan.flow.faces[3].velocity[0]({100, 0, 0}, 0), 0.025);
  EXPECT_EQ(plan.flow.faces[4].kind, FaceKind::wall);
  EXPECT_EQ(plan.flow.faces[5].kind, FaceKind::slip);
  EXPECT_FALSE(plan.schedule.final_fields);
}

TEST(Overrides, DisplaceTheKeysTheyStandInFor) {
  const Plan plan =
      load_plan("tests/case/fixtures/version_1.toml",
                {"run.relaxation_time=0.5003", "solver.turbulence=none", "boundary.y=periodic"});
  EXPECT_DOUBLE_EQ(plan.relaxation_time(), 0.5003);
  EXPECT_EQ(plan.flow.scheme.smagorinsky, 0);
  EXPECT_EQ(plan.flow.grid.seams[3], Seam::periodic);
}

TEST(Warnings, EachFaultGetsOneWithItsFix) {
  const std::pair<Settings, const char*> faults[] = {
      {{"run.lattice_velocity=0.1", "fluid.viscosity=1e-4"},
       "Mach number is 0.39 at the top speed of 0.45 m/s.*lattice_velocity = 0.044"},
      {{"initial.velocity=[0, x > 2 ? 1 : 0, 0]", "run.lattice_velocity=0.05"}, "Mach number is 0.43"},
      {{"initial.pressure=0.48", "run.lattice_velocity=0.05"},
       "vary the density by 9%.*lattice_velocity = 0.017"},
      {{"fluid.viscosity=1e-5", "solver.turbulence=none"},
       "under-resolved, with a cell Reynolds number of 225.*smagorinsky"},
      {{"run.relaxation_time=3.5", "boundary.x_min.velocity.0=1e-4", "run.time=1000"},
       "relaxation time is 3.5"},
      {{"solver.wall_model=true", "solver.turbulence=none"}, "no turbulence model is on.*smagorinsky"},
      {{"solver.wall_model=true", "solver.turbulence=smagorinsky", "solver.walls=staircase"},
       "will be rough"},
      {{"body.post.radius=0.01"}, "\"post\" is under-resolved, at 4 cells across"},
      {{"body.post.center.0=0", "reference.area=1"}, "cut off by the face x_min"},
      {{"body.post.center.0=-1", "reference.area=1"}, "lies outside the domain"},
      {{"boundary.y=slip"}, "blocks 24% of the tunnel"},
      {{"boundary.x_max=wall"}, "let more fluid in than out"},
      {{"run.time=1"}, "ends before the faces reach their full values at 6.495 s"},
      {{"run.average_from=1"}, "averaging starts before"},
      {{"run.average_from=16"}, "nothing is averaged"},
      {{"solver.collision=bgk", "fluid.viscosity=6e-5"},
       "relaxation time is 0.509.*\"bgk\" is likely to diverge"},
      {{"run.steady=1e-5", "solver.precision=16bit"}, "below the noise.*raise it to 0.001.*fp32"},
      {{"run.steady=1e-8", "solver.precision=fp32"}, "below the noise.*fp64"}};
  for (const auto& [settings, warning] : faults) {
    EXPECT_THAT(plan_of(kChannel, settings).warnings, ElementsAre(testing::ContainsRegex(warning)));
  }
  EXPECT_THAT(plan_of(kCavity,
                      {"solver.wall_model=true", "reference.velocity=1", "boundary={x=\"slip\", y=\"slip\"}"})
                  .warnings,
              ElementsAre(HasSubstr("solver.wall_model has no effect")));
  EXPECT_THAT(plan_of(kChannel + "steps = 9000\n", {"run.time=99"}).warnings,
              ElementsAre(HasSubstr("run.time has no effect")));
  EXPECT_FALSE(plan_of(kChannel, {"run.average_from=16"}).schedule.average_from);
}

TEST(Warnings, SoundCasesGetNone) {
  const Settings sound[] = {{"fluid.viscosity=1e-6", "solver.turbulence=smagorinsky"},
                            {"solver.wall_model=true", "solver.turbulence=smagorinsky"},
                            {"run.steady=1e-10", "solver.precision=fp64"},
                            {"body.post.length=0.5"},
                            {"domain.size.2=0.205", "boundary.z_max=slip"},
                            {"boundary.x_max={type=\"velocity\", velocity=[0.2, 0, 0]}"},
                            {"initial.velocity=[0.2 + 5e-4/((x-0.5)^2 + (y-0.2)^2), 0, 0]"}};
  for (const Settings& settings : sound)
    EXPECT_THAT(plan_of(kChannel, settings).warnings, IsEmpty()) << settings[0];
}

}  // namespace
}  // namespace eddyline::cases
