#pragma once

#include "boundaries/population_table.hpp"
#include "solver/sweep.hpp"

namespace eddyline {

/// What the sweeps of a sparse grid share: its list of cells. They take one step at a time.
class SparseSweep : public Sweep {
 public:
  explicit SparseSweep(const LevelContext& level)
      : level_(level),
        fluid_(level.flow.grid, level.geometry.solid, level.flow.grid.box()),
        on_host_(level.flow.grid, level.flow.scheme.links(), 1, 0) {
    on_host_.list = fluid_.on_host();
    on_device_ = on_host_;
    on_device_.list = fluid_.copied_to(level.device);
  }

  [[nodiscard]] const Layout& layout() const final { return on_host_; }
  CellLoops& cells() final { return *loops_; }
  [[nodiscard]] Overlap overlap() const final { return Overlap::none; }

 protected:
  [[nodiscard]] const LevelContext& level() const { return level_; }
  [[nodiscard]] const SlotLayout& on_host() const { return on_host_; }
  [[nodiscard]] const SlotLayout& on_device() const { return on_device_; }

  /// Brings the fluid to rest through them.
  void start_with(std::unique_ptr<CellLoops> loops) {
    loops_ = std::move(loops);
    loops_->write(level_.flow.grid.box(), {});
  }

 private:
  const LevelContext& level_;
  FluidCells fluid_;
  SlotLayout on_host_;
  SlotLayout on_device_;
  std::unique_ptr<CellLoops> loops_;
};

}  // namespace eddyline
