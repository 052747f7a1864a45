#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "accelerator/explore/charts.hpp"
#include "accelerator/explore/cycles.hpp"
#include "accelerator/explore/report.hpp"
#include "flow/scheme.hpp"
#include "perf/roofline/machine.hpp"

namespace eddyline::explore {
namespace {

struct Gpu {
  std::string name;
  double mlups;
  double mlups_per_watt;  ///< Zero if it is not known.
  bool is_measured;
  std::string_view source;
};

std::vector<Gpu> gpus_in(Precision precision) {
  constexpr double kH100Watts = 700;  // Its limit, about which the cumulant kernels hold it.
  const perf::Machine h100 = perf::load_machine("h100");
  std::vector<Gpu> gpus;
  for (const Collision collision : {Collision::cumulant, Collision::bgk}) {
    double mlups = 0;
    for (const auto& kernel : h100.kernels) {
      if (kernel.is_of({Lattice::d3q27, collision, precision})) mlups = std::max(mlups, kernel.mlups);
    }
    if (mlups == 0) continue;
    const bool is_at_limit = collision == Collision::cumulant;
    gpus.push_back({fmt::format("H100, {}", name_of(collision)), mlups, is_at_limit ? mlups / kH100Watts : 0,
                    true,
                    is_at_limit ? "eddyline bench; watts taken as the board's limit" : "eddyline bench"});
  }
  if (precision != Precision::fp64) return gpus;
  constexpr std::string_view kPaper = "Altoyan and Alonso; 85% of the board's watts";
  gpus.insert(gpus.end(), {{"V100, bgk", 2076, 33, false, kPaper},
                           {"P100, bgk", 1171, 17, true, kPaper},
                           {"P40, bgk", 537, 0, true, "Altoyan and Alonso"}});
  return gpus;
}

std::string extents(const Index3& counts) { return fmt::to_string(fmt::join(counts, "x")); }

std::string_view pe_name(const LbmDesign& design) { return name_of(design.hardware.kind); }

Json::Object to_json(const Platform& platform, const LbmDesign& design) {
  const StepCycles& cycles = design.cycles;
  Json::Object json{{"pe", pe_name(design)},
                    {"precision", name_of(design.hardware.precision)},
                    {"pes", Json::array(design.hardware.array)},
                    {"tile", Json::array(design.hardware.tile)},
                    {"fold", design.hardware.fold},
                    {"cascade", design.hardware.cascade},
                    {"mlups", design.mlups},
                    {"bound_mlups", design.bound_mlups},
                    {"mlups_per_watt", design.mlups_per_watt()},
                    {"cycles_per_step", cycles.total()},
                    {"cycles_parts", Json::Object{{"passes", cycles.passes},
                                                  {"overlap", cycles.overlap},
                                                  {"fill", cycles.fill},
                                                  {"drain", cycles.drain},
                                                  {"dram", cycles.dram}}}};
  append(json, platform, design.supply, design.roofline, design.footprint);
  return json;
}

std::string describe(const Platform& platform, const LbmDesign& design) {
  const hardware::Design& hardware = design.hardware;
  const std::string shape =
      hardware.streams()
          ? fmt::format("{} channel{} with a cascade of {}, and tiles of {} rows", hardware.channels(),
                        hardware.channels() > 1 ? "s" : "", hardware.cascade, hardware.tile[1])
          : fmt::format("{} tiles of {} cells", extents(hardware.array), extents(hardware.tile));
  return fmt::format("{}: {}, at {} MHz{}", design.name(), shape, figure(design.supply.clock_mhz),
                     platform.asic() != nullptr ? fmt::format(" and {:g} V", design.supply.volts) : "");
}

Findings findings_of(const Lbm& work, const Platform& platform, const Search<LbmDesign>& found) {
  const LbmDesign& best = found.best();
  const StepCycles& cycles = best.cycles;
  Findings findings{
      fmt::format("D3Q27, {} = {} cells,", extents(work.cells), figure(work.cell_count())),
      found.tried(),
      found.legal().size(),
      {},
      {{"Best", describe(platform, best)},
       {"Speed", fmt::format("{} MLUPS and {} MLUPS/W; {} MLUPS is the bound of its passes alone",
                             figure(best.mlups), figure(best.mlups_per_watt()), figure(best.bound_mlups))},
       {"Cycles a step",
        fmt::format(
            "{}: passes {}, {}pipeline fill {}, waiting for the {} {}", figure(cycles.total()),
            figure(cycles.passes),
            best.hardware.streams() ? fmt::format("cells taken twice {}, ", figure(cycles.overlap)) : "",
            figure(cycles.fill), best.hardware.streams() ? "DRAM" : "drain",
            figure(cycles.drain + cycles.dram))}},
      {{"", "PE", "Precision", "PEs", "Cascade", "Tile", "Fold", "MLUPS", "MLUPS/W"}}};
  std::ranges::copy(size_headings(platform), std::back_inserter(findings.table[0]));
  for (const LbmDesign& design : found.front()) {
    const hardware::Design& hardware = design.hardware;
    findings.front.emplace_back(to_json(platform, design));
    findings.table.push_back({std::to_string(findings.front.size()), std::string(pe_name(design)),
                              std::string(name_of(hardware.precision)), extents(hardware.array),
                              hardware.streams() ? std::to_string(hardware.cascade) : "-",
                              extents(hardware.tile), std::to_string(hardware.fold), figure(design.mlups),
                              figure(design.mlups_per_watt())});
    std::ranges::copy(size_cells(platform, design.supply, design.footprint),
                      std::back_inserter(findings.table.back()));
  }
  return findings;
}

void add_gpus(Report& report, const LbmDesign& best) {
  const std::string_view precision = name_of(best.hardware.precision);
  Json::Array json;
  TextTable rows{{"", "Figures", "MLUPS", "MLUPS/W"},
                 {"This design", "estimated", figure(best.mlups), figure(best.mlups_per_watt())}};
  Chart chart{fmt::format("Beside GPUs, D3Q27 in {}", precision), {"MLUPS", true}, {"MLUPS/W", true}};
  chart.series = {{"Measured", {}, {}, Mark::dots},
                  {"Estimated", {best.mlups}, {best.mlups_per_watt()}, Mark::rings},
                  {"Over the published energies",
                   {best.mlups, best.mlups},
                   {best.mlups / best.footprint.watts_range[0], best.mlups / best.footprint.watts_range[1]},
                   Mark::dashes,
                   true}};
  chart.notes.push_back({"This design", best.mlups, best.mlups_per_watt()});
  for (const Gpu& gpu : gpus_in(best.hardware.precision)) {
    const bool has_watts = gpu.mlups_per_watt > 0;
    json.emplace_back(Json::Object{{"name", gpu.name},
                                   {"mlups", gpu.mlups},
                                   {"mlups_per_watt", has_watts ? Json(gpu.mlups_per_watt) : Json()},
                                   {"estimated", !gpu.is_measured},
                                   {"source", gpu.source}});
    rows.push_back({gpu.name, fmt::format("{} by {}", gpu.is_measured ? "measured" : "estimated", gpu.source),
                    figure(gpu.mlups), has_watts ? figure(gpu.mlups_per_watt) : "-"});
    if (!has_watts) continue;
    chart.series[gpu.is_measured ? 0 : 1].x.push_back(gpu.mlups);
    chart.series[gpu.is_measured ? 0 : 1].y.push_back(gpu.mlups_per_watt);
    chart.notes.push_back({gpu.name, gpu.mlups, gpu.mlups_per_watt});
  }
  pad_axes(chart);
  report.json.emplace_back("gpus", json);
  report.text += fmt::format("\n{}\n{}", chart.title, align(rows, 2));
  report.charts.push_back(chart);
}

void add_scaling(Report& report, const Lbm& work, const Platform& platform, const LbmDesign& best) {
  Json::Array json;
  TextTable rows{{"Chips", "Array", "GB/s wanted", "MLUPS", "Efficiency", "RTL for this cut"}};
  Series ideal{"With no cost for the link", {}, {}, Mark::dashes, true};
  Series linked{fmt::format("Over {} GB/s", figure(work.link->bandwidth_gbs)), {}, {}, Mark::line_and_dots};
  std::vector<Scaling> scaling = weak_scaling(work, platform, best);
  std::ranges::sort(scaling, {}, &Scaling::chips);
  for (const Scaling& row : scaling) {
    json.emplace_back(Json::Object{{"chips", row.chips()},
                                   {"array", Json::array(row.array)},
                                   {"link_gbs", row.link_gbs},
                                   {"mlups", row.mlups},
                                   {"efficiency", row.efficiency},
                                   {"has_rtl", row.has_rtl}});
    rows.push_back({figure(row.chips()), extents(row.array), figure(row.link_gbs), figure(row.mlups),
                    percent(row.efficiency), row.has_rtl ? "yes" : "no"});
    for (const auto& [series, mlups] : {std::pair{&ideal, row.chips() * best.mlups}, {&linked, row.mlups}}) {
      series->x.push_back(row.chips());
      series->y.push_back(mlups);
    }
  }
  report.json.emplace_back("scaling", json);
  report.text += fmt::format("\nWeak scaling over a link of {} GB/s and {} ns\n{}",
                             figure(work.link->bandwidth_gbs), figure(work.link->latency_ns), align(rows, 0));
  pad_axes(report.charts.emplace_back(
      Chart{"Weak scaling, estimated", {"Chips", true}, {"MLUPS", true}, {ideal, linked}}));
}

}  // namespace

Report explore(const Study& study, const Lbm& work) {
  const Search<LbmDesign> found = search(work, study.platform, study.source);
  const LbmDesign& best = found.best();
  Report report =
      begin_report(study, findings_of(work, study.platform, found), best.roofline, best.footprint);
  report.charts = draw_designs(study, "MLUPS", found, [](const LbmDesign& design) {
    return fmt::format("Legal designs, {}", pe_name(design));
  });
  add_gpus(report, best);
  if (work.link) add_scaling(report, work, study.platform, best);
  return report;
}

Choice choose(const Study& study, const Lbm& work, Index place_on_front, bool is_for_library) {
  const std::vector<LbmDesign> front = search(work, study.platform, study.source).front();
  LbmDesign design = front[checked_place(place_on_front, front.size())];
  if (is_for_library) design.hardware.is_for_fpga = false;
  return {describe(study.platform, design),
          to_json(study.platform, design),
          {hardware::rtl_sources(design.hardware), std::string(hardware::kTopModule),
           design.hardware.operators()},
          circuit_of(work, design)};
}

}  // namespace eddyline::explore
