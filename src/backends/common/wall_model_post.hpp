#pragma once

#include "backends/common/wall_model_table.hpp"

namespace eddyline {

/// What the blocks of a flow tell each other at each WallPause.
template <class Real>
class WallPost {
 public:
  WallPost(const Flow& flow, const WallModelTable<Real>& table)
      : team_(team_of(flow)),
        owners_(table.owners),
        lots_(table.lots.size()),
        samples_(team_, table.guests),
        work_(team_, table.guests) {}

  [[nodiscard]] bool is_on() const { return team_.size() > 1; }

  /// `device` reaches the arrays that a pause is about, wherever they lie:
  ///  - lend(room) copies out the lent patches' samples or work, and admit(items) takes the guests';
  ///  - read_leaks(room) and write_leaks(sums) copy those of all lots.
  template <class Device>
  void pause(WallPause where, const Device& device) {
    if (where == WallPause::sampled) return trade(samples_, device);
    if (where == WallPause::balanced) return trade(work_, device);
    device.read_leaks(std::span(lots_));
    pool();
    device.write_leaks(std::span<const LeakSum>(lots_));
  }

 private:
  template <class Item, class Device>
  static void trade(Mailbox<Item>& mailbox, const Device& device) {
    device.lend(mailbox.outbox());
    mailbox.send();
    device.admit(std::span<const Item>(mailbox.receive()));
  }

  /// Leaves each owner's sum over all blocks in its first lot.
  void pool() {
    std::vector<LeakSum> sums(owners_.size());
    for (std::size_t i = 0; i < owners_.size(); ++i) {
      for (auto k = owners_[i].first; k < owners_[i].end; ++k) sums[i].add(std::exchange(lots_[k], {}));
    }
    for (std::size_t i = 0; const LeakSum& sum : team_.sum_each(sums)) lots_[owners_[i++].first] = sum;
  }

  Team& team_;
  std::vector<Run> owners_;
  std::vector<LeakSum> lots_;
  Mailbox<physics::WallSample<Real>> samples_;
  Mailbox<PatchWork<Real>> work_;
};

}  // namespace eddyline
