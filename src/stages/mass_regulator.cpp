// Holds the mass of each sealed chamber, which interpolated walls would slowly change (method.md, equation
// 22). Every T steps it finds the excess e of the chamber's mean density over its first, and sets the rate r
// of a source along its walls:
//
//     r -= (2 e - e_before) / T.
//
// That cancels the last period's loss, and takes back the excess within the next.

#include <bit>
#include <cmath>

#include "grid/slabs.hpp"
#include "numerics/exact_sum.hpp"
#include "solver/level.hpp"
#include "stages/registry.hpp"

namespace eddyline {
namespace {

/// A small grid's loss is large and changes quickly. On a large one, reading every cell costs a GPU as much
/// as some hundred steps.
Index regulator_period(const Flow& flow) {
  const Grid& grid = whole_of(flow).grid;
  const double side = grid.dimensions == 2 ? std::sqrt(grid.volume()) : std::cbrt(grid.volume());
  const double steps = std::max({32.0, std::min(8 * side, side * side / 32), grid.volume() / 1024});
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::llround(steps))));
}

class MassRegulator final : public Stage {
 public:
  explicit MassRegulator(Level& level)
      : level_(level), chambers_(level.forcing().chambers()), accounts_(chambers_.all().size()) {}

  [[nodiscard]] bool is_idle() const override { return accounts_.empty(); }

  void before_step() override {
    for (std::size_t i = 0; const double mean : mean_excess_densities()) {
      Account& account = accounts_[i++];
      if (!has_started_) account.target = mean;
      const double excess = mean - account.target;
      account.rate -= (2 * excess - account.excess) / static_cast<double>(regulator_period(level_.flow()));
      account.excess = excess;
    }
    has_started_ = true;
    set_sources();
  }

  void save(Memories& memories) const override {
    std::vector<double>& numbers = memories["chambers"] = {has_started_ ? 1.0 : 0.0};
    for (const auto& [target, excess, rate] : accounts_)
      numbers.insert(numbers.end(), {target, excess, rate});
  }

  void restore(const Memories& memories) override {
    const auto memory = memories.of("chambers");
    has_started_ = memory.size() == 1 + 3 * accounts_.size() && memory[0] != 0;
    for (std::size_t i = 0; i < accounts_.size(); ++i)
      accounts_[i] =
          has_started_ ? Account{memory[3 * i + 1], memory[3 * i + 2], memory[3 * i + 3]} : Account{};
    set_sources();
  }

 private:
  /// In mean densities.
  struct Account {
    double target = 0;
    double excess = 0;  ///< Over the target, at the latest sample.
    double rate = 0;    ///< What the source has added in each step since.
  };

  void set_sources() {
    for (int i = 0; i < std::ssize(accounts_); ++i) {
      const auto [cells, wall_cells] = chambers_.all()[i];
      level_.forcing().set_mass_source(
          i, accounts_[i].rate * static_cast<double>(cells) / static_cast<double>(wall_cells));
    }
  }

  /// The sums are exact, so that the flow does not depend on the partition.
  [[nodiscard]] std::vector<double> mean_excess_densities() const {
    const Flow& flow = level_.flow();
    std::vector<ExactSum> sums(accounts_.size());
    std::vector<CellFlow> cells;
    auto run = chambers_.runs().begin();
    const auto start = [&] { return flow.grid.from_whole(whole_of(flow).grid.cell(run->first)); };
    const auto is_in = [&](const Box& slab) {
      return run != chambers_.runs().end() && slab.contains(start());
    };
    for (const Box& slab : fluid_slabs(level_.geometry().solid, flow.grid.owned())) {
      if (!is_in(slab)) continue;
      cells.resize(slab.size());
      level_.read(slab, cells);
      for (; is_in(slab); ++run) {
        for (const CellFlow& cell : std::span(cells).subspan(index_in(slab, start()), run->length))
          sums[run->chamber].add(cell.excess_density);
      }
    }
    std::vector<double> means;
    for (const ExactSum& sum : comm_of(flow).sum_each(sums))
      means.push_back(sum.value() / static_cast<double>(chambers_.all()[means.size()].cells));
    return means;
  }

  Level& level_;
  const Chambers& chambers_;
  bool has_started_ = false;
  std::vector<Account> accounts_;
};

}  // namespace

std::optional<StageSpec> mass_regulator_stage(const Flow& flow) {
  if (flow.wall_model || flow.nesting) return std::nullopt;  // Those keep the mass themselves.
  return StageSpec{.name = "mass regulator",
                   .period = regulator_period(flow),
                   .reads = {{kStateField}},
                   .condition = "a sealed chamber",
                   .is_implied = true,
                   .make = make_stage<MassRegulator>};
}

}  // namespace eddyline
