#include "backends/rtl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "accelerator/rtl/model.hpp"
#include "accelerator/solver/cell_classes.hpp"
#include "accelerator/solver/solver.hpp"
#include "accelerator/solver/walls.hpp"
#include "backends/features.hpp"
#include "eddyline/error.hpp"
#include "parallel/host_memory.hpp"
#include "stages/registry.hpp"

namespace eddyline::rtl {
namespace {

Options chosen;

using hardware::PeKind;

constexpr double kDefaultDramGbs = 28.75;  // One of HBM2's 16 channels on an Alveo U55C.
constexpr double kDefaultDramNs = 200;
constexpr Index kUsualPlaneCells = 16'384;

/// Those that only streaming PEs have.
constexpr std::array kStreamingFeatures{"velocity faces", "pressure faces", "slip faces", "uneven sliding",
                                        "smagorinsky"};

/// The first of those that a flow asks for, in words.
std::optional<std::string> streaming_feature_of(const Flow& flow) {
  for (const auto& [feature, described] : features_of(flow, nullptr, {})) {
    if (std::ranges::count(kStreamingFeatures, feature) > 0) return described.substr(0, described.find(" ("));
  }
  return std::nullopt;
}

bool is_streaming_asked_for() {
  return chosen.channels || chosen.cascade || chosen.tile_rows || chosen.dram_gbs || chosen.dram_ns;
}

hardware::PortSpeed speed_of(double gbs, double ns) {
  return hardware::PortSpeed::of(gbs, ns, chosen.clock_mhz);
}

/// With tiles that are just large enough.
Rig rig_of(const Flow& flow, PeKind kind) {
  const Index3& cells = flow.grid.cells;
  Rig rig{
      .design = {.kind = kind, .precision = flow.scheme.precision, .fold = chosen.fold},
      .board = {chosen.chips,
                speed_of(chosen.dram_gbs.value_or(kDefaultDramGbs), chosen.dram_ns.value_or(kDefaultDramNs)),
                speed_of(chosen.link_gbs, chosen.link_ns)},
      .clock_mhz = chosen.clock_mhz};
  hardware::Design& design = rig.design;
  if (chosen.chips > 1) design.link_depth = hardware::link_depth_for(design, rig.board.link);
  if (kind != PeKind::streaming) {
    design.array = chosen.pes.value_or(design.array);
    for (int axis = 0; axis < 3; ++axis)
      design.tile[axis] = cells[axis] / design.array[axis] / (axis == 0 ? chosen.chips : 1);
    return rig;
  }
  design.array[2] = chosen.channels.value_or(1);
  design.cascade = chosen.cascade.value_or(1);
  design.has_smagorinsky = flow.scheme.smagorinsky > 0;
  design.has_body_force = norm(flow.acceleration) > 0;
  const Index usual_rows = std::max(kUsualPlaneCells / cells[0] - design.halo(), 4 * design.halo());
  rig.tile_rows = std::min(chosen.tile_rows.value_or(usual_rows), cells[1]);
  design.tile = {cells[0], rig.tile_rows, cells[2] / (chosen.chips * design.channels())};
  return rig;
}

/// The cumulant scheme streams, unless its grid can lie on the chip or --pes says that it must.
Rig rig_for(const Flow& flow, const Geometry* geometry) {
  if (flow.scheme.collision != Collision::cumulant) return rig_of(flow, PeKind::two_pass);
  const Rig on_chip = rig_of(flow, PeKind::one_pass);
  if (chosen.pes) return on_chip;
  const bool streams = is_streaming_asked_for() || streaming_feature_of(flow) || find_fault(on_chip.design) ||
                       (geometry != nullptr && !Walls(flow, *geometry).fits());
  return streams ? rig_of(flow, PeKind::streaming) : on_chip;
}

Rig roomy_rig_for(const Flow& flow, const Geometry* geometry) {
  Rig rig = rig_for(flow, geometry);
  rig.design = with_room(rig.design);
  return rig;
}

[[noreturn]] void refuse(std::string_view what) {
  throw InputError(fmt::format("the rtl back end cannot run {}. Or use another back end", what));
}

void require_fit_on_chip(const Flow& flow, const Geometry* geometry, const hardware::Design& design) {
  const bool is_bgk = design.kind == PeKind::two_pass;
  const char* fix = is_bgk ? R"(with BGK (set solver.collision = "cumulant"))" : "on an array (remove --pes)";
  if (const auto feature = streaming_feature_of(flow)) refuse(fmt::format("{} {}", *feature, fix));
  if (is_streaming_asked_for()) refuse(fmt::format("a grid in DRAM {}", fix));
  if (!is_bgk && chosen.chips > 1) refuse(fmt::format("the cumulant collision across chips {}", fix));
  for (int axis = 0; axis < 3; ++axis) {
    const Index pes = design.array[axis] * (axis == 0 ? chosen.chips : 1);
    if (pes * design.tile[axis] == flow.grid.cells[axis]) continue;
    throw InputError(fmt::format("{} cells along {} cannot be shared evenly among {} PEs; change --pes{}",
                                 flow.grid.cells[axis], "xyz"[axis], pes,
                                 chosen.chips > 1 ? " or --chips" : ""));
  }
  if (geometry == nullptr || Walls(flow, *geometry).fits()) return;
  if (const auto fault = CellClasses(flow, *geometry).fault()) refuse(*fault);
  refuse(fmt::format("walls that slide in so many ways where they meet {}", fix));
}

class RtlBackend final : public Backend {
 public:
  [[nodiscard]] std::string_view name() const override { return "rtl"; }

  [[nodiscard]] DeviceInfo device() const override {
    if (const auto missing = hardware::find_missing_tool()) return {"", *missing};
    const HostMemory memory = host_memory();
    return {"the accelerator, simulated", "Verilator on 1 thread", memory.total_bytes,
            memory.available_bytes};
  }

  [[nodiscard]] double memory_needed(const Flow& flow) const override {
    return bytes_needed(flow.grid, roomy_rig_for(flow, nullptr)) + stage_bytes(flow, sizeof(double));
  }

  /// That of the simulation. A cycle costs about the same for each operator.
  [[nodiscard]] double estimated_mlups(const Flow& flow) const override {
    return (flow.scheme.collision == Collision::cumulant ? 0.08 : 0.04) / std::max(chosen.fold / 4.0, 1.0);
  }

  /// The host keeps the time averages.
  [[nodiscard]] std::vector<std::string> features() const override {
    std::vector<std::string> all{"D3Q27",  "cumulant",       "bgk",       "fp32", "fp64", "body force",
                                 "bodies", "periodic faces", "wall faces"};
    all.insert(all.end(), kStreamingFeatures.begin(), kStreamingFeatures.end());
    Flow averaged;
    averaged.average_fields = true;
    for (const FieldSpec& field : stage_fields(averaged)) {
      if (field.is_average) all.emplace_back(field.name);
    }
    return all;
  }

  void require_within_limits(const Flow& flow, const Geometry* geometry) const override {
    const hardware::Design design = rig_for(flow, geometry).design;
    if (!design.streams()) require_fit_on_chip(flow, geometry, design);
    if (const auto fault = find_fault(design)) throw InputError("on the rtl back end, " + *fault);
    if (!design.streams()) return;
    if (std::ranges::max(flow.grid.cells) > hardware::kLongestTileSide)
      refuse(fmt::format("more than {} cells along an axis (use larger cells)", hardware::kLongestTileSide));
    if (geometry == nullptr) return;
    if (const auto fault = CellClasses(flow, *geometry).fault()) refuse(*fault);
  }

  [[nodiscard]] double measure_copy_gbs() const override {
    throw InputError(
        "the rtl back end is a simulation, with no bandwidth or speed to measure; "
        "`eddyline run --backend rtl` counts its cycles");
  }

  [[nodiscard]] std::unique_ptr<Solver> make_solver(const Flow& flow,
                                                    const Geometry& geometry) const override {
    require_features(flow, &geometry);
    return rtl::make_solver(flow, geometry, roomy_rig_for(flow, &geometry));
  }
};

}  // namespace

void use_options(const Options& options) { chosen = options; }

}  // namespace eddyline::rtl

const eddyline::Backend& eddyline::rtl_backend() {
  static const rtl::RtlBackend backend;
  return backend;
}
