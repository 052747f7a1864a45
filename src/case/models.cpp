#include <fmt/format.h>

#include "case/stages.hpp"
#include "flow/scheme.hpp"

// The table [solver], and the choice of what it leaves to "auto".

namespace eddyline::casefile {
namespace {

constexpr double kDefaultSmagorinsky = 0.1;

// Of the reference velocity.
constexpr double kUsualDisturbance = 1e-3;
constexpr double kMostDisturbance = 0.5;

// Reynolds numbers. The first three are on a body's size.
constexpr double kCreeping = 2;
constexpr double kTurbulentWake = 2000;
constexpr double kTurbulentBoundaryLayer = 5e5;
constexpr double kTurbulentCavity = 1e4;   ///< On the least width of a box that a wall or a jet stirs.
constexpr double kTurbulentOpenBox = 2e4;  ///< On the side of one with no wall.
// Those on a cell.
constexpr double kViscousCell = 1;
constexpr double kSurelyStableForTrt = 3;
constexpr double kStableForTrt = 10;
/// In cells. Across fewer, an error in where the wall lies shows in the flow rate.
constexpr double kNarrowPore = 16;
/// Below this even a creeping flow takes too long to settle with TRT, whose odd moments then hardly relax.
constexpr double kLeastRelaxationTimeForTrt = 0.501;
/// In steps. A flow that settles sooner sheds the round-off of its force.
constexpr double kLongMemory = 1e4;

/// The key, unless it is absent or "auto".
const Value* explicit_key(const Value& solver, std::string_view key) {
  const Value* given = solver.find(key);
  return given != nullptr && !given->is_auto() ? given : nullptr;
}

/// Leaves `choice` alone if the key is absent. `names` are in the order of the enumeration.
template <class Enum>
void read_choice(const Value* given, std::span<const std::string_view> names, Enum& choice) {
  if (given != nullptr) choice = static_cast<Enum>(given->as_place_among(names));
}

std::string at_reynolds(std::string_view what, double reynolds) {
  return fmt::format("{}, at {}", what, describe_reynolds(reynolds));
}

Regime of_duct(const Stream& stream) {
  return {stream.is_turbulent, stream.is_turbulent,
          at_reynolds(stream.is_turbulent ? "the duct's flow is turbulent" : "the duct's flow is laminar",
                      stream.reynolds)};
}

Regime of_body(double reynolds) {
  if (reynolds >= kTurbulentBoundaryLayer)
    return {true, true, at_reynolds("the boundary layers are turbulent", reynolds)};
  if (reynolds <= kTurbulentWake) return {false, false, at_reynolds("the flow is laminar", reynolds)};
  return {true, false, at_reynolds("the wake is turbulent and the boundary layers laminar", reynolds)};
}

Regime of_box(const Estimate& estimate, double viscosity, int dimensions) {
  const double reynolds = estimate.speed * estimate.room / viscosity;
  if (!estimate.has_walls && dimensions == 2)
    return {false, false, "a 2D flow with no wall makes no small eddies"};
  if (reynolds <= (estimate.has_walls ? kTurbulentCavity : kTurbulentOpenBox))
    return {false, false, at_reynolds("the flow is laminar", reynolds)};
  return {true, estimate.has_walls && reynolds >= kTurbulentBoundaryLayer,
          at_reynolds("the flow is turbulent", reynolds)};
}

/// Why not, if the wall model is to stay off.
std::optional<std::string> against_wall_model(const Regime& regime, double cell_reynolds, const Plan& plan) {
  if (!regime.has_turbulent_walls) return regime.reason;
  if (cell_reynolds <= kResolvedCellReynolds) return "the grid resolves the boundary layers";
  if (plan.flow.scheme.smagorinsky == 0) return "there is no turbulence model";
  return std::nullopt;
}

void choose_turbulence(const Value& solver, const Regime& regime, double cell_reynolds, Plan& plan) {
  const Value* turbulence = solver.find("turbulence");
  const Value* constant = solver.find("smagorinsky_constant");
  const Value* wall_model = explicit_key(solver, "wall_model");
  const std::string_view name =
      turbulence != nullptr ? turbulence->as_choice({"auto", "none", "smagorinsky"}) : "auto";
  if (constant != nullptr && name == "none")
    constant->fail("applies only with turbulence = \"smagorinsky\"; set that, or remove this");
  if (wall_model != nullptr && wall_model->kind != Value::Kind::flag)
    wall_model->fail("write true or false without quotes, or \"auto\"");
  plan.flow.wall_model = wall_model != nullptr && wall_model->as_flag();

  bool is_on = name == "smagorinsky";
  if (name == "auto") {
    const bool is_resolved = cell_reynolds <= kResolvedCellReynolds;
    is_on = constant != nullptr || plan.flow.wall_model || (regime.is_turbulent && !is_resolved);
    const std::string reason = constant != nullptr                  ? "the case gives its constant"
                               : plan.flow.wall_model               ? "the wall model needs it"
                               : regime.is_turbulent && is_resolved ? "the grid resolves the eddies"
                                                                    : regime.reason;
    plan.choices.push_back({"solver.turbulence", is_on ? "smagorinsky" : "none", reason});
  }
  if (is_on)
    plan.flow.scheme.smagorinsky = constant != nullptr ? constant->as_positive(kPure) : kDefaultSmagorinsky;
  if (plan.flow.scheme.smagorinsky > 1)
    constant->fail(
        fmt::format("must be at most 1, not {}; 0.1 to 0.2 is usual", plan.flow.scheme.smagorinsky));
  if (wall_model != nullptr) return;
  const auto objection = against_wall_model(regime, cell_reynolds, plan);
  plan.flow.wall_model = !objection;
  plan.choices.push_back(
      {"solver.wall_model", objection ? "false" : "true", objection.value_or(regime.reason)});
}

/// Mirror images round alike, so a symmetric case would stay symmetric however unstable it is.
void choose_disturbance(const Value& run, const Regime& regime, Plan& plan) {
  const Value* given = explicit_key(run, "disturbance");
  const bool is_turbulent = regime.is_turbulent || plan.flow.scheme.smagorinsky > 0;
  plan.disturbance = given != nullptr ? given->as_quantity(kPure) : is_turbulent ? kUsualDisturbance : 0;
  if (plan.disturbance < 0 || plan.disturbance > kMostDisturbance)
    given->fail(fmt::format("must be from 0 to {} of the reference velocity; {} is usual", kMostDisturbance,
                            kUsualDisturbance));
}

/// Only TRT puts a wall in the same place at any viscosity, which a creeping flow is sensitive to. The
/// cumulant collisions are the stabler and the faster. Third cumulants double the cost of a cell, and repay
/// that where the scheme's own damping would rival the viscosity.
std::pair<Collision, std::string> best_collision(const Problem& problem, const Regime& regime,
                                                 const Plan& plan) {
  const double cell_reynolds = std::ldexp(problem.cell_reynolds(plan.units), -plan.depth());
  const Estimate& estimate = problem.estimate;
  Scheme scheme = plan.flow.scheme;
  if (scheme.lattice == Lattice::d3q19) {
    return {cell_reynolds <= kStableForTrt ? Collision::trt : Collision::bgk,
            "D3Q19 cannot hold the cumulant collision"};
  }
  if (cell_reynolds > kResolvedCellReynolds || regime.is_turbulent)
    return {Collision::parametrized_cumulant, "eddies as small as a few cells are expected"};
  const double reynolds = estimate.speed * estimate.viscous_length() / problem.fluid.viscosity;
  const bool has_pores = (estimate.stream && estimate.stream->width < kNarrowPore * plan.units.length) ||
                         std::ranges::any_of(plan.bodies, &Body::is_voxels);
  const bool creeps =
      reynolds <= kCreeping || (has_pores && cell_reynolds <= kViscousCell) ||
      (has_pores && cell_reynolds <= kSurelyStableForTrt && plan.relaxation_time() >= kLowRelaxationTime);
  if (!creeps || !estimate.has_walls || estimate.speed == 0 || estimate.is_unbounded)
    return {Collision::cumulant, "no creeping flow along walls is expected"};
  if (plan.depth() > 0 || plan.has_spin()) return {Collision::cumulant, "TRT has neither levels nor spin"};
  if (plan.has_motion()) return {Collision::cumulant, "TRT cannot move bodies"};
  scheme.collision = Collision::trt;
  if (const auto mismatch = find_mismatch(scheme))
    return {Collision::cumulant, fmt::format("solver.{} rules out TRT", mismatch->part)};
  if (plan.flow.scheme.smagorinsky > 0 || plan.relaxation_time() < kLeastRelaxationTimeForTrt)
    return {Collision::cumulant, "TRT is not safe at so low a relaxation time, or with a turbulence model"};
  return {Collision::trt, at_reynolds("viscosity rules the flow", reynolds)};
}

/// A run that ends only when it is steady needs a format whose round-off lets it. That of a force walks at
/// random for as long as the flow remembers it.
void choose_precision(const Value& document, const Problem& problem, Plan& plan) {
  if (!plan.schedule.is_open_ended) return;
  const double memory = problem.estimate.is_driven() ? settling_steps(problem, plan) : 0;
  const double noise =
      memory > kLongMemory ? 10 * std::numeric_limits<float>::epsilon() * std::sqrt(memory) : kNoiseOfFp32;
  if (document.section("run").find("steady")->as_positive(kPure) >= noise) return;
  plan.flow.scheme.precision = Precision::fp64;
  plan.choices.push_back({"solver.precision", "fp64", "run.steady is below the round-off of FP32"});
  plan.version_1_settings.emplace_back("solver.precision=fp32");
}

}  // namespace

std::string describe_reynolds(double reynolds) {
  if (!(reynolds >= 99.5 && reynolds < 1e6)) return fmt::format("Re {:.2g}", reynolds);
  const double digit = std::pow(10.0, std::floor(std::log10(reynolds)) - 1);
  return fmt::format("Re {:.0f}", std::round(reynolds / digit) * digit);
}

Regime regime_of(const Problem& problem, const Plan& plan) {
  const Estimate& estimate = problem.estimate;
  const auto& stream = estimate.stream;
  const double viscosity = problem.fluid.viscosity;
  // A sliding wall or a narrow jet may be far faster than what flows through.
  const bool follows_walls = stream && std::isfinite(stream->width) && 3 * stream->speed > estimate.speed;
  const auto is_gusty = [](const Port& port) { return turbulence_key(*port.condition) != nullptr; };
  if (std::ranges::any_of(problem.passage.ports(), is_gusty)) return {true, true, "the inflow is turbulent"};
  if (estimate.obstacle_size > 0) {
    const bool in_turbulent_duct = follows_walls && plan.has_duct() && stream->is_turbulent;
    return in_turbulent_duct ? of_duct(*stream)
                             : of_body(estimate.speed * estimate.obstacle_size / viscosity);
  }
  if (!follows_walls) return of_box(estimate, viscosity, plan.units.dimensions);
  if (estimate.is_confined || stream->is_driven) return of_duct(*stream);
  // A lone wall is a flat plate, which leaves no wake.
  const double reynolds = estimate.speed * stream->route.reach / viscosity;
  if (reynolds >= kTurbulentBoundaryLayer) return of_body(reynolds);
  return {false, false, at_reynolds("the boundary layer is laminar", reynolds)};
}

void read_scheme(const Value& document, Plan& plan) {
  const Value solver = document.section("solver");
  Scheme& scheme = plan.flow.scheme;
  const int dimensions = plan.flow.grid.dimensions;
  const Lattice usual = dimensions == 2 ? Lattice::d2q9 : Lattice::d3q27;
  scheme.lattice = usual;
  read_choice(solver.find("lattice"), kLatticeNames, scheme.lattice);
  Words collisions(kCollisionNames.begin(), kCollisionNames.end());
  collisions.emplace_back("auto");
  read_choice(explicit_key(solver, "collision"), collisions, scheme.collision);
  read_choice(solver.find("precision"), kPrecisionNames, scheme.precision);
  read_choice(solver.find("memory"), kMemoryNames, scheme.memory);
  if ((scheme.lattice == Lattice::d2q9) != (dimensions == 2)) {
    solver.find("lattice")->fail(
        fmt::format("does not fit a domain whose size has {} numbers; use \"{}\", or remove it", dimensions,
                    name_of(usual)));
  }
  if (scheme.lattice == Lattice::d3q19 && explicit_key(solver, "collision") == nullptr)
    scheme.collision = Collision::trt;
  if (const auto mismatch = find_mismatch(scheme)) solver.find(mismatch->part)->fail(mismatch->reason);
  const Value* walls = solver.find("walls");
  plan.staircase = walls != nullptr && walls->as_choice({"interpolated", "staircase"}) == "staircase";
}

void choose_models(const Value& document, const Problem& problem, const Value* roughness, Plan& plan) {
  const Value solver = document.section("solver");
  const double cell_reynolds = problem.cell_reynolds(plan.units);
  Regime regime = regime_of(problem, plan);
  if (roughness != nullptr && regime.is_turbulent && !regime.has_turbulent_walls)
    regime = {true, true, "rough walls make the boundary layers turbulent"};
  choose_turbulence(solver, regime, cell_reynolds, plan);
  if (roughness != nullptr && !plan.flow.wall_model) {
    const std::string objection =
        explicit_key(solver, "wall_model") != nullptr ? "the case says so" : plan.choices.back().reason;
    roughness->fail(
        fmt::format("acts only through the wall model, which is off because {}; remove the roughness, or set "
                    "solver.wall_model = true",
                    objection));
  }
  choose_disturbance(document.section("run"), regime, plan);
  if (explicit_key(solver, "collision") == nullptr) {
    const auto [collision, reason] = best_collision(problem, regime, plan);
    plan.flow.scheme.collision = collision;
    plan.choices.push_back({"solver.collision", std::string(name_of(collision)), reason});
  }
  if (solver.find("precision") == nullptr) choose_precision(document, problem, plan);
}

}  // namespace eddyline::casefile
