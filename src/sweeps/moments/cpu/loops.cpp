#include "sweeps/moments/cpu/loops.hpp"

#include "device/cpu/device.hpp"
#include "device/cpu/processor.hpp"
#include "loops/unified_loops.hpp"

namespace eddyline::cpu {
namespace {

/// The watchdog asks for the tally often, so this takes it with vectors.
template <class F, int D>
class MomentLoops final : public UnifiedLoops<CpuLoops, PlaneCells<F, D>> {
 public:
  MomentLoops(const LevelContext& level, CellSource<PlaneCells<F, D>> source,
              const MomentKernels<F, D>& kernels)
      : UnifiedLoops<CpuLoops, PlaneCells<F, D>>(level, std::move(source)), kernels_(kernels) {}

  Tally tally() override {
    constexpr Index kRun = 4096;
    const auto cells = this->counted_cells();
    const Index plane = cells.storage.plane_size;
    const auto end_of = [&](Index first) { return std::min(first + kRun, cells.layout.padded_size()); };
    // A run's first cell stands in for its fastest, which is then looked for in one run alone.
    const auto add_run = [&](Tally& all, Index run) {
      Tally sum;
      for (Index at = run * kRun, count = 0; at < end_of(run * kRun); at += count) {
        count = std::min(end_of(run * kRun) - at, plane - at % plane);
        sum.add(kernels_.tally(cells.codec, cells.storage.first_number(at),
                               cells.segments + at / Segment::kCells, count));
      }
      sum.fastest = run * kRun;
      all.add(sum);
    };
    Tally total;
    CpuLoops::sum(divide_up(cells.layout.padded_size(), kRun), add_run, &total, 1);
    Tally in_run;
    for (Index at = total.fastest; at < end_of(total.fastest); ++at) {
      if (!cells.solid(at)) in_run.add(cells.codec.flow(cells.get(at)), at);
    }
    total.fastest = in_run.fastest;
    return total;
  }

 private:
  MomentKernels<F, D> kernels_;
};

}  // namespace

MomentKernelSet chosen_moment_kernels() {
#ifdef __x86_64__
  if (instruction_set().vector_bytes == 64) return moment_kernels<64>();
  if (instruction_set().vector_bytes == 32) return moment_kernels<32>();
#endif
  return moment_kernels<16>();
}

template <class F, int D>
std::unique_ptr<CellLoops> make_moment_loops(const LevelContext& level, CellSource<PlaneCells<F, D>> source) {
  return std::make_unique<MomentLoops<F, D>>(level, std::move(source),
                                             std::get<MomentKernels<F, D>>(chosen_moment_kernels()));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are those of templates
#define EDDYLINE_INSTANTIATE(F, D)                                                 \
  template std::unique_ptr<CellLoops> make_moment_loops<F, D>(const LevelContext&, \
                                                              CellSource<PlaneCells<F, D>>);
EDDYLINE_FOR_EACH_FORMAT(EDDYLINE_INSTANTIATE)
#undef EDDYLINE_INSTANTIATE
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace eddyline::cpu
