#pragma once

#include "backends/common/wall_model_cells.hpp"
#include "backends/common/wall_model_post.hpp"
#include "backends/opencl/engine.hpp"

namespace eddyline::opencl {

/// The wall model's arrays on the device, and its loops, for either engine.
class WallStage {
 public:
  template <class Real>
  WallStage(DeviceGrid& grid, const WallModelTable<Real>& table)
      : grid_(grid),
        patch_count_(table.own_patches),
        node_count_(std::ssize(table.nodes)),
        lot_count_(std::ssize(table.lots)),
        owner_count_(std::ssize(table.owners)),
        layer_count_(std::ssize(table.layer)),
        first_body_patch_(table.first_body_patch),
        viscosity_(grid.queue().real(table.viscosity)),
        smagorinsky_(grid.queue().real(table.smagorinsky)) {
    Queue& queue = grid.queue();
    patches_ = {queue.copy_of(table.patches), queue.copy_of(table.links),
                queue.allocate(std::ssize(table.patches) * sizeof(PatchWork<Real>)),
                queue.allocate_reals(std::ssize(table.links))};
    upstream_ = queue.copy_of(table.upstream);
    slides_ = queue.copy_of(table.slides);
    patch_ties_ = queue.copy_of(table.patch_ties);
    node_ties_ = queue.copy_of(table.node_ties);
    nodes_ = queue.copy_of(table.nodes);
    layer_ = queue.copy_of(table.layer);
    body_patches_ = queue.copy_of(table.body_patches);
    owned_patches_ = queue.copy_of(table.owned_patches);
    lots_ = queue.copy_of(table.lots);
    owners_ = queue.copy_of(table.owners);
    samples_ = queue.allocate(std::ssize(table.patches) * sizeof(physics::WallSample<Real>));
    states_ = queue.allocate(node_count_ * sizeof(physics::WallState<Real>));
    remedies_ = queue.allocate(node_count_ * sizeof(WallBudget<Real>));
    leaks_ = queue.allocate(lot_count_ * sizeof(LeakSum));
    sweats_ = queue.allocate_reals(owner_count_);
    lent_ = queue.copy_of(table.lent);
    outbox_ = queue.allocate(std::ssize(table.lent) *
                             std::max(sizeof(physics::WallSample<Real>), sizeof(PatchWork<Real>)));
    pause_ = [post = WallPost<Real>(grid.flow(), table)](WallPause where, const WallStage& stage) mutable {
      if (post.is_on()) post.pause(where, stage);
    };
    kernel("amend_layer");  // So that no step waits for the compiler.
  }

  /// Before the step that has these signals.
  void prepare(const Signals& signals) {
    grid_.for_each(kernel("sample_patches"), patch_count_, patches_.patches, slides_, signals, samples_);
    pause_(WallPause::sampled, *this);
    grid_.for_each_alone(kernel("match_nodes"), node_count_, nodes_, node_ties_, samples_, viscosity_,
                         smagorinsky_, states_);
    grid_.for_each(kernel("balance_patches"), patch_count_, patches_, slides_, signals, patch_ties_, states_,
                   upstream_);
    pause_(WallPause::balanced, *this);
    grid_.for_each_alone(kernel("settle_nodes"), node_count_, nodes_, node_ties_, patches_.work, remedies_);
    grid_.for_each_alone(kernel("correct_patches"), patch_count_, patches_, patch_ties_, remedies_);
    grid_.for_each_alone(kernel("sum_leaks"), lot_count_, lots_, owned_patches_, patches_.work, leaks_);
    pause_(WallPause::summed, *this);
    grid_.for_each_alone(kernel("seal_owners"), owner_count_, owners_, leaks_, sweats_);
  }

  /// After that step, which ends at `time`.
  void amend(Index time) {
    grid_.for_each(kernel("amend_layer"), layer_count_, patches_, sweats_, layer_, patch_count_, viscosity_,
                   grid_.dither(dither_time_at_walls(time)));
  }

  /// As Engine::sum_load(), for what the model changes in the step that it was prepared for.
  Index sum_load(int body, cl_int4 pivot) {
    const Index first = first_body_patch_[body];
    return grid_.reduce(kernel("sum_wall_load"), first_body_patch_[body + 1] - first, pivot, first, patches_,
                        sweats_, body_patches_, cl_int{body});
  }

  // For the WallPost.
  template <class Item>
  void lend(std::span<Item> room) const {
    constexpr cl_int kWords = sizeof(Item) / 4;
    grid_.for_each_alone(kernel("gather_words"), kWords * std::ssize(room), results(room.data()), kWords,
                         lent_, outbox_);
    grid_.queue().download(outbox_, room.data(), std::ssize(std::as_bytes(room)));
  }
  template <class Item>
  void admit(std::span<const Item> items) const {
    const Index bytes = std::ssize(std::as_bytes(items));
    if (bytes > 0)
      grid_.queue().upload(items.data(), {patch_count_ * Index{sizeof(Item)}, bytes, bytes, 1},
                           results(items.data()));
  }
  void read_leaks(std::span<LeakSum> room) const {
    std::vector<Counts> counts(room.size());
    grid_.queue().download(leaks_, counts.data(), std::ssize(std::as_bytes(room)));
    const auto sum = [](double coarse, double fine) { return ExactSum{coarse * 0x1p-30, fine * 0x1p-62}; };
    for (std::size_t i = 0; const Counts& n : counts) room[i++] = {sum(n[0], n[1]), sum(n[2], n[3])};
  }
  void write_leaks(std::span<const LeakSum> sums) const {
    std::vector<Counts> counts;
    for (const auto& [leak, pores] : sums) {
      counts.push_back({std::llrint(leak.coarse * 0x1p30), std::llrint(leak.fine * 0x1p62),
                        std::llrint(pores.coarse * 0x1p30), std::llrint(pores.fine * 0x1p62)});
    }
    grid_.queue().upload(counts.data(), std::ssize(std::as_bytes(sums)), leaks_);
  }

 private:
  using Counts = std::array<cl_long, 4>;  ///< A LeakSum on the device.

  template <class Real>
  [[nodiscard]] Buffer results(const physics::WallSample<Real>* /*kind*/) const {
    return samples_;
  }
  template <class Real>
  [[nodiscard]] Buffer results(const PatchWork<Real>* /*kind*/) const {
    return patches_.work;
  }

  /// It stands for PATCH_PARAMETERS.
  struct Patches {
    Buffer patches, links, work, changes;

    void add_to(Arguments& arguments) const { arguments.add(patches, links, work, changes); }
  };

  const Kernel& kernel(const char* name) const { return grid_.kernel(Unit::wall_model, name); }

  DeviceGrid& grid_;
  Index patch_count_, node_count_, lot_count_, owner_count_, layer_count_;
  std::vector<Index> first_body_patch_;
  Reals viscosity_, smagorinsky_;
  Patches patches_;
  Buffer upstream_, slides_, patch_ties_, node_ties_, nodes_, layer_, body_patches_, owned_patches_, lots_;
  Buffer owners_, samples_, states_, remedies_, leaks_, sweats_, lent_, outbox_;
  std::function<void(WallPause, const WallStage&)> pause_;
};

}  // namespace eddyline::opencl
