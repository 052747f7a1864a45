#include "motion/exchange_book.hpp"

#include <fmt/format.h>

namespace eddyline {
namespace {

std::string name_of_account(std::size_t body) { return fmt::format("exchanges of moving body {}", body); }

bool turns_steadily(const Body& body) {
  const Freedom& turn = body.motion->freedoms[BodyMotion::kTurn];
  return is_rotor(body) && !turn.position.depends_on_time() && !turn.rate.depends_on_time() &&
         turn.stiffness == 0;
}

}  // namespace

ExchangeBook::ExchangeBook(const Flow& flow, const MovingBodies& bodies) {
  for (const MovingBody& body : bodies.all) {
    const Cuboid box =
        intersection(body.envelope.at(first_pose(body.motion())), {{}, to_point(flow.grid.cells)});
    accounts_.push_back({LoadFilter(flow, std::ranges::max(box.max - box.min), turns_steadily(body.body))});
  }
}

void ExchangeBook::add(std::size_t body, Index time, const Entry& entry) {
  Account& account = accounts_[body];
  account.loads.add(entry.load);
  account.leaked += entry.leak;
  // A quarter of the leak goes back in a period.
  if (time % kLeakPeriod == 0)
    account.source = -account.leaked / (4 * kLeakPeriod * std::max(entry.weight, 1.0));
}

void ExchangeBook::save(Memories& memories) const {
  for (std::size_t body = 0; const Account& account : accounts_) {
    std::vector<double>& numbers = memories[name_of_account(body++)] = account.loads.memory();
    numbers.insert(numbers.begin(), {account.leaked, account.source});
  }
}

void ExchangeBook::restore(const Memories& memories) {
  for (std::size_t body = 0; Account & account : accounts_) {
    const auto found = memories.find(name_of_account(body++));
    std::vector<double> numbers = found != memories.end() ? found->second : std::vector<double>();
    numbers.resize(std::max<std::size_t>(numbers.size(), 2));
    account.leaked = numbers[0];
    account.source = numbers[1];
    account.loads.restore(std::span(numbers).subspan(2));
  }
}

}  // namespace eddyline
