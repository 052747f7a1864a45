#include "accelerator/explore/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace eddyline::explore {
namespace {

constexpr double kChartHeight = 340;
constexpr std::size_t kLabelled = 5;

/// A series for each name, less the points that would lie under others.
std::vector<Series> clouds(const std::vector<Plotted>& designs, const auto& position) {
  constexpr double kStepsADecade = 50;
  const auto step = [](double value) { return std::lround(kStepsADecade * std::log10(value)); };
  std::vector<Series> all;
  std::set<std::array<long, 3>> taken;
  for (const Plotted& design : designs) {
    const long family = std::ranges::find(all, design.name, &Series::name) - all.begin();
    if (family == std::ssize(all)) all.push_back({design.name, {}, {}, Mark::dots});
    const auto [x, y] = position(design);
    if (!taken.insert({family, step(x), step(y)}).second) continue;
    all[family].x.push_back(x);
    all[family].y.push_back(y);
  }
  return all;
}

Chart draw_front(const Study& study, std::string_view unit, const std::vector<Plotted>& legal,
                 const std::vector<Plotted>& front) {
  const bool is_fpga = study.platform.fpga() != nullptr;
  const auto position = [&](const Plotted& d) {
    return std::pair(is_fpga ? 1e-3 * d.size : d.size, d.speed);
  };
  Chart chart{study.name.empty() ? "Speed against size, estimated" : study.name + ": estimates",
              {is_fpga ? "Thousands of LUTs" : "Area, mm2", true},
              {std::string(unit), true},
              clouds(legal, position)};
  Series line{"Pareto front", {}, {}, Mark::line_and_dots, true};
  for (const Plotted& design : front) {
    const auto [x, y] = position(design);
    line.x.push_back(x);
    line.y.push_back(y);
    if (chart.notes.size() < kLabelled)
      chart.notes.push_back({fmt::format("{}: {} {}", design.name, figure(y), unit), x, y});
  }
  chart.series.insert(chart.series.end(), {line, {"Best", {line.x[0]}, {line.y[0]}, Mark::rings, true}});
  pad_axes(chart);
  return chart;
}

}  // namespace

void pad_axes(Chart& chart) {
  chart.height = kChartHeight;
  for (const auto& [axis, values] : {std::pair{&chart.x, &Series::x}, {&chart.y, &Series::y}}) {
    Interval range{kUnlimited, 0};
    for (const Series& series : chart.series) {
      for (const double value : series.*values)
        range = {std::min(range.low, value), std::max(range.high, value)};
    }
    const double room = std::max(1.3, std::pow(range.high / range.low, 0.1));
    axis->range = {range.low / room, range.high * room};
  }
}

std::vector<Chart> draw_designs(const Study& study, std::string_view unit, const std::vector<Plotted>& legal,
                                const std::vector<Plotted>& front) {
  const RooflinePoint& best = front[0].roofline;
  std::vector<Series> points =
      clouds(legal, [](const Plotted& d) { return std::pair(d.roofline.flops_a_byte, d.roofline.gflops); });
  points.push_back({"Best", {best.flops_a_byte}, {best.gflops}, Mark::rings, true});
  return {draw_front(study, unit, legal, front),
          draw_roofline("Roofline, estimated", points, study.platform.dram.bandwidth_gbs,
                        "The best design's own roof", best.compute_gflops)};
}

Chart draw_roofline(std::string title, std::vector<Series> points, double gbs, std::string_view roof_name,
                    double roof_gflops) {
  Chart chart{
      std::move(title), {"FLOP for each byte of DRAM traffic", true}, {"GFLOPS", true}, std::move(points)};
  const double ridge = roof_gflops / gbs;
  chart.series.push_back({fmt::format("DRAM: {} GB/s", figure(gbs)),
                          {ridge / 2, ridge},
                          {roof_gflops / 2, roof_gflops},
                          Mark::line,
                          true});
  pad_axes(chart);
  const auto [left, right] = *chart.x.range;
  chart.series.back().x = {left, right};
  chart.series.back().y = {left * gbs, right * gbs};
  chart.series.push_back({fmt::format("{}: {} GFLOPS", roof_name, figure(roof_gflops)),
                          {ridge, right},
                          {roof_gflops, roof_gflops},
                          Mark::dashes,
                          true});
  return chart;
}

}  // namespace eddyline::explore
