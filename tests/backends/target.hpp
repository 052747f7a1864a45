#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "backends/problem.hpp"
#include "backends/reference.hpp"

namespace eddyline::test {

/// The step of a 16-bit density or velocity, whose range is five times the tests' velocity scale.
inline constexpr double kFixedStep = 5 * 0.05 / 32767;

/// Sets the CPU back end's instruction set while it lives.
struct SimdChoice {
  explicit SimdChoice(const std::string& name) { setenv("EDDYLINE_SIMD", name.c_str(), 1); }
  ~SimdChoice() { unsetenv("EDDYLINE_SIMD"); }
};

/// One compiled form of a scheme.
struct Target {
  const Backend* backend = nullptr;
  Lattice lattice = Lattice::d3q27;
  Collision collision = Collision::cumulant;
  Precision precision = Precision::fp64;
  std::string simd;  ///< The instruction set, for the CPU back end.

  [[nodiscard]] std::string name() const;
  [[nodiscard]] int dimensions() const { return lattice == Lattice::d2q9 ? 2 : 3; }
  [[nodiscard]] bool stores_moments() const { return !Scheme{lattice, collision}.stores_populations(); }
  [[nodiscard]] bool is_fast() const { return backend != &reference_backend(); }

  /// Long tests take one instruction set for each precision, unless EDDYLINE_ALL_TARGETS is set.
  [[nodiscard]] bool has_usual_simd() const;

  /// OpenCL's 3D sweep of moments takes a processor some twenty seconds for a long flow. It runs those only
  /// if EDDYLINE_ALL_TARGETS is set.
  [[nodiscard]] bool spares_long_flows() const;

  /// The problem's flow with this scheme. The problem keeps its choice of memory.
  [[nodiscard]] Flow flow_of(const Problem& problem) const;
  [[nodiscard]] std::unique_ptr<Solver> make_solver(const Problem& problem) const;
};

std::ostream& operator<<(std::ostream& out, const Target& target);

/// Ordered by lattice and collision. Those of back ends with no device are listed too. OpenCL has only a few,
/// unless EDDYLINE_ALL_TARGETS is set.
std::vector<Target> all_targets();
std::vector<Target> targets_where(const std::function<bool(const Target&)>& wanted);

/// For SetUp(). Skips the test if the target cannot run here, but fails it if its back end is absent and
/// named in the environment, as in EDDYLINE_REQUIRE=cpu,cuda.
void skip_if_absent(const Target& target);

class TargetTest : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override { skip_if_absent(GetParam()); }

  static int dimensions() { return GetParam().dimensions(); }
  static std::unique_ptr<Solver> make_solver(const Problem& problem) {
    return GetParam().make_solver(problem);
  }

  /// The round-off that a density or velocity may gather in some hundred steps. In 16 bits it is that of
  /// being stored once: under a step in each of three components.
  static double round_off() {
    if (GetParam().precision == Precision::fixed16) return std::sqrt(3) * kFixedStep;
    return GetParam().precision == Precision::fp64 ? 1e-13 : 1e-7;
  }
};

}  // namespace eddyline::test
