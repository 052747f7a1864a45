#include "monitors/averages/load_record.hpp"

#include <algorithm>

namespace eddyline {
namespace {

/// Hundreds of periods for a few bodies, and 64 MB at most for thousands.
std::size_t most_side_forces(std::size_t bodies) {
  return std::min<std::size_t>(std::size_t{1} << 15, (std::size_t{1} << 22) / bodies);
}

void add_side_force(const Plan& plan, const Vec3& force, LoadRecord::SideForces& forces) {
  if (forces.size() == most_side_forces(plan.bodies.size()))
    forces.erase(forces.begin(), forces.begin() + std::ssize(forces) / 8);
  const Vec3& lift = plan.reference.lift_direction;
  const Vec3& drag = plan.reference.drag_direction;
  const Vec3 across = force - dot(force, drag) * drag;
  forces.emplace_back(dot(across, lift), dot(across, cross(drag, lift)));
}

}  // namespace

void LoadRecord::add(const Plan& plan, Index step, const Readings& readings) {
  const std::vector<Load>& loads = readings.lattice_loads;
  const bool is_sample = is_due(step, plan.schedule.sample_every);
  means.add(step, loads, is_sample);
  of_motion.add(step, readings.motion_loads, is_sample);
  side_forces.resize(loads.size());
  for (std::size_t i = 0; is_sample && i < loads.size(); ++i)
    add_side_force(plan, loads[i].force, side_forces[i]);
}

}  // namespace eddyline
