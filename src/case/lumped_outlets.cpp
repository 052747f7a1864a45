#include <fmt/format.h>

#include "case/stages.hpp"
#include "case/text.hpp"

// The keys `windkessel`, `resistance` and `flow_split` of an [[opening]].

namespace eddyline::casefile {
namespace {

/// Within this share of its final pressure, a Windkessel counts as charged.
constexpr double kCharged = 0.02;

Dimension resistance_in(int dimensions) {
  return dimensions == 3 ? Dimension{{-4, 1, -1, 0}, "a resistance", "\"1.2 mmHg s/mL\""}
                         : Dimension{{-3, 1, -1, 0}, "a resistance a unit depth", "\"1e5 Pa s/m^2\""};
}

Dimension compliance_in(int dimensions) {
  return dimensions == 3 ? Dimension{{4, -1, 2, 0}, "a compliance", "\"1.3 mL/mmHg\""}
                         : Dimension{{3, -1, 2, 0}, "a compliance a unit depth", "\"1e-6 m^2/Pa\""};
}

const Value* initial_of(const OpeningCondition& given) {
  const Value* windkessel = given.condition.source.find("windkessel");
  return windkessel != nullptr ? windkessel->find("initial") : nullptr;
}

bool starts_periodic(const Value* initial) {
  return initial != nullptr && bare_word(initial->text) == "periodic";
}

/// What a compliance would hold at the start, if the whole run had been repeated for ever before.
double periodic_charge(const LumpedOutlet& outlet, const Signal& inflow, double share, double duration) {
  constexpr int kSteps = 20000;
  const double memory = outlet.distal * outlet.compliance;
  if (!inflow.varies || memory == 0 || duration == 0) return outlet.distal * share * inflow.at(0);
  const double step = duration / kSteps;
  double charge = 0;
  for (int i = 0; i < kSteps; ++i)
    charge -= std::expm1(-step / memory) * (outlet.distal * share * inflow.at((i + 0.5) * step) - charge);
  return charge / -std::expm1(-duration / memory);
}

struct OutletCensus {
  std::vector<std::size_t> inlets;  ///< The ports that impose a flow.
  const Value* split = nullptr;     ///< The last.
  double shares = 0;
  double conductance = 0;  ///< Of all Windkessels, in a steady flow.
  bool has_open_face = false;
  bool has_plain_pressure = false;
};

OutletCensus census_of(const Passage& passage) {
  OutletCensus census;
  for (std::size_t i = 0; i < passage.ports().size(); ++i) {
    const Condition& condition = *passage.ports()[i].condition;
    const auto& outlet = condition.outlet;
    const bool is_inlet_face = i < kFaces && condition.kind == FaceKind::velocity;
    if (is_inlet_face || (i >= kFaces && !condition.pressure)) census.inlets.push_back(i);
    census.has_open_face = census.has_open_face || is_inlet_face;
    census.has_plain_pressure = census.has_plain_pressure || (condition.pressure && !outlet);
    if (outlet && outlet->share) {
      census.shares += *outlet->share;
      census.split = condition.source.find("flow_split");
    } else if (outlet) {
      census.conductance += 1 / (outlet->proximal + outlet->distal);
    }
  }
  return census;
}

void check_splits(const OutletCensus& census) {
  if (census.split == nullptr) return;
  if (census.inlets.empty() || census.has_open_face)
    census.split->fail(
        "is a share of what openings let in; feed the flow by an [[opening]] with a flow_rate or a velocity");
  const bool takes_all = census.conductance == 0 && !census.has_plain_pressure;
  if (takes_all ? std::abs(census.shares - 1) > 0.005 : census.shares > 1) {
    census.split->fail(fmt::format("the splits add up to {:.4g}; make that {}", census.shares,
                                   takes_all ? "1, or give one outlet a pressure" : "less than 1"));
  }
}

}  // namespace

void read_lumped_outlet(const Value& given, const Units& units, Condition& condition) {
  LumpedOutlet& outlet = condition.outlet.emplace();
  const Value* back = condition.source.find("distal_pressure");
  if (back != nullptr && given.key == "flow_split") back->fail("does not apply to a flow split; remove it");
  condition.pressure = back != nullptr ? back->as_quantity(kPressure) : 0;
  const Dimension resistance = resistance_in(units.dimensions);
  if (given.key == "flow_split") {
    outlet.share = given.as_positive(kPure);
    if (outlet.share > 1)
      given.fail(fmt::format("is a share of the inflow, up to 1; for {0:g}%, write {1:g}", *outlet.share,
                             *outlet.share / 100));
    return;
  }
  if (given.key == "resistance") {
    outlet.proximal = given.as_positive(resistance);
    return;
  }
  if (given.kind != Value::Kind::table)
    given.fail("write it as { proximal = 1e7, compliance = 1e-8, distal = 1.5e8 }");
  given.allow_keys({"proximal", "compliance", "distal", "initial"});
  outlet.proximal = given.require("proximal", "1e7").as_non_negative(resistance);
  outlet.compliance = given.require("compliance", "1e-8").as_non_negative(compliance_in(units.dimensions));
  outlet.distal = given.require("distal", "1.5e8").as_positive(resistance);
  if (const Value* initial = given.find("initial"); initial != nullptr && !starts_periodic(initial))
    outlet.charge = initial->as_quantity(kPressure) - *condition.pressure->constant();
}

void prepare_lumped_outlets(const Value& run, const Passage& passage, const Horizon& horizon,
                            Conditions& conditions, Plan& plan) {
  const OutletCensus census = census_of(passage);
  check_splits(census);
  for (OpeningCondition& given : conditions.openings) {
    if (!given.condition.outlet) continue;
    if (plan.depth() > 0)
      given.condition.source.fail(
          "a Windkessel, a resistance or a flow split does not work on a refined grid; remove [[refine]], "
          "and use smaller cells");
    LumpedOutlet& outlet = *given.condition.outlet;
    if (outlet.share && census.conductance == 0 && !census.has_plain_pressure) *outlet.share /= census.shares;
    const Value* initial = initial_of(given);
    if (run.find("steady") != nullptr) {
      // The flow would be steady long before the pressure.
      outlet.compliance = outlet.charge = 0;
    } else if (starts_periodic(initial)) {
      if (census.inlets.empty() || census.has_plain_pressure)
        initial->fail(
            "is known only if the inflow is imposed, and no other outlet has a pressure; give a pressure "
            "instead");
      const double share = (1 - census.shares) / (outlet.proximal + outlet.distal) / census.conductance;
      outlet.charge =
          periodic_charge(outlet, flow_rate_of(passage.ports(), census.inlets), share, horizon.end);
    }
    const double memory = outlet.distal * outlet.compliance;
    const double watched = horizon.watched_from > 0 ? horizon.watched_from : horizon.end;
    if (initial == nullptr && memory > 0 && std::exp(-watched / memory) > kCharged) {
      plan.warnings.push_back(
          fmt::format("the Windkessel of opening {} starts empty, and at {:.3g} s its pressure is still "
                      "about {:.0f}% short; add initial = \"periodic\" to it, or run for longer",
                      in_quotes(given.name), watched, 100 * std::exp(-watched / memory)));
    }
  }
}

LumpedOutlet outlet_on_lattice(const Condition& condition, const Units& units) {
  LumpedOutlet outlet = *condition.outlet;
  const double resistance = units.density_change(1) * units.volume() / units.time;
  outlet.proximal *= resistance;
  outlet.distal *= resistance;
  outlet.compliance /= resistance * units.time;
  outlet.charge = units.density_change(outlet.charge);
  outlet.back_pressure = units.density_change(*condition.pressure->constant() - units.pressure_zero);
  return outlet;
}

}  // namespace eddyline::casefile
