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

}  // namespace

std::optional<Plan> with_plainer_choices(const Plan& plan) {
  std::vector<ChosenSetting> choices = plan.choices;
  for (const auto& [key, value] : kPlainest) {
    const auto choice = std::ranges::find(choices, key, &ChosenSetting::key);
    if (choice == choices.end() || choice->value == value) continue;
    if (key == "solver.collision" && plan.flow.scheme.lattice == Lattice::d3q19) continue;
    *choice = {choice->key, std::string(value),
               fmt::format("the back end lacks a feature or the memory for {}",
                           key == "solver.wall_model" ? "the wall model" : choice->value)};
    Plan plain = replan(plan, std::vector{fmt::format("{}={}", key, value)});
    plain.choices = std::move(choices);
    return plain;
  }
  return std::nullopt;
}

}  // namespace eddyline
