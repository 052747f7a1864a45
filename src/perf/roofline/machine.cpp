#include "perf/roofline/machine.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <limits>

#include "case/document.hpp"
#include "case/other_files.hpp"
#include "case/text.hpp"
#include "eddyline/error.hpp"
#include "flow/scheme.hpp"
#include "system/spelling.hpp"

namespace eddyline::perf {
namespace {

using casefile::Value;

constexpr int kVersion = 1;
constexpr std::string_view kKind = "machine file";
constexpr std::size_t kLongestName = 200;
constexpr std::size_t kLongestSource = 400;
constexpr std::size_t kLongestList = 32;

struct BuiltInMachine {
  std::string_view name;
  std::string_view text;
};

constexpr std::array kBuiltIn{
#include "built_in_machines.inc"
};

/// A figure's key, and where a T keeps it.
template <class T>
struct Field {
  std::string_view key;
  double T::* member;
  bool is_required = true;
};

using Figures = Machine::Figures;
using Level = Machine::Level;
using Stride = Machine::Stride;
using Landmark = Machine::Landmark;

constexpr std::array<Field<Figures>, 4> kFigureFields{{{"bandwidth_gbs", &Figures::bandwidth_gbs, false},
                                                       {"fp32_gflops", &Figures::fp32_gflops, false},
                                                       {"fp64_gflops", &Figures::fp64_gflops, false},
                                                       {"shared_bytes", &Figures::shared_bytes, false}}};
constexpr std::array<Field<Level>, 5> kLevelFields{{{"bytes", &Level::bytes, false},
                                                    {"read_gbs", &Level::read_gbs},
                                                    {"copy_gbs", &Level::copy_gbs},
                                                    {"in_place_gbs", &Level::in_place_gbs},
                                                    {"latency_ns", &Level::latency_ns}}};
constexpr std::array<Field<Stride>, 2> kStrideFields{{{"bytes", &Stride::bytes}, {"gbs", &Stride::gbs}}};
constexpr std::array<Field<Landmark>, 2> kLandmarkFields{
    {{"flops_per_byte", &Landmark::flops_per_byte}, {"gflops", &Landmark::gflops}}};

double read_figure(const Value& value) { return figure_in(value, 1e-6, 1e15); }

template <class T, std::size_t N>
T read_fields(const Value& table, const std::array<Field<T>, N>& fields, casefile::Words other_keys) {
  for (const auto& field : fields) other_keys.push_back(field.key);
  table.allow_keys(other_keys);
  T result;
  for (const auto& [key, member, is_required] : fields) {
    if (is_required || table.find(key) != nullptr) result.*member = read_figure(table.require(key, "900"));
  }
  return result;
}

template <class T, std::size_t N>
T read_named(const Value& table, const std::array<Field<T>, N>& fields) {
  T result = read_fields(table, fields, {"name"});
  result.name = read_line(table.require("name", "\"L2\""), kLongestName);
  return result;
}

Figures read_figures(const Value& file, std::string_view section) {
  if (file.find(section) == nullptr) return {};
  const Value table = file.section(section);
  Figures figures = read_fields(table, kFigureFields, {"source"});
  figures.source = read_line(table.require("source", "\"where these figures come from\""), kLongestSource);
  return figures;
}

std::span<const Value> measured_list(const Value& file, std::string_view name) {
  const std::span<const Value> tables = file.sections(name);
  if (tables.size() > kLongestList)
    tables[kLongestList].fail(fmt::format("a file may have {} of [[{}]]; remove some", kLongestList, name));
  if (!tables.empty() && file.find("measured") == nullptr)
    tables.front().fail("is a measurement, and needs its source; add [measured], with a source under it");
  return tables;
}

template <class Choice>
Choice read_choice(const Value& table, std::string_view key, std::span<const std::string_view> names) {
  return static_cast<Choice>(table.require(key, casefile::toml_string(names[0])).as_place_among(names));
}

Machine::KernelSpeed read_kernel(const Value& table, const Machine& machine) {
  table.allow_keys(
      {"lattice", "collision", "precision", "steps_a_sweep", "tile_rows", "tile_planes", "mlups"});
  const Scheme scheme{read_choice<Lattice>(table, "lattice", kLatticeNames),
                      read_choice<Collision>(table, "collision", kCollisionNames),
                      read_choice<Precision>(table, "precision", kPrecisionNames)};
  if (const auto mismatch = find_mismatch(scheme)) table.find(mismatch->part)->fail(mismatch->reason);
  if (machine.measured.gflops(scheme.precision) + machine.data_sheet.gflops(scheme.precision) == 0)
    table.find("precision")->fail("has no roof; add fp64_gflops under [measured] or [data_sheet]");
  const auto count = [&](std::string_view key, int usual, Index most) {
    const Value* value = table.find(key);
    return value != nullptr ? static_cast<int>(value->as_count(1, most)) : usual;
  };
  const Sweep sweep{count("steps_a_sweep", 1, 16), count("tile_rows", 0, 1'000'000),
                    count("tile_planes", 0, 1'000'000)};
  for (const auto& other : machine.kernels) {
    if (other.is_of(scheme) && other.sweep.steps == sweep.steps)
      table.fail("this kernel is listed twice; keep one of its speeds");
  }
  return {scheme, sweep, read_figure(table.require("mlups", "20000"))};
}

void read_lists(const Value& file, Machine& machine) {
  double smaller = 0;
  for (const Value& table : measured_list(file, "level")) {
    const Level& level = machine.levels.emplace_back(read_named(table, kLevelFields));
    const double bytes = level.bytes > 0 ? level.bytes : std::numeric_limits<double>::infinity();
    if (bytes <= smaller)
      table.fail(
          "is out of order; list caches from the smallest, and then the memory, which alone has no bytes");
    smaller = bytes;
  }
  for (const Value& table : measured_list(file, "stride"))
    machine.strides.push_back(read_fields(table, kStrideFields, {}));
  for (const Value& table : measured_list(file, "landmark"))
    machine.landmarks.push_back(read_named(table, kLandmarkFields));
  for (const Value& table : measured_list(file, "kernel"))
    machine.kernels.push_back(read_kernel(table, machine));
}

Machine read_machine(const Value& file) {
  casefile::refuse_other_version(file, kVersion);
  file.allow_keys(
      {"version", "name", "backend", "data_sheet", "measured", "level", "stride", "landmark", "kernel"});
  Machine machine{.name{},
                  .backend{},
                  .data_sheet = read_figures(file, "data_sheet"),
                  .measured = read_figures(file, "measured")};
  (void)file.require("version", "1");
  machine.name = read_line(file.require("name", "\"My card\""), kLongestName);
  machine.backend = file.require("backend", "\"cuda\"").as_choice({"cuda", "opencl", "cpu"});
  for (const auto& field : std::span(kFigureFields).first(2)) {
    if (machine.measured.*field.member + machine.data_sheet.*field.member > 0) continue;
    file.fail(
        fmt::format("{0} is missing; add it under [data_sheet] or [measured], as in {0} = 900", field.key));
  }
  read_lists(file, machine);
  return machine;
}

std::string text_line(std::string_view key, std::string_view text) {
  return fmt::format("{} = {}\n", key, casefile::toml_string(text));
}

template <class T, std::size_t N>
std::string field_lines(const T& values, const std::array<Field<T>, N>& fields) {
  std::string text;
  for (const auto& field : fields) {
    const double figure = values.*field.member;
    if (figure > 0)
      text += fmt::format("{} = {:.{}g}\n", field.key, figure, field.key.ends_with("bytes") ? 15 : 6);
  }
  return text;
}

std::string section_text(std::string_view name, const Figures& figures) {
  if (figures.source.empty()) return "";
  return fmt::format("\n[{}]\n{}{}", name, text_line("source", figures.source),
                     field_lines(figures, kFigureFields));
}

}  // namespace

Machine parse_machine(std::string_view bytes, std::string_view source) {
  return read_machine(casefile::parse_document(bytes, source));
}

std::vector<std::string_view> built_in_machines() {
  std::vector<std::string_view> names(kBuiltIn.size());
  std::ranges::transform(kBuiltIn, names.begin(), &BuiltInMachine::name);
  return names;
}

Machine load_machine(const std::string& path_or_name) {
  std::error_code error;
  const auto* built_in = std::ranges::find(kBuiltIn, path_or_name, &BuiltInMachine::name);
  if (built_in != kBuiltIn.end() && !std::filesystem::is_regular_file(path_or_name, error))
    return parse_machine(built_in->text, built_in->name);
  if (path_or_name.find_first_of("./") == std::string::npos &&
      !std::filesystem::exists(path_or_name, error)) {
    throw InputError(fmt::format("{} is neither a file nor a machine that is built in; {}",
                                 casefile::in_quotes(path_or_name),
                                 suggest(path_or_name, built_in_machines())));
  }
  return parse_machine(casefile::read_bytes(path_or_name, kKind), path_or_name);
}

std::string machine_text(const Machine& machine) {
  std::string text = fmt::format("version = {}\n", kVersion) + text_line("name", machine.name) +
                     text_line("backend", machine.backend) + section_text("data_sheet", machine.data_sheet) +
                     section_text("measured", machine.measured);
  for (const Level& level : machine.levels)
    text += "\n[[level]]\n" + text_line("name", level.name) + field_lines(level, kLevelFields);
  for (const Stride& stride : machine.strides) text += "\n[[stride]]\n" + field_lines(stride, kStrideFields);
  for (const Landmark& landmark : machine.landmarks)
    text += "\n[[landmark]]\n" + text_line("name", landmark.name) + field_lines(landmark, kLandmarkFields);
  for (const auto& [scheme, sweep, mlups] : machine.kernels) {
    text += "\n[[kernel]]\n" + text_line("lattice", name_of(scheme.lattice)) +
            text_line("collision", name_of(scheme.collision)) +
            text_line("precision", name_of(scheme.precision)) +
            fmt::format("steps_a_sweep = {}\n", sweep.steps) +
            (sweep.tile_rows > 0 ? fmt::format("tile_rows = {}\n", sweep.tile_rows) : "") +
            (sweep.tile_planes > 0 ? fmt::format("tile_planes = {}\n", sweep.tile_planes) : "") +
            fmt::format("mlups = {:.6g}\n", mlups);
  }
  return text;
}

}  // namespace eddyline::perf
