#include "perf/roofline/roofline.hpp"

#include <gmock/gmock.h>

#include "backends/speed_estimate.hpp"
#include "perf/probe/occupancy.hpp"
#include "perf/probe/prober.hpp"
#include "perf/probe/reuse_checks.hpp"
#include "perf/roofline/operations.hpp"

namespace eddyline::perf {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr Scheme kMoments{Lattice::d3q27, Collision::cumulant, Precision::fp32};
constexpr Scheme kPopulations{Lattice::d3q27, Collision::bgk, Precision::fp64};

Machine fixture() { return load_machine("tests/perf/fixtures/machine_version_1.toml"); }

TEST(Operations, GrowWithTheLatticeAndWithCoding) {
  const auto flops = [](const Scheme& scheme) {
    return count_update(scheme).collision.flops + count_update(scheme).streaming.flops;
  };
  EXPECT_LT(flops({Lattice::d2q9, Collision::bgk}), flops({Lattice::d3q19, Collision::bgk}));
  EXPECT_LT(flops({Lattice::d3q19, Collision::bgk}), flops(kPopulations));
  EXPECT_LT(flops({Lattice::d2q9}), flops(kMoments));
  EXPECT_LT(flops(kMoments), flops({.precision = Precision::fixed16}));
  EXPECT_EQ(flops(kMoments), flops({.precision = Precision::fp64}));
  EXPECT_LT(count_update(kMoments).streaming.instructions, count_update(kMoments).streaming.flops);
}

TEST(Operations, AreWhatTheChoiceOfABackEndTakesThemToBe) {
  for (const Scheme& scheme :
       {kMoments, kPopulations, Scheme{Lattice::d2q9}, Scheme{Lattice::d2q9, Collision::trt},
        Scheme{Lattice::d3q19, Collision::bgk}}) {
    const Scheme in_fp64{scheme.lattice, scheme.collision, Precision::fp64};
    const double counted = place(load_machine("h100"), in_fp64, {}).instructions;
    EXPECT_NEAR(instructions_an_update(in_fp64) / counted, 1, 0.1) << describe(in_fp64, {});
  }
}

TEST(Roofline, GivesTheP40ItsPublishedMemoryRoof) {
  const Placement kernel = place(load_machine("p40"), kPopulations, {});
  EXPECT_EQ(kernel.bytes, 432);
  EXPECT_NEAR(kernel.memory_roof_mlups, 800, 5);
  EXPECT_LT(kernel.predicted_mlups, 293e3 / 432);
}

TEST(Roofline, PutsNoKernelOfAMachineThatIsBuiltInAboveItsRoof) {
  int measured = 0;
  for (const std::string_view name : built_in_machines()) {
    const Roofline roofline = make_roofline(load_machine(std::string(name)), usual_schemes());
    EXPECT_THAT(roofline.warnings, testing::IsEmpty());
    for (const Placement& kernel : roofline.kernels) {
      EXPECT_LT(kernel.predicted_mlups, kernel.roof_mlups()) << name;
      if (!kernel.measured_mlups) continue;
      EXPECT_NEAR(kernel.predicted_mlups / *kernel.measured_mlups, 1, 0.1)
          << describe(kernel.scheme, kernel.sweep);
      ++measured;
    }
  }
  EXPECT_GE(measured, 6);
}

TEST(Roofline, PlacesABlockedKernelByItsOwnTraffic) {
  const Machine h100 = load_machine("h100");
  const Placement once = place(h100, kMoments, {1});
  const Placement twice = place(h100, kMoments, {2});
  EXPECT_NEAR(once.bytes, 72, 1);
  EXPECT_GT(twice.bytes, once.bytes / 2);
  EXPECT_LT(twice.bytes, 0.55 * once.bytes);
  EXPECT_GT(twice.flops, once.flops);
  EXPECT_EQ(once.bound, "memory");
  EXPECT_EQ(twice.bound, "instructions");
  // A processor's tile reads a margin of a row and a plane for each step, and writes none.
  EXPECT_DOUBLE_EQ(place(load_machine("epyc-9654"), kMoments, {2, 16, 32}).bytes,
                   36 * (20.0 * 36 / (16 * 32) + 1) / 2);
  // Eight steps over tiles of seven rows meet fourteen rows once.
  EXPECT_EQ(place(load_machine("epyc-9654"), kPopulations, {8, 7}).bytes, 432.0 * 14 / (8 * 7));
}

TEST(Roofline, SweepsTwiceOnlyWhereArithmeticOutrunsMemory) {
  Scheme fixed = kMoments;
  fixed.precision = Precision::fixed16;
  EXPECT_EQ(usual_sweep(load_machine("h100"), kMoments).steps, 2);
  EXPECT_EQ(usual_sweep(load_machine("h100"), fixed).steps, 1);
  EXPECT_EQ(usual_sweep(load_machine("a100"), kMoments).steps, 1);

  Machine for_games{"", "cuda", {.source = "", .bandwidth_gbs = 1000, .fp32_gflops = 80000}};
  for_games.data_sheet.shared_bytes = 99 * 1024;
  EXPECT_EQ(usual_sweep(for_games, kMoments).steps, 2);
  EXPECT_EQ(usual_sweep(for_games, fixed).steps, 2);
  for_games.data_sheet.shared_bytes = 64 * 1024;
  EXPECT_EQ(usual_sweep(for_games, kMoments).tile_rows, 8);
  for_games.data_sheet.shared_bytes = 16 * 1024;
  EXPECT_EQ(usual_sweep(for_games, kMoments).steps, 1);
}

TEST(Roofline, TakesTheRatesOfACacheThatHoldsTheGrid) {
  Machine machine = fixture();
  machine.measured.fp64_gflops = 1e5;
  const double fitting = machine.levels[0].bytes / 216;
  EXPECT_EQ(place(machine, kPopulations, {}, fitting - 1).bound, "L2");
  EXPECT_DOUBLE_EQ(place(machine, kPopulations, {}, fitting - 1).memory_roof_mlups, 4000e3 / 432);
  EXPECT_DOUBLE_EQ(place(machine, kPopulations, {}, fitting + 1).memory_roof_mlups, 1000e3 / 432);
}

TEST(Roofline, WarnsOfAKernelAboveItsRoofAndOfOneWithNone) {
  Machine machine = fixture();
  machine.kernels[0].mlups = 1e6;
  machine.data_sheet.fp64_gflops = machine.measured.fp64_gflops = 0;
  const Roofline roofline = make_roofline(machine, std::array{kMoments, kPopulations});
  EXPECT_THAT(roofline.warnings, ElementsAre(HasSubstr("above its roof"), HasSubstr("no FP64")));
  EXPECT_EQ(roofline.kernels.size(), 1);
}

TEST(Occupancy, NamesWhatLimitsIt) {
  const auto on_hopper = [](int threads, int registers, int shared_bytes) {
    const auto kernel =
        with_occupancy({"", threads, registers, shared_bytes}, {2048, 32, 65536, 233472, 1024});
    return std::pair(kernel.occupancy, kernel.limited_by);
  };
  using Found = std::pair<double, std::string>;
  EXPECT_EQ(on_hopper(256, 24, 0), Found(1, "threads"));
  EXPECT_EQ(on_hopper(256, 33, 0), Found(0.75, "registers"));
  EXPECT_EQ(on_hopper(32, 24, 0), Found(0.5, "blocks"));
  EXPECT_EQ(on_hopper(256, 24, 116736), Found(0.125, "shared memory"));
  EXPECT_EQ(on_hopper(512, 128, 208896), Found(0.25, "registers and shared memory"));
}

TEST(Probe, ItsChainVisitsEveryLink) {
  for (const std::uint32_t links : {2U, 64U, 1U << 16}) {
    std::uint32_t hops = 1;
    for (std::uint32_t at = kChainStep % links; at != 0 && hops <= links; ++hops)
      at = (kChainFactor * at + kChainStep) % links;
    EXPECT_EQ(hops, links);
  }
}

TEST(ReuseChecks, FindOneWrongOrMissingNumber) {
  constexpr std::size_t kOrder = 48;
  const std::vector<float> a = random_numbers(kOrder * kOrder, 1);
  const std::vector<float> b = random_numbers(kOrder * kOrder, 2);
  std::vector<float> product(a.size());
  std::vector<float> sums(a.size() - kOrder + 1);
  for (std::size_t k = 0; k < kOrder; ++k) {
    for (std::size_t i = 0; i < product.size(); ++i)
      product[i] += a[i / kOrder * kOrder + k] * b[k * kOrder + i % kOrder];
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += a[i + k];
  }
  for (const float error : {0.0F, 0.01F, NAN}) {
    product[777] += error;
    sums.back() += error;
    EXPECT_EQ(is_product(a, b, product, kOrder), error == 0);
    EXPECT_EQ(is_window_sum(a, sums, kOrder), error == 0);
  }
}

}  // namespace
}  // namespace eddyline::perf
