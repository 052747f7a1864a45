#include <fmt/format.h>

#include "case/stages.hpp"
#include "case/text.hpp"

// The key `rheology` of [fluid].

namespace eddyline::casefile {
namespace {

/// The law is followed from this share of the flow's typical shear rate to that multiple of it,
constexpr double kLeastRate = 1e-3;
constexpr double kMostRate = 100;
/// as far as the relaxation time stays below this. Beyond, the lattice's fluid is too thin a gas to be
/// viscous.
constexpr double kLongestRelaxation = 12;

double index_in(const Value& table) {
  const Value& given = table.require("index", "0.6");
  const double index = given.as_positive(kPure);
  if (index < 0.1 || index > 2)
    given.fail(fmt::format("must be from 0.1 to 2, not {}; below 1 the fluid thins with shear", index));
  return index;
}

/// Its unit ends in s^n.
double consistency_in(const Value& table) {
  Value given = table.require("consistency", "1.5");
  const std::string_view text = trimmed(given.text);
  if (text.ends_with("^n")) given.text = text.substr(0, text.size() - 2);
  return given.as_positive(kDynamicViscosity);
}

/// At the wall of a pipe.
double typical_rate(const Estimate& estimate, double viscosity) {
  const double laminar = 8 * estimate.speed / estimate.viscous_length();
  const bool is_turbulent = estimate.stream && estimate.stream->is_turbulent;
  return std::max({laminar, is_turbulent ? 0.003 * estimate.speed * estimate.speed / viscosity : 0, 1e-12});
}

}  // namespace

Rheology read_rheology(const Value& table, const Units& units) {
  if (table.kind != Value::Kind::table)
    table.fail(R"(write it as { model = "power-law", consistency = 1.5, index = 0.6 })");
  if (!units.has_density)
    table.fail(
        "its viscosities are dynamic, and need the density; add density = \"1000 kg/m^3\" under [fluid]");
  table.allow_keys({"model", "consistency", "index", "zero_shear_viscosity", "infinite_shear_viscosity",
                    "time_constant", "transition", "plastic_viscosity", "yield_stress"});
  const std::string_view model =
      table.require("model", "\"power-law\"").as_choice({"power-law", "carreau-yasuda", "carreau", "casson"});
  const auto viscosity = [&](std::string_view key) { return table.require(key, kDynamicViscosity.example); };
  Rheology law;
  if (model == "power-law") {
    table.allow_keys_for("a power law", {"model", "consistency", "index"});
    law.viscosity = consistency_in(table) / units.density;
    law.index = index_in(table);
  } else if (model == "casson") {
    table.allow_keys_for("Casson's law", {"model", "plastic_viscosity", "yield_stress"});
    law.model = Rheology::Model::casson;
    law.viscosity = viscosity("plastic_viscosity").as_positive(kDynamicViscosity) / units.density;
    law.yield_stress = table.require("yield_stress", "\"4 mPa\"").as_non_negative(kPressure) / units.density;
  } else {
    table.allow_keys_for("the law of Carreau and Yasuda",
                         {"model", "zero_shear_viscosity", "infinite_shear_viscosity", "time_constant",
                          "index", "transition"});
    law.model = Rheology::Model::carreau_yasuda;
    law.viscosity = viscosity("zero_shear_viscosity").as_positive(kDynamicViscosity) / units.density;
    law.limit = viscosity("infinite_shear_viscosity").as_non_negative(kDynamicViscosity) / units.density;
    if (law.limit > law.viscosity)
      viscosity("infinite_shear_viscosity").fail("is above zero_shear_viscosity; exchange them");
    law.time = table.require("time_constant", "\"3.3 s\"").as_positive(kTime);
    law.index = index_in(table);
    if (const Value* transition = table.find("transition")) law.transition = transition->as_positive(kPure);
    if (law.transition > 4) table.find("transition")->fail("must be at most 4; Carreau's is 2");
  }
  return law;
}

void settle_viscosity(const Problem& problem, const Plan& plan, Fluid& fluid) {
  Rheology& law = *fluid.rheology;
  double rate = typical_rate(problem.estimate, fluid.viscosity);
  for (int round = 0; round < 40; ++round) {
    fluid.viscosity = law.viscosity_at(rate);
    const Estimate estimate = estimate_flow(problem.passage, problem.imposed, fluid, problem.horizon, plan);
    const double next = typical_rate(estimate, fluid.viscosity);
    if (std::abs(next / rate - 1) < 0.02) break;
    rate = std::sqrt(rate * next);  // A whole step would overshoot in a fluid that thickens.
  }
  // In steps of 9%, so that a run that is made longer keeps its fluid.
  rate = std::exp2(std::round(8 * std::log2(rate)) / 8);
  fluid.viscosity = law.viscosity_at(rate);
  law.least_rate = kLeastRate * rate;
  law.most_rate = kMostRate * rate;
}

void scale_rheology(const Value& document, const Fluid& fluid, Plan& plan) {
  if (!fluid.rheology) return;
  if (plan.depth() > 0)
    document.section("fluid")
        .find("rheology")
        ->fail("does not work on a refined grid; remove [[refine]], and use smaller cells");
  Rheology& law = plan.flow.rheology.emplace(*fluid.rheology);
  law.time_unit = plan.units.time;
  law.viscosity_unit = plan.units.viscosity();
  const double typical = law.most_rate / kMostRate;
  const auto is_too_stiff = [&](double rate) {
    return physics::relaxation_time(law.viscosity_at(rate * law.time_unit)) > kLongestRelaxation;
  };
  while (is_too_stiff(law.least_rate) && law.least_rate < typical / 2) law.least_rate *= 1.05;
  while (is_too_stiff(law.most_rate) && law.most_rate > typical * 2) law.most_rate /= 1.05;
}

}  // namespace eddyline::casefile
