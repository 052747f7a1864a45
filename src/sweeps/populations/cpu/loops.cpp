#include "sweeps/populations/cpu/loops.hpp"

#include "device/cpu/device.hpp"
#include "device/cpu/processor.hpp"
#include "loops/unified_loops.hpp"

namespace eddyline::cpu {

template <class Real>
PopulationKernel<Real> chosen_population_kernel(const Flow& flow) {
#ifdef __x86_64__
  if (instruction_set().vector_bytes == 64) return population_kernel<Real, 64>(flow);
  if (instruction_set().vector_bytes == 32) return population_kernel<Real, 32>(flow);
#endif
  return population_kernel<Real, 16>(flow);
}

template <class Real, class L>
std::unique_ptr<CellLoops> make_population_loops(const LevelContext& level,
                                                 CellSource<PopulationCells<Real, L>> source) {
  return std::make_unique<UnifiedLoops<CpuLoops, PopulationCells<Real, L>>>(level, std::move(source));
}

template PopulationKernel<float> chosen_population_kernel(const Flow&);
template PopulationKernel<double> chosen_population_kernel(const Flow&);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are those of templates
#define EDDYLINE_INSTANTIATE(L)                                                                     \
  template std::unique_ptr<CellLoops> make_population_loops(const LevelContext&,                    \
                                                            CellSource<PopulationCells<float, L>>); \
  template std::unique_ptr<CellLoops> make_population_loops(const LevelContext&,                    \
                                                            CellSource<PopulationCells<double, L>>);
EDDYLINE_INSTANTIATE(physics::D2Q9)
EDDYLINE_INSTANTIATE(physics::D3Q19)
EDDYLINE_INSTANTIATE(physics::D3Q27)
#undef EDDYLINE_INSTANTIATE
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace eddyline::cpu
