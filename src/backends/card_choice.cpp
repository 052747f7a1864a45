#include "backends/card_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace eddyline {

CardChoice choose_card(std::span<const CudaCard> cards, int turn,
                       const std::function<std::optional<std::string>(int)>& try_kernels) {
  CardChoice choice;
  std::vector<int> left(cards.size());
  std::iota(left.begin(), left.end(), 0);
  // Cards of one capability run the same code.
  const auto pass_over = [&](const CudaCard& card, const std::string& reason) {
    if (std::erase_if(left, [&](int other) { return cards[other].capability == card.capability; }) == 0)
      return;
    choice.faults +=
        fmt::format("{}{} has compute capability {}.{}, and {}", choice.faults.empty() ? "" : "; ", card.name,
                    card.capability / 10, card.capability % 10, reason);
  };
  for (const CudaCard& card : cards) {
    if (card.capability < kLeastCapability) pass_over(card, "7.5 is needed");
  }

  // Every kind is tried before the turns are counted, or two ranks could take one card and leave another
  // idle. Where all are of one kind, that is tried on the card that is then taken.
  for (std::vector<int> tried; !left.empty();) {
    const auto is_untried = [&](int number) {
      return std::ranges::count(tried, cards[number].capability) == 0;
    };
    const int own = left[turn % left.size()];
    const auto untried = std::ranges::find_if(left, is_untried);
    if (untried == left.end()) {
      choice.number = own;
      break;
    }
    const int number = is_untried(own) ? own : *untried;
    tried.push_back(cards[number].capability);
    if (const auto fault = try_kernels(number)) pass_over(cards[number], *fault);
  }
  return choice;
}

std::string explain_missing_code(const CudaCard& card, int driver_version, int toolkit_version) {
  const auto dotted = [](int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); };
  const std::string rebuild = fmt::format("build with CUDAARCHS={}", card.capability);
  if (driver_version >= toolkit_version) return "this program has no kernels that load on it; " + rebuild;
  return fmt::format(
      "this program has no native kernels for it, nor can a driver for CUDA {0} compile those of CUDA {1}; "
      "update the driver to one for CUDA {1}, or {2}",
      dotted(driver_version), dotted(toolkit_version), rebuild);
}

}  // namespace eddyline
