#pragma once

#include <string>
#include <vector>

#include "monitors/averages/mean_record.hpp"
#include "monitors/readings.hpp"

// Time averages of openings, probes, the pressure drop and the permeability.

namespace eddyline {

/// In SI, with a signal for each of flow_signals().
using FlowRecord = MeanRecord<double>;

std::vector<double> flow_signals(const Readings& readings);

/// Text that differs for plans whose signals mean other things.
std::string describe_flow_signals(const Plan& plan);

/// Gives the summary, which has its last readings, their means and errors, and warns if those drift.
void describe_averages(const Plan& plan, const FlowRecord& record, Summary& summary);

}  // namespace eddyline
