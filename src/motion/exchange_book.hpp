#pragma once

#include <map>
#include <string>

#include "motion/load_filter.hpp"
#include "motion/moving_bodies.hpp"

namespace eddyline {

/// What each moving body of a grid has exchanged with the fluid: its recent loads, and the mass that it has
/// leaked.
class ExchangeBook {
 public:
  /// The steps between two changes of the mass sources.
  static constexpr Index kLeakPeriod = 16;

  using Memories = std::map<std::string, std::vector<double>, std::less<>>;

  ExchangeBook(const Flow& flow, const MovingBodies& bodies);

  /// Of one body in one step, over all ranks.
  struct Entry {
    Wrench load;        ///< About its moment centre.
    double leak = 0;    ///< The mass that the fluid gained, beyond what the body displaced.
    double weight = 0;  ///< Of its cut links.
  };
  /// For the step that ends at that time.
  void add(std::size_t body, Index time, const Entry& entry);

  [[nodiscard]] std::optional<Wrench> next_load(std::size_t body) const {
    return accounts_[body].loads.next();
  }
  /// For each unit of a cut link's weight, in each step.
  [[nodiscard]] double mass_source(std::size_t body) const { return accounts_[body].source; }

  void save(Memories& memories) const;
  void restore(const Memories& memories);

 private:
  struct Account {
    LoadFilter loads;
    double leaked = 0;
    double source = 0;
  };

  std::vector<Account> accounts_;
};

}  // namespace eddyline
