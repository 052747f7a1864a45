#include "accelerator/explore/convolution.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "accelerator/explore/costs.hpp"

namespace eddyline::explore {
namespace {

constexpr double kMostTrials = 2e8;  // Of a tile on a shape: some seconds.
constexpr int kSizeClasses = std::bit_width(static_cast<std::uint64_t>(kDeepestBuffer));

/// Along a loop, so many tiles of one extent.
struct EqualTiles {
  Index count;
  Index extent;
};

std::array<EqualTiles, 2> tiles_along(Index extent, Index tile) {
  return {{{extent / tile, tile}, {extent % tile > 0 ? 1 : 0, extent % tile}}};
}

/// The least tile for each number of trips. Any other makes as many trips as a smaller one.
std::vector<Index> useful_tiles(Index extent) {
  std::vector<Index> tiles;
  for (Index tile = 1; tile <= extent; ++tile) {
    if (divide_up(extent, divide_up(extent, tile)) == tile) tiles.push_back(tile);
  }
  return tiles;
}

std::vector<std::array<Index, 2>> tiles_of(const Layer& layer) {
  if (layer.tile) return {*layer.tile};
  std::vector<std::array<Index, 2>> tiles;
  const std::vector<Index> widths = useful_tiles(layer.columns);
  for (const Index tr : useful_tiles(layer.rows)) {
    for (const Index tc : widths) {
      if (layer.reach(tr) * layer.reach(tc) <= kDeepestBuffer) tiles.push_back({tr, tc});
    }
  }
  return tiles;
}

std::set<Index> unrollings(const Convolution& work, std::optional<Index> chosen, Index Layer::* maps) {
  if (chosen) return {*chosen};
  std::set<Index> all;
  for (const Layer& layer : work.layers) {
    for (const Index tile : useful_tiles(layer.*maps)) all.insert(tile);
  }
  return all;
}

int tree_levels(Index tn) { return std::bit_width(static_cast<std::uint64_t>(tn - 1)); }

/// The equations of docs/explorer.md, summed over whole and partial tiles.
Tiling tile_layer(const Layer& layer, const Engine& engine, Index tr, Index tc, double bytes_a_cycle) {
  const Operators& operators = operators_of(plain_set(engine.precision));
  const Index shortest_pass = kAddLatency + 2;  // A sum is written before it is read again.
  const Index fill = 1 + kMultiplyLatency + (tree_levels(engine.tn) + 1) * kAddLatency;
  const Index taps = layer.kernel * layer.kernel;
  const auto input_tiles = static_cast<double>(divide_up(layer.inputs, engine.tn));
  Tiling tiling{tr, tc};
  double last_store = 0;
  for (const EqualTiles& rows : tiles_along(layer.rows, tr)) {
    for (const EqualTiles& columns : tiles_along(layer.columns, tc)) {
      for (const EqualTiles& maps : tiles_along(layer.outputs, engine.tm)) {
        const double count = 1.0 * rows.count * columns.count * maps.count;
        if (count == 0) continue;
        const Index pixels = rows.extent * columns.extent;
        const Index input_pixels = layer.reach(rows.extent) * layer.reach(columns.extent);
        const double compute = 1.0 * std::max(pixels, shortest_pass) * taps;
        const double load = 1.0 + input_pixels + maps.extent * taps;
        const double store = 1.0 + pixels;
        const double period = std::max(compute, load);
        const double bank_held = (input_tiles - 1) * period + compute + fill + store;
        if (tiling.engine_cycles == 0) tiling.ramp_cycles = std::min(load, compute);
        last_store = fill + store;
        tiling.engine_cycles += count * std::max({input_tiles * period, bank_held / 2, store});
        tiling.words[0] += count * layer.inputs * input_pixels;
        tiling.words[1] += count * layer.inputs * maps.extent * taps;
        tiling.words[2] += count * maps.extent * pixels;  // Once, as ti is irrelevant to the output.
      }
    }
  }
  tiling.ramp_cycles += last_store;
  tiling.bytes = (tiling.words[0] + tiling.words[1] + tiling.words[2]) * operators.bits / 8;
  tiling.cycles = std::max(tiling.engine_cycles, std::ceil(tiling.bytes / bytes_a_cycle));
  return tiling;
}

std::array<Index, 3> depths_for(const Layer& layer, const Tiling& tiling) {
  return {layer.reach(tiling.tr) * layer.reach(tiling.tc), layer.kernel * layer.kernel,
          tiling.tr * tiling.tc};
}

/// Tries one shape with buffers of every size. The layers share those, so each layer takes its best tile that
/// fits in them.
class ShapeTrial {
 public:
  ShapeTrial(const Convolution& work, const Platform& platform) : work_(work), platform_(platform) {
    for (const Layer& layer : work.layers) tiles_.push_back(tiles_of(layer));
  }

  [[nodiscard]] double tile_count() const {
    double count = 0;
    for (const auto& tiles : tiles_) count += static_cast<double>(tiles.size() + kSizeClasses * kSizeClasses);
    return count;
  }

  /// The best that fits, or else the nearest to fitting.
  [[nodiscard]] ConvolutionDesign best(const Engine& shape, const Supply& supply) const {
    std::vector<ConvolutionDesign> designs = with_each_buffer(shape, supply);
    std::ranges::sort(designs, is_better<ConvolutionDesign>);
    for (ConvolutionDesign& design : designs) {
      design.footprint = assess(platform_, supply, circuit_of(design, work_.layers));
      if (design.footprint.fits()) return design;
    }
    return std::ranges::min(designs, {}, [](const auto& design) { return design.footprint.fullness(); });
  }

 private:
  /// The best tiling within 2^a words of input buffer and 2^b of output buffer.
  using Table = std::array<std::array<std::optional<Tiling>, kSizeClasses>, kSizeClasses>;

  static void keep_better(std::optional<Tiling>& kept, const std::optional<Tiling>& other) {
    if (other && (!kept || std::pair(other->cycles, other->bytes) < std::pair(kept->cycles, kept->bytes)))
      kept = other;
  }

  [[nodiscard]] Table tabulate(std::size_t layer, const Engine& shape, const Supply& supply) const {
    const auto size_class = [](Index depth) { return std::bit_width(static_cast<std::uint64_t>(depth - 1)); };
    Table table;
    for (const auto& [tr, tc] : tiles_[layer]) {
      const Tiling tiling = tile_layer(work_.layers[layer], shape, tr, tc,
                                       1e3 * platform_.dram.bandwidth_gbs / supply.clock_mhz);
      const auto depths = depths_for(work_.layers[layer], tiling);
      keep_better(table[size_class(depths[0])][size_class(depths[2])], tiling);
    }
    for (int a = 0; a < kSizeClasses; ++a) {
      for (int b = 0; b < kSizeClasses; ++b) {
        if (a > 0) keep_better(table[a][b], table[a - 1][b]);
        if (b > 0) keep_better(table[a][b], table[a][b - 1]);
      }
    }
    return table;
  }

  [[nodiscard]] std::vector<ConvolutionDesign> with_each_buffer(const Engine& shape,
                                                                const Supply& supply) const {
    std::vector<Table> tables;
    tables.reserve(tiles_.size());
    for (std::size_t layer = 0; layer < tiles_.size(); ++layer)
      tables.push_back(tabulate(layer, shape, supply));
    std::vector<ConvolutionDesign> designs;
    for (int a = 0; a < kSizeClasses; ++a) {
      for (int b = 0; b <= a; ++b) {
        if (!std::ranges::all_of(tables, [&](const Table& table) { return table[a][b].has_value(); }))
          continue;
        ConvolutionDesign design{.engine = shape, .supply = supply};
        for (const Table& table : tables) design.tilings.push_back(*table[a][b]);
        sum_up(design);
        const auto& depths = design.engine.depths;
        const bool smaller_would_do = 2 * depths[0] <= Index{1} << a || 2 * depths[2] <= Index{1} << b;
        if (!smaller_would_do) designs.push_back(std::move(design));
      }
    }
    return designs;
  }

  void sum_up(ConvolutionDesign& design) const {
    double flops = 0;
    double bytes = 0;
    double engine_cycles = 0;
    double gbs = 0;
    const double ghz = 1e-3 * design.supply.clock_mhz;
    for (std::size_t i = 0; i < design.tilings.size(); ++i) {
      const Tiling& tiling = design.tilings[i];
      std::ranges::transform(design.engine.depths, depths_for(work_.layers[i], tiling),
                             design.engine.depths.begin(), std::ranges::max);
      design.cycles += tiling.cycles;
      engine_cycles += tiling.engine_cycles;
      flops += 2 * work_.layers[i].multiply_adds();
      bytes += tiling.bytes;
      gbs = std::max(gbs, ghz * tiling.bytes / tiling.cycles);
    }
    design.roofline = {flops / bytes, ghz * flops / engine_cycles, ghz * flops / design.cycles, gbs};
  }

  const Convolution& work_;
  const Platform& platform_;
  std::vector<std::vector<std::array<Index, 2>>> tiles_;
};

}  // namespace

std::string_view sharing(std::string_view loop, std::string_view array) {
  // output[to][row][column] += weights[to][ti][i][j] * input[ti][S row + i][S column + j]
  using Indices = std::vector<std::vector<std::string_view>>;
  const std::array<Indices, kArrays.size()> accesses{Indices{{"ti"}, {"row", "i"}, {"column", "j"}},
                                                     Indices{{"to"}, {"ti"}, {"i"}, {"j"}},
                                                     Indices{{"to"}, {"row"}, {"column"}}};
  for (const auto& index : accesses[std::ranges::find(kArrays, array) - kArrays.begin()]) {
    if (std::ranges::find(index, loop) != index.end()) return index.size() == 1 ? "independent" : "dependent";
  }
  return "irrelevant";
}

Circuit circuit_of(const ConvolutionDesign& design, std::span<const Layer> layers) {
  const auto& [precision, tm, tn, depths] = design.engine;
  const Operators& operators = operators_of(plain_set(precision));
  double multiply_adds = 0;
  std::array<double, 3> words{};
  for (std::size_t i = 0; i < layers.size(); ++i) {
    multiply_adds += layers[i].multiply_adds() / design.cycles;
    for (std::size_t a = 0; a < words.size(); ++a) words[a] += design.tilings[i].words[a] / design.cycles;
  }
  const double busy = multiply_adds / static_cast<double>(tm * tn);
  const Resources glue = convolution_glue(precision, tm, tn);
  return {.logic = tm * tn * (operators.add.resources + operators.multiply.resources) + glue,
          .rams = {{1, 2 * depths[0], tn * operators.bits, busy + words[0] / tn},
                   {static_cast<double>(tm), 2 * depths[1], tn * operators.bits, busy * tm + words[1] / tn},
                   {2, depths[2], tm * operators.bits, 2 * busy + words[2] / tm}},
          .operator_pj = multiply_adds * (operators.add.pj + operators.multiply.pj),
          .glue_pj = glue_pj(glue)};
}

RooflinePoint place(const Layer& layer, const Tiling& tiling, double clock_mhz) {
  const double flops = 2 * layer.multiply_adds();
  const double ghz = 1e-3 * clock_mhz;
  return {flops / tiling.bytes, ghz * flops / tiling.engine_cycles, ghz * flops / tiling.cycles,
          ghz * tiling.bytes / tiling.cycles};
}

Search<ConvolutionDesign> search(const Convolution& work, const Platform& platform, std::string_view source) {
  std::vector<std::pair<Engine, Supply>> shapes;
  const std::set<Index> widths = unrollings(work, work.tn, &Layer::inputs);
  for (const Supply& supply : supplies(platform)) {
    for (const Index tm : unrollings(work, work.tm, &Layer::outputs)) {
      for (const Index tn : widths) {
        if (tm * tn <= work.multiply_adds) shapes.emplace_back(Engine{work.precision, tm, tn}, supply);
      }
    }
  }
  const ShapeTrial trial(work, platform);
  if (const double trials = trial.tile_count() * static_cast<double>(shapes.size()); trials > kMostTrials) {
    throw InputError(
        fmt::format("{}: the search would try {} tilings, and its limit is {}; narrow it with "
                    "convolution.multiply_adds, tm or tn, or give some layers a tile",
                    source, figure(trials), figure(kMostTrials)));
  }
  Search<ConvolutionDesign> found;
  for (const auto& [shape, supply] : shapes) found.add(trial.best(shape, supply));
  found.finish(source, "Use a larger platform, or a smaller tm, tn or tile.");
  return found;
}

std::vector<ConvolutionDesign> search_each_layer(const Convolution& work, const Platform& platform,
                                                 std::string_view source) {
  std::vector<ConvolutionDesign> designs;
  for (const Layer& layer : work.layers) {
    const Convolution alone{
        .precision = work.precision, .multiply_adds = work.multiply_adds, .layers = {layer}};
    designs.push_back(search(alone, platform, source).best());
  }
  return designs;
}

}  // namespace eddyline::explore
