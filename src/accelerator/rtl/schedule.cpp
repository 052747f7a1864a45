#include "accelerator/rtl/schedule.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace eddyline::hardware {
namespace {

class Scheduler {
 public:
  Scheduler(const Netlist& netlist, int fold)
      : netlist_(netlist), users_(netlist.nets.size()), is_output_(netlist.nets.size()) {
    plan_.fold = fold;
    plan_.start.resize(netlist.nets.size());
    plan_.ready.resize(netlist.nets.size());
    std::map<Op, int> counts;
    for (int node = 0; node < std::ssize(netlist.nets); ++node) {
      if (!netlist.is_operation(node)) continue;
      operations_.push_back(node);
      ++counts[net(node).op];
      for (const Signal& operand : net(node).operands) users_[operand.node].push_back(node);
    }
    for (const auto& [op, count] : counts) free_[op].assign(fold, operators_for(op, count, fold));
    for (const Signal& output : netlist.outputs) is_output_[output.node] = true;
  }

  Schedule run() && {
    place_by_urgency();
    for (const Signal& output : netlist_.outputs)
      plan_.latency = std::max(plan_.latency, plan_.ready[output.node]);
    // Operations that gain nothing by moving still drift, one way and then the other, which frees their
    // neighbours.
    constexpr int kRounds = 4;
    for (int round = 0; round < kRounds; ++round) {
      std::for_each(operations_.rbegin(), operations_.rend(), [&](int node) { improve(node, true); });
      for (const int node : operations_) improve(node, false);
    }
    return std::move(plan_);
  }

 private:
  [[nodiscard]] const Net& net(int node) const { return netlist_.nets[node]; }
  [[nodiscard]] int latency(int node) const { return latency_of(net(node).op, netlist_.operators); }
  int& free_at(int node, int cycle) { return free_[net(node).op][cycle % plan_.fold]; }

  void move(int node, int cycle) {
    plan_.start[node] = cycle;
    plan_.ready[node] = cycle + latency(node);
  }

  [[nodiscard]] int earliest(int node) const {
    int cycle = 0;
    for (const Signal& operand : net(node).operands) cycle = std::max(cycle, plan_.ready[operand.node]);
    return cycle;
  }

  [[nodiscard]] int latest(int node) const {
    int cycle = plan_.latency;
    for (const int user : users_[node]) cycle = std::min(cycle, plan_.start[user]);
    return cycle - latency(node);
  }

  /// Those with the longest way to go choose first. That order puts operands before their users.
  void place_by_urgency() {
    std::vector<int> way(netlist_.nets.size());
    std::for_each(operations_.rbegin(), operations_.rend(), [&](int node) {
      for (const int user : users_[node]) way[node] = std::max(way[node], way[user]);
      way[node] += latency(node);
    });
    std::ranges::sort(operations_, {}, [&](int node) { return std::pair(-way[node], node); });
    for (const int node : operations_) {
      int cycle = earliest(node);
      while (free_at(node, cycle) == 0) ++cycle;
      --free_at(node, cycle);
      move(node, cycle);
    }
  }

  [[nodiscard]] int registers(int node) const {
    if (!net(node).varies) return 0;
    int last_use = is_output_[node] ? plan_.latency : 0;
    for (const int user : users_[node]) last_use = std::max(last_use, plan_.start[user]);
    return plan_.registers_passed(node, last_use) * netlist_.bits_of(node);
  }

  /// Moves an operation to where it and its operands need the fewest registers.
  void improve(int node, bool prefers_late) {
    int best = plan_.start[node];
    int least = -1;
    ++free_at(node, best);
    for (int cycle = earliest(node), last = latest(node); cycle <= last; ++cycle) {
      if (free_at(node, cycle) == 0) continue;
      move(node, cycle);
      int cost = registers(node);
      for (const Signal& operand : net(node).operands) cost += registers(operand.node);
      if (least >= 0 && (prefers_late ? cost > least : cost >= least)) continue;
      least = cost;
      best = cycle;
    }
    --free_at(node, best);
    move(node, best);
  }

  const Netlist& netlist_;
  std::vector<int> operations_;
  std::vector<std::vector<int>> users_;
  std::vector<bool> is_output_;
  std::map<Op, std::vector<int>> free_;  ///< The operators left in each phase.
  Schedule plan_;
};

}  // namespace

Schedule make_schedule(const Netlist& netlist, int fold) { return Scheduler(netlist, fold).run(); }

}  // namespace eddyline::hardware
