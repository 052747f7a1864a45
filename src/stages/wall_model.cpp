// The wall model (method.md, equations 28 to 39) is three stages:
//  - the balance, which now and then sets the share and the source that each patch holds;
//  - the layer, which adds an eddy viscosity near the walls after every step;
//  - the slip, at every step. The moment engine's sweeps do that themselves, with their boundary links.
// boundaries/wall_model_view.hpp has the arithmetic of each pass.

#include "boundaries/wall_model_table.hpp"
#include "geometry/wall_layer.hpp"
#include "solver/level.hpp"
#include "stages/registry.hpp"

namespace eddyline {
namespace {

constexpr std::string_view kWallModel = "wall model";

/// The layer's stage, which also has the tables and the memory of the other two.
class WallPasses : public Stage {
 public:
  /// Whether the model has no earlier balance to go on from.
  [[nodiscard]] virtual bool is_fresh() const = 0;
  virtual void balance() = 0;
  virtual void run(WallPass pass) = 0;
};

template <class Real>
class WallModel final : public WallPasses {
 public:
  WallModel(Level& level, const WallModelTable<Real>& table)
      : level_(level),
        comm_(comm_of(level.flow())),
        is_on_(comm_.any(!table.patches.empty())),
        slides_(!table.slides.empty()),
        view_(is_on_ ? table.view(level.flow(), level.device()) : WallModelView<Real>{}),
        cells_(table.cells),
        first_body_patch_(table.first_body_patch),
        spin_loads_(table.spin_loads),
        samples_(comm_, table.remote),
        friction_velocities_(comm_, table.remote) {
    for (const SlipPatch<Real>& patch : table.patches) entries_.push_back(patch.entry);
    if (!entries_.empty()) level.sweep().use_slips(view_.slips);
  }

  [[nodiscard]] bool is_idle() const override { return !is_on_; }
  [[nodiscard]] bool is_fresh() const override { return level_.time() == start_; }

  void after_step() override { run(WallPass::relax_layer); }

  void balance() override {
    if (is_fresh()) {
      level_.device().clear(held_on_device(), held_size() * Index{sizeof(Real)});
      balance_once();  // This finds the shares, with which the next finds what the slip exchanges.
    }
    balance_once();
  }

  void run(WallPass pass) override { level_.cells().run_wall_pass(pass, any_view_); }

  void add_loads(std::span<LoadSum> bodies) override {
    level_.cells().add_wall_loads(any_view_, first_body_patch_, bodies);
    if (spin_loads_.empty()) return;
    const std::uint32_t first = spin_loads_.front().entry;
    std::vector<Real> shares(spin_loads_.back().entry + 1 - first);
    level_.device().template download<Real>(held_on_device() + first, shares);
    const double ramp = spin_ramp(level_.flow(), level_.time());
    for (const SpinLoad& load : spin_loads_) load.add_to(bodies, -ramp * shares[load.entry - first]);
  }

  /// A Record for each patch, in the order of the whole grid.
  void save(Memories& memories) const override {
    if (is_fresh()) return;
    std::vector<Real> held(held_size());
    std::vector<Real> friction_velocities(entries_.size());
    level_.device().template download<Real>(held_on_device(), held);
    level_.device().template download<Real>(view_.friction_velocities, friction_velocities);
    std::vector<Record> records(entries_.size());
    for (std::size_t i = 0; i < records.size(); ++i) {
      records[i] = {static_cast<double>(cells_[i]), friction_velocities[i]};
      for (int k = 0; k < kHeld; ++k) records[i][2 + k] = held[k * view_.slips.stride + entries_[i]];
    }
    records = comm_.join(records);
    std::ranges::sort(records);
    std::vector<double>& numbers = memories[std::string(kWallModel)];
    for (const Record& record : records) numbers.insert(numbers.end(), record.begin(), record.end());
  }

  void restore(const Memories& memories) override {
    const std::span<const double> numbers = memories.of(kWallModel);
    std::vector<Record> records(numbers.size() / std::tuple_size_v<Record>);
    for (std::size_t i = 0; Record & record : records) {
      for (double& number : record) number = numbers[i++];
    }
    start_ = records.empty() ? level_.time() : -1;
    std::vector<Real> held(held_size());
    std::vector<Real> friction_velocities(cells_.size());
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      const auto cell = static_cast<double>(cells_[i]);
      const auto found =
          std::ranges::lower_bound(records, cell, {}, [](const Record& own) { return own[0]; });
      if (found == records.end() || (*found)[0] != cell) continue;
      friction_velocities[i] = static_cast<Real>((*found)[1]);
      for (int k = 0; k < kHeld && i < entries_.size(); ++k)
        held[k * view_.slips.stride + entries_[i]] = static_cast<Real>((*found)[2 + k]);
    }
    level_.device().template upload<Real>(held, held_on_device());
    level_.device().template upload<Real>(friction_velocities, view_.friction_velocities);
  }

 private:
  /// The numbers of a Slip that change: its share and its source.
  static constexpr int kFirstHeld = physics::Slip<Real>::kShare;
  static constexpr int kHeld = physics::Slip<Real>::kNumbers - kFirstHeld;
  /// A patch's cell, its friction velocity, and those.
  using Record = std::array<double, 2 + kHeld>;

  [[nodiscard]] Real* held_on_device() const {
    return static_cast<Real*>(view_.slips.numbers) + kFirstHeld * view_.slips.stride;
  }
  [[nodiscard]] Index held_size() const { return kHeld * view_.slips.stride; }

  void balance_once() {
    if (slides_) level_.upload_forcing(1);
    run(WallPass::sample);
    exchange(samples_, WallPass::pack_samples, view_.samples);
    run(WallPass::match);
    run(WallPass::hold);
    exchange(friction_velocities_, WallPass::pack_friction_velocities, view_.friction_velocities);
  }

  /// Sends the results that other ranks need of this one's patches. Those of remote patches follow its own.
  template <class Item>
  void exchange(MessageExchange<Item>& messages, WallPass pack, Item* results) {
    if (comm_.size() == 1) return;
    run(pack);
    level_.device().download(static_cast<const Item*>(view_.outbox), messages.outbox());
    messages.send();
    level_.device().template upload<Item>(messages.receive(), results + view_.patch_count);
  }

  Level& level_;
  Communicator& comm_;
  bool is_on_;
  bool slides_;
  Index start_ = 0;  ///< The step at which it has no earlier balance to go on from.
  WallModelView<Real> view_;
  AnyWallModel any_view_ = view_;
  std::vector<Index> cells_;
  std::vector<std::uint32_t> entries_;
  std::vector<Index> first_body_patch_;
  std::vector<SpinLoad> spin_loads_;
  MessageExchange<physics::WallSample<Real>> samples_;
  MessageExchange<Real> friction_velocities_;
};

template <class Real>
std::unique_ptr<Stage> make_wall_model(Level& level) {
  return std::make_unique<WallModel<Real>>(
      level, WallModelTable<Real>(level.flow(), level.geometry(), level.layout(), level.forcing()));
}

WallPasses* wall_passes_of(Level& level) { return dynamic_cast<WallPasses*>(level.find_stage(kWallModel)); }

class WallBalance final : public Stage {
 public:
  explicit WallBalance(Level& level) : passes_(wall_passes_of(level)) {}

  [[nodiscard]] bool is_idle() const override { return passes_ == nullptr; }
  [[nodiscard]] bool must_start() const override { return passes_->is_fresh(); }
  void after_step() override { passes_->balance(); }

 private:
  WallPasses* passes_;
};

class WallSlip final : public Stage {
 public:
  explicit WallSlip(Level& level) : passes_(wall_passes_of(level)) {}

  [[nodiscard]] bool is_idle() const override { return passes_ == nullptr; }
  void before_step() override { passes_->run(WallPass::find_changes); }
  void after_step() override { passes_->run(WallPass::apply_changes); }

 private:
  WallPasses* passes_;
};

}  // namespace

std::optional<StageSpec> wall_model_stage(const Flow& flow) {
  if (!flow.wall_model) return std::nullopt;
  return StageSpec{
      .name = kWallModel,
      .when = When::after_step,
      .reads = {{kStateField}},
      .writes = {kStateField},
      .table_bytes = wall_model_bytes(flow),
      .geometry_reach = WallLayer::kReach,
      .condition = "walls",
      .setting = "solver.wall_model",
      .make = flow.scheme.precision == Precision::fp64 ? make_wall_model<double> : make_wall_model<float>};
}

std::optional<StageSpec> wall_slip_stage(const Flow& flow) {
  if (!flow.wall_model || !flow.scheme.stores_populations()) return std::nullopt;
  return StageSpec{.name = "wall slip",
                   .when = When::around_step,
                   .reads = {{kStateField}},
                   .writes = {kStateField},
                   .condition = "walls",
                   .is_implied = true,
                   .make = make_stage<WallSlip>};
}

/// It must see the state from which the next step starts, so it follows all that changes that.
std::optional<StageSpec> wall_balance_stage(const Flow& flow) {
  if (!flow.wall_model) return std::nullopt;
  return StageSpec{.name = "wall balance",
                   .when = When::after_step,
                   .period = physics::kBalancePeriod,
                   .reads = {{kStateField, WallLayer::kMatchReach}},
                   .condition = "walls",
                   .is_implied = true,
                   .make = make_stage<WallBalance>};
}

}  // namespace eddyline
