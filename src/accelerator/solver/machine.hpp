#pragma once

#include <memory>
#include <span>
#include <vector>

#include "accelerator/rtl/measure.hpp"
#include "geometry/geometry.hpp"
#include "state/sums.hpp"

namespace eddyline::rtl {

/// The hardware that a flow runs on.
struct Rig {
  hardware::Design design;  ///< Its tiles may be larger than the flow needs.
  hardware::Board board{};
  Index tile_rows = 0;  ///< Of a streaming design, or zero for all that it has room for.
  double clock_mhz = 250;
};

/// A cut link whose force the host must find.
struct HostLink {
  Index cell;
  int direction;
  int body;
  bool lags;
};

/// Simulated chips with a flow's boundaries in them. Arrays of cells are in the grid's order.
class Machine {
 public:
  virtual ~Machine() = default;

  /// With the tiles that are in use.
  [[nodiscard]] virtual hardware::Design design() const = 0;

  virtual void load(std::span<const double> state) = 0;
  virtual void advance(Index first_step, Index steps) = 0;
  virtual std::vector<double> dump() = 0;
  /// Density - 1 and velocity, which of a state of moments has had the whole body force.
  virtual std::vector<double> observe() = 0;

  /// What the chips find of each body's load in the next step, and the links that they leave out, in the
  /// grid's order.
  virtual void add_loads(std::span<LoadSum> /*sums*/) {}
  [[nodiscard]] virtual std::span<const HostLink> host_links() const = 0;

  virtual hardware::Counters counters() = 0;
};

std::unique_ptr<Machine> make_array_machine(const Flow& flow, const Geometry& geometry, const Rig& rig);
std::unique_ptr<Machine> make_streaming_machine(const Flow& flow, const Geometry& geometry, const Rig& rig);

}  // namespace eddyline::rtl
