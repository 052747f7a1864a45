#pragma once

#include <string>

#include "accelerator/rtl/arithmetic.hpp"
#include "accelerator/rtl/datapath.hpp"

namespace eddyline::hardware {

struct Circuit {
  DatapathCost cost;
  std::string text;
};

/// The module that does a net's operation, with its parameters. Sums, shifts and gates have none.
std::string operator_module(const Net& net, OperatorSet set);

/// Schedules a netlist, binds its operations to operators, and prints it as a module of SystemVerilog.
Circuit make_circuit(const Arithmetic& arithmetic, int fold);

}  // namespace eddyline::hardware
