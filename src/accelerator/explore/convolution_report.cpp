#include <fmt/format.h>

#include <algorithm>

#include "accelerator/explore/charts.hpp"
#include "accelerator/explore/costs.hpp"
#include "accelerator/explore/report.hpp"
#include "flow/scheme.hpp"

namespace eddyline::explore {
namespace {

/// The engine with its parameters set.
constexpr std::string_view kTop = R"(// Written by `eddyline synthesize`.
module conv_top (
  input  logic clk_i,
  input  logic rst_ni,
  input  logic tile_valid_i,
  output logic tile_ready_o,
  input  logic [conv_pkg::TileBits-1:0] tile_i,
  input  logic load_valid_i,
  output logic load_ready_o,
  input  logic [{2}*{0}-1:0] load_data_i,
  output logic store_valid_o,
  input  logic store_ready_i,
  output logic [{1}*{0}-1:0] store_data_o
);

  conv_engine #(
    .Width({0}), .Tm({1}), .Tn({2}), .InputDepth({3}), .WeightDepth({4}), .OutputDepth({5})
  ) u_engine (.*);

endmodule
)";

Rtl rtl_of(const Engine& engine) {
  Rtl rtl{{}, "conv_top", plain_set(engine.precision)};
  for (const char* path : {"fp/fp_pkg.sv", "conv/conv_pkg.sv", "fp/fp_round.sv", "fp/fp_add.sv",
                           "fp/fp_mul.sv", "common/delay_line.sv", "common/ram.sv", "conv/conv_tree.sv",
                           "conv/conv_sequencer.sv", "conv/conv_engine.sv"})
    rtl.files.push_back(hardware::built_in_source(path));
  rtl.files.push_back(
      {"conv_top.sv", fmt::format(kTop, width_of(plain_set(engine.precision)), engine.tm, engine.tn,
                                  engine.depths[0], engine.depths[1], engine.depths[2])});
  return rtl;
}

Json by_array(const auto& values) {
  Json::Object json;
  for (std::size_t a = 0; a < kArrays.size(); ++a) json.emplace_back(kArrays[a], values[a]);
  return json;
}

/// The multiply-adds that each word moved serves.
std::array<double, 3> reuse_of(const Layer& layer, const Tiling& tiling) {
  std::array<double, 3> reuse{};
  std::ranges::transform(tiling.words, reuse.begin(),
                         [&](double words) { return layer.multiply_adds() / words; });
  return reuse;
}

Json::Object to_json(const Layer& layer, const ConvolutionDesign& design, const Tiling& tiling) {
  Json::Object json{{"tm", design.engine.tm},
                    {"tn", design.engine.tn},
                    {"tr", tiling.tr},
                    {"tc", tiling.tc},
                    {"cycles", tiling.cycles},
                    {"ramp_cycles", tiling.ramp_cycles},
                    {"reuse", by_array(reuse_of(layer, tiling))}};
  for (const auto& member : to_json(place(layer, tiling, design.supply.clock_mhz))) json.push_back(member);
  return json;
}

Json::Object to_json(const Platform& platform, const ConvolutionDesign& design) {
  const Engine& engine = design.engine;
  Json::Object json{{"tm", engine.tm},
                    {"tn", engine.tn},
                    {"precision", name_of(engine.precision)},
                    {"cycles", design.cycles},
                    {"buffer_depths", by_array(engine.depths)}};
  append(json, platform, design.supply, design.roofline, design.footprint);
  return json;
}

std::string describe(const ConvolutionDesign& design) {
  return fmt::format("{}: {} {} multiply-adds, at {} MHz", design.name(), design.engine.tm * design.engine.tn,
                     name_of(design.engine.precision), figure(design.supply.clock_mhz));
}

Findings findings_of(const Convolution& work, const Platform& platform,
                     const Search<ConvolutionDesign>& found) {
  const ConvolutionDesign& best = found.best();
  const auto& depths = best.engine.depths;
  Findings findings{
      fmt::format("{} convolution layer{}", work.layers.size(), work.layers.size() > 1 ? "s" : ""),
      found.tried(),
      found.legal().size(),
      {},
      {{"Best", describe(best)},
       {"Speed", fmt::format("{} cycles, or {} ms", figure(best.cycles),
                             figure(1e-3 * best.cycles / best.supply.clock_mhz))},
       {"Buffers", fmt::format("2 x {} input pixels, 2 x {} weights a multiplier, 2 x {} output pixels",
                               figure(depths[0]), figure(depths[1]), figure(depths[2]))}},
      {{"", "Tm", "Tn", "Cycles", "GFLOPS", "GB/s"}}};
  std::ranges::copy(size_headings(platform), std::back_inserter(findings.table[0]));
  for (const ConvolutionDesign& design : found.front()) {
    findings.front.emplace_back(to_json(platform, design));
    findings.table.push_back({std::to_string(findings.front.size()), figure(design.engine.tm),
                              figure(design.engine.tn), figure(design.cycles), figure(design.roofline.gflops),
                              figure(design.roofline.gbs)});
    std::ranges::copy(size_cells(platform, design.supply, design.footprint),
                      std::back_inserter(findings.table.back()));
  }
  return findings;
}

void add_layers(Report& report, const Study& study, const Convolution& work, const ConvolutionDesign& best) {
  const std::vector<ConvolutionDesign> alone = search_each_layer(work, study.platform, study.source);
  Json::Array json;
  TextTable shared{{"", "Tr x Tc", "Cycles", "GFLOPS", "FLOP/byte", "GB/s", "Input reuse", "Weight reuse",
                    "Output reuse"}};
  TextTable own{{"", "Tm", "Tn", "Tr x Tc", "Cycles", "GFLOPS", "FLOP/byte", "GB/s"}};
  Series points{"", {}, {}, Mark::dots};
  std::vector<ChartNote> notes;
  double own_cycles = 0;
  for (std::size_t i = 0; i < work.layers.size(); ++i) {
    const Layer& layer = work.layers[i];
    const auto add_row = [&](std::vector<std::string>& row, const ConvolutionDesign& design,
                             const Tiling& tiling) {
      const RooflinePoint point = place(layer, tiling, design.supply.clock_mhz);
      row.insert(row.end(), {fmt::format("{}x{}", tiling.tr, tiling.tc), figure(tiling.cycles),
                             figure(point.gflops), figure(point.flops_a_byte), figure(point.gbs)});
      return point;
    };
    const RooflinePoint point = add_row(shared.emplace_back(1, layer.name), best, best.tilings[i]);
    for (const double reuse : reuse_of(layer, best.tilings[i])) shared.back().push_back(figure(reuse));
    own.push_back({layer.name, figure(alone[i].engine.tm), figure(alone[i].engine.tn)});
    add_row(own.back(), alone[i], alone[i].tilings[0]);
    json.emplace_back(Json::Object{{"name", layer.name},
                                   {"shared", to_json(layer, best, best.tilings[i])},
                                   {"alone", to_json(layer, alone[i], alone[i].tilings[0])}});
    own_cycles += alone[i].cycles;
    points.x.push_back(point.flops_a_byte);
    points.y.push_back(point.gflops);
    if (notes.size() < kRowsShown) notes.push_back({layer.name, point.flops_a_byte, point.gflops});
  }
  const double loss = best.cycles / own_cycles - 1;
  report.json.insert(report.json.end(),
                     {{"layers", json}, {"per_layer_cycles", own_cycles}, {"one_shape_loss", loss}});
  report.text += fmt::format(
      "\nEach layer on the best design. Reuse is the multiply-adds for each word moved.\n{}"
      "\nEach layer on an engine of its own\n{}These take {} cycles, and one shape for all takes {} more.\n",
      align(shared), align(own), figure(own_cycles), percent(loss));
  report.charts.push_back(draw_roofline("The layers on the best design, estimated", {points},
                                        study.platform.dram.bandwidth_gbs, "Every multiplier busy",
                                        2e-3 * best.supply.clock_mhz * best.engine.tm * best.engine.tn));
  report.charts.back().notes = notes;
}

void add_sharing(Report& report) {
  Json::Object json;
  TextTable rows{{"Loop"}};
  rows[0].insert(rows[0].end(), kArrays.begin(), kArrays.end());
  rows[0].emplace_back("So it is");
  for (const std::string_view loop : kLoops) {
    std::array<std::string_view, kArrays.size()> relations;
    std::ranges::transform(kArrays, relations.begin(),
                           [&](std::string_view array) { return sharing(loop, array); });
    json.emplace_back(loop, by_array(relations));
    auto& row = rows.emplace_back(1, std::string(loop));
    row.insert(row.end(), relations.begin(), relations.end());
    row.emplace_back(std::ranges::count(relations, "dependent") == 0 ? "unrolled" : "pipelined");
  }
  report.json.emplace_back("sharing", json);
  report.text += "\nHow the loops share each array\n" + align(rows, rows[0].size());
}

}  // namespace

Report explore(const Study& study, const Convolution& work) {
  const Search<ConvolutionDesign> found = search(work, study.platform, study.source);
  const ConvolutionDesign& best = found.best();
  Report report =
      begin_report(study, findings_of(work, study.platform, found), best.roofline, best.footprint);
  report.charts = draw_designs(study, "GFLOPS", found, [](const auto& /*design*/) { return "Legal shapes"; });
  add_layers(report, study, work, best);
  add_sharing(report);
  return report;
}

Choice choose(const Study& study, const Convolution& work, Index place_on_front) {
  const std::vector<ConvolutionDesign> front = search(work, study.platform, study.source).front();
  const ConvolutionDesign& design = front[checked_place(place_on_front, front.size())];
  return {describe(design), to_json(study.platform, design), rtl_of(design.engine),
          circuit_of(design, work.layers)};
}

}  // namespace eddyline::explore
