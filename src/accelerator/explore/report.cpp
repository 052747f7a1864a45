#include "accelerator/explore/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace eddyline::explore {
namespace {

Json to_json(const Parts& parts) {
  return Json::Object{{"logic", parts.logic}, {"sram", parts.sram}, {"wires", parts.wires}};
}

std::string describe(const Parts& parts) {
  return fmt::format("logic {}, SRAM {}, wires {}", figure(parts.logic), figure(parts.sram),
                     figure(parts.wires));
}

std::string describe(const Platform& platform) {
  const Asic* asic = platform.asic();
  return asic != nullptr ? fmt::format("{} nm ASIC", asic->node_nm) : platform.fpga()->part + " FPGA";
}

TextTable describe(const Platform& platform, const RooflinePoint& roofline, const Footprint& footprint) {
  TextTable rows{{"Roofline", fmt::format("{} GFLOPS at {} FLOP/byte, bound by {}; needs {} GB/s of {}",
                                          figure(roofline.gflops), figure(roofline.flops_a_byte),
                                          roofline.is_bound_by_memory() ? "the DRAM" : "the chip",
                                          figure(roofline.gbs), figure(platform.dram.bandwidth_gbs))}};
  const Fpga* fpga = platform.fpga();
  if (fpga != nullptr) {
    std::vector<std::string> used;
    for (const FpgaResource& kind : kFpgaResources) {
      const double needed = footprint.resources.*kind.member;
      if (needed > 0)
        used.push_back(fmt::format("{} {} ({})", figure(needed), kind.name,
                                   percent(needed / fpga->capacity.*kind.member)));
    }
    rows.push_back({"Resources", fmt::to_string(fmt::join(used, ", "))});
  } else {
    rows.push_back({"Area", fmt::format("{} mm2: {}", figure(footprint.size), describe(footprint.area_mm2))});
  }
  rows.push_back({"Power", fmt::format("{} W: {}{}; {} to {} W over the published energies",
                                       figure(footprint.watts), describe(footprint.power),
                                       fpga != nullptr ? ", static " + figure(fpga->static_watts) : "",
                                       figure(footprint.watts_range[0]), figure(footprint.watts_range[1]))});
  return rows;
}

void add_published(Report& report, const Published& published, const Json& best) {
  const auto& ours = std::get<Json::Object>(best.value());
  Json::Object json{{"source", published.source}};
  TextTable rows{{"", "Published", "Estimated", "Ratio"}};
  for (const auto& [key, theirs] : published.figures) {
    const double estimate =
        std::get<double>(std::ranges::find(ours, key, &Json::Object::value_type::first)->second.value());
    json.emplace_back(key, theirs);
    rows.push_back(
        {std::string(key), figure(theirs), figure(estimate), fmt::format("{:.2f}", estimate / theirs)});
  }
  report.json.emplace_back("published", json);
  report.text += fmt::format("\nBeside {}\n{}", published.source, align(rows));
}

}  // namespace

Report explore(const Study& study) {
  return std::visit([&](const auto& work) { return explore(study, work); }, study.workload);
}

Choice choose(const Study& study, Index place_on_front, bool is_for_library) {
  if (const Lbm* lbm = std::get_if<Lbm>(&study.workload))
    return choose(study, *lbm, place_on_front, is_for_library);
  return choose(study, std::get<Convolution>(study.workload), place_on_front);
}

std::size_t checked_place(Index place, std::size_t front_size) {
  if (place >= 1 && static_cast<std::size_t>(place) <= front_size) return place - 1;
  throw InputError(
      fmt::format("--pick must be from 1 to {}, as `eddyline explore` numbers the Pareto front, not {}",
                  front_size, place));
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

Report begin_report(const Study& study, const Findings& findings, const RooflinePoint& roofline,
                    const Footprint& footprint) {
  TextTable best = findings.best;
  for (const auto& row : describe(study.platform, roofline, footprint)) best.push_back(row);
  Report report{
      {{"name", study.name},
       {"workload", std::holds_alternative<Lbm>(study.workload) ? "lbm" : "convolution"},
       {"platform", describe(study.platform)},
       {"estimated", true},
       {"designs", findings.tried},
       {"legal_designs", findings.legal},
       {"best", findings.front[0]},
       {"pareto", findings.front}},
      fmt::format("{}{} on a {}. Of {} design{}, {} fit{}.\n"
                  "Every figure is an estimate unless it says otherwise, and the clock is assumed.\n\n{}",
                  study.name.empty() ? "" : study.name + "\n", findings.workload, describe(study.platform),
                  figure(findings.tried), findings.tried == 1 ? "" : "s", figure(findings.legal),
                  findings.legal == 1 ? "s" : "", align(best, 2))};
  if (study.published) add_published(report, *study.published, findings.front[0]);
  const std::size_t shown = std::min(findings.front.size(), kRowsShown);
  if (shown > 1) {
    report.text += fmt::format(
        "\nPareto front of speed against {}{}\n{}", study.platform.fpga() != nullptr ? "LUTs" : "area",
        shown < findings.front.size() ? fmt::format(": the first {} of {}", shown, findings.front.size())
                                      : "",
        align({findings.table.begin(), findings.table.begin() + 1 + shown}));
  }
  return report;
}

Json fpga_json(const Resources& resources) {
  Json::Object json;
  for (const FpgaResource& kind : kFpgaResources) json.emplace_back(kind.key, resources.*kind.member);
  return json;
}

Json::Object to_json(const RooflinePoint& point) {
  return {{"gflops", point.gflops},
          {"compute_roof_gflops", point.compute_gflops},
          {"flops_per_byte", point.flops_a_byte},
          {"bandwidth_gbs", point.gbs},
          {"bound_by", point.is_bound_by_memory() ? "memory" : "compute"}};
}

void append(Json::Object& json, const Platform& platform, const Supply& supply, const RooflinePoint& roofline,
            const Footprint& footprint) {
  const bool is_asic = platform.asic() != nullptr;
  for (const auto& member : to_json(roofline)) json.push_back(member);
  json.insert(json.end(), {{"clock_mhz", supply.clock_mhz},
                           {"volts", is_asic ? Json(supply.volts) : Json()},
                           {"resources", is_asic ? Json() : fpga_json(footprint.resources)},
                           {"area_mm2", is_asic ? Json(footprint.size) : Json()},
                           {"area_parts_mm2", is_asic ? to_json(footprint.area_mm2) : Json()},
                           {"watts", footprint.watts},
                           {"watts_parts", to_json(footprint.power)},
                           {"watts_range", Json::array(footprint.watts_range)}});
}

std::vector<std::string> size_headings(const Platform& platform) {
  if (platform.asic() != nullptr) return {"Volts", "MHz", "mm2", "W"};
  return {"LUT", "DSP", "BRAM", "URAM", "W"};
}

std::vector<std::string> size_cells(const Platform& platform, const Supply& supply,
                                    const Footprint& footprint) {
  if (platform.asic() != nullptr)
    return {fmt::format("{:.3f}", supply.volts), figure(supply.clock_mhz), figure(footprint.size),
            figure(footprint.watts)};
  const Resources& used = footprint.resources;
  return {figure(used.lut), figure(used.dsp), figure(used.bram), figure(used.uram), figure(footprint.watts)};
}

}  // namespace eddyline::explore
