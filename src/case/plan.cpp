#include "case/plan.hpp"

#include <fmt/core.h>

#include "case/document.hpp"
#include "case/draft.hpp"
#include "case/stages.hpp"
#include "core/scheme.hpp"
#include "eddyline/error.hpp"

namespace eddyline {
namespace {

using namespace casefile;

constexpr Index kVersion = 1;
constexpr double kMostCells = 1e17;
constexpr double kMostCellsAlongAxis = 1e9;
constexpr double kDefaultSmagorinsky = 0.1;

struct Section {
  std::string_view name;
  Words keys;
};

/// The sections written in single brackets. Those in double brackets are checked where they are read.
const std::vector<Section>& plain_sections() {
  static const std::vector<Section> sections{
      {"fluid", {"viscosity", "density", "acceleration"}},
      {"domain", {"size", "origin", "cell_size"}},
      {"boundary", {"x", "y", "z", "x_min", "x_max", "y_min", "y_max", "z_min", "z_max"}},
      {"reference", {"velocity", "length", "area", "drag_direction", "lift_direction"}},
      {"initial", {"velocity", "pressure"}},
      {"run",
       {"time", "steps", "lattice_velocity", "relaxation_time", "ramp_time", "steady", "average_from",
        "grid_error"}},
      {"solver",
       {"lattice", "collision", "precision", "memory", "turbulence", "smagorinsky_constant", "wall_model",
        "walls"}},
      {"output",
       {"fields", "images", "fields_every", "images_every", "history_every", "surfaces", "mean_fields",
        "vorticity", "q_criterion", "checkpoint_every", "view_from", "vortex_threshold"}}};
  return sections;
}

void check_version(const Value& document) {
  const Value* version = document.find("version");
  if (version != nullptr && version->as_count(1, kMostSteps) > kVersion) {
    version->fail(
        fmt::format("the case is for a newer Eddyline, and this one reads version {}; upgrade", kVersion));
  }
}

/// A key under the wrong heading is told so, and not offered a spelling.
void check_table(const Value& table, const Words& keys) {
  for (const Value& item : table.items) {
    if (std::ranges::count(keys, item.key) > 0) continue;
    if (item.key == "version") item.fail("unknown key here; move it above the first section");
    for (const Section& home : plain_sections()) {
      if (std::ranges::count(home.keys, item.key) == 0 || item.key == "velocity") continue;
      item.fail(fmt::format("unknown key here; it belongs under [{0}], as {0}.{1}", home.name, item.key));
    }
  }
  table.allow_keys(keys);
}

/// Runs before anything is read, so that a misspelt key is not reported as a missing one.
void check_keys(const Value& document) {
  Words names{"version", "body", "opening", "probe", "slice", "region"};
  for (const Section& section : plain_sections()) names.push_back(section.name);
  check_table(document, names);
  for (const Section& section : plain_sections()) check_table(document.section(section.name), section.keys);
}

void require_countable(const Value& cell_size, const Vec3& cells) {
  const double total = cells[0] * cells[1] * cells[2];
  if (total <= kMostCells && std::ranges::max(cells) <= kMostCellsAlongAxis) return;
  throw MachineError(cell_size.located(fmt::format(
      "a grid of {:.6g} x {:.6g} x {:.6g} cells needs more memory than is available on any machine; raise "
      "cell_size, or check its unit and that of size",
      cells[0], cells[1], cells[2])));
}

Index whole_cells(const Value& side, double cells, double cell_size) {
  const double whole = std::round(cells);
  if (whole >= 1 && std::abs(cells - whole) <= 1e-6 * whole) return static_cast<Index>(whole);
  const double length = cells * cell_size;
  if (cells < 1)
    side.fail(fmt::format("{:.9g} m is less than one cell of {:.9g} m; check the units of size and cell_size",
                          length, cell_size));
  const double below = std::floor(cells);
  side.fail(fmt::format(
      "{:.9g} m is {:.9g} cells of {:.9g} m, not a whole number; use {:.9g} ({} cells) or {:.9g} ({} "
      "cells), or a cell_size of {:.9g}",
      length, cells, cell_size, below * cell_size, below, (below + 1) * cell_size, below + 1,
      length / whole));
}

void read_domain(const Value& domain, Plan& plan) {
  const Value& size = domain.require("size", "[2, 1, 1]");
  const Value& cell_size = domain.require("cell_size", "\"5 mm\"");
  Grid& grid = plan.flow.grid;
  Units& units = plan.units;
  units.dimensions = grid.dimensions = size.items.size() == 2 ? 2 : 3;
  units.length = cell_size.as_positive(kLength);

  const auto sides = size.as_components(grid.dimensions);
  Vec3 cells(1, 1, 1);
  std::ranges::transform(sides, cells.begin(),
                         [&](const Value& side) { return side.as_positive(kLength) / units.length; });
  require_countable(cell_size, cells);
  for (int axis = 0; axis < grid.dimensions; ++axis)
    grid.cells[axis] = whole_cells(sides[axis], cells[axis], units.length);

  if (const Value* origin = domain.find("origin")) units.origin = origin->as_vector(kLength, grid.dimensions);
  if (grid.dimensions == 2) units.origin[2] = -units.length / 2;
}

/// Leaves `choice` alone if the key is absent. `names` are in the order of the enumeration.
template <class Enum>
void read_choice(const Value* given, std::span<const std::string_view> names, Enum& choice) {
  if (given != nullptr) choice = static_cast<Enum>(given->as_place_among(names));
}

void read_scheme(const Value& solver, Flow& flow) {
  Scheme& scheme = flow.scheme;
  const bool is_flat = flow.grid.dimensions == 2;
  const Lattice usual = is_flat ? Lattice::d2q9 : Lattice::d3q27;
  scheme.lattice = usual;
  read_choice(solver.find("lattice"), kLatticeNames, scheme.lattice);
  read_choice(solver.find("collision"), kCollisionNames, scheme.collision);
  read_choice(solver.find("precision"), kPrecisionNames, scheme.precision);
  read_choice(solver.find("memory"), kMemoryNames, scheme.memory);
  if ((scheme.lattice == Lattice::d2q9) != is_flat) {
    solver.find("lattice")->fail(
        fmt::format("does not fit a domain whose size has {} numbers; use \"{}\", or remove it",
                    flow.grid.dimensions, name_of(usual)));
  }
  if (const auto mismatch = find_mismatch(scheme)) solver.find(mismatch->part)->fail(mismatch->reason);
}

bool has_wall_model(const Value& solver) {
  const Value* given = solver.find("wall_model");
  return given != nullptr && given->as_flag();
}

double smagorinsky_constant(const Value& solver) {
  const Value* turbulence = solver.find("turbulence");
  const Value* given = solver.find("smagorinsky_constant");
  const bool is_on = turbulence != nullptr && turbulence->as_choice({"none", "smagorinsky"}) == "smagorinsky";
  if (given == nullptr) return is_on ? kDefaultSmagorinsky : 0;
  if (!is_on) given->fail("applies only with turbulence = \"smagorinsky\"; add that, or remove this");
  const double constant = given->as_positive(kPure);
  if (constant > 1) given->fail(fmt::format("must be at most 1, not {}; 0.1 to 0.2 is usual", constant));
  return constant;
}

bool is_staircase(const Value& solver) {
  const Value* walls = solver.find("walls");
  return walls != nullptr && walls->as_choice({"interpolated", "staircase"}) == "staircase";
}

/// The viscosity may set the time step, which the acceleration then needs.
void read_fluid(const Value& fluid, const Value& run, Plan& plan) {
  choose_time_step(run, fluid.require("viscosity", kViscosity.example).as_positive(kViscosity), plan);
  if (const Value* density = fluid.find("density")) plan.units.density = density->as_positive(kDensity);
  if (const Value* acceleration = fluid.find("acceleration")) {
    plan.flow.acceleration =
        acceleration->as_vector(kAcceleration, plan.units.dimensions) / plan.units.acceleration();
  }
}

Plan plan_of(const Value& document) {
  const Value run = document.section("run");
  const Value reference = document.section("reference");
  Plan plan;
  read_domain(document.section("domain"), plan);
  read_scheme(document.section("solver"), plan.flow);
  plan.flow.smagorinsky = smagorinsky_constant(document.section("solver"));
  plan.flow.wall_model = has_wall_model(document.section("solver"));
  plan.staircase = is_staircase(document.section("solver"));
  read_bodies(document, plan);
  const Conditions conditions = read_conditions(document, plan);

  read_reference_velocity(reference, conditions, plan);
  read_fluid(document.section("fluid"), run, plan);
  read_run_length(run, plan);
  const double duration = static_cast<double>(plan.schedule.steps) * plan.units.time;
  const Survey imposed = survey(conditions, plan.flow.grid, duration);
  plan.units.pressure_zero = imposed.pressure_zero;
  impose(conditions, plan);

  read_reference_frame(document, imposed, plan);
  estimate_extremes(imposed, plan);
  read_schedule(run, document.section("output"), plan);
  read_sponges(conditions, imposed, plan);
  read_probes(document, plan);
  read_slices_and_regions(document, plan);
  advise(document, imposed, plan);
  plan.text = document_text(document);
  plan.document = std::make_shared<const Value>(document);
  return plan;
}

}  // namespace

Plan casefile::make_plan(Value document, const std::filesystem::path& folder) {
  if (document.items.empty()) document.fail("the case is empty; write one with `eddyline new MESH`");
  check_version(document);
  check_keys(document);
  anchor_body_paths(document, folder);
  return plan_of(document);
}

SurfaceOptions Plan::surface_options() const {
  SurfaceOptions options{flow.openings, opening_names, missing_faces, 0, staircase};
  for (int face = 0; face < kFaces; ++face) {
    const FaceKind kind = flow.faces[face].kind;
    if (kind == FaceKind::velocity || holds_pressure(kind)) options.open_faces |= 1U << face;
  }
  return options;
}

std::vector<std::string> plain_keys() {
  std::vector<std::string> keys;
  for (const Section& section : plain_sections()) {
    for (const std::string_view key : section.keys) keys.push_back(fmt::format("{}.{}", section.name, key));
  }
  return keys;
}

}  // namespace eddyline
