#include "accelerator/solver/machine.hpp"

#include <algorithm>
#include <utility>

#include "accelerator/solver/cell_classes.hpp"
#include "accelerator/solver/walls.hpp"

namespace eddyline::rtl {
namespace {

using hardware::Design;

hardware::FluidSettings fluid_of(const Flow& flow) {
  return {flow.viscosity, flow.acceleration, flow.scheme.smagorinsky};
}

Design with_tiles_of(const Grid& grid, const Rig& rig) {
  Design design = rig.design;
  for (int axis = 0; axis < 3; ++axis)
    design.tile[axis] = grid.cells[axis] / design.array[axis] / (axis == 0 ? rig.board.chips : 1);
  return design;
}

/// The grid lies on the chips, and the host finds all loads.
class ArrayMachine final : public Machine {
 public:
  ArrayMachine(const Flow& flow, const Geometry& geometry, const Rig& rig)
      : design_(with_tiles_of(flow.grid, rig)),
        walls_(flow, geometry),
        accelerator_(rig.design, design_.tile, rig.board) {
    accelerator_.set_fluid(fluid_of(flow));
  }

  [[nodiscard]] Design design() const override { return design_; }
  void load(std::span<const double> state) override { accelerator_.load(state, walls_.flags()); }

  void advance(Index first_step, Index steps) override {
    for (Index step = first_step; step < first_step + steps; ++step) {
      walls_.set_gains(accelerator_, step);
      accelerator_.run(1);
    }
  }

  std::vector<double> dump() override { return accelerator_.dump(); }
  std::vector<double> observe() override { return accelerator_.observe(); }
  [[nodiscard]] std::span<const HostLink> host_links() const override { return walls_.body_links(); }
  hardware::Counters counters() override { return accelerator_.counters(); }

 private:
  Design design_;
  Walls walls_;
  hardware::Accelerator accelerator_;
};

Design with_slabs_of(const Grid& grid, const Rig& rig) {
  Design design = rig.design;
  design.tile = {grid.cells[0], std::min(rig.tile_rows > 0 ? rig.tile_rows : design.tile[1], grid.cells[1]),
                 divide_up(grid.cells[2], rig.board.chips * design.channels())};
  return design;
}

/// The grid lies in DRAM, where the host reads it.
class StreamingMachine final : public Machine {
 public:
  StreamingMachine(const Flow& flow, const Geometry& geometry, const Rig& rig)
      : design_(with_slabs_of(flow.grid, rig)),
        classes_(flow, geometry),
        accelerator_(rig.design, flow.grid.cells, design_.tile[1], rig.board) {
    accelerator_.set_fluid(fluid_of(flow));
    for (int number = 0; number < classes_.count(); ++number)
      accelerator_.set_face_links(number, classes_.face_links(number));
  }

  [[nodiscard]] Design design() const override { return design_; }
  void load(std::span<const double> state) override { accelerator_.load(state, classes_.flags()); }

  /// The host steps in only where the faces' values change from one pass to the next.
  void advance(Index first_step, Index steps) override {
    std::vector<std::vector<hardware::Correction>> loaded;
    Index waiting = 0;
    for (Index done = 0; done < steps; done += design_.cascade) {
      auto pass = classes_.corrections(first_step + done, std::min<Index>(design_.cascade, steps - done));
      const Index count = std::ssize(pass);
      if (loaded.empty() || !std::equal(pass.begin(), pass.end(), loaded.begin())) {
        if (waiting > 0) accelerator_.run(std::exchange(waiting, 0));
        loaded = std::move(pass);
        accelerator_.set_corrections(loaded);
      }
      waiting += count;
    }
    accelerator_.run(waiting);
  }

  std::vector<double> dump() override { return accelerator_.dump(); }

  std::vector<double> observe() override {
    const std::vector<double> state = dump();
    std::vector<double> fields;
    fields.reserve(state.size() / 9 * 4);
    for (auto cell = state.begin(); cell != state.end(); cell += 9)
      fields.insert(fields.end(), cell, cell + 4);
    return fields;
  }

  void add_loads(std::span<LoadSum> sums) override {
    if (sums.empty()) return;
    accelerator_.run(0);
    const int bodies = std::min(static_cast<int>(sums.size()), hardware::kSummedBodies);
    for (int body = 0; const auto& [force, moment] : accelerator_.sums(bodies)) {
      const Vec3 torque = moment + cross(Grid::center({}), force);
      sums[body++].add({{force[0], force[1], force[2]}, {torque[0], torque[1], torque[2]}});
    }
  }

  [[nodiscard]] std::span<const HostLink> host_links() const override { return classes_.host_links(); }
  hardware::Counters counters() override { return accelerator_.counters(); }

 private:
  Design design_;
  CellClasses classes_;
  hardware::StreamingAccelerator accelerator_;
};

}  // namespace

std::unique_ptr<Machine> make_array_machine(const Flow& flow, const Geometry& geometry, const Rig& rig) {
  return std::make_unique<ArrayMachine>(flow, geometry, rig);
}

std::unique_ptr<Machine> make_streaming_machine(const Flow& flow, const Geometry& geometry, const Rig& rig) {
  return std::make_unique<StreamingMachine>(flow, geometry, rig);
}

}  // namespace eddyline::rtl
