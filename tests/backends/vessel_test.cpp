#include "backends/target.hpp"
#include "physics/flow_curve.hpp"

// Lumped outlets, Womersley's inlet, porous zones and rheology, against the reference.

namespace eddyline::test {
namespace {

class Vessels : public TargetTest {
 protected:
  /// A pulsing flow along an oblique pipe.
  static Problem vessel() {
    Problem problem = pipe(dimensions(), {1, 0.45, 0.2}, 3.2, 7);
    problem.flow.viscosity = 0.02;
    problem.flow.ramp_steps = 20;
    Opening& inlet = problem.flow.openings[0];
    inlet.kind = OpeningKind::flow_rate;
    inlet.profile = Profile::parabolic;
    inlet.flow_rate =
        Expression::parse(dimensions() == 3 ? "0.4 + 0.3 * sin(t / 20)" : "0.1 + 0.07 * sin(t / 20)");
    return problem;
  }

  /// The largest difference of a density, the level included, or of a velocity.
  static double distance(Solver& one, Solver& other, const Box& box) {
    const auto ones = read(one, box);
    const auto others = read(other, box);
    double largest = std::abs(one.pressure_level().now - other.pressure_level().now) /
                     (1 + 100 * other.pressure_level().now);
    for (std::size_t i = 0; i < ones.size(); ++i)
      largest = std::max({largest, std::abs(ones[i].excess_density - others[i].excess_density),
                          norm(ones[i].velocity - others[i].velocity)});
    return largest;
  }

  /// `share` is the part of the change from the plain vessel by which they may differ, beyond round-off.
  static void expect_agreement(const Problem& problem, double share = 0) {
    Target oracle = GetParam();
    oracle.backend = &reference_backend();
    oracle.precision = Precision::fp64;
    const auto solver = make_solver(problem);
    const auto reference = oracle.make_solver(problem);
    const Problem without = vessel();
    const auto plain = make_solver(without);
    for (Solver* each : {solver.get(), reference.get(), plain.get()}) each->advance(75);
    const Box box = problem.grid().box();
    const double change = distance(*plain, *reference, box);
    const double allowed = 20 * round_off() + share * change;
    EXPECT_LT(distance(*solver, *reference, box), allowed);
    EXPECT_GT(change, 2 * allowed) << "the feature must show";
  }
};

TEST_P(Vessels, AWindkesselAgreesWithTheReference) {
  Problem problem = vessel();
  problem.flow.openings[1].outlet = {
      .proximal = 0.5, .distal = 4, .compliance = 30, .back_pressure = 0.2, .charge = 0.1};
  expect_agreement(problem);
}

TEST_P(Vessels, WomersleysInletAgreesWithTheReference) {
  if (GetParam().precision == Precision::fixed16)
    GTEST_SKIP() << "the profiles differ by less than the dither";
  Problem problem = vessel();
  problem.flow.openings[0].profile = Profile::womersley;
  expect_agreement(problem);
}

TEST_P(Vessels, APorousZoneAgreesWithTheReference) {
  Problem problem = vessel();
  problem.flow.porous_zones = {
      {problem.middle() - Vec3(1.3, 9, 9), problem.middle() + Vec3(1.4, 1.2, 9), {9, 30, 4}, {2, 0, 5}}};
  expect_agreement(problem);
}

TEST_P(Vessels, AFluidThatThinsAgreesWithTheReference) {
  if (GetParam().backend->name() == "opencl") GTEST_SKIP() << "OpenCL refuses rheology";
  Problem problem = vessel();
  problem.flow.rheology = {.viscosity = 0.03, .index = 0.6, .least_rate = 1e-4, .most_rate = 1};
  expect_agreement(problem, 0.01);
}

/// The reference is slow in 3D, and OpenCL slow to compile.
bool runs_vessels(const Target& target) {
  const std::string_view backend = target.backend->name();
  const bool is_usual = target.collision == Collision::cumulant && target.precision == Precision::fp32;
  if (backend == "cpu") return target.has_usual_simd() && (target.dimensions() == 2 || is_usual);
  return backend == "cuda" || (backend == "opencl" && target.dimensions() == 2);
}

INSTANTIATE_TEST_SUITE_P(, Vessels, testing::ValuesIn(targets_where(runs_vessels)),
                         testing::PrintToStringParamName());

TEST(FlowCurveTest, GivesTheViscosityOfAnyLawFromTheStress) {
  Random random(21);
  for (int trial = 0; trial < 300; ++trial) {
    Rheology law{.model = static_cast<Rheology::Model>(trial % 3),
                 .viscosity = random.between(1e-3, 0.1),
                 .index = random.between(0.3, 1.5),
                 .time = std::pow(10, random.between(2, 5)),
                 .yield_stress = random.between(0, 1e-6),
                 .least_rate = 1e-6,
                 .most_rate = 0.1};
    law.limit = law.viscosity * random.between(0.02, 0.5);
    if (law.model == Rheology::Model::power_law) law.viscosity *= std::pow(1e-3, 1 - law.index);
    const physics::FlowCurve curve = fit_flow_curve(law, 0);
    const double rate = std::pow(10, random.between(-4, -2));
    const double tau = 0.5 + 3 * law.viscosity_at(rate);
    const double stress = tau * rate / 3;  // In simple shear.
    const double fitted = (1 / (1 - curve.one_minus_omega(stress * stress)) - 0.5) / 3;
    ASSERT_NEAR(fitted / law.viscosity_at(rate), 1, 0.01) << trial;
  }
}

}  // namespace
}  // namespace eddyline::test
