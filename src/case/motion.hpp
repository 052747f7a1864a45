#pragma once

#include "case/estimate.hpp"

// The key `motion` of a [[body]]. Until the plan has a time step, a BodyMotion's time is in seconds.

namespace eddyline::casefile {

BodyMotion read_motion(const Value& table, const Body& body, const Units& units);

/// Refuses what moving bodies cannot be combined with, and notes their area in the flow.
void check_motions(const Value& document, const Fluid& fluid, Plan& plan);

/// What a body's motion will be like, in SI.
struct MotionSurvey {
  double top_speed = 0;  ///< Of its surface. For a free body it is an estimate.
  double frequency = 0;  ///< The highest angular frequency of its formulas or its springs.
  double size = 0;       ///< The longest side of the box round it.
  bool jumps = false;    ///< Whether its formulas set it off at speed.
  /// Of a free body: the speed at which its weight or buoyancy moves it, and its density over the fluid's.
  double falling_speed = 0;
  double density_ratio = 1;
};

/// One for each body. Refuses formulas that are not finite.
std::vector<MotionSurvey> survey_motions(const Value& document, const Fluid& fluid, double duration,
                                         const Plan& plan);

/// The box that a body sweeps in that time. A free one may turn, and stays in its place.
Cuboid swept_box(const Body& body, double duration);

/// Gives the motions the plan's time step, and gravity.
void scale_motions(const Fluid& fluid, Plan& plan);

/// Refuses a path that leaves the body's grid or the domain, or is too fast for the time step.
void check_paths(const Value& document, const Plan& plan);

}  // namespace eddyline::casefile
