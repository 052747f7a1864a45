#pragma once

#include <array>
#include <optional>
#include <vector>

#include "case/plan.hpp"
#include "case/value.hpp"

namespace eddyline::casefile {

inline constexpr std::array<std::string_view, 3> kAxisNames{"x", "y", "z"};
/// The greatest speed of a developed turbulent flow in a duct, over its mean.
inline constexpr double kTurbulentPeak = 1.25;

/// What the case prescribes on a face, on an opening or at the start, in SI.
struct Condition {
  Value source;
  FaceKind kind = FaceKind::periodic;  ///< Of a face.
  std::array<Expression, 3> velocity;
  std::optional<Expression> pressure;
  std::shared_ptr<const FlowArrays> arrays;    ///< At the start only. Their formulas are zero, or absent.
  std::vector<Vec3> samples;                   ///< Some of the places where it applies.
  std::optional<LumpedOutlet> outlet{};        ///< Of an opening. Its back pressure is `pressure`.
  std::string_view velocity_key = "velocity";  ///< Of the source, for messages.
};

struct OpeningCondition {
  std::string name;
  Opening opening;      ///< On the lattice, but without its formulas.
  Condition condition;  ///< A flow rate stands in it as the mean velocity over the disc.
  Expression flow_rate;
  double area = 0;  ///< Of the disc, in cells.
  double peak = 1;  ///< Of the profile, over its mean.
};

struct Conditions {
  std::array<Condition, kFaces> faces;
  unsigned missing_faces = 0;
  std::vector<OpeningCondition> openings;
  std::optional<Condition> initial;
};

/// What a case's conditions amount to over a time interval, in SI, judged from samples.
struct Survey {
  double max_speed = 0;  ///< That is imposed, or at which what openings let in must leave through others.
  double pressure_zero = 0;
  double pressure_spread = 0;  ///< Between the extremes, pressure_zero included.
  std::optional<Vec3> inflow_direction;
  double surplus_inflow = 0;  ///< What faces and openings let in and not out, as a share of the greater.
};

/// A face's own entry in [boundary], or else its axis's. Null if it has neither.
const Value* face_entry(const Value& boundary, int face);

/// Nothing if it has no entry.
std::optional<FaceKind> face_kind(const Value& document, int face);

/// Whether [boundary] makes the faces of an axis periodic.
bool is_periodic(const Value& document, int axis);

/// Reads [boundary], [[opening]] and [initial]. Needs the plan's grid and bodies.
Conditions read_conditions(const Value& document, const Plan& plan);

/// Refuses formulas that are not finite, and walls that move across themselves.
Survey survey(const Conditions& conditions, const Grid& grid, double duration);

/// Puts the faces, the openings and the initial flow into the plan. Needs all of the plan's units.
void impose(const Conditions& conditions, Plan& plan);

}  // namespace eddyline::casefile
