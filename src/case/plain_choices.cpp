#include "case/plain_choices.hpp"

#include <fmt/format.h>

#include "flow/scheme.hpp"

namespace eddyline {
namespace {

/// The values that every back end runs, in the order in which others are given up.
constexpr auto kPlainest = std::to_array<std::array<std::string_view, 2>>({{"solver.collision", "cumulant"},
                                                                           {"solver.wall_model", "false"},
                                                                           {"solver.turbulence", "none"},
                                                                           {"solver.precision", "fp32"}});

/// The first of the plan's choices that can be given up, as an entry of kPlainest.
const std::array<std::string_view, 2>* next_to_give_up(const Plan& plan) {
  const auto* found = std::ranges::find_if(kPlainest, [&](const auto& plain) {
    const auto choice = std::ranges::find(plan.choices, plain[0], &ChosenSetting::key);
    if (choice == plan.choices.end() || choice->value == plain[1]) return false;
    return plain[0] != "solver.collision" || plan.flow.scheme.lattice != Lattice::d3q19;
  });
  return found != kPlainest.end() ? found : nullptr;
}

}  // namespace

bool has_plainer_choices(const Plan& plan) { return next_to_give_up(plan) != nullptr; }

Plan with_plainer_choices(const Plan& plan) {
  const auto& [key, value] = *next_to_give_up(plan);
  std::vector<ChosenSetting> choices = plan.choices;
  const auto choice = std::ranges::find(choices, key, &ChosenSetting::key);
  *choice = {choice->key, std::string(value),
             fmt::format("the back end lacks a feature or the memory for {}",
                         key == "solver.wall_model" ? "the wall model" : choice->value)};
  Plan plain = replan(plan, std::vector{fmt::format("{}={}", key, value)});
  plain.choices = std::move(choices);
  return plain;
}

}  // namespace eddyline
