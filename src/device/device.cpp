#include "device/device.hpp"

#include <memory>

namespace eddyline {
namespace {

int chosen_card = 0;

Rows in_bytes(const Rows& rows, std::size_t numbers, int real_bytes) {
  if (rows.width == 0) return {static_cast<Index>(numbers) * real_bytes};
  return {rows.width * real_bytes, rows.count, rows.stride * real_bytes};
}

}  // namespace

void Device::upload_reals(std::span<const double> from, void* to, int real_bytes, Rows rows) {
  if (from.empty()) return;
  rows = in_bytes(rows, from.size(), real_bytes);
  if (real_bytes == sizeof(double)) return copy_in(from.data(), rows, to);
  copy_in(std::vector<float>(from.begin(), from.end()).data(), rows, to);
}

void Device::download_reals(const void* from, std::span<double> to, int real_bytes, Rows rows) {
  if (to.empty()) return;
  rows = in_bytes(rows, to.size(), real_bytes);
  if (real_bytes == sizeof(double)) return copy_out(from, rows, to.data());
  const auto narrow = std::make_unique_for_overwrite<float[]>(to.size());
  copy_out(from, rows, narrow.get());
#pragma omp parallel for if (to.size() > 100000)
  for (std::size_t i = 0; i < to.size(); ++i) to[i] = narrow[i];
}

void use_card(int number) { chosen_card = number; }
int card_number() { return chosen_card; }

}  // namespace eddyline
