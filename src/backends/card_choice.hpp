#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

// Which of a host's CUDA cards a process takes. It needs no CUDA, so it can be tested without cards.

namespace eddyline {

inline constexpr int kLeastCapability = 75;

struct CudaCard {
  std::string name;
  int capability = 0;  ///< 86 for 8.6.
};

struct CardChoice {
  std::optional<int> number;
  std::string faults;  ///< Why cards were passed over, with the fix; empty if none was.
};

/// Takes the one at `turn` among those that can run the kernels, counting round. `try_kernels(number)` gives
/// the reason why they do not load there, or nothing if they do. That opens the card, so few are tried.
CardChoice choose_card(std::span<const CudaCard> cards, int turn,
                       const std::function<std::optional<std::string>(int)>& try_kernels);

/// Why there is no code for a card, and what to do. The versions are CUDA's, such as 12040 for 12.4.
std::string explain_missing_code(const CudaCard& card, int driver_version, int toolkit_version);

}  // namespace eddyline
