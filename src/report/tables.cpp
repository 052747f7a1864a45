#include <algorithm>
#include <cmath>

#include "eddyline/error.hpp"
#include "flow/scheme.hpp"
#include "io/separators.hpp"
#include "perf/roofline/local.hpp"
#include "report/sections.hpp"
#include "results/figures.hpp"
#include "setup/boundary_notes.hpp"
#include "setup/wording.hpp"

namespace eddyline::report {
namespace {

std::string components(const Vector& vector, int dimensions, std::string_view between = ", ") {
  std::string text = number(vector[0]);
  for (int axis = 1; axis < dimensions; ++axis) text += std::string(between) + number(vector[axis]);
  return text;
}

std::vector<Row> flow_facts(const Plan& plan) {
  const Units& units = plan.units;
  const Reference& reference = plan.reference;
  std::vector<Row> rows{
      {plan.flow.rheology ? "Kinematic viscosity at the typical shear" : "Kinematic viscosity",
       number(plan.flow.viscosity * units.viscosity()) + " m²/s"},
      {"Density", units.has_density ? number(units.density) + " kg/m³" : "not given"},
      {"Reference velocity", number(reference.velocity) + " m/s"},
      {"Reference length", number(reference.length) + " m"},
      {"Reynolds number", large_number(plan.reynolds())}};
  const Vec3 acceleration = units.acceleration() * plan.flow.acceleration + units.hydrostatic_acceleration;
  if (norm(acceleration) > 0)
    rows.push_back({"Acceleration", components(acceleration, units.dimensions) + " m/s²"});
  if (plan.bodies.empty()) return rows;
  rows.push_back({plan.bodies.size() > 1 ? "Reference area of the first body" : "Reference area",
                  number(reference.areas.front()) + " m" + power(units.dimensions - 1)});
  rows.push_back({"Drag direction", components(reference.drag_direction, units.dimensions)});
  rows.push_back({"Lift direction", components(reference.lift_direction, units.dimensions)});
  return rows;
}

std::vector<Row> grid_facts(const Plan& plan, const Summary& summary) {
  const Flow& flow = plan.flow;
  const Units& units = plan.units;
  const Vec3 size = units.length * to_point(flow.grid.cells);
  const std::string turbulence =
      flow.scheme.smagorinsky > 0 ? "Smagorinsky, C = " + number(flow.scheme.smagorinsky) : "no model";
  std::vector<Row> rows{
      {"Domain", components(size, units.dimensions, " x ") + " m"},
      {"Grid", describe_grid(summary.cells, summary.dimensions)},
      {"Cell size", fmt::format("{} m, {} to the reference length", number(units.length),
                                number(plan.reference.length / units.length, 3))},
      {"Time step", number(units.time) + " s"},
      {"Lattice Mach number", number(plan.mach(), 3)},
      {"Density varied by", number(100 * summary.density_variation, 2) + "%"},
      {"Relaxation time", number(plan.relaxation_time(), 8)},
      {"Scheme", fmt::format("{} {}, {}", name_of(flow.scheme.lattice), name_of(flow.scheme.collision),
                             name_of(flow.scheme.precision))},
      {"Turbulence", turbulence},
      {"Walls", fmt::format("{}{}", plan.staircase ? "staircase" : "interpolated",
                            flow.wall_model ? ", with the wall model" : "")}};
  for (int level = 1; level < std::ssize(summary.levels); ++level) {
    const LevelSize& own = summary.levels[level];
    rows.insert(rows.begin() + 2 + level,
                {fmt::format("Level {}", level),
                 fmt::format("{} cells of {} m, {} to the reference length", with_separators(own.cells),
                             number(own.cell_size), number(plan.reference.length / own.cell_size, 3))});
  }
  return rows;
}

Html titled(const char* title, const std::vector<Row>& rows) {
  return rows.empty() ? Html() : element("div", element("h3", title) + table(rows));
}

Html bar(const std::string& name, double mlups, double most, std::string_view kind) {
  return element("span", name) +
         Html::trusted(fmt::format("<div><div class=\"{}\" style=\"width:{:.1f}%\"></div></div>", kind,
                                   100 * mlups / most)) +
         element("b", large_number(mlups) + " MLUPS");
}

Html against_roof(const Plan& plan, const Summary& summary) {
  if (summary.accelerator) {
    const auto& [design, cycles, stalls, clock_mhz, mlups] = *summary.accelerator;
    return remark(
        fmt::format("The simulated accelerator ({}) took {} cycles, of which {} were stalls. If clocked at "
                    "{:g} MHz, it would give {:.1f} MLUPS.",
                    design, cycles, stalls, clock_mhz, mlups));
  }
  const std::vector<Nest> nests = plan.nests();
  const Flow finest = flow_of_nest(plan.flow, nests, nests.size() - 1);
  const perf::StepEstimate step = perf::estimate_step(choose_backend(summary.backend, finest), finest);
  if (!step.kernel) {
    return remark(
        summary.backend == "opencl"
            ? "This device's roof is not known. For a graphics card, \"eddyline probe\" measures it."
            : "The roofline has no model of this back end.");
  }
  const double roof = summary.ranks * step.kernel->roof_mlups();
  const double predicted = summary.ranks * step.kernel->predicted_mlups;
  const double most = std::max(roof, summary.mlups);
  const bool is_memory = step.kernel->memory_roof_mlups < step.kernel->compute_roof_mlups;
  const std::string source =
      step.is_probed
          ? std::string(summary.mlups > roof
                            ? "The device's probe may have been disturbed; run \"eddyline probe\" again."
                            : "It rests on this device's probe.")
          : fmt::format(
                "It rests on {}; \"eddyline probe\" measures the real one.",
                summary.backend == "cpu" ? "a typical processor's figures" : "the device's data sheet");
  return element("div class=\"bars\"",
                 bar("This run", summary.mlups, most, "measured") +
                     bar("Predicted for an empty box", predicted, most, "modelled") +
                     bar(step.is_probed ? "Roof" : "Roof, estimated", roof, most, "modelled")) +
         remark(fmt::format(
             "The run reached {:.0f}% of the {}roof, which {} sets{}. {} The run's speed includes its "
             "boundaries, monitors and output, and counts solid cells.",
             100 * summary.mlups / roof, step.is_probed ? "" : "estimated ",
             is_memory ? "bandwidth" : "the peak rate of arithmetic",
             summary.ranks > 1 ? " if each rank has a device or cores of its own" : "", source));
}

}  // namespace

Html set_up(const Plan& plan, const Summary& summary) {
  std::vector<Row> boundaries;
  for (const BoundaryNote& note : describe_boundaries(plan))
    boundaries.push_back({note.name, typeset(note.text)});
  std::vector<Row> choices(summary.choices.size());
  std::ranges::transform(summary.choices, choices.begin(), [](const ChosenValue& choice) {
    return Row{choice.key, choice.value + ": " + choice.reason};
  });
  std::vector<Row> bodies(summary.bodies.size());
  std::ranges::transform(summary.bodies, bodies.begin(), [&](const BodyResult& body) {
    return Row{body.name, number(body.volume) + " m" + power(summary.dimensions) + " of solid cells"};
  });
  return element("div class=\"pairs\"", titled("Flow", flow_facts(plan)) +
                                            titled("Grid and method", grid_facts(plan, summary)) +
                                            titled("Boundaries", boundaries) + titled("Bodies", bodies)) +
         titled("Chosen by the program", choices) +
         element("details", element("summary", "The case as it was run") + element("pre", plan.text));
}

Html speed(const Plan& plan, const Summary& summary) {
  Html roof;
  try {
    if (summary.mlups > 0) roof = against_roof(plan, summary);
  } catch (const Error& error) {  // A damaged machine file must not cost the report.
    roof = remark(fmt::format("The roof is not known: {}", error.what()));
  }
  return roof +
         table({{"Device", fmt::format("{} ({}{})", summary.device, summary.backend,
                                       summary.ranks > 1 ? fmt::format(", {} ranks", summary.ranks) : "")},
                {"Wall time",
                 describe_duration(summary.wall_seconds) + ", since the run was started or last resumed"},
                {"Memory", fmt::format("{}, or {} bytes a cell{}",
                                       describe_bytes(summary.bytes_per_cell * cells_of_all_levels(summary)),
                                       number(summary.bytes_per_cell, 3),
                                       summary.sparse_memory    ? ", sparse"
                                       : summary.compact_memory ? ", compact"
                                                                : "")}});
}

}  // namespace eddyline::report
