#pragma once

#include "accelerator/explore/platform.hpp"
#include "accelerator/rtl/design.hpp"
#include "accelerator/rtl/schedule.hpp"

// What the modules in hardware/ cost, memories apart.

namespace eddyline::explore {

struct Operator {
  Resources resources;
  double pj = 0;  ///< At 45 nm.
};

struct Operators {
  int bits = 0;
  Operator add, multiply, scale, reciprocal, root, to_float, to_fixed, fixed_product, third;
};

/// Those that are not built round an FPGA's DSP blocks, which the convolution engine has.
constexpr hardware::OperatorSet plain_set(Precision precision) {
  return precision == Precision::fp64 ? hardware::OperatorSet::fp64 : hardware::OperatorSet::fp32;
}

// Of those, in either precision.
inline constexpr int kAddLatency = hardware::latency_of(hardware::Op::add, hardware::OperatorSet::fp32);
inline constexpr int kMultiplyLatency = hardware::latency_of(hardware::Op::mul, hardware::OperatorSet::fp32);

const Operators& operators_of(hardware::OperatorSet set);

/// The generated datapaths of one PE.
struct Arithmetic {
  Resources operators{};
  Resources glue{};      ///< Delay lines, multiplexers and coefficients.
  Resources momentum{};  ///< All of the datapath that a streaming design has once for each channel.
  std::vector<hardware::Memories> memories{};  ///< That a streaming PE has beside them.
  int latency = 0;
  double flops = 0;  ///< For each cell, as is the energy.
  double pj = 0;
};

/// Schedules them, which takes milliseconds. Array and tile do not matter.
Arithmetic arithmetic_of(const hardware::Design& design);

/// The rest of one PE, with its share of the chip's ports.
Resources pe_logic(const hardware::Design& design, const Arithmetic& arithmetic);

/// A cycle, at 45 nm, if it switches as an adder of its area would.
double glue_pj(const Resources& glue);

/// All but the operators.
Resources convolution_glue(Precision precision, Index tm, Index tn);

}  // namespace eddyline::explore
