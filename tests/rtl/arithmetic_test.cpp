#include "accelerator/rtl/arithmetic.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <random>

#include "accelerator/rtl/datapath.hpp"
#include "accelerator/rtl/schedule.hpp"
#include "rtl/support.hpp"

namespace eddyline::hardware {
namespace {

/// Each result has 64 bits of the port. There are ten for each set of operators, in the order of kOperators.
constexpr std::string_view kBench = R"(
module operators (input logic clk_i, input logic [63:0] a_i, b_i, c_i, d_i, output logic [1919:0] results_o);
  for (genvar set = 0; set < 3; set++) begin : gen_set
    localparam int W = set == 1 ? 64 : 32;
    localparam int S = fixed_pkg::stored_bits(W);
    logic [W-1:0] a, b, real_results[7];
    logic [S+2:0] inner;
    logic [S-1:0] stored;
    logic [S-1:3] product;
    logic [63:0] third;
    if (set == 1) fp_third u_third (clk_i, a, third);
    assign a = set == 1 ? c_i[W-1:0] : a_i[W-1:0];
    assign b = set == 1 ? d_i[W-1:0] : b_i[W-1:0];
    assign inner = (S + 3)'($signed(set == 1 ? c_i : {a_i[31:0], b_i[31:0]}) >>> (61 - S) >>> b[5:0]);
    if (set == 2) begin : gen_fpga
      fpga_add u_add (clk_i, a, b, real_results[0]);
      fpga_mul u_mul (clk_i, a, b, real_results[1]);
      fpga_recip u_recip (clk_i, a, real_results[2]);
    end else begin : gen_plain
      fp_add #(W) u_add (clk_i, a, b, real_results[0]);
      fp_mul #(W) u_mul (clk_i, a, b, real_results[1]);
      fp_recip #(W) u_recip (clk_i, a, real_results[2]);
    end
    fp_scale #(W, 1) u_twice (clk_i, a, real_results[3]);
    fp_scale #(W, -3) u_eighth (clk_i, a, real_results[4]);
    fp_sqrt #(W) u_sqrt (clk_i, a, real_results[5]);
    fixed_to_fp #(W) u_to_float (clk_i, inner, real_results[6]);
    fixed_from_fp #(W, set == 2) u_to_fixed (clk_i, a, stored);
    fixed_mul #(W) u_product (clk_i, inner, b[W-1-:fixed_pkg::factor_bits(W)], product);
    for (genvar n = 0; n < 7; n++) assign results_o[640*set+64*n+:64] = 64'(real_results[n]);
    assign results_o[640*set+448+:192] = {third, 64'($signed(product)), 64'($signed(stored))};
  end
endmodule
)";

constexpr std::string_view kHarness = R"(
#include "Voperators.h"
extern "C" void cycle(uint32_t a, uint32_t b, uint64_t c, uint64_t d, uint64_t* results) {
  static Voperators top;
  top.a_i = a, top.b_i = b, top.c_i = c, top.d_i = d;
  top.clk_i = 0, top.eval();
  memcpy(results, top.results_o.data(), 240);
  top.clk_i = 1, top.eval();
}
)";

constexpr std::array kOperators{Op::add,  Op::mul,      Op::recip,    Op::scale,   Op::scale,
                                Op::sqrt, Op::to_float, Op::to_fixed, Op::product, Op::third};

/// Feeds the operators of one width, and compares what they give with the host's arithmetic.
template <class Real, class Bits>
class Checker {
 public:
  using Limits = std::numeric_limits<Real>;

  /// Every pair of edge cases comes first.
  std::pair<Bits, Bits> next() {
    const std::size_t n = fed_.size();
    const std::size_t count = edges_.size();
    const auto pair = n < count * count ? std::pair(edges_[n / count], edges_[n % count]) : random_pair();
    fed_.push_back(pair);
    return pair;
  }

  /// Takes the outputs of the cycle in which the latest pair was offered.
  void check(OperatorSet set, std::span<const std::uint64_t> results) {
    for (std::size_t k = 0; k < kOperators.size(); ++k) {
      const auto place = std::ssize(fed_) - 1 - latency_of(kOperators[k], set);
      if (place < 0 || (kOperators[k] == Op::third && set != OperatorSet::fp64)) continue;
      const auto [a, b] = fed_[place];
      const bool is_right = kOperators[k] == Op::product
                                ? is_nearest_product(static_cast<std::int64_t>(results[k]), a, b)
                                : results[k] == expected_bits(k, a, b);
      if (!is_right)
        FAIL() << "set " << static_cast<int>(set) << ", operator " << k << std::hex << " of " << a << " and "
               << b << " gave " << results[k] << ", not " << expected_bits(k, a, b);
    }
  }

 private:
  static constexpr int kFraction = Limits::digits - 1;
  static constexpr Bits kOne = 1;
  static constexpr Bits kSign = kOne << (8 * sizeof(Bits) - 1);
  static constexpr Bits kFractionMask = (kOne << kFraction) - 1;
  static constexpr Bits kTop = (kSign - 1) >> kFraction;

  static Real flushed(Real x) { return std::abs(x) < Limits::min() ? std::copysign(Real{0}, x) : x; }

  static constexpr int kWidth = 8 * sizeof(Bits);

  /// The number in fixed point that the bench makes of a pair, of any size.
  static std::int64_t inner_of(Bits a, Bits b) {
    const std::uint64_t both = kWidth == 64 ? a : std::uint64_t{a} << 32 | b;
    return static_cast<std::int64_t>(both) >> (64 - inner_bits(kWidth)) >> b % 64;
  }

  /// Half a place for the rounding, and half for the operand's bits that are left out, unless it overflows.
  static bool is_nearest_product(std::int64_t result, Bits a, Bits b) {
    const auto factor = static_cast<std::make_signed_t<Bits>>(b) >> (kWidth - factor_bits(kWidth));
    const long double exact =
        std::ldexp(static_cast<long double>(inner_of(a, b)) * factor, -5 - factor_bits(kWidth));
    return std::abs(exact) >= std::ldexp(1.0L, stored_bits(kWidth) - 4) - 1 || std::abs(result - exact) <= 1;
  }

  static std::uint64_t expected_bits(std::size_t k, Bits a, Bits b) {
    const Real first = flushed(std::bit_cast<Real>(a));
    if (kOperators[k] == Op::to_fixed) {
      const auto place = std::int64_t{1} << (stored_bits(kWidth) - 2);
      const std::int64_t nearest = std::abs(first) < 2 ? std::llround(first * static_cast<Real>(place)) : 0;
      return static_cast<std::uint64_t>(nearest);
    }
    const Real wanted = kOperators[k] == Op::to_float
                            ? std::ldexp(static_cast<Real>(inner_of(a, b)), 2 - inner_bits(kWidth))
                            : flushed(expected(k, first, flushed(std::bit_cast<Real>(b))));
    return std::bit_cast<Bits>(std::isnan(wanted) ? Limits::quiet_NaN() : wanted);
  }

  static Real expected(std::size_t k, Real a, Real b) {
    if (k == 5) return std::sqrt(a);
    if (k == 0) return a + b;
    if (k == 2) return 1 / a;
    const Real factor = k == 1 ? b : k == 3 ? Real{2} : k == 4 ? Real{0.125} : Real{1} / 3;
    // The host may round up to the least normal number with fewer digits. The hardware rounds with all of
    // them.
    if (std::abs(a * factor) == Limits::min() && std::abs(4 * a * factor) < 4 * Limits::min())
      return 0 * a * factor;
    return a * factor;
  }

  static std::vector<Bits> edge_cases() {
    std::vector<Bits> all;
    const Bits bias = kTop / 2;
    for (const Bits exponent :
         std::initializer_list<Bits>{0, 1, 2, 4, bias - kFraction - 2, bias - kFraction - 1, bias - kFraction,
                                     bias - 1, bias, bias + 1, kTop - 3, kTop - 2, kTop - 1, kTop}) {
      for (const Bits fraction : std::initializer_list<Bits>{
               0, 1, 2, kFractionMask / 2, kFractionMask / 2 + 1, kFractionMask - 1, kFractionMask}) {
        all.push_back(exponent << kFraction | fraction);
        all.push_back(all.back() | kSign);
      }
    }
    return all;
  }

  /// Plain random bits would seldom overlap, cancel or tie.
  std::pair<Bits, Bits> random_pair() {
    const auto bits = [&] { return static_cast<Bits>(random_()); };
    const auto with_runs = [&](Bits x) {
      const Bits low = kFractionMask >> random_() % kFraction;
      return std::array<Bits, 3>{x, x | low, x & ~low}[random_() % 3];
    };
    const Bits a = with_runs(bits());
    Bits b = with_runs(bits());
    switch (random_() % 4) {
      case 0:
        b = (b & (kSign | kFractionMask)) |
            ((a + (static_cast<Bits>(random_() % (kFraction + 5)) << kFraction)) & kTop << kFraction);
        break;
      case 1:
        b = (a ^ kSign) + (bits() >> random_() % (8 * sizeof(Bits)));
        break;
      default:
        break;
    }
    return random_() % 2 == 0 ? std::pair(a, b) : std::pair(b, a);
  }

  std::vector<Bits> edges_ = edge_cases();
  std::vector<std::pair<Bits, Bits>> fed_;
  std::mt19937_64 random_{kFraction};
};

using FloatingPoint = test::NeedsVerilator<>;

TEST_F(FloatingPoint, GivesTheHostsBitsOnEdgeCasesAndMillionsOfValues) {
  std::vector<SourceFile> files = operator_sources();
  files.push_back({"operators.sv", std::string(kBench)});
  files.push_back({"harness.cpp", std::string(kHarness)});
  using Cycle = void(std::uint32_t, std::uint32_t, std::uint64_t, std::uint64_t, std::uint64_t*);
  auto* cycle = Model("operators", files).function<Cycle>("cycle");

  Checker<float, std::uint32_t> narrow;
  Checker<double, std::uint64_t> wide;
  for (int n = 0; n < 2'000'000 && !HasFailure(); ++n) {
    const auto [a, b] = narrow.next();
    const auto [c, d] = wide.next();
    std::array<std::uint64_t, 30> results{};
    cycle(a, b, c, d, results.data());
    narrow.check(OperatorSet::fp32, results);
    wide.check(OperatorSet::fp64, std::span(results).subspan(10));
    narrow.check(OperatorSet::fpga32, std::span(results).subspan(20));
  }
}

void expect_sound(const Netlist& netlist, int fold) {
  const Schedule plan = make_schedule(netlist, fold);
  std::map<Op, std::map<int, int>> started;
  std::map<Op, int> operations;
  for (int node = 0; node < std::ssize(netlist.nets); ++node) {
    if (!netlist.is_operation(node)) continue;
    const Net& net = netlist.nets[node];
    for (const Signal& operand : net.operands) ASSERT_GE(plan.start[node], plan.ready[operand.node]);
    ASSERT_EQ(plan.ready[node], plan.start[node] + latency_of(net.op, netlist.operators));
    ASSERT_LE(plan.ready[node], plan.latency);
    ++started[net.op][plan.start[node] % fold];
    ++operations[net.op];
  }
  for (const auto& [op, phases] : started) {
    for (const auto& [phase, count] : phases) EXPECT_LE(count, operators_for(op, operations[op], fold));
  }
}

TEST(Schedule, KeepsOrderAndTheCountOfOperatorsAtEveryFold) {
  for (const PeKind kind : {PeKind::two_pass, PeKind::one_pass, PeKind::streaming}) {
    for (const Arithmetic& arithmetic : arithmetic_of(
             {.kind = kind, .precision = Precision::fp64, .has_smagorinsky = true, .has_body_force = true})) {
      for (int fold = 1; fold <= kMostFold; ++fold) expect_sound(arithmetic.netlist, fold);
      // The settings' map has that much room.
      EXPECT_LE(arithmetic.netlist.coefficients.size(), 64);
    }
  }
}

TEST(Datapaths, StayWithinTheirOperationsAndShrinkWhenFolded) {
  for (const PeKind kind : {PeKind::two_pass, PeKind::one_pass}) {
    const auto total = [&](int fold, Op op) {
      int sum = 0;
      for (DatapathCost& cost : datapath_costs({.kind = kind, .fold = fold})) sum += cost.instances[op];
      return sum;
    };
    EXPECT_LE(total(1, Op::add), kind == PeKind::two_pass ? 245 : 60);
    EXPECT_LE(total(1, Op::mul), 97);
    EXPECT_EQ(total(1, Op::recip), 1);
    EXPECT_LE(total(4, Op::add), total(1, Op::add) / 4 + 3);
  }
}

TEST(Design, WithAFaultSaysWhich) {
  using testing::HasSubstr;
  using testing::Optional;
  EXPECT_EQ(find_fault({}), std::nullopt);
  EXPECT_THAT(find_fault({.precision = Precision::fixed16}), Optional(HasSubstr("16-bit")));
  EXPECT_THAT(find_fault({.fold = 0}), Optional(HasSubstr("fold")));
  EXPECT_THAT(find_fault({.array = {1, 17, 1}}), Optional(HasSubstr("1 x 17 x 1 PEs")));
  EXPECT_THAT(find_fault({.tile = {4096, 4096, 2}}), Optional(HasSubstr("in all")));
  EXPECT_THAT(find_fault({.kind = PeKind::one_pass, .tile = {9, 9, 2}}), Optional(HasSubstr("too thin")));
  EXPECT_EQ(find_fault({.kind = PeKind::one_pass, .tile = {3, 3, 3}}), std::nullopt);
  EXPECT_THAT(find_fault({.kind = PeKind::streaming, .tile = {9, 9, 5}, .cascade = 3}),
              Optional(HasSubstr("a cascade of 3 needs 6")));
}

}  // namespace
}  // namespace eddyline::hardware
