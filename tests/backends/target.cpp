#include "backends/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "eddyline/error.hpp"
#include "flow/scheme.hpp"

namespace eddyline::test {
namespace {

bool required(const Backend& backend) {
  const char* names = std::getenv("EDDYLINE_REQUIRE");
  return names && fmt::format(",{},", names).find(fmt::format(",{},", backend.name())) != std::string::npos;
}

std::vector<std::string> instruction_sets(const Backend& backend) {
  if (backend.name() == "cpu") return {"portable", "avx2", "avx512"};
  return {""};
}

/// Each OpenCL target compiles its own programs, which takes PoCL long. Between them these few have both
/// engines, every lattice, collision and precision, and each sweep.
/// Third cumulants take one instruction set for each precision.
bool is_spared(const Target& target) {
  if (target.collision == Collision::parametrized_cumulant && !target.has_usual_simd()) return true;
  constexpr std::array kUsual{"opencl_D3Q27_cumulant_fp32", "opencl_D2Q9_parametrized_16bit",
                              "opencl_D3Q19_bgk_fp32", "opencl_D2Q9_trt_fp64"};
  return target.backend->name() == "opencl" && std::getenv("EDDYLINE_ALL_TARGETS") == nullptr &&
         std::ranges::find(kUsual, target.name()) == kUsual.end();
}

void add_targets(Lattice lattice, Collision collision, std::vector<Target>& targets) {
  for (const Backend* backend : backends()) {
    if (backend->name() == "rtl") continue;  // It lacks most features, and rtl_test.cpp covers the rest.
    for (const std::string& simd : instruction_sets(*backend)) {
      for (const Precision precision : {Precision::fp64, Precision::fp32, Precision::fixed16}) {
        const Target target{backend, lattice, collision, precision, simd};
        const bool is_offered = target.is_fast() || precision == Precision::fp64;
        if (is_offered && !is_spared(target) && !find_mismatch({lattice, collision, precision}))
          targets.push_back(target);
      }
    }
  }
}

}  // namespace

std::string Target::name() const {
  return fmt::format("{}{}{}_{}_{}_{}", backend->name(), simd.empty() ? "" : "_", simd, name_of(lattice),
                     name_of(collision).substr(0, name_of(collision).find('-')), name_of(precision));
}

bool Target::has_usual_simd() const {
  return simd.empty() || simd == (precision == Precision::fp64 ? "portable" : "avx2") ||
         std::getenv("EDDYLINE_ALL_TARGETS") != nullptr;
}

bool Target::spares_long_flows() const {
  return backend->name() == "opencl" && stores_moments() && dimensions() == 3 &&
         std::getenv("EDDYLINE_ALL_TARGETS") == nullptr;
}

Flow Target::flow_of(const Problem& problem) const {
  Flow flow = problem.flow;
  flow.scheme = {lattice, collision, precision, flow.scheme.memory, flow.scheme.smagorinsky};
  return flow;
}

std::unique_ptr<Solver> Target::make_solver(const Problem& problem) const {
  const SimdChoice choice(simd);
  return backend->make_solver(flow_of(problem), problem.geometry);
}

std::ostream& operator<<(std::ostream& out, const Target& target) { return out << target.name(); }

std::vector<Target> all_targets() {
  std::vector<Target> targets;
  for (const Lattice lattice : {Lattice::d2q9, Lattice::d3q19, Lattice::d3q27}) {
    for (const Collision collision :
         {Collision::cumulant, Collision::parametrized_cumulant, Collision::bgk, Collision::trt})
      add_targets(lattice, collision, targets);
  }
  return targets;
}

std::vector<Target> targets_where(const std::function<bool(const Target&)>& wanted) {
  std::vector<Target> targets = all_targets();
  std::erase_if(targets, std::not_fn(wanted));
  return targets;
}

void skip_if_absent(const Target& target) {
  if (const DeviceInfo device = target.backend->device(); !device.present()) {
    ASSERT_FALSE(required(*target.backend)) << "EDDYLINE_REQUIRE names this back end, but: " << device.detail;
    GTEST_SKIP() << device.detail;
  }
  const bool may_lack_fp64 = target.backend->name() == "opencl" && target.precision == Precision::fp64;
  if (may_lack_fp64 && target.backend->estimated_mlups(target.flow_of(Problem(2, {1, 1, 1}))) == 0)
    GTEST_SKIP() << "the device has no FP64";
  if (target.simd.empty() || target.simd == "portable") return;
  try {
    (void)target.make_solver(Problem(target.dimensions(), {1, 1, 1}));
  } catch (const MachineError& error) {
    GTEST_SKIP() << error.what();
  }
}

}  // namespace eddyline::test
