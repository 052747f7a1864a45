#include "accelerator/explore/design_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "case/document.hpp"
#include "case/other_files.hpp"
#include "flow/scheme.hpp"

namespace eddyline::explore {
namespace {

using casefile::Value;
using casefile::Words;

constexpr int kVersion = 1;
constexpr std::size_t kLongestName = 100;
constexpr std::size_t kLongestSource = 400;
constexpr std::size_t kLongestList = 64;
constexpr Index kMostMaps = 65'535;
constexpr Index kLongestMapSide = 16'384;
constexpr Index kMostChips = 1 << 20;

/// These leave `target` alone if the key is absent.
void read_figure(const Value& table, std::string_view key, double least, double most, double& target) {
  if (const Value* value = table.find(key)) target = figure_in(*value, least, most);
}

void read_count(const Value& table, std::string_view key, Index most, auto& target) {
  if (const Value* value = table.find(key)) target = value->as_count(1, most);
}

/// One choice, or a list of them to search.
template <class T>
void read_choices(const Value& table, std::string_view key, std::vector<T>& target, const auto& read) {
  const Value* value = table.find(key);
  if (value == nullptr) return;
  const auto items = value->kind == Value::Kind::list ? std::span(value->items) : std::span(value, 1);
  if (items.empty() || items.size() > kLongestList)
    value->fail(fmt::format("write one choice, or a list of 1 to {}", kLongestList));
  target.clear();
  for (const Value& item : items) {
    const auto choice = static_cast<T>(read(item));
    if (std::ranges::find(target, choice) != target.end()) item.fail("is in the list twice; remove one");
    target.push_back(choice);
  }
}

Precision read_precision(const Value& value) {
  return static_cast<Precision>(value.as_place_among(std::span(kPrecisionNames).first(2)));
}

Index3 read_triple(const Value& value, const Index3& most) {
  const auto items = value.as_components(3);
  return {items[0].as_count(1, most[0]), items[1].as_count(1, most[1]), items[2].as_count(1, most[2])};
}

std::span<const Value> read_pair(const Value& value, std::string_view form) {
  if (value.kind != Value::Kind::list || value.items.size() != 2)
    value.fail(fmt::format("write a list of two numbers, {}", form));
  return value.items;
}

/// [rows, columns], or one number for both.
std::array<Index, 2> read_extents(const Value& value, Index rows, Index columns) {
  if (value.kind != Value::Kind::list) {
    const Index side = value.as_count(1, std::min(rows, columns));
    return {side, side};
  }
  const auto items = read_pair(value, "[rows, columns]");
  return {items[0].as_count(1, rows), items[1].as_count(1, columns)};
}

Link read_link(const Value& table) {
  table.allow_keys({"chips", "bandwidth_gbs", "latency_ns"});
  Link link;
  read_choices(table, "chips", link.chips, [](const Value& value) { return value.as_count(1, kMostChips); });
  link.bandwidth_gbs = figure_in(table.require("bandwidth_gbs", "121"), 1e-3, 1e6);
  link.latency_ns = figure_in(table.require("latency_ns", "500"), 0, 1e9);
  return link;
}

constexpr std::array kStreamingKeys{"channels",    "cascade",    "tile_rows",
                                    "smagorinsky", "body_force", "wall_share"};

/// Any of these keys, and `pes`, rules out the kinds of PE that it does not apply to.
void read_streaming(const Value& table, const Platform& platform, Lbm& lbm) {
  const auto up_to = [](Index most) {
    return [most](const Value& value) { return value.as_count(1, most); };
  };
  read_choices(table, "channels", lbm.channels, [&](const Value& value) {
    const Index count = value.as_count(1, hardware::kMostChannels);
    if (count > platform.dram.channels) {
      value.fail(fmt::format("is more than the DRAM's {}; lower it, or raise the platform's dram_channels",
                             platform.dram.channels));
    }
    return count;
  });
  read_choices(table, "cascade", lbm.cascades, up_to(hardware::kDeepestCascade));
  read_choices(table, "tile_rows", lbm.tile_rows, up_to(hardware::kLongestTileSide));
  if (const Value* value = table.find("smagorinsky")) lbm.has_smagorinsky = value->as_flag();
  if (const Value* value = table.find("body_force")) lbm.has_body_force = value->as_flag();
  read_figure(table, "wall_share", 0, 1, lbm.wall_share);
  if (lbm.wall_share > 0 && !lbm.has_smagorinsky)
    table.find("wall_share")->fail("costs cycles only with smagorinsky = true; set that, or remove this");

  const auto narrow = [&](const char* key, bool streams) {
    const Value* value = table.find(key);
    if (value == nullptr) return;
    std::erase_if(lbm.kinds,
                  [&](hardware::PeKind kind) { return (kind == hardware::PeKind::streaming) != streams; });
    if (!lbm.kinds.empty()) return;
    value->fail(streams ? R"(applies only to streaming PEs; set pe = "streaming", or remove it)"
                        : "does not apply to streaming PEs; give their channels and cascade instead");
  };
  for (const char* key : kStreamingKeys) narrow(key, true);
  narrow("pes", false);
}

Lbm read_lbm(const Value& file, const Platform& platform) {
  const Value table = file.section("lbm");
  Words keys{"cells", "precision", "pe", "pes", "fold", "drain_every"};
  keys.insert(keys.end(), kStreamingKeys.begin(), kStreamingKeys.end());
  table.allow_keys(keys);
  constexpr Index kLongest = hardware::kLongestTileSide;
  Lbm lbm{.cells = read_triple(table.require("cells", "[64, 64, 64]"), {kLongest, kLongest, kLongest})};
  (void)table.require("precision", "\"fp64\"");
  read_choices(table, "precision", lbm.precisions, read_precision);
  read_choices(table, "pe", lbm.kinds,
               [](const Value& value) { return value.as_place_among(hardware::kPeNames); });
  read_choices(table, "fold", lbm.folds,
               [](const Value& value) { return value.as_count(1, hardware::kMostFold); });
  read_count(table, "drain_every", 1'000'000'000, lbm.drain_every);
  if (const Value* pes = table.find("pes")) {
    constexpr Index kMost = hardware::kMostPesAlongAxis;
    lbm.pes = read_triple(*pes, {kMost, kMost, kMost});
    for (int axis = 0; axis < 3; ++axis) {
      if (lbm.cells[axis] % (*lbm.pes)[axis] == 0) continue;
      pes->items[axis].fail(fmt::format("{} PEs cannot share {} cells evenly; use one of {}",
                                        (*lbm.pes)[axis], lbm.cells[axis],
                                        fmt::join(even_shares(lbm.cells[axis]), ", ")));
    }
  }
  read_streaming(table, platform, lbm);
  if (file.find("link") != nullptr) lbm.link = read_link(file.section("link"));
  return lbm;
}

Layer read_layer(const Value& table, const std::string& name) {
  table.allow_keys({"name", "inputs", "outputs", "size", "kernel", "stride", "tile"});
  const auto [rows, columns] = read_extents(table.require("size", "13"), kLongestMapSide, kLongestMapSide);
  constexpr Index kWidestKernel = 181;  // Whose square fits in a buffer.
  Layer layer{.name = table.find("name") != nullptr ? read_line(*table.find("name"), kLongestName) : name,
              .inputs = table.require("inputs", "192").as_count(1, kMostMaps),
              .outputs = table.require("outputs", "128").as_count(1, kMostMaps),
              .rows = rows,
              .columns = columns,
              .kernel = table.require("kernel", "3").as_count(1, kWidestKernel)};
  read_count(table, "stride", kWidestKernel, layer.stride);
  if (const Value* tile = table.find("tile")) {
    layer.tile = read_extents(*tile, rows, columns);
    const Index pixels = layer.reach((*layer.tile)[0]) * layer.reach((*layer.tile)[1]);
    if (pixels > kDeepestBuffer) {
      tile->fail(
          fmt::format("needs {} input pixels, and the engine's buffer holds at most {}; use a smaller tile",
                      pixels, kDeepestBuffer));
    }
  }
  return layer;
}

Convolution read_convolution(const Value& file) {
  const Value table = file.section("convolution");
  table.allow_keys({"precision", "multiply_adds", "tm", "tn"});
  Convolution work{.precision = read_precision(table.require("precision", "\"fp32\""))};
  read_count(table, "multiply_adds", kMostMultiplyAdds, work.multiply_adds);
  read_count(table, "tm", kMostMultiplyAdds, work.tm);
  read_count(table, "tn", kMostMultiplyAdds, work.tn);
  if (const Index least = work.tm.value_or(1) * work.tn.value_or(1); least > work.multiply_adds) {
    table.find(work.tm ? "tm" : "tn")
        ->fail(
            fmt::format("the shape needs {} multiply-adds of {}; lower tm or tn", least, work.multiply_adds));
  }
  const auto tables = file.sections("layer");
  if (tables.empty()) table.fail("has no layers; add a [[layer]] with inputs, outputs, size and kernel");
  if (constexpr std::size_t kMostLayers = 256; tables.size() > kMostLayers)
    tables[kMostLayers].fail(fmt::format("a file may have {} layers; remove some", kMostLayers));
  std::vector<std::string> numbers;
  for (std::size_t i = 1; i <= tables.size(); ++i) numbers.push_back(fmt::format("layer {}", i));
  const std::vector<std::string> names = casefile::unique_names(tables, numbers);
  for (std::size_t i = 0; i < tables.size(); ++i) work.layers.push_back(read_layer(tables[i], names[i]));
  return work;
}

Words with_platform_keys(Words keys) {
  keys.insert(keys.end(),
              {"clock_mhz", "bandwidth_gbs", "dram_channels", "dram_gb", "dram_latency_ns", "energy_factor"});
  return keys;
}

Fpga read_fpga(const Value& table, DramSystem& dram) {
  table.allow_keys(
      with_platform_keys({"part", "lut", "ff", "dsp", "bram", "uram", "routing_ceiling", "static_watts"}));
  Fpga fpga{.part = "custom", .capacity = {}};
  const Value* part = table.find("part");
  if (part != nullptr) {
    Words names;
    for (const FpgaPart& known : kFpgaParts) names.push_back(known.name);
    const FpgaPart& known = kFpgaParts[part->as_place_among(names)];
    fpga = {std::string(known.name), known.capacity};
    dram = known.dram.value_or(dram);
  }
  for (const FpgaResource& resource : kFpgaResources) {
    if (const Value* value = table.find(resource.key)) {
      fpga.capacity.*resource.member = static_cast<double>(value->as_count(0, 1'000'000'000'000));
      fpga.part = "custom";
    } else if (part == nullptr) {
      table.fail(fmt::format(
          "{} is missing; give all of lut, ff, dsp, bram and uram, or a part, as in part = \"VU9P\"",
          resource.key));
    }
  }
  read_figure(table, "routing_ceiling", 0.01, 1, fpga.routing_ceiling);
  read_figure(table, "static_watts", 0, 1e4, fpga.static_watts);
  return fpga;
}

Asic read_asic(const Value& table) {
  table.allow_keys(with_platform_keys({"node_nm", "volts", "volts_range", "area_mm2", "watts"}));
  const Value& node = table.require("node_nm", "16");
  Asic asic{.node_nm = static_cast<int>(node.as_count(1, 100'000))};
  if (std::ranges::find(kNodes, asic.node_nm) == kNodes.end())
    node.fail(fmt::format("the scaling has no such node; use one of {}", fmt::join(kNodes, ", ")));
  const auto [least, most] = kVoltsRange;
  read_figure(table, "volts", least, most, asic.volts);
  asic.volts_range = {asic.volts, asic.volts};
  if (const Value* range = table.find("volts_range")) {
    const auto ends = read_pair(*range, "[least, most]");
    asic.volts_range[0] = figure_in(ends[0], least, most);
    asic.volts_range[1] = figure_in(ends[1], asic.volts_range[0], most);
  }
  read_figure(table, "area_mm2", 1e-6, 1e6, asic.area_mm2);
  read_figure(table, "watts", 1e-6, 1e6, asic.watts);
  return asic;
}

/// The one of two sections that the file has.
std::string_view either(const Value& file, std::string_view a, std::string_view b, std::string_view role) {
  if (file.find(a) == nullptr && file.find(b) == nullptr)
    file.fail(fmt::format("the {} is missing; add [{}] or [{}]", role, a, b));
  if (file.find(a) != nullptr && file.find(b) != nullptr)
    file.find(b)->fail(fmt::format("a design has one {}; remove [{}] or [{}]", role, a, b));
  return file.find(a) != nullptr ? a : b;
}

Platform read_platform(const Value& file) {
  const Value table = file.section(either(file, "fpga", "asic", "platform"));
  Platform platform;
  if (table.key == "fpga") {
    platform.chip = read_fpga(table, platform.dram);
  } else {
    platform.chip = read_asic(table);
  }
  platform.clock_mhz = figure_in(table.require("clock_mhz", "250"), 1, 10'000);
  DramSystem& dram = platform.dram;
  if (dram.bandwidth_gbs == 0) (void)table.require("bandwidth_gbs", "19.2");
  read_figure(table, "bandwidth_gbs", 1e-3, 1e6, dram.bandwidth_gbs);
  read_count(table, "dram_channels", 1024, dram.channels);
  read_figure(table, "dram_gb", 1e-6, 1e6, dram.gb);
  read_figure(table, "dram_latency_ns", 0, 1e6, dram.latency_ns);
  read_figure(table, "energy_factor", kEnergyFactorRange[0], kEnergyFactorRange[1], platform.energy_factor);
  return platform;
}

Published read_published(const Value& table, Words keys) {
  keys.push_back("source");
  table.allow_keys(keys);
  keys.pop_back();
  Published published{
      read_line(table.require("source", "\"where these figures come from\""), kLongestSource)};
  for (const std::string_view key : keys) {
    if (const Value* value = table.find(key))
      published.figures.emplace_back(key, figure_in(*value, 1e-6, 1e15));
  }
  return published;
}

Study read_study(const Value& file, const std::string& path) {
  casefile::refuse_other_version(file, kVersion);
  if (const Value* domain = file.find("domain"))
    domain->fail(
        "belongs to a flow's case; a design has [lbm] or [convolution], as in examples/accelerators");
  file.allow_keys({"version", "name", "lbm", "link", "convolution", "layer", "fpga", "asic", "published"});
  (void)file.require("version", "1");
  const bool is_lbm = either(file, "lbm", "convolution", "workload") == "lbm";
  if (const Value* stray = file.find(is_lbm ? "layer" : "link"))
    stray->fail(fmt::format("does not apply to [{}]; remove it", is_lbm ? "lbm" : "convolution"));
  const Value* name = file.find("name");
  Study study{path, name != nullptr ? read_line(*name, kLongestName) : "", {}, read_platform(file)};
  if (is_lbm) {
    study.workload = read_lbm(file, study.platform);
  } else {
    study.workload = read_convolution(file);
  }
  if (file.find("published") != nullptr) {
    Words keys = is_lbm ? Words{"mlups", "mlups_per_watt"} : Words{"cycles", "gflops"};
    if (study.platform.asic() != nullptr) keys.push_back("area_mm2");
    keys.push_back("watts");
    study.published = read_published(file.section("published"), keys);
  }
  return study;
}

}  // namespace

Study load_study(const std::string& path, std::span<const std::string> overrides) {
  Value file = casefile::parse_document(casefile::read_bytes(path, "design file"), path);
  for (const std::string& setting : overrides) casefile::apply_override(file, setting);
  return read_study(file, path);
}

}  // namespace eddyline::explore
