#include "reference/outflow.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace eddyline::reference {

OutgoingWaves::OutgoingWaves(const Flow& flow, const SolidMask& solid)
    : flow_(flow), longest_side_(std::ranges::max(domain_of(flow).grid.cells)) {
  while (8 * interval_ <= longest_side_) interval_ *= 2;
  for (const auto& [face, cell] : layers()) {
    if (!solid(flow.grid.cell(cell))) records_[face][cell] = {};
  }
}

std::vector<std::pair<int, Index>> OutgoingWaves::layers() const {
  const Grid& grid = flow_.grid;
  std::vector<std::pair<int, Index>> cells;
  for (int face = 0; face < 2 * grid.dimensions; ++face) {
    if (flow_.faces[face].kind != FaceKind::outflow) continue;
    const Index layer = face % 2 == 0 ? 0 : grid.cells[face / 2] - 1;
    for (Index x = 0; x < grid.size(); ++x) {
      if (grid.cell(x)[face / 2] == layer) cells.emplace_back(face, x);
    }
  }
  return cells;
}

std::vector<double> OutgoingWaves::memory(Index step) const {
  std::vector<double> numbers;
  if (!started_) return numbers;
  const auto age = static_cast<double>((step - 1) % interval_);
  for (const auto& [face, cell] : layers()) {
    const Record record = records_[face].contains(cell) ? records_[face].at(cell) : Record{};
    numbers.insert(numbers.end(), {record.slow - age * record.gain, record.gain});
  }
  return numbers;
}

void OutgoingWaves::restore(Index step, std::span<const double> memory) {
  const auto cells = layers();
  started_ = !memory.empty() && memory.size() == 2 * cells.size();
  const auto age = static_cast<double>((step - 1) % interval_);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const auto& [face, cell] = cells[i];
    if (!records_[face].contains(cell)) continue;
    records_[face][cell] =
        started_ ? Record{memory[2 * i] + age * memory[2 * i + 1], memory[2 * i + 1]} : Record{};
  }
}

void OutgoingWaves::begin_step(Index step, const std::function<CellFlow(Index cell)>& flow_at) {
  const bool samples = step % interval_ == 0 && step >= flow_.ramp_steps;
  if (!started_ && !samples) return;
  for (int face = 0; face < kFaces; ++face) {
    for (auto& [cell, record] : records_[face]) {
      const CellFlow now = flow_at(cell);
      const double outward = (face % 2 == 0 ? -1 : 1) * now.velocity[face / 2];
      const double wave = (now.excess_density + std::numbers::sqrt3 * outward) / 2;
      record.slow = started_ ? record.slow + record.gain : wave;
      record.lag = wave - record.slow;
    }
    if (samples) set_gains(face);
  }
  started_ = true;
}

void OutgoingWaves::set_gains(int face) {
  const double sound = 1 / std::numbers::sqrt3;
  const Index3& cells = flow_.grid.cells;
  const Index width = std::max(cells[(face / 2 + 1) % 3], cells[(face / 2 + 2) % 3]);
  const double k = 0.139 * sound / static_cast<double>(longest_side_);
  const double k_pattern =
      std::min(sound / static_cast<double>(2 * width), 1 / static_cast<double>(4 * interval_));
  double mean = 0;
  for (const auto& [cell, record] : records_[face])
    mean += record.lag / static_cast<double>(records_[face].size());
  for (auto& [cell, record] : records_[face]) record.gain = k * mean + k_pattern * (record.lag - mean);
}

double OutgoingWaves::fast_part(int face, Index cell) const {
  return flow_.faces[face].kind == FaceKind::outflow ? records_[face].at(cell).lag : 0;
}

}  // namespace eddyline::reference
