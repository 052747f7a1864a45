#include "accelerator/explore/costs.hpp"

#include <algorithm>
#include <bit>

#include "accelerator/rtl/datapath.hpp"

// The figures are read off the table of modules that `eddyline synthesize` prints, with Yosys 0.23.
// docs/explorer.md lists the designs, and the tests check others.

namespace eddyline::explore {
namespace {

constexpr Resources logic(double lut, double ff, double um2, double dsp = 0) {
  return {.lut = lut, .ff = ff, .dsp = dsp, .cell_um2 = um2};
}

// In FP32 and FP64, each with its fp_round. An adder's LUTs move by a tenth from one run of ABC to another.
constexpr std::array kAdd{logic(392, 170, 61'900), logic(918, 328, 127'100)};
constexpr std::array kMultiply{logic(120, 133, 223'000, 2), logic(573, 364, 1'002'900, 14)};
constexpr std::array kScale{logic(31, 32, 11'500), logic(41, 64, 21'400)};
constexpr std::array kReciprocal{logic(1'129, 625, 353'200), logic(5'537, 2'958, 1'665'000)};
constexpr std::array kRoot{logic(379, 664, 223'900), logic(1602, 2989, 959'100)};
constexpr std::array kToFloat{logic(220, 195, 45'500), logic(352, 331, 79'700)};
constexpr std::array kToFixed{logic(105, 80, 25'600), logic(199, 133, 48'400)};
constexpr std::array kFixedProduct{logic(45, 141, 362'300, 2), logic(485, 269, 1'095'400, 12)};
constexpr Resources kThird = logic(489, 292, 142'600);  // In FP64 alone.

/// Horowitz gives FP32's sum and product. The others' energies are taken to go with their areas.
constexpr Operator like_adder(const Resources& r) { return {r, 0.9 * r.cell_um2 / kAdd[0].cell_um2}; }

constexpr Operator like_multiplier(const Resources& r) {
  return {r, 3.7 * r.cell_um2 / kMultiply[0].cell_um2};
}

constexpr Operators make_operators(int bits) {
  const int n = bits == 64 ? 1 : 0;
  return {bits,
          like_adder(kAdd[n]),
          like_multiplier(kMultiply[n]),
          like_adder(kScale[n]),
          like_adder(kReciprocal[n]),
          like_adder(kRoot[n]),
          like_adder(kToFloat[n]),
          like_adder(kToFixed[n]),
          like_multiplier(kFixedProduct[n]),
          like_multiplier(kThird)};
}

/// Their areas and energies are taken to be those of the plain ones.
constexpr Operators make_fpga_operators() {
  Operators all = make_operators(32);
  const auto replace = [](Operator& plain, double lut, double ff, double dsp) {
    plain.resources = logic(lut, ff, plain.resources.cell_um2, dsp);
  };
  replace(all.add, 255, 599, 2);
  replace(all.multiply, 109, 236, 2);
  replace(all.reciprocal, 660, 1'248, 0);
  replace(all.to_fixed, 47, 124, 1);
  return all;
}

// A bit of a sum or a gate in fixed point, with its register.
constexpr Operator kSumBit = like_adder(logic(1, 1, 421));
constexpr Operator kGateBit = like_adder(logic(0, 1, 131));

/// With its enable.
constexpr Resources kRegisterBit = logic(0, 1, 183);

/// From three stages on, it is made of shift-register LUTs of up to 32.
Resources delay_bit(int depth, bool stays_in_registers = false) {
  const int shifted = depth >= 3 && !stays_in_registers ? depth : 0;
  return logic(divide_up(shifted, 32), depth - shifted, depth * kRegisterBit.cell_um2);
}

Resources multiplexer_bit(int inputs) { return logic(std::max(1.0, 0.7 * (inputs - 1.6)), 0, 31.0 * inputs); }

const Operator* find_operator(const Operators& all, hardware::Op op) {
  using enum hardware::Op;
  for (const auto& [kind, found] : {std::pair{add, &all.add},
                                    {mul, &all.multiply},
                                    {scale, &all.scale},
                                    {recip, &all.reciprocal},
                                    {sqrt, &all.root},
                                    {to_float, &all.to_float},
                                    {to_fixed, &all.to_fixed},
                                    {product, &all.fixed_product},
                                    {third, &all.third}}) {
    if (kind == op) return found;
  }
  return nullptr;
}

Arithmetic cost_of(const hardware::DatapathCost& datapath, hardware::OperatorSet set) {
  using hardware::Op;
  const Operators& operators = operators_of(set);
  Arithmetic all{.operators = datapath.sum_bits * kSumBit.resources + datapath.gate_bits * kGateBit.resources,
                 .glue = datapath.coefficients * operators.bits * kRegisterBit,
                 .latency = datapath.latency,
                 .pj = datapath.sum_bits * kSumBit.pj + datapath.gate_bits * kGateBit.pj};
  for (const auto& [op, count] : datapath.operations) {
    if (op != Op::to_fixed && op != Op::to_float && op != Op::gate) all.flops += count;
    const Operator* kind = find_operator(operators, op);
    if (kind == nullptr) continue;
    all.operators += datapath.instances.at(op) * kind->resources;
    all.pj += count * kind->pj;
  }
  for (const auto& [depth, bits] : datapath.delay_bits)
    all.glue += bits * delay_bit(depth, set == hardware::OperatorSet::fpga32 &&
                                            depth <= hardware::kDeepestRegisterLine);
  for (const auto& [inputs, bits] : datapath.multiplexer_bits) all.glue += bits * multiplexer_bit(inputs);
  return all;
}

/// A channel's ports and force sums, and a PE's mirrors and stages of streaming.
Resources streaming_logic(const hardware::Design& design, const Arithmetic& arithmetic) {
  const double width = design.width();
  const double population = design.population_bits();
  const Resources host = logic(220, 480, 150'000);
  const Resources channel =
      arithmetic.momentum + logic(2'100, 1'000, 400'000) + width * logic(100, 45, 15'000);
  const Resources pe = logic(450, 1'300, 300'000) + population * logic(113, 305, 50'000);
  return pe + 1.0 / design.cascade * channel + 1.0 / static_cast<double>(design.pes()) * host;
}

}  // namespace

const Operators& operators_of(hardware::OperatorSet set) {
  static constexpr std::array kOperators{make_operators(32), make_operators(64), make_fpga_operators()};
  return kOperators[static_cast<int>(set)];
}

Arithmetic arithmetic_of(const hardware::Design& design) {
  Arithmetic all;
  const std::vector<hardware::DatapathCost> datapaths = hardware::datapath_costs(design);
  for (const hardware::Memories& bypass : bypasses_of(design, datapaths)) {
    if (bypass.name == "queue" || bypass.depth > hardware::kLongestLine) {
      all.memories.push_back(bypass);
    } else {
      all.glue += bypass.width * delay_bit(static_cast<int>(bypass.depth) + 1);
    }
  }
  for (const hardware::DatapathCost& datapath : datapaths) {
    const Arithmetic one = cost_of(datapath, design.operators());
    if (datapath.module == hardware::kMomentumModule) {
      all.momentum = one.operators + one.glue;
      continue;
    }
    all.operators += one.operators;
    all.glue += one.glue;
    all.latency += one.latency;
    all.flops += one.flops;
    all.pj += one.pj;
  }
  return all;
}

Resources pe_logic(const hardware::Design& design, const Arithmetic& arithmetic) {
  if (design.streams()) return streaming_logic(design, arithmetic);
  const double width = design.width();
  const double address = std::bit_width(static_cast<std::uint64_t>(design.tile_cells()));
  const Resources host = logic(480, 430, 122'000) + width * logic(2, 9.4, 7'800);
  const bool strides_are_shifts =
      std::has_single_bit(static_cast<std::uint64_t>(design.tile[0] * design.tile[1]));
  const Resources address_bit = logic(strides_are_shifts ? 235 : 360, 44, 28'800);
  // The banks' multiplexers, and the halos' hops and 26 addresses, or else the six stages of streaming.
  const Resources own = design.kind == hardware::PeKind::two_pass
                            ? width * logic(123, 76, 15'950) + address * address_bit
                            : design.population_bits() * logic(131, 112, 24'800) + logic(1'060, 720, 227'000);
  // Each link picks among the PEs of its face.
  const Resources links =
      design.link_depth == 0
          ? Resources{}
          : 2 * design.flit_bits() *
                (kRegisterBit + multiplexer_bit(static_cast<int>(design.array[1] * design.array[2])));
  return own + 1.0 / design.pes() * (host + links);
}

double glue_pj(const Resources& glue) { return like_adder(glue).pj; }

Resources convolution_glue(Precision precision, Index tm, Index tn) {
  constexpr Resources kControl = logic(500, 510, 175'000);
  constexpr Resources kOutputBit =
      logic(2, 0, 150);  // Choosing a half of the output buffer, for the sum and the store.
  int odd_ones = 0;      // Terms that wait out a level of the tree.
  for (Index terms = tn; terms > 1; terms = divide_up(terms, 2)) odd_ones += terms % 2;
  return kControl + tm * width_of(plain_set(precision)) * (odd_ones * delay_bit(kAddLatency) + kOutputBit);
}

}  // namespace eddyline::explore
