#include "case/tunnel/wind_tunnel.hpp"

#include <fmt/format.h>

#include "case/stages.hpp"
#include "case/text.hpp"
#include "case/tunnel/budget.hpp"
#include "case/tunnel/models.hpp"

namespace eddyline {
namespace {

using tunnel::round_up;
using tunnel::vector_text;

constexpr double kAirViscosity = 1.5e-5;
constexpr double kFewestTunnelCells = 1e4;
constexpr double kMostTunnelCells = 1e12;
constexpr double kMostMinutes = 1e6;

std::string sides_of(const tunnel::Subject& subject, bool ground_moves, double velocity) {
  if (subject.dimensions == 2) return "y = \"slip\"\n";
  if (!subject.ground) return "y = \"slip\"\nz = \"slip\"\n";
  return fmt::format(
      "y = \"slip\"\nz_min = {}  # the ground\nz_max = \"slip\"\n",
      ground_moves ? fmt::format("{{ type = \"wall\", velocity = [{:.12g}, 0, 0] }}", velocity) : "\"wall\"");
}

std::string levels_of(const tunnel::Models& models, const tunnel::Layout& layout) {
  const std::string text = fmt::format(
      "[[refine]]  # this follows the body if it is turned\nbody = {}\ndistance = {:.2g}\nlevel = {}\n\n",
      casefile::toml_string(models.leader), 0.9 * layout.margin, layout.depth());
  return text + tunnel::refine_tables(layout);
}

constexpr std::string_view kTemplate =
    R"(# A wind tunnel, with air flowing along +x. Bare numbers are in SI units.
version = 1

[fluid]  # air at 20 degrees C
viscosity = 1.5e-5  # kinematic
density = 1.2

[domain]  # {along:.0f} of the finest cells lie along the body, which blocks {blockage:.2f}% of the section
size = {size}
origin = {origin}
cell_size = {cell_size:.12g}  # the coarsest; halve it for a better answer, at {memory} times the memory and {work} times the work

[boundary]
x_min = {{ type = "velocity", velocity = {inflow} }}
x_max = "outflow"
{sides}
{bodies}{levels}[reference]  # the coefficients use {usual_area} unless you give an area
velocity = {velocity:.12g}  # keep it equal to the inflow, as it sets the time step
length = {length:.4g}
{reference}
[run]
start = "twin"  # from the flow that develops on cells of twice the size
time = {time:.12g}
average_from = {average_from:.12g}
# sampling_error = 0.01  # with a longer time: stops once the drag is known to 1%
lattice_velocity = {lattice_velocity:.12g}

[output]  # the final state is always written
mean_fields = true
# fields_every = {every:.12g}
# images_every = {every:.12g}
# q_criterion = true
)";

}  // namespace

void check_budget(const TunnelOptions& options) {
  if (options.cells && !(*options.cells >= kFewestTunnelCells && *options.cells <= kMostTunnelCells))
    throw InputError(
        fmt::format("--cells: cannot be {}; give the count of all levels, from 1e4 to 1e12", *options.cells));
  if (!(options.minutes > 0 && options.minutes <= kMostMinutes))
    throw InputError(fmt::format("--minutes: cannot be {}; give the time that the run may take, up to 1e6",
                                 options.minutes));
}

NewCase wind_tunnel_case(std::vector<std::filesystem::path> files, const TunnelOptions& options) {
  const double velocity = tunnel::option("--velocity", options.velocity).as_positive(casefile::kVelocity);
  const bool ground_moves =
      options.ground &&
      tunnel::option("--ground", *options.ground).as_choice({"fixed", "moving"}) == "moving";
  check_budget(options);
  tunnel::Models models = tunnel::read_models(std::move(files), options, velocity);
  tunnel::Subject& subject = models.subject;
  subject.reynolds_a_metre = velocity / kAirViscosity;

  const tunnel::Layout layout = tunnel::lay_out(
      subject, [&](const tunnel::Layout& tried) { return tunnel::share_of_budget(subject, tried, options); });
  const int dimensions = subject.dimensions;
  const Vec3 size = layout.cell_size * to_point(layout.grid.cells);
  models.notes.push_back(tunnel::describe_cost(subject, layout, options));
  const auto seconds = [&](double distance) { return std::stod(fmt::format("{:.3g}", distance / velocity)); };
  using fmt::arg;
  return {
      fmt::format(
          kTemplate, arg("along", subject.extents()[0] / layout.finest_cell()),
          arg("blockage", 100 * subject.frontal_area / (size[1] * (dimensions == 3 ? size[2] : 1))),
          arg("size", vector_text(size, dimensions)), arg("origin", vector_text(layout.origin, dimensions)),
          arg("cell_size", layout.cell_size), arg("memory", 1 << dimensions), arg("work", 2 << dimensions),
          arg("inflow", vector_text({velocity, 0, 0}, dimensions)),
          arg("sides", sides_of(subject, ground_moves, velocity)), arg("bodies", models.tables),
          arg("levels", levels_of(models, layout)),
          arg("usual_area", dimensions == 2 ? "the chord" : "each body's frontal area"),
          arg("velocity", velocity), arg("length", subject.length()), arg("reference", models.reference),
          arg("time", seconds(layout.settling + layout.averaging)),
          arg("average_from", seconds(layout.settling)), arg("lattice_velocity", layout.lattice_velocity),
          arg("every", round_up(subject.length() / velocity))),
      std::move(models.notes)};
}

}  // namespace eddyline
