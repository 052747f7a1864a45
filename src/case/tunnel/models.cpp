#include "case/tunnel/models.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "case/stages.hpp"
#include "case/text.hpp"
#include "geometry/airfoil.hpp"
#include "geometry/revolution.hpp"
#include "system/home_folder.hpp"
#include "system/text_encoding.hpp"

namespace eddyline::tunnel {
namespace {

namespace fs = std::filesystem;
using namespace casefile;

/// A wing's frontal area is under this share of its planform's.
constexpr double kThickestWing = 0.3;

/// Spokes and brakes make a wheel's Revolution::misfit about half of this.
constexpr double kMostWheelMisfit = 0.5;
/// The most by which a wheel may be longer than high.
constexpr double kMostWheelOvalness = 1.2;

/// Marks the meshes that `--wheels` names, and adds the files that only it names.
void mark_wheels(const std::vector<std::string>& wheels, std::vector<Part>& parts) {
  for (const std::string& wheel : wheels) {
    const auto is_named = [&](const Part& part) {
      return part.file == wheel || part.file.filename() == wheel || unpacked_name(part.file).stem() == wheel;
    };
    if (std::error_code unused;
        std::ranges::none_of(parts, is_named) && fs::is_regular_file(expand_home(wheel), unused))
      parts.push_back({wheel, {}, {}});
    if (std::ranges::none_of(parts, is_named)) {
      throw InputError(
          fmt::format("--wheels: {} is neither a file nor the name of one of the meshes, such as {}",
                      in_quotes(wheel), in_quotes(unpacked_name(parts.back().file).stem().string())));
    }
    for (Part& part : parts) part.is_wheel = part.is_wheel || is_named(part);
  }
}

/// Brings the meshes to metres, and gives the line that does so in the case.
std::string apply_unit(const TunnelOptions& options, std::vector<Part>& parts, Models& models) {
  const Cuboid drawn = bounds_of(parts);
  const auto [metres, line] =
      choose_unit(options.unit, std::ranges::max(drawn.max - drawn.min), models.notes);
  for (Part& part : parts) transform(*part.mesh, metres * Vec3(1, 1, 1), {}, {});
  return line;
}

void place_ground(const TunnelOptions& options, std::span<const Part> parts, Models& models) {
  if (!options.ground) {
    if (options.ground_height)
      throw InputError("--ground-height: there is no ground; add --ground fixed or --ground moving");
    return;
  }
  Subject& subject = models.subject;
  const double height =
      options.ground_height ? option("--ground-height", *options.ground_height).as_quantity(kLength) : 0;
  if (subject.box.max[2] - height < subject.extents()[2] / 2 || subject.box.max[2] <= height) {
    throw InputError(fmt::format(
        "--ground: the ground at z = {:g} m would bury the mesh, which has z from {:.4g} to {:.4g} m; "
        "give --ground-height",
        height, subject.box.min[2], subject.box.max[2]));
  }
  subject.ground = height;
  const Cuboid above = bounds_of(parts, std::ranges::all_of(parts, &Part::is_wheel));
  const double clearance = above.min[2] - height;
  models.notes.push_back(
      clearance >= 0
          ? fmt::format("The ground clearance is {:.4g} m.", clearance)
          : fmt::format("There is no ground clearance: the mesh reaches {:.4g} m below the ground.",
                        -clearance));
  subject.box.min[2] = std::max(subject.box.min[2], height);
}

void measure_areas(std::span<const Part> parts, Models& models) {
  Subject& subject = models.subject;
  std::vector<Shape> shapes;
  for (const Part& part : parts) {
    shapes.emplace_back(part.mesh);
    subject.wetted_area += area_of(*part.mesh);
  }
  const Vec3 extents = subject.extents();
  Cuboid within{subject.box.min - norm(extents) * Vec3(1, 1, 1),
                subject.box.max + norm(extents) * Vec3(1, 1, 1)};
  if (subject.ground) within.min[2] = *subject.ground;
  subject.frontal_area = frontal_area(shapes, {1, 0, 0}, within, 3);
  const int span = extents[1] >= extents[2] ? 1 : 2;
  const Vec3 lift = span == 1 ? Vec3(0, 0, 1) : Vec3(0, 1, 0);
  const double planform = frontal_area(shapes, lift, within, 3);
  subject.is_wing = subject.frontal_area < kThickestWing * planform && extents[span] >= 0.9 * extents[0];
  if (subject.is_wing) {
    models.reference =
        fmt::format("area = {:.5g}  # the planform's, as this is a wing\nlift_direction = {}\n", planform,
                    vector_text(lift));
    models.notes.push_back(fmt::format(
        "Took it for a wing, so the coefficients use its planform area of {:.4g} m^2.", planform));
  } else if (parts.size() > 1) {
    models.reference =
        fmt::format("area = {:.5g}  # the frontal area of all, so that their coefficients add up\n",
                    subject.frontal_area);
  }
}

/// It rolls on the ground if it touches that.
std::string spin_of(const Part& wheel, const Subject& subject, double velocity,
                    std::vector<std::string>& notes) {
  const auto found = find_revolution(*wheel.mesh);
  const Vec3 extents = bounds(*wheel.mesh).max - bounds(*wheel.mesh).min;
  if (!found || found->misfit > kMostWheelMisfit || 2 * found->radius > kMostWheelOvalness * extents[2]) {
    throw InputError(fmt::format(
        "--wheels: {} is not round about one axis across the flow; give each axle a file of its own, "
        "or write its spin in the case",
        in_quotes(wheel.name)));
  }
  const double height = subject.ground ? found->center[2] - *subject.ground : 0;
  const double radius = height > found->radius / 2 ? std::min(height, found->radius) : found->radius;
  const auto rounded = [](const Vec3& v, double unit) {
    return vector_text(unit *
                       Vec3(std::round(v[0] / unit), std::round(v[1] / unit), std::round(v[2] / unit)));
  };
  const std::string pivot = rounded(found->center, std::pow(10.0, std::floor(std::log10(radius)) - 3));
  const std::string axis = rounded(-1 * found->axis, 1e-3);
  notes.push_back(fmt::format("{} rolls with a radius of {:.4g} m, about {} through {}.",
                              in_quotes(wheel.name), radius, axis, pivot));
  return fmt::format("spin = {{ pivot = {}, axis = {}, rate = {:.5g} }}  # rad/s\n", pivot, axis,
                     velocity / radius);
}

Models airfoil_model(std::span<const fs::path> files, const TunnelOptions& options) {
  if (files.size() > 1)
    throw InputError("an airfoil makes a 2D case; give it alone, and add other bodies to that case");
  for (const auto& [given, name] : {std::pair{options.unit.has_value(), "--unit"},
                                    {options.ground.has_value(), "--ground"},
                                    {options.ground_height.has_value(), "--ground-height"},
                                    {!options.wheels.empty(), "--wheels"}}) {
    if (given)
      throw InputError(fmt::format("{}: does not apply to an airfoil, whose chord is 1 m; remove it", name));
  }
  const std::string path = path_text(files[0]);
  Cuboid box = bounds(extruded(read_airfoil(expand_home(files[0]))));
  box.min[2] = box.max[2] = 0;
  return {
      {.dimensions = 2,
       .box = box,
       .frontal_area = box.max[1] - box.min[1],
       .wetted_area = 2,
       .is_wing = true},
      fmt::format("[[body]]\nname = \"airfoil\"\nairfoil = {}\nchord = 1\nangle_of_attack = 0  # degrees\n\n",
                  path),
      "airfoil",
      "",
      {}};
}

}  // namespace

void load(std::vector<Part>& parts) {
  for (Part& part : parts) {
    path_text(part.file);
    GroupedMesh file = read_grouped_mesh(expand_home(part.file));
    part.mesh = std::make_shared<Mesh>(std::move(file.mesh));
    part.has_groups = std::ranges::any_of(
        file.sections, [&](const auto& section) { return section.name != file.sections[0].name; });
    const std::string stem = unpacked_name(part.file).stem().string();
    std::string name = stem;
    for (int copy = 2; std::ranges::count(parts, name, &Part::name) > 0; ++copy)
      name = fmt::format("{}_{}", stem, copy);
    part.name = name;
  }
}

Cuboid bounds_of(std::span<const Part> parts, bool with_wheels) {
  Cuboid box = Cuboid::nothing();
  for (const Part& part : parts) {
    if (part.is_wheel && !with_wheels) continue;
    const Cuboid own = bounds(*part.mesh);
    box.include(own.min);
    box.include(own.max);
  }
  return box;
}

double area_of(const Mesh& mesh) {
  double area = 0;
  for (const Triangle& triangle : mesh.triangles) {
    const auto [a, b, c] = mesh.corners(triangle);
    area += norm(cross(b - a, c - a)) / 2;
  }
  return area;
}

std::string refine_tables(const Layout& layout) {
  std::string text;
  for (const auto& [box, level] : layout.boxes) {
    text += fmt::format("[[refine]]  # cells of {:.6g} m\nmin = {}\nmax = {}\nlevel = {}\n\n",
                        std::ldexp(layout.cell_size, -level), vector_text(box.min, layout.grid.dimensions),
                        vector_text(box.max, layout.grid.dimensions), level);
  }
  return text;
}

Value option(std::string_view name, std::string_view text) {
  Value value;
  value.kind = Value::Kind::text;
  value.text = text;
  value.place = name;
  return value;
}

std::string vector_text(const Vec3& v, int dimensions) {
  const Vec3 plain = v + Vec3();  // Never -0.
  return fmt::format("[{:.12g}]", fmt::join(plain.begin(), plain.begin() + dimensions, ", "));
}

std::string path_text(const std::filesystem::path& file) {
  const std::string path = file.string();
  if (valid_utf8_length(path) < path.size() || has_controls(path)) {
    throw InputError(
        fmt::format("{}: a case file cannot hold this path; rename it in plain UTF-8 text", in_quotes(path)));
  }
  return toml_string(path);
}

std::pair<double, std::string> choose_unit(const std::optional<std::string>& given, double longest,
                                           std::vector<std::string>& notes, double longest_in_metres) {
  const std::string unit = given.value_or(longest <= longest_in_metres ? "m" : "mm");
  const double metres = option("--unit", unit).as_unit(kLength);
  if (given) return {metres, "unit = " + toml_string(unit)};
  notes.push_back(fmt::format(
      "Guessed that the unit is {}, which makes the longest side {:.4g} m. If it is not, give --unit.", unit,
      longest * metres));
  return {metres, fmt::format("unit = {}  # a guess: if it is wrong, write the case again with --unit",
                              toml_string(unit))};
}

Models read_models(std::vector<fs::path> files, const TunnelOptions& options, double velocity) {
  if (std::ranges::any_of(files, [](const fs::path& file) { return extension_of(file) == ".dat"; }))
    return airfoil_model(files, options);
  std::vector<Part> parts(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) parts[i].file = std::move(files[i]);
  mark_wheels(options.wheels, parts);
  load(parts);
  Models models;
  const std::string unit = apply_unit(options, parts, models);
  Subject& subject = models.subject;
  subject.box = bounds_of(parts);
  const Vec3 extents = subject.extents();
  if (!(norm(extents) > 1e-12 && norm(extents) < 1e12)) {
    throw InputError(fmt::format("{}: a mesh of {:g} x {:g} x {:g} m is no body; check the file and --unit",
                                 parts[0].file.string(), extents[0], extents[1], extents[2]));
  }
  place_ground(options, parts, models);
  measure_areas(parts, models);

  // Pictures are cut through the first body.
  const auto size_of = [](const Part& part) {
    return part.is_wheel ? 0 : norm(bounds(*part.mesh).max - bounds(*part.mesh).min);
  };
  const auto largest = std::ranges::max_element(parts, {}, size_of);
  std::rotate(parts.begin(), largest, largest + 1);
  models.leader = parts[0].name;
  for (const Part& part : parts) {
    const Vec3 own = bounds(*part.mesh).max - bounds(*part.mesh).min;
    models.tables += fmt::format("[[body]]  # {:.4g} m\nname = {}\nmesh = {}\n{}\n", fmt::join(own, " x "),
                                 toml_string(part.name), path_text(part.file), unit);
    models.tables += part.is_wheel
                         ? spin_of(part, subject, velocity, models.notes)
                         : "# rotate = [0, 0, 0]  # degrees about x, y and z, through the mesh's origin\n";
    models.tables += part.has_groups ? "# groups = true  # a load for each of the mesh's groups\n\n" : "\n";
  }
  return models;
}

}  // namespace eddyline::tunnel
