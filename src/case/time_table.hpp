#pragma once

#include "case/plan.hpp"
#include "case/value.hpp"

// A file of times and values in the place of a formula: { table = "flow.csv", periodic = true }.

namespace eddyline::casefile {

inline bool is_time_table(const Value& value) {
  return value.kind == Value::Kind::table && value.find("table") != nullptr;
}

/// In SI. A rate of turning is in degrees a second.
Expression read_time_table(const Value& given, const Dimension& dimension);

/// In seconds: its first and last time, or with a `period` the start and end of that.
std::array<double, 2> times_of_table(const Value& given);

/// Notes the period of the case's tables. Warns of each that does not repeat, and ends before the run does.
void review_tables(const Value& document, Plan& plan);

}  // namespace eddyline::casefile
